//! What the host may ask for, and doing it.

use std::collections::BTreeMap;
use std::io::Cursor;

use cheney_inspect::Tracer;
use cheney_vm::{Collector, Error, Program, Result, Step, Vm};
use serde::Deserialize;

use crate::editing::{self, completions};
use crate::host::{self, Channel};
use crate::reply::Reply;

/// A few milliseconds of a tight loop.
const FUEL_PER_SLICE: u64 = 100_000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Request {
    task: Task,
    name: String,
    source: String,
    /// The sources that the program may import, by name.
    #[serde(default)]
    modules: BTreeMap<String, String>,
    #[serde(default)]
    input: String,
    #[serde(default)]
    arguments: Vec<String>,
    /// Where to complete.
    #[serde(default)]
    cursor: editing::Cursor,
    /// Two seeds, since a script can work out the one of `math.random`.
    random_seed: u64,
    hash_seed: u64,
    #[serde(default)]
    options: Options,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Task {
    Check,
    Complete,
    Disassemble,
    Format,
    Run,
    Trace,
}

/// Each means what the `vm` command's option of that name does.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Options {
    gc: Gc,
    heap: Option<usize>,
    copy_order: CopyOrder,
    max_memory: Option<usize>,
    max_depth: Option<usize>,
    fuel: Option<u64>,
    gc_stress: u32,
    gc_verify: bool,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Gc {
    #[default]
    Generational,
    Semispace,
    Incremental,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum CopyOrder {
    #[default]
    BreadthFirst,
    DepthFirst,
}

/// Runs a program with a heartbeat between slices, so that the host can pass on output that it has
/// held back, even if the program never writes again.
fn run_in_slices(vm: &mut Vm, program: &Program) -> Result<()> {
    let top_level = vm.load(program)?;
    let task = vm.spawn(&top_level, ())?;
    while let Step::Paused = vm.resume::<()>(&task, FUEL_PER_SLICE)? {
        host::heartbeat();
    }
    Ok(())
}

impl Request {
    pub fn serve(&self) -> Reply {
        self.try_to_serve().unwrap_or_else(|error| Reply::new(Err(error), None))
    }

    fn try_to_serve(&self) -> Result<Reply> {
        let mut load = |name: &str| self.modules.get(name).cloned().ok_or("no such file".into());
        let mut compile = || Program::compile_with(&self.name, &self.source, &mut load);
        Ok(match self.task {
            Task::Check => Reply::new(compile().map(drop), None),
            Task::Complete => Reply::offering(completions(&self.name, &self.source, self.cursor)),
            Task::Disassemble => Reply::new(Ok(()), Some(compile()?.disassemble())),
            Task::Format => match cheney_format::format(&self.source) {
                Ok(text) => Reply::new(Ok(()), Some(text)),
                // The compiler finds the same errors, and says where they are.
                Err(cheney_format::Error::Syntax(_)) => Reply::new(compile().map(drop), None),
                Err(other) => return Err(Error::runtime(other.to_string())),
            },
            Task::Run => {
                let program = compile()?;
                Reply::new(run_in_slices(&mut self.vm()?, &program), None)
            }
            Task::Trace => {
                let program = compile()?;
                let tracer = Tracer::new(&self.name).small_heap(self.options.heap.is_none());
                let (outcome, trace) = tracer.run(&mut self.vm()?, &program);
                Reply::new(outcome.map(drop), Some(trace.to_html()))
            }
        })
    }

    fn vm(&self) -> Result<Vm> {
        let options = &self.options;
        let collector = match (options.heap, options.gc) {
            (Some(bytes), _) => Collector::Fixed(bytes),
            (None, Gc::Generational) => Collector::Generational,
            (None, Gc::Semispace) => Collector::Semispace,
            (None, Gc::Incremental) => Collector::Incremental,
        };
        // As in `vm trace`, a program gives the same trace each time, so that a link finds its step.
        let (random_seed, hash_seed) = match self.task {
            Task::Trace => (0, 0),
            _ => (self.random_seed, self.hash_seed),
        };
        let mut builder = Vm::builder()
            .collector(collector)
            .host_objects(false)
            .depth_first_copying(options.copy_order == CopyOrder::DepthFirst)
            .gc_timer(host::elapsed)
            .hash_seed(hash_seed)
            .gc_stress(options.gc_stress)
            .gc_verify(options.gc_verify)
            .output(Channel::Output)
            .error_output(Channel::Errors)
            .input(Cursor::new(self.input.clone()))
            .arguments(self.arguments.clone())
            .clock(|| host::elapsed().as_secs_f64())
            .time_of_day(host::time_of_day)
            .seed(random_seed);
        if let Some(bytes) = options.max_memory {
            builder = builder.max_memory(bytes);
        }
        if let Some(calls) = options.max_depth {
            builder = builder.max_depth(calls);
        }
        if let Some(fuel) = options.fuel {
            builder = builder.fuel(fuel);
        }
        builder.build()
    }
}
