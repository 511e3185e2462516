//! The code that takes a struct through a pipeline.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use crate::parse::{Field, Item, Role};

pub fn expand(item: &Item) -> TokenStream {
    match item.input() {
        Some(input) => image_item(item, input),
        None => {
            let (name, (_, arguments, _)) = (&item.name, item.generics.split_for_impl());
            target(item, &quote!(#name #arguments))
        }
    }
}

/// The type of a field while its struct is taken apart.
fn type_in_target(Field { ty, role, .. }: &Field, module: &TokenStream) -> TokenStream {
    match role {
        Role::Input => quote!(<#ty as #module::derived::Input>::Rest),
        Role::Follower(_) => quote!(#module::derived::Followers),
        Role::Target | Role::Fixed => quote!(#ty),
    }
}

fn target_bounds(item: &Item) -> TokenStream {
    let targets = item.fields.iter().filter(|field| field.role == Role::Target);
    item.where_each(
        targets.map(|field| {
            (type_in_target(field, &item.module), quote!(::burn_stoker::target::Target))
        }),
    )
}

/// Makes a target of `ty`, which has the item's field names.
fn target(item: &Item, ty: &TokenStream) -> TokenStream {
    let ((parameters, ..), clause) = (item.generics.split_for_impl(), target_bounds(item));
    let moving =
        item.fields.iter().filter(|field| field.role != Role::Fixed).map(|field| &field.name);
    quote! {
        #[automatically_derived]
        impl #parameters ::burn_stoker::target::Target for #ty #clause {
            #[inline]
            fn parts<'__a>(&'__a mut self, __parts: &mut ::burn_stoker::target::Parts<'__a>) {
                #(::burn_stoker::target::Target::parts(&mut self.#moving, __parts);)*
            }
        }
    }
}

/// Splits the struct into its input's first image and a target, which is a struct of all the rest.
fn image_item(item: &Item, input: &Field) -> TokenStream {
    let Item { visibility, name, generics, fields, module } = item;
    let (parameters, arguments, own_clause) = generics.split_for_impl();
    let (rest, internal) = (format_ident!("{name}WithoutImage"), quote!(#module::derived));
    let names = Vec::from_iter(fields.iter().map(|field| &field.name));
    let types = fields.iter().map(|field| type_in_target(field, module));
    let if_clone = item.where_each(
        fields.iter().map(|field| (type_in_target(field, module), quote!(::std::clone::Clone))),
    );
    let (target, clause) = (target(item, &quote!(#rest #arguments)), target_bounds(item));
    let split = fields.iter().map(|field @ Field { name, .. }| match &field.role {
        Role::Input => quote!(__rest),
        Role::Follower(follows) => {
            let phrase = field.phrase();
            quote! {
                #internal::Followers::new(
                    &__image,
                    #internal::Pictures::into_images(self.#name),
                    ::burn_stoker::target::Follows::#follows,
                )
                .map_err(|error| error.with_context(#phrase))?
            }
        }
        Role::Target | Role::Fixed => quote!(self.#name),
    });
    // The input comes last, since the other images are joined by looking at it.
    let others = Vec::from_iter(fields.iter().filter(|field| field.role != Role::Input));
    let (other_names, input) = (others.iter().map(|field| &field.name), &input.name);
    let joined = others.iter().map(|Field { name, role, .. }| match role {
        Role::Follower(_) => {
            quote!(#internal::Pictures::from_images(__target.#name.into_images(&__image)?))
        }
        _ => quote!(__target.#name),
    });
    quote! {
        const _: () = {
            #[doc(hidden)]
            #visibility struct #rest #generics #own_clause {
                #(#names: #types,)*
            }

            #[automatically_derived]
            impl #parameters ::std::clone::Clone for #rest #arguments #if_clone {
                fn clone(&self) -> Self {
                    Self { #(#names: ::std::clone::Clone::clone(&self.#names),)* }
                }
            }

            #target

            #[automatically_derived]
            impl #parameters ::burn_stoker::dataset::ImageItem for #name #arguments #clause {
                type Target = #rest #arguments;
                type Output = Self;

                #[inline]
                fn split(self) -> ::burn_stoker::Result<::burn_stoker::dataset::Sample<Self::Target>> {
                    let (__image, __rest) = #internal::Input::split(self.#input)?;
                    let __target = #rest { #(#names: #split,)* };
                    ::std::result::Result::Ok(::burn_stoker::dataset::Sample::new(__image, __target))
                }

                #[inline]
                fn join(__sample: ::burn_stoker::dataset::Sample<Self::Target>) -> ::burn_stoker::Result<Self> {
                    let (__image, __target) = (__sample.image, __sample.target);
                    ::std::result::Result::Ok(Self {
                        #(#other_names: #joined,)*
                        #input: #internal::Input::join(__image, __target.#input)?,
                    })
                }
            }
        };
    }
}
