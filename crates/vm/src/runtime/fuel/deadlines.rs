//! The table of deadlines. A deadline is a count of fuel past which a safepoint is due.

use std::ops::{Index, IndexMut};

use super::Count;

#[derive(Clone, Copy)]
pub(super) enum Deadline {
    /// The program fails with "Out of fuel."
    Limit,
    /// The innermost task pauses. It is unset while the task can't pause.
    Pause,
    /// The JIT samples what the interpreter is running.
    JitSample,
    /// The profiler stops the program to record its stack.
    ProfilerStop,
}

impl Deadline {
    const ALL: [Deadline; 4] =
        [Deadline::Limit, Deadline::Pause, Deadline::JitSample, Deadline::ProfilerStop];

    /// The slice to hand out once the deadline has passed. The limit and the sample are handled
    /// when fuel is next spent, so an empty slice is enough. A pause and a stop are handled by the
    /// driver, and a negative slice returns to it as soon as the current operation ends.
    fn overdue_slice(self) -> Count {
        match self {
            Deadline::Limit | Deadline::JitSample => 0,
            Deadline::Pause | Deadline::ProfilerStop => -1,
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Deadlines([Option<Count>; Deadline::ALL.len()]);

impl Deadlines {
    /// Shortens `slice`, which starts at the count `used`, so that it ends at the nearest deadline.
    pub fn clamp_slice(&self, used: Count, mut slice: Count) -> Count {
        for deadline in Deadline::ALL {
            if let Some(count) = self[deadline] {
                slice = slice.min((count - used).max(deadline.overdue_slice()));
            }
        }
        slice
    }
}

impl Index<Deadline> for Deadlines {
    type Output = Option<Count>;

    #[inline(always)]
    fn index(&self, deadline: Deadline) -> &Option<Count> {
        &self.0[deadline as usize]
    }
}

impl IndexMut<Deadline> for Deadlines {
    #[inline(always)]
    fn index_mut(&mut self, deadline: Deadline) -> &mut Option<Count> {
        &mut self.0[deadline as usize]
    }
}
