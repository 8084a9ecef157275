//! The adaptive collector's change from major collections at once to cycles of steps.
//!
//! Steps need a write log and room for replicas, which a small heap should not pay for. So the heap
//! starts as a generational one, and changes for good when a major collection might be long. Much
//! of such a heap may still be garbage, so each cycle starts with one long step. If that step
//! finishes the copying, the program never runs beside replicas, and its writes need no log.

use super::{Client, RawHeap, WORD, os};
use crate::{Collector, Config};

/// The most work that is done at once, in bytes of copying. Each takes a nanosecond at worst.
pub(super) const MAX_WORK_AT_ONCE: usize = 6 << 20;

/// How a heap does its major collections. It only ever changes to a later variant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mode {
    AtOnce,
    /// In cycles, each of which has so far reached its flip in its first step.
    Unlogged,
    /// In cycles, while the program runs and logs its writes.
    Logged,
}

impl Mode {
    pub(super) fn first(config: &Config) -> Mode {
        if config.collector == Collector::Incremental { Mode::Logged } else { Mode::AtOnce }
    }
}

impl RawHeap {
    /// Whether major collections are now done as cycles of steps.
    #[inline]
    pub fn is_incremental(&self) -> bool {
        self.mode != Mode::AtOnce
    }

    /// Whether the program may see objects that have replicas, so that it must log its writes. If
    /// this becomes true, the heap calls [`Client::start_logging`].
    pub fn logs_writes(&self) -> bool {
        self.mode == Mode::Logged
    }

    /// Whether [`RawHeap::logs_writes`] is true, or the heap has gone much of the way to that.
    pub fn may_soon_log_writes(&self) -> bool {
        self.is_incremental()
            || (self.may_change_to_steps() && self.work_at_once() > MAX_WORK_AT_ONCE / 4)
    }

    /// The most work that a major collection could take now, in bytes of copying.
    fn work_at_once(&self) -> usize {
        // Scanning a slot in place takes about as long as copying a byte.
        self.movable() + self.large.bytes_with_slots() / WORD + self.sizing.charged / 2
    }

    /// WebAssembly's memory never shrinks, so an adaptive heap there spends none on steps. An
    /// observer takes far longer than any pause, and sees one kind of collector throughout.
    pub(super) fn may_change_to_steps(&self) -> bool {
        let is_waiting = self.config.collector == Collector::Adaptive && self.mode == Mode::AtOnce;
        is_waiting && !os::IS_LINEAR && self.observer.is_none()
    }

    /// Changes to steps if a major collection might be too long, with `more_slots` in a new object.
    pub(super) fn change_to_steps_if_large(&mut self, more_slots: usize) {
        if self.may_change_to_steps() && self.work_at_once() + more_slots > MAX_WORK_AT_ONCE {
            self.change_to_steps();
        }
    }

    pub(super) fn change_to_steps(&mut self) {
        self.mode = Mode::Unlogged;
        self.pace.trigger = self.sizing.half / 8 * 7;
        self.sizing.room_at_major = self.room_for_cycle();
    }

    /// After a step that leaves replicas for the program to run beside.
    pub(super) fn start_logging(&mut self, client: &mut dyn Client) {
        if std::mem::replace(&mut self.mode, Mode::Logged) != Mode::Logged {
            self.sizing.charged -= client.start_logging();
        }
    }
}
