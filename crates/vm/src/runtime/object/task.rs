//! The state of a host's task, and what becomes of its fibers once it is cancelled.
//!
//! A task that stops inside a fiber *holds* that fiber, which scripts see as running. The host
//! cancels a task by dropping its handle, which tells the machine nothing. So a held fiber is
//! checked when a script next asks about it, and is finished then if no task holds it any longer.
//! That way the outcome does not depend on when a collection happens.

use super::fiber::State;
use crate::runtime::program::Key;
use crate::runtime::{Fault, Result, Runtime, Slot, Val};

/// Where a task has got to, as `task_state` tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TaskState {
    /// It has not started. `resume` starts it.
    New,
    /// It used the fuel that it was given. `resume` goes on.
    Paused,
    /// A native function suspended it. `answer` goes on.
    Suspended,
    /// It is running, beneath the native function that has asked.
    Running,
    /// It has returned, failed or been cancelled.
    Done,
}

impl State {
    pub(crate) fn is_held(self) -> bool {
        matches!(self, State::HeldWaiting | State::HeldPaused | State::HeldResuming)
    }
}

impl<'m> Val<'m> {
    /// The fibers that stopped along with a task, outermost first. Any other value has none.
    pub(crate) fn held_fibers(self) -> impl Iterator<Item = Val<'m>> {
        let inner = |outer: &Val<'m>| {
            let outer = outer.as_fiber().or_else(|| outer.as_task())?;
            let is_resuming = matches!(outer.state(), State::Resuming | State::HeldResuming);
            is_resuming.then(|| outer.slot(outer.saved_slots() - 1))
        };
        std::iter::successors(self.as_task().and_then(|_| inner(&self)), inner)
    }
}

impl Runtime {
    pub fn task_state(&self, task: Val) -> Result<TaskState> {
        let outermost = task.as_task().ok_or_else(|| Fault::runtime("This is not a task."))?;
        let innermost = task.held_fibers().last().and_then(Val::as_fiber).unwrap_or(outermost);
        Ok(match innermost.state() {
            State::New => TaskState::New,
            State::Waiting | State::HeldWaiting => TaskState::Suspended,
            State::Running => TaskState::Running,
            State::Done => TaskState::Done,
            _ => TaskState::Paused,
        })
    }

    /// Finishes `task` without running any more of it. The fibers that it held are then abandoned.
    pub fn cancel_task(&mut self, task: Slot) -> Result<()> {
        if self.task_state(self.get(task))? == TaskState::Running {
            return Err(Fault::runtime("Can't cancel a running task."));
        }
        self.finish_fiber(task);
        Ok(())
    }

    /// The state of the fiber in a slot. If its task has been cancelled, it is finished first.
    #[inline]
    pub(crate) fn fiber_state(&mut self, fiber: Slot) -> State {
        if self.fiber_at(fiber).state().is_held() && !self.has_task(fiber) {
            self.finish_fiber(fiber);
        }
        self.fiber_at(fiber).state()
    }

    #[inline]
    pub fn is_fiber_done(&mut self, fiber: Slot) -> bool {
        self.fiber_state(fiber) == State::Done
    }

    /// Whether the host has a task that holds the fiber in a slot, by a handle or by a name.
    ///
    /// Each search starts where the last one ended. So a script that asks about one fiber again and
    /// again, or about many in turn, does not go through all the host's handles each time.
    #[cold]
    fn has_task(&mut self, fiber: Slot) -> bool {
        let roots = &self.realm.roots;
        let kept = roots
            .builtins
            .made
            .get(&Key::KeptValues)
            .and_then(|&root| self.root_value(root).as_map());
        let handles = roots.handles.positions();
        let count = handles + kept.map_or(0, |kept| kept.positions().end);
        let value_at = |position: usize| match position.checked_sub(handles) {
            None => Some(self.root_value(roots.handles.held_root(position)?)),
            Some(position) => Some(kept?.entry(position)?.1),
        };
        let holds_fiber = |task: Val| task.held_fibers().any(|it| it.word() == self.word(fiber));
        let start = self.last_task_found.min(count);
        let found =
            (start..count).chain(0..start).find(|&it| value_at(it).is_some_and(holds_fiber));
        self.last_task_found = found.unwrap_or(start);
        found.is_some()
    }
}
