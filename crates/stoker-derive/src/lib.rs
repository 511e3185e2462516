//! `#[derive(Collate)]`. Use it through `burn-stoker`, whose paths the generated code names.

mod batch;
mod checks;
mod parse;
mod pipeline;

use proc_macro2::TokenStream;
use quote::quote;
use syn::DeriveInput;

use self::parse::Item;

/// Makes a struct an item that a loader batches by default, and that pipelines take if it has an image.
///
/// The batch of `Row` is a new struct `RowBatch`, with the same field names, and the methods `keys` and `info`.
/// Each field is batched as its type's `Collate` says. A struct with no image is a `Target` too, if its fields are.
///
/// Steps draw for the first `Image` or `Frames`. The other fields follow it: masks, boxes and key points as any
/// target does, and further images at the scale that their sizes give. Those two types are known by their
/// names, so do not give them others.
///
/// | in `#[collate(..)]` | the field |
/// |---|---|
/// | `pad`, `pad(fill = -100, multiple = 8)` | is padded along its first axis, as a `Sequence` |
/// | `list` | stays on the host, as a `Vec` of any type |
/// | `fixed` | is left alone by pipelines |
/// | `follows = Color` | is a further image, which gets the steps of that `Follows`; the default is `Normalization` |
///
/// A further image has the first one's size or a whole multiple of it, so the smallest comes first. A `Vec` beside boxes has an
/// entry for each box, unless it is `pad` or `fixed`. Beside an image, an array of two axes or more does not compile until it is a
/// `Mask`, a `Dense` or `fixed`, so that none is left behind unseen. `MixUp`, `CutMix`, `transform_views` and `Tiles` take `Sample`s only.
#[proc_macro_derive(Collate, attributes(collate))]
pub fn derive_collate(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    derive(input, quote!(::burn_stoker::batch))
}

/// As the derive for burn, with a `tch::Tensor` for each tensor of the batch.
#[proc_macro_derive(CollateForTch, attributes(collate))]
pub fn derive_collate_for_tch(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    derive(input, quote!(::burn_stoker::tch::batch))
}

/// Stands for `Clone` on batches of `tch::Tensor`s, which cannot be cloned.
#[doc(hidden)]
#[proc_macro_derive(NoClone)]
pub fn derive_no_clone(_: proc_macro::TokenStream) -> proc_macro::TokenStream {
    proc_macro::TokenStream::new()
}

fn derive(input: proc_macro::TokenStream, module: TokenStream) -> proc_macro::TokenStream {
    let expanded = syn::parse(input).and_then(|input| expand(input, module));
    expanded.unwrap_or_else(syn::Error::into_compile_error).into()
}

fn expand(input: DeriveInput, module: TokenStream) -> syn::Result<TokenStream> {
    let item = Item::parse(input, module)?;
    let parts = [checks::expand, batch::expand, pipeline::expand].map(|expand| expand(&item));
    Ok(quote!(#(#parts)*))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mistake_is_refused_with_its_field_and_a_fix() {
        for (source, phrases) in [
            ("enum Row { A }", ["`Row`", "named fields"]),
            ("struct Row(f32);", ["`Row`", "named fields"]),
            ("struct Row {}", ["`Row`", "named fields"]),
            ("struct Row<'a> { a: &'a str }", ["`Row`", "own its"]),
            ("#[collate(pad)] struct Row { a: f32 }", ["`Row`", "on a field"]),
            ("struct Row { #[collate(padd)] ids: Vec<u32> }", ["`ids`", "pad, list, fixed"]),
            ("struct Row { #[collate(pad(to = 8))] ids: Vec<u32> }", ["`ids`", "fill or multiple"]),
            ("struct Row { #[collate(pad, list)] ids: Vec<u32> }", ["`ids`", "choose one"]),
            ("struct Row { #[collate(pad)] image: Image }", ["`image`", "pad_to_multiple"]),
            ("struct Row { #[collate(follows = Color)] a: Image }", ["`a`", "after the first"]),
            (
                "struct Row { a: Image, #[collate(follows = Color)] b: Mask }",
                ["`b`", "after the first"],
            ),
            (
                "struct Row { a: Image, #[collate(follows = Colour)] b: Image }",
                ["`b`", "Color or Input"],
            ),
        ] {
            let message =
                expand(syn::parse_str(source).unwrap(), quote!(batch)).unwrap_err().to_string();
            assert!(phrases.iter().all(|phrase| message.contains(phrase)), "{source}: {message}");
        }
    }
}
