//! `vm bench`: one program under each collector and several memory limits.
//!
//! Each run is a process of its own, so that it inherits no pages or machine code from another, and
//! its peak memory is its own. That process is this command again, with `--one-run`.

mod input;
mod limits;
mod one_run;
mod outputs;
mod pause_log;
mod process;
mod progress;
mod runner;
mod study;
mod table;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use cheney_inspect::bench::{Benchmark, Program};
use clap::{Arg, Args, ValueEnum, ValueHint, value_parser};

use self::progress::Progress;
use self::runner::Runner;
use self::study::Study;
use crate::files::{self, Loaded, Product};
use crate::options::{self, Gc, RunOptions};
use crate::report::{self, ErrorFormat, Reported, Usage};
use crate::run::{self, conclude};

/// Programs to measure, and how.
#[derive(Args)]
#[command(mut_args(adapt_help))]
pub struct Bench {
    /// Programs, and then their arguments. After the first, a program's name ends in .lox or .bc
    #[arg(index = 1, value_names = ["FILE", "ARGS"], num_args = 1.., required = true)]
    #[arg(allow_negative_numbers = true, value_hint = ValueHint::FilePath)]
    words: Vec<OsString>,

    /// Arguments that look like options or programs
    #[arg(index = 2, value_name = "ARGS", last = true)]
    last_arguments: Vec<OsString>,

    /// Also write a page with charts, or the data if OUT ends in .json or is -. May be repeated
    #[arg(short, long, value_name = "OUT")]
    output: Vec<PathBuf>,

    /// Run each setting N times. More runs tell smaller differences from noise
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=1000))]
    #[arg(default_value = "3")]
    runs: u32,

    #[arg(long, hide = true)]
    one_run: Option<PathBuf>,

    #[command(flatten)]
    options: RunOptions,
}

/// Hides the options that [`Bench::validate`] refuses, and rewords those that mean more here.
fn adapt_help(argument: Arg) -> Arg {
    match argument.get_id().as_str() {
        id if id == "heap" || options::is_report(id) => argument.hide(true),
        "gc" => argument.help("Try only this collector [default: each]"),
        "max_memory" => argument.help("Try no limit above SIZE [default: the usual limit]"),
        "allow_write" => argument.help("Allow writing, but only in DIR. May be repeated"),
        _ => argument,
    }
}

impl Bench {
    /// Measures each program, and goes on to the next if one fails.
    pub fn run(mut self, format: ErrorFormat) -> Result<()> {
        self.options.grants.write_only_where_granted();
        if let Some(folder) = self.one_run.take() {
            return one_run::perform(self, &folder, format);
        }
        self.validate()?;
        // Every mistake that can be found early is, since a benchmark may take minutes.
        let loaded: Result<Vec<_>> = self.files().map(|file| self.load(file)).collect();
        let loaded = loaded?;

        let mut runner = Runner::new()?;
        let mut programs = Vec::new();
        let mut printed = Ok(());
        for (index, (file, loaded)) in self.files().zip(&loaded).enumerate() {
            let name = files::name_of(file);
            runner.set_program(index, &loaded.program)?;
            let progress = Progress::new(&name, index, self.files().count());
            let program = Study::new(&self, &runner, progress).measure(name)?;
            printed = printed.and(self.show(&program));
            programs.push(program);
        }
        drop(runner);
        self.deliver(programs, printed)
    }

    fn file_count(&self) -> usize {
        let is_program = |word: &&OsString| has_extension(Path::new(word), &["lox", "bc"]);
        1 + self.words[1..].iter().take_while(is_program).count()
    }

    fn files(&self) -> impl Iterator<Item = &Path> {
        self.words[..self.file_count()].iter().map(Path::new)
    }

    /// The arguments that each program is given.
    fn arguments(&self) -> impl Iterator<Item = &OsString> {
        self.words[self.file_count()..].iter().chain(&self.last_arguments)
    }

    /// The collectors to try, the default first.
    fn collectors(&self) -> Vec<Gc> {
        let mut all = self.options.gc.map_or(Gc::value_variants().to_vec(), |gc| vec![gc]);
        all.sort_by_key(|&gc| gc != Gc::default());
        all
    }

    fn validate(&self) -> Result<()> {
        if self.options.reports() {
            bail!(Usage::new("a report on the collector or the JIT is of one run; use vm run"));
        }
        if self.options.heap.is_some() {
            bail!(Usage::new("vm bench tries several sizes; cap them with --max-memory"));
        }
        self.options.validate_for_each_collector()?;
        self.arguments().try_for_each(|argument| run::text_of(argument).map(drop))?;
        for output in self.output.iter().filter(|output| !files::is_standard_stream(output)) {
            files::check_output(output, Product::Report)?;
            check_place(output).with_context(|| format!("can't write {}", output.display()))?;
        }
        Ok(())
    }

    fn load(&self, file: &Path) -> Result<Loaded> {
        let loaded = self.options.load(file)?;
        self.output.iter().try_for_each(|output| loaded.protect_from(output))?;
        Ok(loaded)
    }

    /// Prints text for people, which gives way if the data goes to standard output.
    fn print(&self, text: &str) -> Result<()> {
        let mut outputs = self.output.iter().map(PathBuf::as_path);
        files::print_beside(outputs.find(|output| files::is_standard_stream(output)), text)
    }

    fn show(&self, program: &Program) -> Result<()> {
        match &program.error {
            Some(error) => {
                let name = report::sanitize(&program.name);
                report::to_stderr(&format!("{name} can't be measured:\n{error}\n"));
                Ok(())
            }
            None => self.print(&table::of(program, self.runs)),
        }
    }

    /// Writes the reports, unless no program worked, and gives the command's outcome.
    fn deliver(&self, programs: Vec<Program>, printed: Result<()>) -> Result<()> {
        let failures = programs.iter().filter(|program| program.error.is_some()).count();
        let failed = Reported(report::RUNTIME_ERROR);
        if failures == programs.len() {
            bail!(failed);
        }
        let words = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
        let benchmark = Benchmark {
            version: env!("CARGO_PKG_VERSION"),
            command: ["vm".to_owned()].into_iter().chain(words).collect(),
            runs: self.runs,
            memory: one_run::memory_measure(),
            programs,
        };
        let mut results = vec![printed, self.print(&table::legend(benchmark.memory))];
        for output in &self.output {
            let is_json = files::is_standard_stream(output) || has_extension(output, &["json"]);
            let text = if is_json { benchmark.to_json() } else { benchmark.to_html() };
            results.push(files::write(output, text.as_bytes()));
        }
        results.extend((failures > 0).then(|| Err(failed.into())));
        conclude(results)
    }
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    let extension = path.extension().unwrap_or_default();
    extensions.iter().any(|wanted| extension.eq_ignore_ascii_case(wanted))
}

/// Fails if `output` is a folder, or is not in one.
fn check_place(output: &Path) -> Result<()> {
    if output.is_dir() {
        bail!("it is a folder");
    }
    let folder = output.parent().filter(|folder| !folder.as_os_str().is_empty());
    if folder.is_some_and(|folder| !folder.is_dir()) {
        bail!("its folder doesn't exist");
    }
    Ok(())
}
