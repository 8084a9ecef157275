//! Finding a program's fibers, and numbering them.

use crate::runtime::stack::{Frame, Starter};
use crate::runtime::{Fault, Handle, Result, Runtime, Slot};

/// The most fibers that are listed as waiting. A program may have millions.
const MAX_WAITING_FIBERS: usize = 1000;

/// Identifies a fiber or a host's task, for as long as it lives. They are numbered in the order in
/// which the debugger first sees them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FiberId(pub u32);

impl FiberId {
    /// The code that is in no fiber or task.
    pub const MAIN: FiberId = FiberId(1);
}

#[derive(Default)]
pub(super) struct FiberIds {
    /// A weak reference to each fiber that has an id, so that having one keeps no fiber alive.
    known: Vec<(FiberId, Handle)>,
    issued: u32,
}

impl Runtime {
    /// The slot of the fiber or task that a frame on the stack is in, if there is one.
    pub(super) fn fiber_of(&self, frame: Frame) -> Option<Slot> {
        let mut boundaries = self.realm.stack.boundaries[..frame.boundaries].iter();
        let boundary = boundaries.rfind(|boundary| boundary.starter != Starter::Host)?;
        Some(Slot(boundary.base.0 - 1))
    }

    /// The fibers that have frames on the stack, innermost first, up to `most` of them.
    pub(crate) fn running_fibers(&mut self, most: usize) -> Result<Vec<FiberId>> {
        let mut fibers = Vec::new();
        for (frame, _) in self.script_frames() {
            let fiber = self.fiber_of(frame);
            if fibers.last() != Some(&fiber) {
                fibers.push(fiber);
            }
            if fibers.len() == most {
                break;
            }
        }
        let id = |fiber: Option<Slot>| fiber.map_or(Ok(FiberId::MAIN), |fiber| self.id_of(fiber));
        fibers.into_iter().map(id).collect()
    }

    /// The fibers and tasks that have started and are not running, in order of id.
    pub(crate) fn waiting_fibers(&mut self) -> Result<Vec<FiberId>> {
        let fibers = self.push_waiting_fibers(MAX_WAITING_FIBERS);
        let mut ids = fibers.map(|fiber| self.id_of(fiber)).collect::<Result<Vec<_>>>()?;
        ids.sort_unstable();
        Ok(ids)
    }

    /// Pushes the fiber or task that has `id`. For [`FiberId::MAIN`] there is none.
    pub(super) fn push_fiber(&self, id: FiberId) -> Result<Option<Slot>> {
        if id == FiberId::MAIN {
            return Ok(None);
        }
        let known = self.session().fiber_ids.known.iter().find(|(known, _)| *known == id);
        let fiber = known.and_then(|(_, weak)| self.push_target(weak));
        fiber.map(Some).ok_or_else(|| Fault::runtime(format!("There is no fiber {}.", id.0)))
    }

    fn id_of(&mut self, fiber: Slot) -> Result<FiberId> {
        let (top, mut found) = (self.top(), None);
        let mut known = std::mem::take(&mut self.session_mut().fiber_ids.known);
        known.retain(|(id, weak)| {
            let target = self.push_target(weak).map(|target| self.word(target));
            self.pop_to(top);
            if target == Some(self.word(fiber)) {
                found = Some(*id);
            }
            target.is_some()
        });
        self.session_mut().fiber_ids.known = known;
        if let Some(id) = found {
            return Ok(id);
        }
        let weak = self.weak_ref(fiber)?;
        let weak = self.hold(weak)?;
        self.pop_to(top);
        let ids = &mut self.session_mut().fiber_ids;
        ids.issued += 1;
        let id = FiberId(FiberId::MAIN.0 + ids.issued);
        ids.known.push((id, weak));
        Ok(id)
    }

    /// Pushes the target of a weak reference, unless that has died.
    fn push_target(&self, weak: &Handle) -> Option<Slot> {
        let target = self.weak_target(self.held(weak)?.push())?;
        (!target.is_nil()).then(|| target.push())
    }
}
