//! `vm heap`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use cheney_inspect::{HeapReport, Path};
use cheney_vm::inspect;
use clap::{Arg, Args, ValueEnum};

use crate::files::{self, Input, Product, StateFile};
use crate::options::RunOptions;
use crate::report::Usage;
use crate::run::{Script, conclude};
use crate::saving;
use crate::streams::ErrorStream;

/// How many paths `--why` shows.
const MAX_PATHS: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Moment {
    /// When the program ends or runs out of memory
    End,
    /// When most is alive, to within an eighth. This is slower
    Peak,
}

/// A program whose live objects are to be reported.
#[derive(Args)]
#[command(mut_arg("max_memory", lower_default))]
pub struct Heap {
    /// The moment to report on
    #[arg(long, value_name = "MOMENT", default_value = "end")]
    at: Moment,

    /// Also print the paths that hold the most objects of CLASS, such as list. May be repeated
    #[arg(long, value_name = "CLASS")]
    why: Vec<String>,

    /// Also write a .heapsnapshot file for Chrome's DevTools, or - for standard output
    #[arg(long, value_name = "OUT")]
    snapshot: Option<PathBuf>,

    #[command(flatten)]
    script: Script,
}

/// Changes the help of `--max-memory`, for a command that calls [`limit_for_inspection`].
pub fn lower_default(max_memory: Arg) -> Arg {
    max_memory.help("Limit the VM's memory to SIZE [default: 256MiB, or less in a container]")
}

/// Lowers the default of `--max-memory`. Inspecting a heap takes several times its size, so a
/// runaway program must be stopped sooner than usual.
pub fn limit_for_inspection(options: &mut RunOptions) {
    options.max_memory.get_or_insert_with(|| (inspect::default_max_memory() / 8).min(256 << 20));
}

impl Heap {
    /// Runs the program, and reports on it even if it fails.
    pub fn run(mut self) -> Result<()> {
        limit_for_inspection(&mut self.script.options);
        self.snapshot.iter().try_for_each(|path| files::check_output(path, Product::Report))?;
        let loaded = match self.script.open()? {
            Input::Program(loaded) => loaded,
            Input::State(state) => return self.report_on(state),
        };
        let mut builder = self.script.builder()?;
        self.snapshot.iter().try_for_each(|snapshot| loaded.protect_from(snapshot))?;
        let prints_snapshot = self.snapshot.as_deref().is_some_and(files::is_standard_stream);
        if prints_snapshot {
            builder = builder.output(ErrorStream);
        }
        let mut vm = self.script.start(builder)?;
        let (outcome, report) = match self.at {
            Moment::End => HeapReport::at_end_of(&mut vm, |vm| vm.run(&loaded.program)),
            Moment::Peak => HeapReport::at_peak_of(&mut vm, |vm| vm.run(&loaded.program)),
        };
        let finished = self.script.options.finish(&mut vm);
        drop(vm);
        let [written, shown] = self.deliver(&report);
        conclude([written, shown, outcome.map(drop).map_err(Into::into), finished])
    }

    /// Reports on a saved state, and runs none of it.
    fn report_on(&self, mut state: StateFile) -> Result<()> {
        if self.at == Moment::Peak {
            bail!(Usage::new("a saved state is of one moment, so it has no peak; leave out --at"));
        }
        let file = &self.script.file;
        self.snapshot.iter().try_for_each(|snapshot| files::protect(file, snapshot))?;
        let restored = inspect::restore(self.script.builder()?, &mut state);
        let mut vm = restored.map_err(|error| saving::refusal(file, error))?;
        let report = HeapReport::now(&mut vm);
        let finished = self.script.options.finish(&mut vm);
        drop(vm);
        conclude(self.deliver(&report).into_iter().chain([finished]))
    }

    /// Writes the snapshot, and prints the report.
    fn deliver(&self, report: &HeapReport) -> [Result<()>; 2] {
        let written = self.snapshot.iter().try_for_each(|path| {
            let mut snapshot = Vec::new();
            report.write_snapshot(&mut snapshot)?;
            files::write_private(path, &snapshot)
        });
        [written, files::print_beside(self.snapshot.as_deref(), &self.describe(report))]
    }

    fn describe(&self, report: &HeapReport) -> String {
        let paths = self.why.iter().map(|class| explain(report, class));
        std::iter::once(report.to_string()).chain(paths).collect()
    }
}

fn explain(report: &HeapReport, class: &str) -> String {
    let paths = report.paths(class, MAX_PATHS);
    let total = report.by_class().iter().find(|row| row.name == class).map_or(0, |row| row.objects);
    if paths.is_empty() {
        return format!("\nNo {class} is alive.\n");
    }
    let shown: usize = paths.iter().map(Path::objects).sum();
    let total = total.max(shown);
    let others = total - shown;
    let paths = paths.iter().map(|path| match path.objects() {
        1 => format!("1 of {total} is held like this:\n{path}"),
        count => format!("{count} of {total} are held like this:\n{path}"),
    });
    let rest = (others > 0).then(|| format!("Other paths hold the remaining {others}.\n"));
    format!("\nWhy {class} is alive:\n{}", paths.chain(rest).collect::<Vec<_>>().join("\n"))
}
