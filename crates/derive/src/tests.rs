//! The mistakes that the macros find themselves. `cheney-vm` tests what they make.

use proc_macro2::TokenStream;

use crate::{functions, object};

/// Asserts that `source` is refused, at the text `at`, with `words` in the message.
#[track_caller]
fn refuses(source: &str, at: &str, words: &str) {
    let error = match source.starts_with("impl") {
        true => functions::expand(TokenStream::new(), &mut syn::parse_str(source).unwrap()),
        false => object::expand(&syn::parse_str(source).unwrap()),
    };
    let error = error.expect_err(source);
    assert_eq!(&source[error.span().byte_range()], at, "{source}");
    assert!(error.to_string().contains(words), "{source}: {error}");
}

#[test]
fn a_mistake_in_a_type_is_pointed_at() {
    refuses("#[host(clone)] struct A;", "clone", "`duplicate`");
    refuses("#[host(get, get)] struct A;", "get", "twice");
    refuses("#[host(slots)] struct A;", "slots", "`slots = 1`");
    refuses("#[host(inline = true)] struct A;", "inline = true", "`inline`");
    refuses("#[host(inline, slots = 1)] struct A;", "slots", "no slots");
    refuses("#[host(name = Ship)] struct A;", "Ship", "in quotes");
    refuses("#[host(name = \"a b\")] struct A;", "\"a b\"", "a script can write");
    refuses("#[host(get)] enum A { B }", "get", "only a struct");
    refuses("enum A { B(#[host(get)] u8) }", "#[host(get)]", "only a struct");
    refuses("#[host(get)] struct A(f64);", "f64", "needs `#[host(name");
    refuses("struct A { #[host(getter)] x: f64 }", "getter", "`get`");
    refuses("struct A { #[host(get, skip)] x: f64 }", "skip", "contradicts `get`");
    refuses("struct A { #[host(name = \"y\")] x: f64 }", "name", "add `get`");
}

#[test]
fn a_mistake_in_a_function_is_pointed_at() {
    refuses("impl Add for A {}", "Add", "own `impl`");
    refuses("impl A<f64> {}", "<f64>", "as generic");
    refuses("impl A { fn add(&mut self) -> Option<&mut A> {} }", "&mut A", "would be lost");
    let iterates = "impl A { fn all(&self, _: &mut Context) -> impl Iterator {} }";
    refuses(iterates, "impl Iterator", "borrows the context");
    refuses("impl A { fn zero() -> A {} }", "zero", "`#[host(constructor)]`");
    refuses("impl A { #[host(get)] fn x(&self) {} }", "get", "`getter`");
    refuses("impl A { #[host(getter, setter)] fn x(&self) {} }", "setter", "only one");
    refuses("impl A { #[host(getter)] fn x(&self, y: u8) {} }", "x", "no argument");
    refuses("impl A { #[host(setter)] fn set_x(&mut self) {} }", "set_x", "one argument");
    refuses("impl A { #[host(setter)] fn set_x(mut self, x: u8) {} }", "self", "only a copy");
    refuses("impl A { #[host(constructor)] fn copy(&self) -> A {} }", "self", "no `self`");
    refuses("impl A { #[host(name = \"make\")] fn new() -> A {} }", "name", "only a method");
    refuses("impl A { fn put<T>(&self, item: T) {} }", "T", "generic");
    refuses("impl A { fn put(&self, item: impl Send) {} }", "impl Send", "generic");
    refuses("impl A { unsafe fn peek(&self) {} }", "unsafe", "`unsafe`");
    refuses("impl A { async fn load(&self) {} }", "&self", "can't borrow");
}
