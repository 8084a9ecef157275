//! Picks the dispatch back end, compiles the part of the library that is written in Lox, and finds
//! the manuals.

#[path = "build/flags.rs"]
mod flags;

use std::path::Path;
use std::{env, fs};

use cheney_compiler::{Mode, NoImports};

use crate::flags::Flags;

const PRELUDE: &str = "src/library/prelude.lox";

fn main() {
    println!("cargo::rerun-if-changed={PRELUDE}");
    allow_folders();
    choose_dispatch();
    compile_prelude();
    find_manuals();
}

/// cap-std builds only where there is a file system, so elsewhere the feature does nothing.
fn allow_folders() {
    println!("cargo::rustc-check-cfg=cfg(folders)");
    let is_set = |name: &str| env::var_os(name).is_some();
    if is_set("CARGO_FEATURE_FOLDERS") && (is_set("CARGO_CFG_UNIX") || is_set("CARGO_CFG_WINDOWS"))
    {
        println!("cargo::rustc-cfg=folders");
    }
}

/// Rust does not promise that a call in tail position becomes a jump, so sibling calls are used
/// only where they have been seen to: optimised, plain builds for these targets.
fn choose_dispatch() {
    let variable = |name: &str| env::var(name).unwrap_or_default();
    let is_set = |name: &str| env::var_os(name).is_some();
    let flags = Flags::new(&variable("CARGO_ENCODED_RUSTFLAGS"));

    let level = flags.value("opt-level").map_or_else(|| variable("OPT_LEVEL"), str::to_owned);
    let asserts = match flags.value("debug-assertions") {
        Some(_) => flags.turns_on("debug-assertions"),
        None => is_set("CARGO_CFG_DEBUG_ASSERTIONS"),
    };
    let instruments = ["instrument", "sanitizer", "profile-generate", "passes", "no-prepopulate"];
    let instrumented =
        asserts || is_set("CARGO_CFG_MIRI") || instruments.iter().any(|it| flags.turns_on(it));
    let listed = matches!(&*variable("CARGO_CFG_TARGET_ARCH"), "x86_64" | "aarch64")
        && matches!(&*variable("CARGO_CFG_TARGET_OS"), "linux" | "macos");

    // This puts every handler in the one `match`. With their assertions, that takes minutes to compile.
    if level != "0" && !asserts {
        println!("cargo::rustc-cfg=optimised");
    }
    // At level 1 some handlers do nest, and the levels for size are as sparing with inlining.
    let for_speed = matches!(&*level, "2" | "3");
    if for_speed && !instrumented && listed && !is_set("CARGO_FEATURE_MATCH_DISPATCH") {
        println!("cargo::rustc-cfg=sibling_calls");
    }
}

/// A package has copies of the manuals, which cargo made from the links in `manual/`. A checkout
/// may have no links, as on Windows, and so goes to the manuals themselves.
fn find_manuals() {
    let [embedding, library, readme] = match Path::new("Cargo.toml.orig").exists() {
        true => ["../manual/embedding.md", "../manual/library.md", "../manual/README.md"],
        false => ["../../../docs/embedding.md", "../../../docs/library.md", "../../../README.md"],
    };
    println!("cargo::rustc-env=CHENEY_EMBEDDING_MANUAL={embedding}");
    println!("cargo::rustc-env=CHENEY_LIBRARY_MANUAL={library}");
    println!("cargo::rustc-env=CHENEY_PROJECT_README={readme}");
}

fn compile_prelude() {
    let source = fs::read_to_string(PRELUDE).expect("the prelude is part of the crate");
    let program = cheney_compiler::compile("library", &source, Mode::Script, &mut NoImports)
        .unwrap_or_else(|errors| panic!("{PRELUDE} does not compile: {}", errors[0]));
    let output = Path::new(&env::var_os("OUT_DIR").expect("cargo sets this")).join("prelude.bc");
    fs::write(output, cheney_bytecode::encode(&program)).expect("the output folder is writable");
}
