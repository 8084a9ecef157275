//! The names and the help that scripts see.

use heck::ToLowerCamelCase;
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote_spanned};
use syn::ext::IdentExt;
use syn::{Attribute, Expr, ExprLit, Ident, Lit};

/// A Rust name in the style of Lox's library: `max_speed` becomes `maxSpeed`.
pub fn script_name(name: &Ident) -> String {
    name.unraw().to_string().to_lower_camel_case()
}

/// The text of an item's doc comments.
pub fn help(attributes: &[Attribute]) -> String {
    let line = |attribute: &Attribute| match &attribute.meta.require_name_value().ok()?.value {
        Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => Some(text.value().trim().to_owned()),
        _ => None,
    };
    let docs = attributes.iter().filter(|attribute| attribute.path().is_ident("doc"));
    docs.filter_map(line).collect::<Vec<_>>().join("\n").trim().to_owned()
}

/// A constant that stands for a member. If two members have one name, the compiler points at both,
/// even where one is a field and the other a function.
pub fn claim(name: &str, is_setter: bool, span: Span) -> TokenStream {
    let role = if is_setter { "setter" } else { "member" };
    let constant = format_ident!("script_{role}_{name}", span = span);
    quote_spanned! {span=>
        #[allow(non_upper_case_globals, dead_code)]
        const #constant: () = ();
    }
}
