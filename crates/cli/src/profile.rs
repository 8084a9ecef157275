//! `vm profile`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cheney_inspect::Profile as Samples;
use clap::Args;

use crate::files::{self, Product};
use crate::run::{self, Script, conclude};
use crate::streams::ErrorStream;

/// A program whose time and allocation are to be sampled.
#[derive(Args)]
#[command(mut_arg("file", run::program_only))]
pub struct Profile {
    /// Also write a flame graph (.svg), a speedscope file (.json) or folded stacks (any other name)
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,

    #[command(flatten)]
    script: Script,
}

impl Profile {
    /// Runs the program, and reports on it even if it fails.
    pub fn run(&self) -> Result<()> {
        let output = self.output.as_deref();
        output.into_iter().try_for_each(|output| files::check_output(output, Product::Report))?;
        let (loaded, mut builder) = self.script.prepare()?;
        output.into_iter().try_for_each(|output| loaded.protect_from(output))?;
        if output.is_some_and(files::is_standard_stream) {
            builder = builder.output(ErrorStream);
        }
        let mut vm = self.script.start(builder)?;
        let sampled = Samples::of(&mut vm, |vm| vm.run(&loaded.program));
        let (outcome, samples) = sampled.context("can't start the profiler")?;
        let finished = self.script.options.finish(&mut vm);

        let written = output.into_iter().try_for_each(|output| write(output, &samples));
        let shown = files::print_beside(output, &samples.to_string());
        conclude([written, shown, outcome.map(drop).map_err(Into::into), finished])
    }
}

fn write(output: &Path, samples: &Samples) -> Result<()> {
    let extension = output.extension().unwrap_or_default().to_ascii_lowercase();
    let text = match extension.to_str() {
        Some("svg") => samples.to_flame_graph(),
        Some("json") => samples.to_speedscope(),
        _ => samples.to_folded(),
    };
    files::write(output, text.as_bytes())
}
