//! The debugger's core: where a program stops, and what can be seen and changed there.
//!
//! Under a debugger, each statement is translated with a *marker*, an operation that does nothing. A
//! breakpoint is a trap on a marker, and a step traps them all. So between stops the ordinary
//! handlers run. The JIT is off, because it uses traps too, and machine code has no markers.
//!
//! At a stop, the driver calls the host's [`Frontend`] as it would a native function. The frames
//! stay on the operand stack, and an evaluation is a call from the host above them.
//!
//! The lower layers know only the hooks in `hooks.rs`, which `absent.rs` replaces when the feature
//! is off. The public API is in `embed/debug`.

mod attach;
mod breakpoint;
mod catching;
mod control;
mod evaluate;
mod fibers;
mod frames;
mod hooks;
mod places;
mod stepping;
mod stops;
mod traps;
mod variables;

use std::any::Any;

use foldhash::HashMap;

pub(crate) use self::breakpoint::Target;
pub use self::breakpoint::{Breakpoint, BreakpointId};
use self::control::Settings;
pub use self::control::{Control, ErrorStops};
use self::evaluate::Expressions;
pub use self::fibers::FiberId;
use self::fibers::FiberIds;
pub(crate) use self::frames::Activation;
pub(crate) use self::places::{Places, function_name};
pub use self::stepping::Resume;
use self::stepping::Stepping;
use self::traps::Modules;
use self::variables::Binding;
use crate::machine::Machine;
use crate::runtime::{Fault, Result, Runtime};

/// The debugger's private state, if one is attached.
#[derive(Default)]
pub(crate) struct Debugging(Option<Box<Session>>);

/// Why the program has stopped.
pub(crate) enum Event {
    Pause,
    Step,
    Breakpoint(BreakpointId),
    BadCondition(BreakpointId, Fault),
    Error { fault: Fault, is_caught: bool },
}

/// The host's side of a debugger.
pub(crate) trait Frontend: Send {
    fn stopped(&mut self, _: &mut Machine, state: &mut dyn Any, _: Event) -> Result<Resume>;

    fn log(&mut self, message: &str) -> Result<()>;
}

struct Session {
    /// It is taken out while it handles a stop.
    frontend: Option<Box<dyn Frontend>>,
    control: Control,
    /// The control's settings, as they were when the driver last looked.
    settings: Settings,
    /// How often each breakpoint has been reached with its condition true.
    hits: HashMap<BreakpointId, u64>,
    modules: Modules,
    stepping: Stepping,
    /// Whether every marker is trapped, or `None` if the traps must all be set again.
    traps_every_marker: Option<bool>,
    /// Whether the program is set aside, so that any code that runs is the debugger's own.
    is_program_aside: bool,
    expressions: Expressions,
    fiber_ids: FiberIds,
}

impl Debugging {
    fn session(&self) -> &Session {
        self.0.as_deref().expect("a debugger is attached")
    }

    fn session_mut(&mut self) -> &mut Session {
        self.0.as_deref_mut().expect("a debugger is attached")
    }
}

impl Runtime {
    pub(crate) fn debugger_control(&self) -> Control {
        self.session().control.clone()
    }

    fn session(&self) -> &Session {
        self.debugging.session()
    }

    fn session_mut(&mut self) -> &mut Session {
        self.debugging.session_mut()
    }
}
