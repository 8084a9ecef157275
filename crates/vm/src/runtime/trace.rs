//! Stack traces.

use std::fmt::{self, Write};
use std::sync::Arc;

use cheney_bytecode::{FunctionKind, Module, Position, Verified};
use cheney_gc::raw::Descriptor;

use super::Runtime;
use super::code::{Ip, Operation};
use super::descriptors::Descriptors;
use super::program::Located;
use super::realm::Realm;

/// A deep trace keeps this many of the innermost frames, and of the outermost.
const INNERMOST: usize = 32;
const OUTERMOST: usize = 10;
/// The size of the caches that avoid repeating work for the few calls that recur in a recursion.
const CACHE_SIZE: usize = 16;

/// The active calls at some moment, innermost first. The library's own frames are left out.
///
/// Every thrown error has a trace, so making and formatting one must be cheap.
#[derive(Clone, Default)]
pub(crate) struct Trace {
    calls: Vec<Call>,
    /// The modules that the calls are in, without repeats.
    pub(crate) modules: Vec<TracedModule>,
    /// How many frames were left out of the middle.
    pub omitted: usize,
    /// How many frames come before the gap.
    pub gap: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Call {
    /// An index into the trace's modules.
    module: u32,
    function: u32,
    offset: u32,
}

#[derive(Clone)]
pub(crate) struct TracedModule {
    pub program: Arc<Verified>,
    pub index: usize,
    /// The module's descriptor when the trace was made. It may have been freed since.
    pub descriptor: Descriptor,
}

/// An instruction of a program.
#[derive(Clone)]
pub(crate) struct TraceFrame {
    program: Arc<Verified>,
    module: usize,
    function: usize,
    instruction: usize,
}

impl TraceFrame {
    pub fn module(&self) -> &Module {
        &self.program.program().modules[self.module]
    }

    /// The address of its module, and the indexes of its function and its instruction.
    pub(crate) fn identity(&self) -> (usize, usize, usize) {
        (std::ptr::from_ref(self.module()).addr(), self.function, self.instruction)
    }

    /// The function's name, which may be empty, or `None` at the top level.
    pub fn function(&self) -> Option<&str> {
        let function = &self.module().functions[self.function];
        (function.kind != FunctionKind::Script)
            .then(|| &*self.module().strings[function.name as usize])
    }

    /// The place in the source, if the program has kept it.
    pub fn position(&self) -> Option<Position> {
        self.module().functions[self.function].positions.get(self.instruction).copied()
    }
}

/// Writes a frame in the book's form: `[line 3] in f()`.
fn write_frame(
    out: &mut impl Write,
    module: &Module,
    function: usize,
    offset: usize,
) -> fmt::Result {
    let (function, mut digits) = (&module.functions[function], itoa::Buffer::new());
    let line = function.positions.get(offset).map_or("?", |it| digits.format(it.line));
    let name = match (function.kind, &*module.strings[function.name as usize]) {
        (FunctionKind::Script, _) => ["script", ""],
        (_, "") => ["<fn>", "()"],
        (_, name) => [name, "()"],
    };
    ["[line ", line, "] in ", name[0], name[1]].into_iter().try_for_each(|it| out.write_str(it))
}

impl fmt::Display for TraceFrame {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_frame(formatter, self.module(), self.function, self.instruction)
    }
}

impl fmt::Debug for TraceFrame {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{self} of {}", self.module().name)
    }
}

impl Trace {
    pub fn frames(&self) -> impl Iterator<Item = TraceFrame> {
        self.calls.iter().map(|call| {
            let module = &self.modules[call.module as usize];
            TraceFrame {
                program: module.program.clone(),
                module: module.index,
                function: call.function as usize,
                instruction: call.offset as usize,
            }
        })
    }

    /// The module, the function and the instruction of each frame.
    pub(crate) fn calls(&self) -> impl Iterator<Item = (&TracedModule, usize, usize)> {
        self.calls.iter().map(|call| {
            (&self.modules[call.module as usize], call.function as usize, call.offset as usize)
        })
    }

    /// Adds an outer frame.
    pub(crate) fn add_call(&mut self, module: TracedModule, function: usize, offset: usize) {
        let is_same = |known: &TracedModule| {
            Arc::ptr_eq(&known.program, &module.program) && known.index == module.index
        };
        let module = self.modules.iter().rposition(is_same).unwrap_or_else(|| {
            self.modules.push(module);
            self.modules.len() - 1
        });
        self.calls.push(Call {
            module: module as u32,
            function: function as u32,
            offset: offset as u32,
        });
    }

    /// The memory that the trace owns, not counting its programs.
    pub(crate) fn bytes(&self) -> usize {
        self.calls.capacity() * size_of::<Call>()
            + self.modules.capacity() * size_of::<TracedModule>()
    }

    /// One line for each frame.
    pub fn text(&self) -> String {
        let mut text = String::with_capacity(32 * self.calls.len());
        let mut written = [None; CACHE_SIZE];
        for (index, &call) in self.calls.iter().enumerate() {
            if self.omitted > 0 && index == self.gap {
                text.extend([
                    "... ",
                    itoa::Buffer::new().format(self.omitted),
                    " more calls ...\n",
                ]);
            }
            let start = text.len();
            let known =
                &mut written[(7 * call.function as usize + call.offset as usize) % CACHE_SIZE];
            match *known {
                Some((same, from, to)) if same == call => text.extend_from_within(from..to),
                _ => {
                    let TracedModule { program, index, .. } = &self.modules[call.module as usize];
                    let module = &program.program().modules[*index];
                    write_frame(&mut text, module, call.function as usize, call.offset as usize)
                        .expect("a string takes any text");
                    text.push('\n');
                }
            }
            *known = Some((call, start, text.len()));
        }
        text.pop();
        text
    }

    /// Adds a frame for each of `operations` that is not in the library.
    fn extend(&mut self, descriptors: &Descriptors, operations: impl Iterator<Item = Ip>) {
        let mut located = [None; CACHE_SIZE];
        for ip in operations {
            let known = &mut located[ip.address() / size_of::<Operation>() % CACHE_SIZE];
            let call = match *known {
                Some((same, call)) if same == ip => call,
                _ => descriptors
                    .locate(ip)
                    .filter(|at| !at.module.is_library)
                    .map(|at| self.call_at(at)),
            };
            self.calls.extend(call);
            *known = Some((ip, call));
        }
    }

    fn call_at(&mut self, at: Located) -> Call {
        let descriptor = at.function.module;
        let known = self.modules.iter().rposition(|it| it.descriptor == descriptor);
        let module = known.unwrap_or_else(|| {
            let (program, index) = (at.module.program.clone(), at.module.index);
            self.modules.push(TracedModule { program, index, descriptor });
            self.modules.len() - 1
        });
        Call { module: module as u32, function: at.function.index as u32, offset: at.site().offset }
    }
}

impl fmt::Display for Trace {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text())
    }
}

impl fmt::Debug for Trace {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_list().entries(self.frames()).finish()
    }
}

impl Realm {
    /// The instruction that an operation came from, unless it is the library's.
    pub(crate) fn trace_frame(&self, ip: Ip) -> Option<TraceFrame> {
        let at @ Located { function, module, .. } = self.descriptors.locate(ip)?;
        (!module.is_library).then(|| TraceFrame {
            program: module.program.clone(),
            module: module.index,
            function: function.index,
            instruction: at.site().offset as usize,
        })
    }
}

impl Runtime {
    /// The active calls. This takes constant time, however deep the stack is.
    pub fn trace(&self) -> Trace {
        let stack = &self.realm.stack;
        // The two outermost return addresses are the host's, not a script's.
        let (outer, inner) = (OUTERMOST + 2, INNERMOST - 1);
        let omitted = stack.calls.len().saturating_sub(outer + inner);
        let outer = outer.min(stack.calls.len());

        let calls = Vec::with_capacity(stack.calls.len() + 1 - omitted);
        let mut trace = Trace { calls, omitted, ..Trace::default() };
        let innermost = stack.calls[outer + omitted..].iter().chain([&stack.ip]);
        trace.extend(&self.realm.descriptors, innermost.rev().copied());
        trace.gap = trace.calls.len();
        trace.extend(&self.realm.descriptors, stack.calls[..outer].iter().rev().copied());
        trace
    }
}
