//! One check for each field, so that a type which will not do gives a single error, with the field's name.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;

use crate::parse::{Batching, Field, Item, Role};

/// A struct with type parameters is checked by its bounds, where it is used.
pub fn expand(item: &Item) -> TokenStream {
    let module = &item.module;
    let of_field = |field: &Field| {
        let subject = format!("{} of `{}`", field.phrase(), item.name);
        let batching = match field.batching {
            Batching::Collate => require(
                field,
                quote!(#module::Collate),
                format!("{subject} cannot be batched"),
                "derive `Collate` for a struct of your own, and keep any other type on the host with `#[collate(list)]`",
            ),
            Batching::Pad(_) => require(
                field,
                quote!(#module::derived::Stack),
                format!("{subject} cannot be padded"),
                "make it a `Vec` of numbers or of arrays, or an `ndarray` array",
            ),
            Batching::List => TokenStream::new(),
        };
        let moving = (field.role == Role::Target && item.input().is_some()).then(|| {
            require(
                field,
                quote!(::burn_stoker::target::Target),
                format!("{subject} is not known to move with the image, or to stay"),
                "if it has a value for each pixel, make it a `Mask` or a `Dense`; if not, mark it `#[collate(fixed)]`",
            )
        });
        quote!(#batching #moving)
    };
    item.fields.iter().filter(|_| item.generics.params.is_empty()).map(of_field).collect()
}

fn require(field: &Field, bound: TokenStream, message: String, note: &str) -> TokenStream {
    let ty = &field.ty;
    // Were the traits of two checks named alike, the compiler would remark on that.
    let name = format_ident!("__{}", message.replace('`', "").replace([' ', ',', '#'], "_"));
    let call = quote_spanned!(ty.span()=> __check::<#ty>());
    quote! {
        const _: () = {
            #[diagnostic::on_unimplemented(message = #message, label = "it is `{Self}`", note = #note)]
            #[allow(non_camel_case_types)]
            trait #name {}
            #[diagnostic::do_not_recommend]
            impl<T: #bound> #name for T {}
            const fn __check<T: #name>() {}
            #call
        };
    }
}
