//! The macros that write `HostObject` for a type. `cheney-vm` exports and documents them.
//!
//! They emit the calls of `Members` that a host would write by hand. Each call has the span of the
//! field or function that it is for, so the compiler's errors point there.

#![forbid(unsafe_code)]

mod copier;
mod functions;
mod names;
mod object;
mod options;
mod signature;
#[cfg(test)]
mod tests;

use proc_macro::TokenStream;
use quote::ToTokens;
use syn::{Error, parse_macro_input};

#[allow(missing_docs, reason = "`cheney-vm` documents it, with examples that run")]
#[proc_macro_derive(HostObject, attributes(host))]
pub fn host_object(item: TokenStream) -> TokenStream {
    object::expand(&parse_macro_input!(item)).unwrap_or_else(Error::into_compile_error).into()
}

#[allow(missing_docs, reason = "`cheney-vm` documents it, with examples that run")]
#[proc_macro_attribute]
pub fn members(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let mut block = parse_macro_input!(item);
    let added = functions::expand(arguments.into(), &mut block);
    // The block is kept even after a mistake, so that its callers get no errors of their own.
    let mut output = block.into_token_stream();
    output.extend(added.unwrap_or_else(Error::into_compile_error));
    output.into()
}
