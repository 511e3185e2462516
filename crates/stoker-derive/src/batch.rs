//! The struct of a batch, and the code that fills it.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::Ident;

use crate::parse::{Batching, Field, Item};

pub fn expand(item: &Item) -> TokenStream {
    let batch = format_ident!("{}Batch", item.name);
    let (definition, collation) = (definition(item, &batch), collation(item, &batch));
    quote!(#definition #collation)
}

fn batch_type(field: &Field, module: &TokenStream) -> TokenStream {
    let ty = &field.ty;
    match field.collated_type(module) {
        Some(collated) => quote!(<#collated as #module::Collate>::Batch),
        None => quote!(::std::vec::Vec<#ty>),
    }
}

/// What the fields must be for there to be a batch.
fn bounds(item: &Item) -> Vec<(TokenStream, TokenStream)> {
    let module = &item.module;
    let bound = |field: &Field| {
        let ty = &field.ty;
        let bound = match field.batching {
            Batching::Collate => quote!(#module::Collate),
            Batching::Pad(_) => quote!(#module::derived::Stack),
            Batching::List => quote!(::std::marker::Send + 'static),
        };
        (quote!(#ty), bound)
    };
    item.fields.iter().map(bound).collect()
}

fn definition(item: &Item, batch: &Ident) -> TokenStream {
    let Item { visibility, name, generics, fields, module } = item;
    let (parameters, arguments, _) = generics.split_for_impl();
    let names = Vec::from_iter(fields.iter().map(|field| &field.name));
    let visibilities = fields.iter().map(|field| &field.visibility);
    let types = fields.iter().map(|field| batch_type(field, module));
    let doc = format!("A batch of [`{name}`], with the same field names.");
    let docs = names.iter().map(|name| format!("Each sample's `{name}`."));
    let clause = item.where_each(bounds(item));
    let [if_clone, if_debug] =
        [quote!(::std::clone::Clone), quote!(::std::fmt::Debug)].map(|bound| {
            let each = fields.iter().map(|field| (batch_type(field, module), bound.clone()));
            item.where_each(bounds(item).into_iter().chain(each))
        });
    quote! {
        #[doc = #doc]
        #[allow(dead_code, private_bounds)]
        #visibility struct #batch #generics #clause {
            #(#[doc = #docs] #visibilities #names: #types,)*
            __info: #module::BatchInfo,
        }

        #[allow(dead_code, private_bounds)]
        impl #parameters #batch #arguments #clause {
            /// A name for each sample, to write its prediction beside.
            pub fn keys(&self) -> ::std::vec::Vec<::std::string::String> {
                self.__info.keys()
            }

            /// The samples' indices, and their images' files, sizes and origins.
            pub fn info(&self) -> &#module::BatchInfo {
                &self.__info
            }
        }

        #[automatically_derived]
        impl #parameters ::std::clone::Clone for #batch #arguments #if_clone {
            fn clone(&self) -> Self {
                Self { #(#names: ::std::clone::Clone::clone(&self.#names),)* __info: self.__info.clone() }
            }
        }

        #[automatically_derived]
        impl #parameters ::std::fmt::Debug for #batch #arguments #if_debug {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                f.debug_struct(::std::stringify!(#batch))
                    #(.field(::std::stringify!(#names), &self.#names))*
                    .finish_non_exhaustive()
            }
        }
    }
}

fn collation(item: &Item, batch: &Ident) -> TokenStream {
    let Item { name, generics, fields, module, .. } = item;
    let (parameters, arguments, _) = generics.split_for_impl();
    let (internal, collate) = (quote!(#module::derived), quote!(#module::Collate));
    let names = Vec::from_iter(fields.iter().map(|field| &field.name));
    let columns =
        Vec::from_iter((0..fields.len()).map(|position| format_ident!("__column_{position}")));
    let values = fields.iter().map(|Field { name, batching, .. }| match batching {
        Batching::Pad(calls) => quote!(#module::Sequence::new(__item.#name) #calls),
        _ => quote!(__item.#name),
    });
    let staged = fields.iter().zip(&columns).map(|(field, column)| {
        let phrase = field.phrase();
        field
            .collated_type(module)
            .map(|_| quote!(let #column = #internal::stage_field(#phrase, #column, __staging)?;))
    });
    let sent = fields.iter().zip(&columns).map(|(field, column)| match field.batching {
        Batching::List => quote!(#column),
        _ => quote!(#column(__device)?),
    });
    let with_images = fields
        .iter()
        .filter(|field| matches!(field.batching, Batching::Collate))
        .map(|field| &field.name);
    let mut bounds = bounds(item);
    let describe = if item.input().is_some() {
        let own = quote!(#name #arguments);
        bounds.push((own.clone(), quote!(::burn_stoker::dataset::ImageItem<Output = #own>)));
        quote!(__staging.arrange(__items)?)
    } else {
        quote!(#internal::describe(__items, __staging)?)
    };
    let clause = item.where_each(bounds);
    quote! {
        #[automatically_derived]
        impl #parameters #collate for #name #arguments #clause {
            type Batch = #batch #arguments;

            fn collate(items: ::std::vec::Vec<Self>, device: &#internal::Device) -> ::burn_stoker::Result<Self::Batch> {
                #internal::collate_at_once(items, device)
            }

            fn stage(
                __items: ::std::vec::Vec<Self>,
                __staging: &mut #internal::Staging<'_>,
            ) -> ::burn_stoker::Result<#internal::Pending<Self::Batch>> {
                let (__items, __info) = #describe;
                #(let mut #columns = ::std::vec::Vec::with_capacity(__items.len());)*
                for __item in __items {
                    #(#columns.push(#values);)*
                }
                #(#staged)*
                ::std::result::Result::Ok(::std::boxed::Box::new(move |__device| {
                    ::std::result::Result::Ok(#batch { #(#names: #sent,)* __info })
                }))
            }

            #[inline]
            fn visit_images(&mut self, __visit: &mut impl #internal::Visit) -> ::burn_stoker::Result<()> {
                #(#collate::visit_images(&mut self.#with_images, __visit)?;)*
                ::std::result::Result::Ok(())
            }
        }

        #[automatically_derived]
        impl #parameters #internal::CollateOption for #name #arguments #clause {
            type Options = #module::PartialBatch<<Self as #collate>::Batch>;

            fn stage_options(
                options: ::std::vec::Vec<::std::option::Option<Self>>,
                staging: &mut #internal::Staging<'_>,
            ) -> ::burn_stoker::Result<#internal::Pending<Self::Options>> {
                #internal::stage_partial(options, staging)
            }
        }

        #[automatically_derived]
        impl #parameters #internal::item::Item for #name #arguments #clause {
            type Kind = #internal::item::Derived;
        }
    }
}
