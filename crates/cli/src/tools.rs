//! The commands that convert a program: `compile`, `disasm` and `asm`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use cheney_vm::{FileLoader, Program, decode_source};
use clap::Args;

use crate::files::{self, Product};
use crate::report::Usage;

/// Where a bytecode file goes.
#[derive(Args)]
struct Destination {
    /// The file to write, or - for standard output [default: FILE with the extension .bc]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
}

impl Destination {
    fn path(&self, input: &Path) -> Result<PathBuf> {
        match &self.output {
            Some(output) => Ok(output.clone()),
            None if files::is_standard_stream(input) => {
                bail!(Usage::new("standard input has no name, so name the output with -o"))
            }
            None => Ok(input.with_extension("bc")),
        }
    }

    /// Writes `program` to `path`, unless a protected file is there.
    fn write(&self, path: &Path, program: &Program) -> Result<()> {
        if self.output.is_none() {
            files::check_default_output(path, Program::is_bytecode)?;
        }
        files::check_output(path, Product::Bytecode)?;
        files::write(path, &program.to_bytes())
    }
}

/// `vm compile`.
#[derive(Args)]
pub struct Compile {
    /// The program's main file, or - for standard input
    file: PathBuf,

    #[command(flatten)]
    destination: Destination,
}

impl Compile {
    /// Writes the bytecode file, or leaves an old one as it was.
    pub fn run(&self) -> Result<()> {
        let output = self.destination.path(&self.file)?;
        let loaded = files::load(&self.file, &mut FileLoader)?;
        loaded.protect_from(&output)?;
        self.destination.write(&output, &loaded.program)
    }
}

/// `vm disasm`.
#[derive(Args)]
pub struct Disasm {
    /// Source or bytecode, or - for standard input
    file: PathBuf,
    /// Print the slot code that the VM would run, instead of the bytecode
    #[arg(long)]
    slots: bool,
}

impl Disasm {
    /// Prints the text form.
    pub fn run(&self) -> Result<()> {
        let program = files::load(&self.file, &mut FileLoader)?.program;
        let text = if self.slots {
            cheney_vm::inspect::slot_code(&program)
        } else {
            program.disassemble()
        };
        files::print(text.as_bytes())
    }
}

/// `vm asm`.
#[derive(Args)]
pub struct Asm {
    /// Text such as 'vm disasm' prints, or - for standard input
    file: PathBuf,

    #[command(flatten)]
    destination: Destination,
}

impl Asm {
    /// Writes the bytecode file, or leaves an old one as it was.
    pub fn run(&self) -> Result<()> {
        let output = self.destination.path(&self.file)?;
        files::protect(&self.file, &output)?;
        let name = files::name_of(&self.file);
        let bytes = files::read(&self.file)?;
        if Program::is_bytecode(&bytes) {
            bail!(Usage::new(format!("{name} is bytecode already; 'vm disasm' gives its text")));
        }
        let text = decode_source(&name, &bytes)?;
        drop(bytes);
        let program =
            Program::assemble(&name, &text).with_context(|| format!("can't assemble {name}"))?;
        self.destination.write(&output, &program)
    }
}
