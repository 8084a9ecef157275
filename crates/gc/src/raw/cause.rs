//! Why a collection happens. Causes are only reported, and decide nothing.

use super::RawHeap;
use crate::Cause;

impl RawHeap {
    /// Why [`RawHeap::wants_collection`] is true, if it is.
    pub(super) fn cause_of_wanted(&self) -> Option<Cause> {
        let cause = if self.pace.is_step_due { Cause::Pacing } else { Cause::Writes };
        self.wants_collection().then_some(cause)
    }

    /// Why an allocation in the halves needs a major collection.
    pub(super) fn cause_of_major(&self) -> Cause {
        let is_near_limit = self.fixed_half().is_none() && self.slack(0) < self.sizing.half / 8;
        if self.remembered.overflowed || self.log.overflowed {
            Cause::Writes
        } else if self.minor_suffices() && self.has_turned_over() {
            Cause::Turnover
        } else if is_near_limit || self.sizing.failure_is_due {
            Cause::Limit
        } else {
            Cause::HalfFull
        }
    }

    /// The cause of a step that is taken on the occasion of a collection with `cause`.
    pub(super) fn cause_of_step(&self, cause: Cause) -> Cause {
        match cause {
            Cause::Idle | Cause::Request | Cause::Stress => cause,
            _ if self.is_in_cycle() => cause,
            _ => self.due_cycle().unwrap_or(cause),
        }
    }
}
