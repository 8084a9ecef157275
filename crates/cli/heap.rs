//! `vm heap`.

use std::path::PathBuf;

use anyhow::Result;
use cheney_inspect::HeapReport;
use clap::{Arg, Args};

use crate::files;
use crate::run::{self, Script, conclude};
use crate::streams::ErrorStream;

/// A program whose live objects are to be reported.
#[derive(Args)]
#[command(mut_arg("max_memory", lower_default))]
pub struct Heap {
    /// Also print the shortest path from a root to an object of CLASS, such as Node or list
    #[arg(long, value_name = "CLASS")]
    why: Vec<String>,

    /// Also write a .heapsnapshot file, which Chrome's DevTools opens
    #[arg(long, value_name = "OUT")]
    snapshot: Option<PathBuf>,

    #[command(flatten)]
    script: Script,
}

/// Inspecting a heap takes several times its size, so a runaway program must be stopped sooner.
pub fn lower_default(max_memory: Arg) -> Arg {
    max_memory.default_value("256MiB")
}

impl Heap {
    /// Runs the program, and reports on it even if it fails.
    pub fn run(&self) -> Result<()> {
        let (loaded, mut builder) = self.script.prepare()?;
        self.snapshot.iter().try_for_each(|snapshot| loaded.protect_from(snapshot))?;
        let prints_snapshot = self.snapshot.as_deref().is_some_and(files::is_standard_stream);
        if prints_snapshot {
            builder = builder.output(ErrorStream);
        }
        let mut vm = run::start(builder)?;
        let (outcome, report) = HeapReport::at_end_of(&mut vm, |vm| vm.run(&loaded.program));
        let finished = self.script.options.finish(&mut vm);
        drop(vm);

        let written = self.snapshot.iter().try_for_each(|path| {
            let mut snapshot = Vec::new();
            report.write_snapshot(&mut snapshot)?;
            files::write(path, &snapshot)
        });
        let shown = files::print_beside(self.snapshot.as_deref(), &self.describe(&report));
        conclude([written, shown, outcome.map(drop).map_err(Into::into), finished])
    }

    fn describe(&self, report: &HeapReport) -> String {
        let paths = self.why.iter().map(|class| match report.why(class) {
            Some(path) => format!("\nWhy {class} is alive:\n{path}"),
            None => format!("\nNo {class} is alive.\n"),
        });
        std::iter::once(report.to_string()).chain(paths).collect()
    }
}
