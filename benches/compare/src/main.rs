//! Measures `vm` beside other interpreters, and prints the results as Markdown.
//!
//! Every run's output is checked. The exit status is 1 if any run failed or printed the wrong thing.

#![forbid(unsafe_code)]

mod cases;
mod catalogue;
mod compiling;
mod engine;
mod machine;
mod measure;
mod operations;
mod peer;
mod programs;
mod results;
mod scaling;
mod startup;
mod table;

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

use engine::{Engine, Language};
use measure::Bench;
use peer::{Location, Peer};

/// Runs the benchmark programs on vm and on whichever peers are installed.
#[derive(Parser)]
struct Options {
    #[command(subcommand)]
    subject: Option<Subject>,

    /// The programs to run, or groups: apps (tuned-apps, held-out-apps) and kernels
    /// (held-out-kernels, allocating, computing, large-heap, general, algorithms) [default: all]
    names: Vec<String>,

    /// The vm to measure [default: build it in release mode]
    #[arg(long, global = true, value_name = "PATH")]
    vm: Option<PathBuf>,

    /// Another build of vm, or other flags: "semispace=target/release/vm run --gc semispace"
    #[arg(long, global = true, value_name = "LABEL=COMMAND", value_parser = Engine::parse_variant)]
    also: Vec<Engine>,

    /// Another Lox interpreter, to run the programs that are plain Lox
    #[arg(long, value_name = "PATH")]
    lox: Vec<PathBuf>,

    /// The peers to run, separated by commas [default: all that are installed]
    #[arg(long, global = true, value_delimiter = ',', conflicts_with = "no_peers")]
    peers: Vec<Peer>,

    /// Where a peer's program is, if not on the search path: "bun=/opt/bun/bin/bun"
    #[arg(long, global = true, value_name = "PROGRAM=PATH")]
    peer_path: Vec<Location>,

    /// Run no Lua or JavaScript peer
    #[arg(long, global = true)]
    no_peers: bool,

    /// How often to run each command; the least time counts [default: 5; 200 for startup; 3 for
    /// operations, or 1 with --quick]
    #[arg(long, global = true, value_name = "N")]
    runs: Option<NonZeroU32>,
}

#[derive(Subcommand)]
enum Subject {
    /// Time an empty script, beside the peers
    Startup,
    /// Time `vm check` on 10,000 and 100,000 generated lines, beside `luac5.4 -p`
    Compile,
    /// Time every builtin and kind of operation in a hot loop, with the JIT on and off
    Operations {
        /// The suites in benches/operations, or parts of cases' names, or whole names followed by $
        /// [default: all]
        filters: Vec<String>,

        /// Run each case briefly, and again for longer if the JIT seems to slow it
        #[arg(long)]
        quick: bool,
    },
    /// Run workloads at sizes n and 10n
    Scaling {
        /// The suites in benches/scaling, or single workloads, to run [default: all]
        names: Vec<String>,

        /// Divide each n by this, for a quick look or a small machine
        #[arg(long, value_name = "DIVISOR", default_value = "1")]
        shrink: NonZeroU32,
    },
}

fn main() -> Result<ExitCode> {
    let options = Options::parse();
    let usual_runs = match options.subject {
        Some(Subject::Startup) => 200,
        Some(Subject::Operations { quick: true, .. }) => 1,
        Some(Subject::Operations { .. }) => 3,
        _ => 5,
    };
    let mut bench = Bench::new(options.runs.map_or(usual_runs, NonZeroU32::get));
    let vm = match options.vm {
        Some(path) => path,
        None => engine::build_vm()?,
    };
    let mut engines = vec![Engine::vm(&vm)?];
    engines.extend(options.also);
    let peers = || {
        if options.no_peers {
            Ok(Vec::new())
        } else {
            Peer::find(&options.peers, &options.peer_path)
        }
    };

    let report = match options.subject {
        None => {
            engines.extend(options.lox.iter().map(|path| Engine::plain_lox(path)));
            engines.extend(peers()?);
            programs::report(&mut bench, &engines, &options.names)?
        }
        Some(Subject::Startup) => {
            engines.extend(peers()?);
            startup::report(&mut bench, &engines)?
        }
        Some(Subject::Compile) => {
            engines = vec![Engine::vm_check(&vm)?];
            engines.extend(Engine::installed("luac5.4 -p", Language::Lua, None).ok());
            compiling::report(&mut bench, &engines)?
        }
        Some(Subject::Operations { filters, quick }) => {
            operations::report(&mut bench, &engines, &filters, quick)?
        }
        Some(Subject::Scaling { names, shrink }) => {
            scaling::report(&mut bench, &engines, &names, shrink.get())?
        }
    };
    print!("{report}\n{}", machine::describe(&engines, bench.runs()));
    Ok(ExitCode::from(u8::from(bench.any_failed())))
}
