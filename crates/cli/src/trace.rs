//! `vm trace`.

use std::io::LineWriter;
use std::path::{Path, PathBuf};

use anyhow::Result;
use cheney_inspect::Tracer;
use clap::{Args, ValueEnum, value_parser};

use crate::files::{self, Product};
use crate::options::Gc;
use crate::run::{self, Script, conclude};
use crate::streams::ErrorStream;
use crate::{heap, report};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    /// A page that draws each step, and works offline
    Html,
    /// A line for each root, object and step
    Text,
    /// The same steps as data
    Json,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum CopyOrder {
    /// Cheney's order
    BreadthFirst,
    /// The order of Fenichel and Yochelson's collector, which needs a stack
    DepthFirst,
}

/// A program whose collections are to be recorded.
#[derive(Args)]
#[command(mut_arg("gc", |gc| gc.help("The garbage collector [default: semispace]")))]
#[command(mut_arg("file", run::program_only))]
#[command(mut_arg("max_memory", heap::lower_default))]
pub struct Trace {
    /// The file to write, or - for standard output [default: trace.html for html, otherwise -]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,

    /// The format [default: json or text if OUT ends in .json or .txt, otherwise html]
    #[arg(long)]
    format: Option<Format>,

    /// The order in which to copy objects
    #[arg(long, value_name = "ORDER", default_value = "breadth-first")]
    copy_order: CopyOrder,

    /// Keep at most N steps. The first collections get up to half, and the last gets the rest
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(2..=1_000_000))]
    #[arg(default_value_t = Tracer::DEFAULT_MAX_STEPS as u32)]
    max_steps: u32,

    #[command(flatten)]
    script: Script,
}

impl Trace {
    /// Runs the program, and writes its trace even if it fails.
    pub fn run(mut self) -> Result<()> {
        self.script.options.gc.get_or_insert(Gc::Semispace);
        heap::limit_for_inspection(&mut self.script.options);
        let format = self.format();
        let options = &self.script.options;
        let default = Path::new(if format == Format::Html { "trace.html" } else { "-" });
        let output = self.output.as_deref().unwrap_or(default);
        if self.output.is_none() {
            files::check_default_output(output, cheney_inspect::Trace::is_page)?;
        }
        files::check_output(output, Product::Report)?;

        let (loaded, builder) = self.script.prepare()?;
        loaded.protect_from(output)?;
        // Fixed seeds give the same trace each time, even with random numbers or writes to a map.
        let mut builder = builder
            .seed(0)
            .hash_seed(0)
            .depth_first_copying(self.copy_order == CopyOrder::DepthFirst);
        if files::is_standard_stream(output) {
            builder = builder.output(LineWriter::new(ErrorStream));
        }
        let mut vm = self.script.start(builder)?;
        let (outcome, trace) = Tracer::new(files::name_of(&self.script.file))
            .max_steps(self.max_steps as usize)
            .small_heap(options.heap.is_none())
            .run(&mut vm, &loaded.program);
        let finished = options.finish(&mut vm);

        let text = match format {
            Format::Html => trace.to_html(),
            Format::Text => trace.to_text(),
            Format::Json => trace.to_json(),
        };
        let written = files::write(output, text.as_bytes());
        if written.is_ok() && self.output.is_none() && format == Format::Html {
            report::to_stderr(&format!("Wrote {}.\n", output.display()));
        }
        conclude([written, outcome.map(drop).map_err(Into::into), finished])
    }

    fn format(&self) -> Format {
        let extension = self.output.as_deref().and_then(Path::extension);
        self.format.unwrap_or(match extension.and_then(|extension| extension.to_str()) {
            Some("json") => Format::Json,
            Some("txt") => Format::Text,
            _ => Format::Html,
        })
    }
}
