//! Reading a struct, and what its attributes say of each field.

use std::fmt::Display;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::meta::ParseNestedMeta;
use syn::{
    Attribute, Data, DeriveInput, Error, Expr, Fields, GenericArgument, Generics, Ident,
    PathArguments, Result, Type, Visibility, parse_quote,
};

const FOLLOWS: [&str; 4] = ["Geometry", "Normalization", "Color", "Input"];

pub struct Item {
    pub visibility: Visibility,
    pub name: Ident,
    pub generics: Generics,
    pub fields: Vec<Field>,
    /// The path of the module `batch` of the tensor library that it is batched for.
    pub module: TokenStream,
}

pub struct Field {
    pub visibility: Visibility,
    pub name: Ident,
    pub ty: Type,
    pub batching: Batching,
    pub role: Role,
}

/// How a field's values become a batch.
pub enum Batching {
    Collate,
    /// It holds the calls that set the `Sequence` up.
    Pad(TokenStream),
    List,
}

/// What a pipeline does with a field.
#[derive(PartialEq)]
pub enum Role {
    /// The steps draw for it.
    Input,
    /// It holds further images, with this variant of `Follows`.
    Follower(Ident),
    Target,
    Fixed,
}

impl Item {
    pub fn parse(
        DeriveInput { attrs, vis, ident: name, generics, data }: DeriveInput,
        module: TokenStream,
    ) -> Result<Self> {
        let refuse = |place: &dyn ToTokens, cause: &str| {
            Err(Error::new_spanned(place, format!("`{name}` cannot derive Collate: {cause}")))
        };
        if let Some(attribute) = own_attributes(&attrs).next() {
            return refuse(attribute, "it has an attribute that belongs on a field");
        }
        if let Some(lifetime) = generics.lifetimes().next() {
            return refuse(lifetime, "an item passes between threads, so make it own its fields");
        }
        let named = match data {
            Data::Struct(syn::DataStruct { fields: Fields::Named(fields), .. })
                if !fields.named.is_empty() =>
            {
                fields.named
            }
            _ => {
                return refuse(
                    &name,
                    "a batch has its item's field names, so make it a struct with named fields",
                );
            }
        };
        let mut item = Self { visibility: vis, name, generics, fields: Vec::new(), module };
        let input = named.iter().position(|field| is_input(&field.ty) && !is_fixed(field));
        for (position, field) in named.into_iter().enumerate() {
            item.fields.push(Field::parse(field, input.map(|input| input == position))?);
        }
        Ok(item)
    }

    pub fn input(&self) -> Option<&Field> {
        self.fields.iter().find(|field| field.role == Role::Input)
    }

    /// Its `where` clause, with each of `bounds`, which are a type and its trait.
    ///
    /// The compiler refuses a plain bound that is false, once for each place that has it. One under `for` only
    /// makes its implementation not apply, and leaves the error to `checks`.
    pub fn where_each(
        &self,
        bounds: impl IntoIterator<Item = (TokenStream, TokenStream)>,
    ) -> TokenStream {
        let own = self.generics.where_clause.iter().flat_map(|clause| &clause.predicates);
        let added = bounds.into_iter().map(|(ty, bound)| quote!(for<'__any> #ty: #bound));
        quote!(where #(#own,)* #(#added,)*)
    }
}

impl Field {
    /// `is_input` is `None` if the struct has no input at all.
    fn parse(field: syn::Field, is_input: Option<bool>) -> Result<Self> {
        let Options { batching, is_fixed, follows } = Options::parse(&field)?;
        let (name, ty) = (field.ident.expect("the fields are named"), field.ty);
        let is_padded = matches!(batching, Batching::Pad(_));
        if is_padded && holds_images(&ty) {
            let cause = "images are padded by the batcher, so use ImageBatcher's pad_to_multiple";
            return Err(refusal(&name, &ty, cause));
        }
        let role = match is_input {
            _ if is_fixed || is_padded => Role::Fixed,
            Some(true) => Role::Input,
            Some(false) if holds_images(&ty) => {
                Role::Follower(follows.clone().unwrap_or_else(|| parse_quote!(Normalization)))
            }
            _ => Role::Target,
        };
        if let Some(follows) = follows.filter(|_| !matches!(role, Role::Follower(_))) {
            let cause = "`follows` is for an Image or Frames after the first, which is not `fixed`; remove it";
            return Err(refusal(&name, &follows, cause));
        }
        Ok(Self { visibility: field.vis, name, ty, batching, role })
    }

    /// The type whose `Collate` makes the field's batch. A list has none.
    pub fn collated_type(&self, module: &TokenStream) -> Option<TokenStream> {
        let ty = &self.ty;
        match self.batching {
            Batching::Collate => Some(quote!(#ty)),
            Batching::Pad(_) => Some(quote!(#module::Sequence<#ty>)),
            Batching::List => None,
        }
    }

    /// What errors call it.
    pub fn phrase(&self) -> String {
        phrase(&self.name)
    }
}

/// What a field's attributes say.
struct Options {
    batching: Batching,
    is_fixed: bool,
    follows: Option<Ident>,
}

impl Options {
    fn parse(field: &syn::Field) -> Result<Self> {
        let mut options = Self { batching: Batching::Collate, is_fixed: false, follows: None };
        let name = field.ident.as_ref().expect("the fields are named");
        for attribute in own_attributes(&field.attrs) {
            attribute
                .parse_nested_meta(|option| options.add(&option))
                .map_err(|error| Error::new(error.span(), format!("{}: {error}", phrase(name))))?;
        }
        Ok(options)
    }

    fn add(&mut self, option: &ParseNestedMeta) -> Result<()> {
        match option.path.to_token_stream().to_string().as_str() {
            "pad" | "list" if !matches!(self.batching, Batching::Collate) => {
                return Err(option.error("it has more than one `pad` or `list`; choose one"));
            }
            "pad" => self.batching = Batching::Pad(padding(option)?),
            "list" => self.batching = Batching::List,
            "fixed" => self.is_fixed = true,
            "follows" => {
                let follows = option
                    .value()?
                    .parse::<Ident>()
                    .ok()
                    .filter(|name| FOLLOWS.iter().any(|known| name == known));
                let unknown =
                    || option.error("set `follows` to Geometry, Normalization, Color or Input");
                self.follows = Some(follows.ok_or_else(unknown)?);
            }
            other => {
                return Err(option.error(format!(
                    "there is no option called `{other}`; choose from pad, list, fixed and follows"
                )));
            }
        }
        Ok(())
    }
}

/// The settings of `pad` are methods of `Sequence`.
fn padding(option: &ParseNestedMeta) -> Result<TokenStream> {
    let mut calls = TokenStream::new();
    if !option.input.is_empty() && !option.input.peek(syn::Token![,]) {
        option.parse_nested_meta(|setting| {
            let method = &setting.path;
            if !method.is_ident("fill") && !method.is_ident("multiple") {
                return Err(setting.error("`pad` takes fill or multiple, as in pad(multiple = 8)"));
            }
            let value: Expr = setting.value()?.parse()?;
            calls.extend(quote!(.#method(#value)));
            Ok(())
        })?;
    }
    Ok(calls)
}

fn own_attributes(all: &[Attribute]) -> impl Iterator<Item = &Attribute> {
    all.iter().filter(|attribute| attribute.path().is_ident("collate"))
}

fn is_fixed(field: &syn::Field) -> bool {
    Options::parse(field).is_ok_and(|options| options.is_fixed)
}

fn phrase(name: &Ident) -> String {
    format!("the field `{}`", name.unraw())
}

fn refusal(field: &Ident, place: &dyn ToTokens, cause: impl Display) -> Error {
    Error::new_spanned(place, format!("{}: {cause}", phrase(field)))
}

fn last_segment(ty: &Type) -> Option<&syn::PathSegment> {
    match ty {
        Type::Path(path) => path.path.segments.last(),
        Type::Group(group) => last_segment(&group.elem),
        _ => None,
    }
}

fn is_input(ty: &Type) -> bool {
    last_segment(ty).is_some_and(|last| last.ident == "Image" || last.ident == "Frames")
}

fn holds_images(ty: &Type) -> bool {
    let option = last_segment(ty).filter(|last| last.ident == "Option");
    match option.map(|option| &option.arguments) {
        Some(PathArguments::AngleBracketed(inner)) => {
            matches!(inner.args.first(), Some(GenericArgument::Type(inner)) if is_input(inner))
        }
        _ => is_input(ty),
    }
}
