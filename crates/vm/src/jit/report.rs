//! The JIT's statistics and events.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::time::Duration;

use cheney_bytecode::FunctionKind;

use cheney_jit::Site;

use super::Tiering;
use crate::machine::Machine;
use crate::runtime::descriptors::Descriptors;

/// The JIT's totals over a VM's life.
#[derive(Clone, Debug, Default)]
pub struct JitStats {
    pub(super) compiled: u64,
    pub(super) inherited: u64,
    pub(super) dropped: u64,
    pub(super) failed: u64,
    pub(super) code_bytes: u64,
    pub(super) compile_time: Duration,
    pub(super) exits: BTreeMap<&'static str, u64>,
}

impl JitStats {
    /// How many times a function or a loop has been compiled.
    pub fn compiled(&self) -> u64 {
        self.compiled
    }

    /// How many compiled functions and loops a fork got from its snapshot.
    pub fn inherited(&self) -> u64 {
        self.inherited
    }

    /// How many of either have been dropped: replaced, outdated, dead, or in the way of the program.
    pub fn dropped(&self) -> u64 {
        self.dropped
    }

    /// How many times compiling has failed, which leaves that code to the interpreter.
    pub fn failed(&self) -> u64 {
        self.failed
    }

    /// All the machine code that has been made, in bytes.
    pub fn code_bytes(&self) -> u64 {
        self.code_bytes
    }

    /// The time spent compiling, nearly all of it on another thread.
    pub fn compile_time(&self) -> Duration {
        self.compile_time
    }

    /// How often machine code has deoptimised, for each reason. The reasons are for people to read,
    /// and may change.
    pub fn exits(&self) -> impl Iterator<Item = (&str, u64)> {
        self.exits.iter().map(|(&reason, &count)| (reason, count))
    }
}

/// Something that the JIT did. It shows as one line, for people to read.
#[derive(Clone, Debug)]
pub struct JitEvent {
    pub(super) place: String,
    pub(super) what: String,
    pub(super) code: Option<Range<usize>>,
    pub(super) passes: Vec<(&'static str, String)>,
}

impl JitEvent {
    /// The function that it concerns, with a file and a line.
    pub fn place(&self) -> &str {
        &self.place
    }

    /// The addresses of the machine code, if that has just been made. A profiler needs them.
    pub fn code(&self) -> Option<Range<usize>> {
        self.code.clone()
    }

    /// For the `vm` command: the name of each pass, and the text of its result.
    #[doc(hidden)]
    pub fn passes(&self) -> &[(&'static str, String)] {
        &self.passes
    }
}

impl fmt::Display for JitEvent {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.place, self.what)
    }
}

/// A listener for events. It must not panic.
pub(crate) type JitListener = Box<dyn FnMut(&JitEvent) + Send>;

impl Tiering {
    /// Sends an event to the listener, if there is one.
    pub(super) fn report(&mut self, event: impl FnOnce() -> JitEvent) {
        if let Some(listener) = &mut self.listener {
            listener(&event());
        }
    }

    /// The function, file and line of an operation, or nothing if there is no listener.
    pub(super) fn place(&self, descriptors: &Descriptors, site: Site) -> String {
        if self.listener.is_none() {
            return String::new();
        }
        let function = descriptors.function(site.function);
        let module = descriptors.module(function.module);
        let source = &module.source().functions[function.index];
        let name = match &**module.string(source.name) {
            _ if source.kind == FunctionKind::Script => "script",
            "" => "<fn>",
            name => name,
        };
        let offset = function.code().slots.site(site.index).offset;
        let line = source.positions.get(offset as usize).map_or(0, |position| position.line);
        format!("{name} ({}:{line})", module.source().name)
    }
}

pub(super) fn event(place: String, what: String) -> JitEvent {
    JitEvent { place, what, code: None, passes: Vec::new() }
}

impl Machine {
    pub fn jit_stats(&self) -> JitStats {
        self.tiering.stats.clone()
    }

    pub fn on_jit_event(&mut self, listener: JitListener) {
        self.tiering.listener = Some(listener);
    }
}
