//! A program that has stopped.

use std::any::Any;
use std::fmt;

use super::{BreakpointId, Control, FrameId};
use crate::debugger::Event;
use crate::embed::{Context, Error, Result, Value};
use crate::machine::Machine;

/// Why a program has stopped.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Reason {
    /// [`Control::pause`](super::Control::pause) asked it to.
    Pause,
    /// A step has ended.
    Step,
    /// It has reached a breakpoint.
    Breakpoint(BreakpointId),
    /// It has reached a breakpoint whose condition failed with this error.
    BadCondition(BreakpointId, Error),
    /// It is about to throw an error, or has reached a limit.
    Error {
        /// The error, as the host would get it.
        error: Error,
        /// Whether a `catch` awaits it.
        is_caught: bool,
    },
}

/// A program that has stopped, as a [`Debugger`](super::Debugger) sees it.
///
/// Nothing that is done through it uses the program's fuel or reaches a breakpoint.
pub struct Stop<'a> {
    pub(super) context: Context<'a>,
    reason: Reason,
}

impl<'a> Stop<'a> {
    pub(super) fn new(machine: &'a mut Machine, state: &'a mut dyn Any, event: Event) -> Stop<'a> {
        let error_of = |fault| Error::from(fault).with_thrown_value(machine);
        let reason = match event {
            Event::Pause => Reason::Pause,
            Event::Step => Reason::Step,
            Event::Breakpoint(id) => Reason::Breakpoint(id),
            Event::BadCondition(id, fault) => Reason::BadCondition(id, error_of(fault)),
            Event::Error { fault, is_caught } => {
                Reason::Error { error: error_of(fault), is_caught }
            }
        };
        Stop { context: Context::new(machine, state), reason }
    }

    /// Why it has stopped.
    pub fn reason(&self) -> &Reason {
        &self.reason
    }

    /// The control that attaching the debugger gave.
    pub fn control(&self) -> Control {
        self.context.machine.debugger_control()
    }

    /// The VM, as a native function would see it here. Use it to show and convert values.
    pub fn context(&mut self) -> Context<'_> {
        Context::new(self.context.machine, self.context.state)
    }

    /// Evaluates an expression, or runs statements, as if it were written where `frame` is.
    ///
    /// It can call functions, and assign what [`Stop::assign`] can. It fails if it uses 100 million
    /// units of fuel. Whatever it fails with, the program can go on.
    pub fn evaluate(&mut self, frame: FrameId, text: &str) -> Result<Value> {
        self.context.produce(|context| {
            let frame = frame.find(context.machine)?;
            Ok(context.machine.evaluate(frame, text, context.state)?)
        })
    }
}

impl fmt::Debug for Stop<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Stop").field("reason", &self.reason).finish_non_exhaustive()
    }
}
