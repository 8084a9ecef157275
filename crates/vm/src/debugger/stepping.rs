//! Steps: running to the next line, in this frame or another.
//!
//! All running fibers share one stack, so its depth alone tells a callee from a caller. A step over
//! `resume` passes over the fiber, and a step over `yield` ends in the fiber's resumer.

use cheney_slots::{Operation, OperationIndex};

use super::places::Place;
use crate::runtime::Runtime;
use crate::runtime::code::Ip;

/// How a program goes on from a stop. A breakpoint or an error ends a step early.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Resume {
    /// Runs on.
    Continue,
    /// Runs to the next line, which may be in a call.
    StepIn,
    /// Runs to the next line that is not in a call.
    StepOver,
    /// Runs until the innermost function has returned.
    StepOut,
    /// Ends the host's call, as an [`Interrupter`](crate::Interrupter) would.
    Interrupt,
}

#[derive(Default)]
pub(super) struct Stepping {
    pub is_pausing: bool,
    /// The kind of step, and the depth of the frame in which it began.
    step: Option<(Resume, usize)>,
    /// Where that frame's caller goes on, and the caller's depth. That may be in the middle of a
    /// statement, so it has a trap of its own.
    return_point: Option<(Ip, usize)>,
}

impl Stepping {
    pub fn is_under_way(&self) -> bool {
        self.is_pausing || self.step.is_some()
    }

    /// Whether the step ends at `ip`, in a frame at `depth`. `place` is the statement that starts there.
    pub fn ends_at(&self, ip: Ip, depth: usize, place: Option<Place>) -> bool {
        let Some((kind, first_depth)) = self.step else { return false };
        let has_returned = self.return_point == Some((ip, depth));
        has_returned
            || place.is_some_and(|place| match kind {
                _ if depth < first_depth => true,
                Resume::StepOut => false,
                _ if depth == first_depth => place.begins_line,
                _ => kind == Resume::StepIn,
            })
    }
}

impl Runtime {
    /// Begins a step from the innermost frame of a script, if `resume` asks for one.
    pub(super) fn begin_step(&mut self, resume: Resume) {
        if !matches!(resume, Resume::StepIn | Resume::StepOver | Resume::StepOut) {
            return;
        }
        let frames = Vec::from_iter(self.script_frames().take(2));
        let (step, return_point) = match frames[..] {
            [(frame, _), (caller, at), ..] => {
                let next = OperationIndex(at.index.0 + 1);
                let point = || (at.function.code().at(next), caller.depth);
                (Some((resume, frame.depth)), at.operation().falls_through().then(point))
            }
            [(frame, _)] if resume != Resume::StepOut => (Some((resume, frame.depth)), None),
            _ => (None, None),
        };
        self.session_mut().stepping = Stepping { is_pausing: false, step, return_point };
        self.trap_return_point(true);
    }

    pub(super) fn end_step(&mut self) {
        self.trap_return_point(false);
        self.session_mut().stepping = Stepping::default();
    }

    fn trap_return_point(&mut self, is_on: bool) {
        // The code may have been freed since the step began. A marker's trap is not the step's alone.
        let point = self.session().stepping.return_point;
        let at = point.and_then(|(ip, _)| self.realm.descriptors.locate(ip));
        if let Some(at) = at.filter(|at| at.operation() != Operation::MARKER) {
            let (function, index) = (at.descriptor, at.index);
            self.realm.descriptors.function_mut(function).code_mut().set_trap(index, is_on);
        }
    }
}
