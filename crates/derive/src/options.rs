//! The options in `#[host(...)]`.

use proc_macro2::Span;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Attribute, Error, Expr, ExprLit, Lit, Meta, Result, Token};

pub struct Options(Vec<Meta>);

pub fn is_ours(attribute: &Attribute) -> bool {
    attribute.path().is_ident("host")
}

impl Options {
    /// Reads an item's options. `known` lists those that it may have, and one that takes a value
    /// is written with an example, as in `slots = 1`.
    pub fn parse(attributes: &[Attribute], known: &[&str]) -> Result<Options> {
        let mut options = Options(Vec::new());
        for attribute in attributes.iter().filter(|attribute| is_ours(attribute)) {
            for meta in
                attribute.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)?
            {
                options.add(meta, known)?;
            }
        }
        Ok(options)
    }

    fn add(&mut self, meta: Meta, known: &[&str]) -> Result<()> {
        let is_it =
            |form: &&&str| form.split(' ').next().is_some_and(|it| meta.path().is_ident(it));
        let has_value = matches!(meta, Meta::NameValue(_));
        let message = match known.iter().find(is_it) {
            None => format!("the options here are `{}`", known.join("`, `")),
            _ if self.0.iter().any(|other| other.path().get_ident() == meta.path().get_ident()) => {
                "this option is given twice".to_owned()
            }
            Some(form) if form.contains('=') != has_value || matches!(meta, Meta::List(_)) => {
                format!("write this option as in `{form}`")
            }
            Some(_) => {
                self.0.push(meta);
                return Ok(());
            }
        };
        Err(Error::new_spanned(meta, message))
    }

    fn find(&self, name: &str) -> Option<&Meta> {
        self.0.iter().find(|meta| meta.path().is_ident(name))
    }

    /// Where an option is written, if it is.
    pub fn span(&self, name: &str) -> Option<Span> {
        self.find(name).map(|meta| meta.path().span())
    }

    pub fn value(&self, name: &str) -> Option<&Expr> {
        Some(&self.find(name)?.require_name_value().ok()?.value)
    }

    /// The name that scripts use, if one is given.
    pub fn name(&self) -> Result<Option<String>> {
        let is_a_name = |text: &str| {
            text.starts_with(|first: char| !first.is_ascii_digit())
                && text.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
        };
        match self.value("name") {
            None => Ok(None),
            Some(Expr::Lit(ExprLit { lit: Lit::Str(text), .. })) if is_a_name(&text.value()) => {
                Ok(Some(text.value()))
            }
            Some(other) => Err(Error::new_spanned(
                other,
                "this must be a name that a script can write, in quotes",
            )),
        }
    }
}
