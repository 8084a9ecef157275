//! Debugging scripts: breakpoints, steps, variables and evaluation. It needs the `debugger` feature.
//!
//! [`Vm::attach_debugger`] takes a [`Debugger`], which is called whenever a script stops, and gives a
//! [`Control`], which sets breakpoints and pauses from any thread.
//!
//! ```
//! use std::sync::mpsc;
//!
//! use cheney_vm::debug::{Breakpoint, Resume, Stop};
//! use cheney_vm::{Program, Vm};
//!
//! let source = "var total = 0;\nfor (var n in range(5))\n  total += n;";
//! let (sender, seen) = mpsc::channel();
//! let mut vm = Vm::new()?;
//! let control = vm.attach_debugger(move |stop: &mut Stop| {
//!     let total = stop.innermost_frame().and_then(|frame| stop.evaluate(frame.id(), "total"));
//!     sender.send(total.unwrap().as_number()).unwrap();
//!     Resume::Continue
//! });
//! control.add(Breakpoint::line("sum.lox", 3).when("n == 4"));
//! vm.run(&Program::compile("sum.lox", source)?)?;
//! assert_eq!(Vec::from_iter(seen.try_iter()), [Some(6.0)]);
//! # Ok::<(), cheney_vm::Error>(())
//! ```

mod attach;
mod children;
mod frame;
mod program;
mod stop;
mod variable;

pub use self::attach::Debugger;
pub use self::children::Children;
pub use self::frame::{Fiber, Frame, FrameId};
pub use self::stop::{Reason, Stop};
pub use self::variable::{Scope, Variable};
#[cfg(doc)]
use crate::Vm;
pub use crate::debugger::{Breakpoint, BreakpointId, Control, ErrorStops, FiberId, Resume};
