//! Tests of the compiler through its public API.

mod code;
mod decoding;
mod diagnostics;
mod hints;
mod limits;
mod modules;
mod random;
mod starts;

use cheney_bytecode::Module;
use cheney_compiler::{Diagnostic, Errors, Mode, NoImports, compile};

fn compile_script(source: &str) -> Result<Module, Errors> {
    compile_in(Mode::Script, source)
}

fn compile_in(mode: Mode, source: &str) -> Result<Module, Errors> {
    compile("test.lox", source, mode, &mut NoImports).map(|code| code.program().modules[0].clone())
}

#[track_caller]
fn module(source: &str) -> Module {
    compile_script(source).expect("it should compile")
}

#[track_caller]
fn errors(source: &str) -> Errors {
    match compile_script(source) {
        Ok(_) => panic!("it should not compile: {source:.200}"),
        Err(errors) => errors,
    }
}

#[track_caller]
fn only_error(source: &str) -> Diagnostic {
    let errors = errors(source);
    assert_eq!(errors.len(), 1, "{source:.200}: {errors:#?}");
    errors[0].clone()
}

fn short_forms(errors: &[Diagnostic]) -> Vec<String> {
    errors.iter().map(Diagnostic::to_string).collect()
}

fn place(error: &Diagnostic) -> (u32, u32, u32) {
    (error.position().line, error.position().column, error.length())
}

/// The pieces for `0..count`, joined.
fn numbered(count: usize, piece: impl Fn(usize) -> String) -> String {
    (0..count).map(piece).collect()
}
