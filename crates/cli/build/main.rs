//! Has the linker lay `vm` out so that a short script pays little for the code that it never runs.
//!
//! Linux maps 64 KiB of a binary around each page that is touched, and the loader reads all its
//! relocations. So the functions in `startup.txt` are put side by side, and the relocations are
//! packed. Neither changes what any code does, and a name that no longer exists is passed over.
//!
//! Not every linker or C library can do these, so each is asked for only after it has been seen to
//! work, and only where such a trial says something of the real link.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// The symbols that starting up runs, as patterns. `.ci/startup` writes them.
const STARTUP: &str = include_str!("startup.txt");

fn main() {
    println!("cargo::rerun-if-changed=crates/cli/build");
    if variable("PROFILE") != "release" || !is_plain_native_link() {
        return;
    }
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets this"));
    let script = folder.join("startup.ld");
    fs::write(&script, linker_script()).expect("the output folder is writable");
    let ordering = script.to_str().map(|script| format!("-T{script}"));
    for argument in ordering.as_deref().into_iter().chain(["-Wl,-z,pack-relative-relocs"]) {
        if links_and_runs(argument, &folder) {
            println!("cargo::rustc-link-arg-bins={argument}");
        }
    }
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

/// Whether the binary is for this very machine, with rustc's own linker and no flags of the user's.
fn is_plain_native_link() -> bool {
    variable("TARGET") == variable("HOST")
        && variable("TARGET").ends_with("-linux-gnu")
        && variable("RUSTC_LINKER").is_empty()
        && variable("CARGO_ENCODED_RUSTFLAGS").is_empty()
}

/// It adds one section to the linker's own layout.
fn linker_script() -> String {
    let inputs = STARTUP.lines().map(|name| format!("*(.text.{name} .text.unlikely.{name})\n"));
    format!(
        "SECTIONS {{ .text.first : {{\n{}}} }} INSERT BEFORE .text;\n",
        String::from_iter(inputs)
    )
}

/// Whether a small program links with an argument, without a warning, and then runs.
fn links_and_runs(argument: &str, folder: &Path) -> bool {
    let (source, program) = (folder.join("trial.rs"), folder.join("trial"));
    let is_quiet_success = |command: &mut Command| {
        command.output().is_ok_and(|ran| ran.status.success() && ran.stderr.is_empty())
    };
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.arg(&source).arg("-o").arg(&program).args(["-W", "linker-messages"]);
    fs::write(&source, "fn main() { println!(); }").is_ok()
        && is_quiet_success(rustc.arg(format!("-Clink-arg={argument}")))
        && is_quiet_success(&mut Command::new(&program))
}
