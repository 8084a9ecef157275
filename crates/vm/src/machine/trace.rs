//! Stack traces.

use std::fmt;
use std::sync::Arc;

use cheney_bytecode::{FunctionKind, Module, Position, Verified};

use super::Machine;
use super::code::Ip;
use super::program::Located;
use super::roots::Roots;

/// A deep trace keeps this many of the innermost frames, and of the outermost.
const INNERMOST: usize = 32;
const OUTERMOST: usize = 10;

/// The active calls at some moment, innermost first. The library's own frames are left out.
#[derive(Clone, Debug, Default)]
pub(crate) struct Trace {
    pub frames: Vec<TraceFrame>,
    /// How many frames were left out of the middle.
    pub omitted: usize,
    /// The index in `frames` of the first after the gap.
    pub gap: usize,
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

/// The book's form: `[line 3] in f()`.
impl fmt::Display for TraceFrame {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.position() {
            Some(position) => write!(formatter, "[line {}] in ", position.line)?,
            None => formatter.write_str("[line ?] in ")?,
        }
        match self.function() {
            None => formatter.write_str("script"),
            Some("") => formatter.write_str("<fn>()"),
            Some(name) => write!(formatter, "{name}()"),
        }
    }
}

impl fmt::Debug for TraceFrame {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{self} of {}", self.module().name)
    }
}

/// One line for each frame.
impl fmt::Display for Trace {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, frame) in self.frames.iter().enumerate() {
            if index > 0 {
                formatter.write_str("\n")?;
            }
            if self.omitted > 0 && index == self.gap {
                writeln!(formatter, "... {} more calls ...", self.omitted)?;
            }
            frame.fmt(formatter)?;
        }
        Ok(())
    }
}

impl Roots {
    /// The instruction that an operation came from, unless it is the library's.
    pub(super) fn trace_frame(&self, ip: Ip) -> Option<TraceFrame> {
        let at @ Located { function, module, .. } = self.descriptors.locate(ip)?;
        (!module.is_library).then(|| TraceFrame {
            program: module.program.clone(),
            module: module.index,
            function: function.index,
            instruction: at.site().offset as usize,
        })
    }
}

impl Machine {
    /// The active calls. It takes the same time however deep they are.
    pub fn trace(&self) -> Trace {
        let stack = &self.roots.stack;
        let frames = |ips: &[Ip]| -> Vec<TraceFrame> {
            ips.iter().rev().filter_map(|&ip| self.roots.trace_frame(ip)).collect()
        };
        // The two outermost return addresses are the host's, not a script's.
        let (outer, inner) = (OUTERMOST + 2, INNERMOST - 1);
        let omitted = stack.calls.len().saturating_sub(outer + inner);
        let outer = outer.min(stack.calls.len());

        let mut trace = Trace { frames: frames(&[stack.ip]), omitted, gap: 0 };
        trace.frames.extend(frames(&stack.calls[outer + omitted..]));
        trace.gap = trace.frames.len();
        trace.frames.extend(frames(&stack.calls[..outer]));
        trace
    }
}
