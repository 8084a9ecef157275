//! Copies a result that borrows from a function's parameters, which a native function's can't.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{
    Error, GenericArgument, PathArguments, PathSegment, Result, Type, TypeImplTrait, TypeParamBound,
};

#[derive(Default)]
pub struct Copier {
    /// Where the result has an iterator. Copying that takes a variable named `context`.
    pub iterator: Option<Span>,
}

impl Copier {
    /// An expression for an owned copy of `value`, if its type may borrow.
    pub fn copy(&mut self, of: &Type, value: &TokenStream) -> Result<Option<TokenStream>> {
        Ok(match of {
            Type::Reference(reference) if reference.mutability.is_some() => {
                let message = "a script would get a copy of this, and its changes would be lost";
                return Err(Error::new_spanned(of, message));
            }
            Type::Reference(_) => {
                Some(quote_spanned!(of.span()=> ::std::borrow::ToOwned::to_owned(#value)))
            }
            Type::Path(path) => match path.path.segments.last() {
                Some(last) if last.ident == "Option" || last.ident == "Result" => {
                    self.mapping(last)?.map(|map| quote!(#value #map))
                }
                Some(last) if last.ident == "Vec" => self
                    .mapping(last)?
                    .map(|map| quote!(#value.into_iter() #map.collect::<::std::vec::Vec<_>>())),
                _ => None,
            },
            Type::ImplTrait(opaque) if let Some(iterator) = borrowing_iterator(opaque) => {
                self.iterator = Some(of.span());
                let map = self.mapping(iterator)?;
                let items = quote!(::core::iter::IntoIterator::into_iter(#value) #map);
                Some(quote!(::cheney_vm::derived::list(context, #items)))
            }
            _ => None,
        })
    }

    /// A call of `map` that copies what a generic type holds, if that may borrow.
    fn mapping(&mut self, holder: &PathSegment) -> Result<Option<TokenStream>> {
        let Some(held) = first_argument(holder) else { return Ok(None) };
        Ok(self.copy(held, &quote!(inner))?.map(|copy| quote!(.map(|inner| #copy))))
    }
}

/// The `Iterator<Item = T>` of an opaque type, unless `use<>` says that it borrows nothing.
fn borrowing_iterator(opaque: &TypeImplTrait) -> Option<&PathSegment> {
    let mut iterator = None;
    for bound in &opaque.bounds {
        match bound {
            TypeParamBound::PreciseCapture(captures) if captures.params.is_empty() => return None,
            TypeParamBound::Trait(bound) => {
                let last = bound.path.segments.last();
                iterator =
                    last.filter(|it| it.ident.to_string().ends_with("Iterator")).or(iterator);
            }
            _ => {}
        }
    }
    iterator
}

/// The `T` of `Option<T>` or of `Iterator<Item = T>`.
pub fn first_argument(segment: &PathSegment) -> Option<&Type> {
    let PathArguments::AngleBracketed(list) = &segment.arguments else { return None };
    match list.args.first()? {
        GenericArgument::Type(of) => Some(of),
        GenericArgument::AssocType(binding) => Some(&binding.ty),
        _ => None,
    }
}
