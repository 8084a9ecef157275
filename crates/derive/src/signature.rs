//! Makes a function of an `impl` block into a native function.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{
    Error, FnArg, Pat, ReceiverKind, Result, ReturnType, Safety, Signature, Type, parse_quote,
};

use crate::copier::{Copier, first_argument};
use crate::names::script_name;

pub struct Function<'a>(&'a Signature);

impl<'a> Function<'a> {
    pub fn of(signature: &'a Signature) -> Result<Function<'a>> {
        let function = Function(signature);
        let generic = function.types().find(|of| matches!(of, Type::ImplTrait(_)));
        if let Some(span) = signature
            .generics
            .params
            .first()
            .map(Spanned::span)
            .or(generic.as_ref().map(Spanned::span))
        {
            return Err(Error::new(span, "scripts can't call a generic function"));
        }
        if let Safety::Unsafe(keyword) = signature.safety {
            return Err(Error::new(keyword.span, "scripts can't call an `unsafe` function"));
        }
        if let Some(borrowed) = function.borrowed().filter(|_| signature.asyncness.is_some()) {
            let message = "a future outlives the call, so it can't borrow this; \
                           clone what it needs, and return `impl Future<Output = ...> + use<>`";
            return Err(Error::new_spanned(borrowed, message));
        }
        Ok(function)
    }

    /// The type of each parameter, with that of `self`.
    fn types(&self) -> impl Iterator<Item = Type> + use<'a> {
        self.0.inputs.iter().map(type_of)
    }

    fn borrowed(&self) -> Option<&'a FnArg> {
        self.0.inputs.iter().find(|input| is_or_wraps_a_reference(&type_of(input)))
    }

    /// The names of the parameters that a script passes.
    pub fn parameters(&self) -> Vec<String> {
        let name = |input: &FnArg| match input {
            FnArg::Typed(typed) if !is_context(&typed.ty) => Some(match &*typed.pat {
                Pat::Ident(pattern) => script_name(&pattern.ident),
                _ => "value".to_owned(),
            }),
            _ => None,
        };
        self.0.inputs.iter().filter_map(name).collect()
    }

    /// Statements that compile only if each type suits a native function, so that an error points at
    /// the type which doesn't.
    pub fn checks(&self) -> TokenStream {
        let mut checks = TokenStream::new();
        for (index, of) in self.types().enumerate() {
            let is_changed =
                index == 0 && matches!(&of, Type::Reference(it) if it.mutability.is_some());
            if !is_changed && !is_context(&of) {
                let span = self.0.inputs[index].span();
                checks.extend(quote_spanned!(span=> ::cheney_vm::derived::takes::<#of, _>();));
            }
        }
        checks
    }

    /// The native function. It copies any result that borrows from the parameters.
    pub fn body(&self) -> Result<TokenStream> {
        let name = &self.0.ident;
        let names: Vec<_> =
            (0..self.0.inputs.len()).map(|at| format_ident!("argument{at}")).collect();
        let (mut copier, call) = (Copier::default(), quote!(Self::#name(#(#names),*)));
        let copied = match &self.0.output {
            ReturnType::Type(_, of) if self.borrowed().is_some() => copier.copy(of, &call)?,
            _ => None,
        };
        let Some(copied) = copied else { return Ok(quote_spanned!(name.span()=> Self::#name)) };
        let mut parameters: Vec<_> =
            names.iter().zip(self.types()).map(|(name, of)| quote!(#name: #of)).collect();
        if let Some(iterator) = copier.iterator {
            if self.types().any(|of| is_context(&of)) {
                let message = "this borrows the context; return a `Vec`, or add `+ use<>`";
                return Err(Error::new(iterator, message));
            }
            parameters.insert(1, quote!(context: &mut ::cheney_vm::Context));
        }
        Ok(quote_spanned!(self.0.output.span()=> |#(#parameters),*| #copied))
    }
}

fn type_of(input: &FnArg) -> Type {
    match input {
        FnArg::Receiver(receiver) => match &receiver.kind {
            ReceiverKind::Reference(and, _, mutability) => parse_quote!(#and #mutability Self),
            ReceiverKind::Typed(_, of) => (**of).clone(),
            _ => parse_quote!(Self),
        },
        FnArg::Typed(typed) => (*typed.ty).clone(),
    }
}

fn is_or_wraps_a_reference(of: &Type) -> bool {
    match of {
        Type::Path(path) => {
            path.path.segments.last().and_then(first_argument).is_some_and(is_or_wraps_a_reference)
        }
        other => matches!(other, Type::Reference(_)),
    }
}

fn is_context(of: &Type) -> bool {
    let Type::Reference(reference) = of else { return false };
    let Type::Path(path) = &*reference.elem else { return false };
    reference.mutability.is_some()
        && path.path.segments.last().is_some_and(|last| last.ident == "Context")
}
