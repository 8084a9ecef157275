//! Picks the dispatch back end, and compiles the part of the library that is written in Lox.

use std::path::Path;
use std::{env, fs};

use cheney_compiler::{Mode, NoImports};

const PRELUDE: &str = "src/library/prelude.lox";

fn main() {
    println!("cargo::rerun-if-changed={PRELUDE}");
    choose_dispatch();
    compile_prelude();
}

/// Rust does not promise that a call in tail position becomes a jump, so sibling calls are used
/// only where they have been seen to: optimised, plain builds for these targets.
fn choose_dispatch() {
    let variable = |name: &str| env::var(name).unwrap_or_default();
    let is_set = |name: &str| env::var_os(name).is_some();
    let flags = variable("CARGO_ENCODED_RUSTFLAGS");
    let mentions = |words: &[&str]| words.iter().any(|word| flags.contains(word));

    let optimised = variable("OPT_LEVEL") != "0" && !mentions(&["opt-level=0"]);
    let instrumented = is_set("CARGO_CFG_DEBUG_ASSERTIONS")
        || is_set("CARGO_CFG_MIRI")
        || mentions(&["instrument", "sanitizer", "profile-generate", "debug-assertions", "passes"]);
    let listed = matches!(&*variable("CARGO_CFG_TARGET_ARCH"), "x86_64" | "aarch64")
        && matches!(&*variable("CARGO_CFG_TARGET_OS"), "linux" | "macos");

    // This puts every handler in the one `match`. With their assertions, that takes minutes to compile.
    if optimised && !is_set("CARGO_CFG_DEBUG_ASSERTIONS") {
        println!("cargo::rustc-cfg=optimised");
    }
    // At level 1 some handlers do nest, and the levels for size are as sparing with inlining.
    let for_speed = matches!(&*variable("OPT_LEVEL"), "2" | "3") && !mentions(&["opt-level"]);
    if for_speed && !instrumented && listed && !is_set("CARGO_FEATURE_MATCH_DISPATCH") {
        println!("cargo::rustc-cfg=sibling_calls");
    }
}

fn compile_prelude() {
    let source = fs::read_to_string(PRELUDE).expect("the prelude is part of the crate");
    let program = cheney_compiler::compile("library", &source, Mode::Script, &mut NoImports)
        .unwrap_or_else(|errors| panic!("{PRELUDE} does not compile: {}", errors[0]));
    let output = Path::new(&env::var_os("OUT_DIR").expect("cargo sets this")).join("prelude.bc");
    fs::write(output, cheney_bytecode::encode(&program)).expect("the output folder is writable");
}
