//! `#[derive(HostObject)]`: the type's own options, and its fields.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Field, Member, Result};

use crate::names::{claim, help, script_name};
use crate::options::{Options, is_ours};

const TYPE_OPTIONS: &[&str] = &[
    "name = \"Name\"",
    "get",
    "set",
    "constructor",
    "inline",
    "duplicate",
    "saving",
    "equality",
    "ordering",
    "slots = 1",
    "owned_bytes = Self::function",
];
const FIELD_OPTIONS: &[&str] = &["get", "set", "skip", "name = \"name\""];

pub fn expand(item: &DeriveInput) -> Result<TokenStream> {
    let options = Options::parse(&item.attrs, TYPE_OPTIONS)?;
    check_inline(&options)?;
    let name = options.name()?.unwrap_or_else(|| item.ident.unraw().to_string());
    let (mut calls, mut claims) = (abilities(&options), TokenStream::new());
    let (help, items) = (help(&item.attrs), trait_items(&options));
    let fields = fields(item, &options)?;
    for (member, field) in &fields {
        add_field(member, field, &options, &mut calls, &mut claims)?;
    }
    calls.extend(options.span("constructor").map(|span| constructor(&fields, &help, span)));
    let (own, (generics, arguments, bounds)) = (&item.ident, item.generics.split_for_impl());
    Ok(quote! {
        #[automatically_derived]
        impl #generics ::cheney_vm::HostObject for #own #arguments #bounds {
            const NAME: &'static str = #name;
            #items

            fn define(members: &mut ::cheney_vm::Members<Self>) {
                // `#[members]` makes an inherent function, which takes precedence over this trait's.
                #[allow(unused_imports)]
                use ::cheney_vm::derived::NoMembers as _;
                members.describe(#name, #help);
                #calls
                Self::script_members(members, #help);
            }
        }

        impl #generics ::cheney_vm::derived::Derived for #own #arguments #bounds {}

        impl #generics #own #arguments #bounds {
            #claims
        }
    })
}

fn check_inline(options: &Options) -> Result<()> {
    let conflict =
        options.span("inline").and(options.span("slots").or(options.span("owned_bytes")));
    let message = "an `inline` type has no slots, and owns no memory";
    conflict.map_or(Ok(()), |span| Err(Error::new(span, message)))
}

/// The calls that the type's options ask for.
fn abilities(options: &Options) -> TokenStream {
    let members = members();
    let mut calls = TokenStream::new();
    for ability in ["inline", "equality", "ordering"] {
        if let Some(span) = options.span(ability) {
            let ability = syn::Ident::new(ability, span);
            calls.extend(quote_spanned!(span=> #members.#ability();));
        }
    }
    calls.extend(
        options.span("saving").map(
            |span| quote_spanned!(span=> ::cheney_vm::derived::save_by_serde::<Self>(#members);),
        ),
    );
    calls
}

/// The parameter of `define`. It has one span everywhere, so that the macros also work inside others.
pub fn members() -> syn::Ident {
    syn::Ident::new("members", Span::call_site())
}

fn trait_items(options: &Options) -> TokenStream {
    let slots = options.value("slots").map(|count| quote!(const SLOTS: usize = #count;));
    let duplicate = options.span("duplicate").map(|span| {
        quote_spanned! {span=>
            fn duplicate(&self) -> ::core::option::Option<Self> {
                ::core::option::Option::Some(<Self as ::core::clone::Clone>::clone(self))
            }
        }
    });
    let owned_bytes = options.value("owned_bytes").map(|function| {
        quote! {
            fn owned_bytes(&self) -> usize {
                let function: fn(&Self) -> usize = #function;
                function(self)
            }
        }
    });
    quote!(#slots #duplicate #owned_bytes)
}

/// The fields of a struct. An enum's can't be reached, so it may ask for none.
fn fields<'a>(item: &'a DeriveInput, options: &Options) -> Result<Vec<(Member, &'a Field)>> {
    let attributes: Vec<_> = match &item.data {
        Data::Struct(data) => return Ok(data.fields.members().zip(&data.fields).collect()),
        Data::Union(data) => data.fields.named.iter().flat_map(|field| &field.attrs).collect(),
        Data::Enum(data) => {
            let fields = data.variants.iter().flat_map(|variant| &variant.fields);
            let of_variants = data.variants.iter().flat_map(|variant| &variant.attrs);
            of_variants.chain(fields.flat_map(|field| &field.attrs)).collect()
        }
    };
    let inner = attributes.into_iter().find(|attribute| is_ours(attribute)).map(Spanned::span);
    let message = "only a struct's fields can be reached; write a function in `#[members]`";
    match ["get", "set", "constructor"].into_iter().find_map(|it| options.span(it)).or(inner) {
        Some(span) => Err(Error::new(span, message)),
        None => Ok(Vec::new()),
    }
}

/// A constructor that takes every field, in order.
fn constructor(fields: &[(Member, &Field)], help: &str, span: Span) -> TokenStream {
    let names: Vec<_> = (0..fields.len()).map(|at| format_ident!("field{at}")).collect();
    let (members, own) = (members(), fields.iter().map(|(member, _)| member));
    let types = fields.iter().map(|(_, field)| &field.ty);
    let parameter =
        |(_, field): &(_, &Field)| field.ident.as_ref().map_or("value".to_owned(), script_name);
    let parameters = fields.iter().map(parameter).collect::<Vec<_>>().join(", ");
    quote_spanned! {span=>
        #[allow(clippy::init_numbered_fields)]
        #members.constructor(|#(#names: #types),*| Self { #(#own: #names),* });
        ::cheney_vm::derived::describe_constructor(#members, #parameters, #help, "");
    }
}

fn add_field(
    member: &Member,
    field: &Field,
    of_type: &Options,
    calls: &mut TokenStream,
    claims: &mut TokenStream,
) -> Result<()> {
    let options = Options::parse(&field.attrs, FIELD_OPTIONS)?;
    let [gets, sets] = ["get", "set"].map(|it| options.span(it).or(of_type.span(it)).is_some());
    if let Some(skip) = options.span("skip") {
        let other = ["get", "set", "name"].into_iter().find(|it| options.span(it).is_some());
        return other
            .map_or(Ok(()), |it| Err(Error::new(skip, format!("`skip` contradicts `{it}`"))));
    }
    if !gets && !sets {
        let message = "this field is no property; add `get` or `set`";
        return options.span("name").map_or(Ok(()), |span| Err(Error::new(span, message)));
    }
    let Some(name) = options.name()?.or(field.ident.as_ref().map(script_name)) else {
        return Err(Error::new_spanned(&field.ty, "this field needs `#[host(name = \"...\")]`"));
    };
    let (members, of, help) = (members(), &field.ty, help(&field.attrs));
    let place = field.ident.as_ref().map_or(of.span(), Spanned::span);
    if gets {
        claims.extend(claim(&name, false, place));
        calls.extend(quote_spanned! {of.span()=>
            ::cheney_vm::derived::field_getter::<Self, #of>(#members, #name, |this| &this.#member);
        });
    }
    if sets {
        claims.extend(claim(&name, true, place));
        calls.extend(quote_spanned! {of.span()=>
            ::cheney_vm::derived::field_setter::<Self, #of>(#members, #name, |this| &mut this.#member);
        });
    }
    calls.extend(quote!(#members.describe(#name, #help);));
    Ok(())
}
