//! When an incremental heap takes a step, and how long the step is.
//!
//! Work is counted in bytes, not by the clock, so that runs repeat. What the program allocates,
//! promotes and writes adds to a *debt* of copying, which each step pays as far as its budget goes.
//! The nursery is shortened until the steps come often enough to keep up.

use std::time::Duration;

use super::adaptive::{MAX_WORK_AT_ONCE, Mode};
use super::cycle::Phase;
use super::{Client, RawHeap, WORD};
use crate::{Cause, Collection, Collector, Config};

/// The bytes that a step copies for each millisecond of the pause target. The figure is low, to
/// leave time for the minor collection before the step, for page faults, and for cache misses.
const BYTES_PER_MILLISECOND: u128 = 128 << 10;
/// The step of an adaptive heap, whose pauses may be ten times as long as the usual target. A
/// step fills up to twice this much of a large replica, and so touches at most one new huge page there.
const ADAPTIVE_STEP: usize = 1 << 20;
const MIN_STEP: usize = 4 << 10;
const MAX_STEP: usize = 1 << 26;
/// The collector must copy faster than the program fills the old space. So for each byte that is
/// promoted, steps copy at least this many. At 5 the old space grows by a quarter during a cycle.
/// Near the memory limit the ratio is raised.
const MIN_RATIO: usize = 5;
/// An adaptive heap's cycles are briefer, so it replays fewer writes and copies less garbage.
const ADAPTIVE_RATIO: usize = 16;
const MAX_RATIO: usize = 32;
/// Steps also copy 1 byte for every 4 allocated, so a cycle ends even if nothing is promoted.
const ALLOCATED_PER_COPIED: usize = 4;
/// Steps also copy this many bytes for each logged write, so that writes can't stall a cycle.
const COPIED_PER_WRITE: usize = 16;
/// Steps exceed their budget only once the debt is more than the heap's size divided by this.
const TOLERATED_DEBT_DIVISOR: usize = 8;

#[derive(Debug)]
pub(super) struct Pacer {
    /// The most bytes that a step normally copies.
    step: usize,
    /// The bytes to copy for each byte promoted.
    ratio: usize,
    /// The bytes of copying that are owed. Negative if idle time has paid in advance.
    debt: isize,
    /// The debt for the largest recent request outside the halves. It makes no step longer and no
    /// nursery shorter, so that one huge list does not cause a burst of work.
    deferred: usize,
    /// The bytes taken outside the halves since the last collection.
    taken_outside: usize,
    /// How much of the nursery is used before it is collected.
    pub(super) nursery: usize,
    /// The size of the old space at which a cycle starts.
    pub(super) trigger: usize,
    /// The size of the next step, if the client asked for that step.
    asked: Option<usize>,
    /// A timer tick found a whole step's worth of debt.
    pub(super) is_step_due: bool,
}

/// What is left of the time that a host has given to the collector.
#[derive(Debug)]
pub struct IdleTime {
    left: Duration,
    counted_to: Duration,
}

fn step_for(pause: Duration) -> usize {
    let bytes = pause.as_nanos() * BYTES_PER_MILLISECOND / 1_000_000;
    bytes.clamp(MIN_STEP as u128, MAX_STEP as u128) as usize
}

impl Pacer {
    pub(super) fn new(config: &Config) -> Pacer {
        let is_adaptive = config.collector == Collector::Adaptive;
        let step = if is_adaptive { ADAPTIVE_STEP } else { step_for(config.max_pause) };
        Pacer {
            step,
            ratio: MIN_RATIO,
            debt: 0,
            deferred: 0,
            taken_outside: 0,
            nursery: step / WORD * WORD,
            trigger: 0,
            asked: None,
            is_step_due: false,
        }
    }

    /// How many remembered slots or logged writes one pause has time for.
    pub(super) fn max_writes(&self) -> usize {
        self.step / 128
    }

    pub(super) fn clear_debt(&mut self) {
        self.debt = 0;
        self.deferred = 0;
    }

    fn owe(&mut self, bytes: usize) {
        self.debt = self.debt.saturating_add_unsigned(bytes);
    }

    pub(super) fn owe_for_writes(&mut self, writes: usize, replaying: usize) {
        self.owe(replaying.saturating_add(writes * COPIED_PER_WRITE));
    }

    pub(super) fn pay(&mut self, bytes: usize) {
        let early = bytes.saturating_sub(self.debt.max(0) as usize).min(self.deferred);
        self.deferred -= early;
        self.debt = self.debt.saturating_sub_unsigned(bytes - early);
    }

    fn owed(&self) -> isize {
        self.debt.saturating_add_unsigned(self.deferred)
    }
}

impl RawHeap {
    /// Whether a cycle has been started and is not yet over.
    pub fn is_in_cycle(&self) -> bool {
        self.cycle.phase != Phase::Idle
    }

    /// Chooses between a minor collection and a step, when the caller asks for either.
    pub(super) fn minor_or_step(&mut self, asked: Collection) -> Collection {
        if !self.is_in_cycle() && !self.takes_steps() {
            return Collection::Minor;
        }
        let is_due = if asked == Collection::Step {
            if self.mode == Mode::Logged {
                self.pace.asked.get_or_insert(self.pace.step);
            }
            true
        } else if self.is_in_cycle() {
            self.pace.owed() >= 0 || self.log.spans.is_nearly_full()
        } else {
            self.due_cycle().is_some()
        };
        if is_due || self.takes_tiny_steps() { Collection::Step } else { Collection::Minor }
    }

    /// Under stress and during a small start, steps are tiny and cycles follow without a break.
    fn takes_tiny_steps(&self) -> bool {
        self.config.stress > 0 || self.is_still_small()
    }

    /// Why a cycle is due, if one is.
    pub(super) fn due_cycle(&self) -> Option<Cause> {
        let room = self.room_for_cycle();
        // Near the limit, start while there is room to finish, unless nothing has changed.
        let is_tight = room < self.in_use() / 5 * 2 + 2 * self.sizing.max_nursery
            && room < self.sizing.room_at_major / 4 * 3;
        if self.movable() >= self.pace.trigger {
            Some(Cause::HalfFull)
        } else if self.outside() > self.sizing.outside_trigger {
            Some(Cause::Outside)
        } else if self.has_turned_over() {
            Some(Cause::Turnover)
        } else {
            is_tight.then_some(Cause::Limit)
        }
    }

    /// The bytes by which the old space can still grow under the limit.
    pub(super) fn room_to_grow(&self) -> usize {
        self.max_half(0).unwrap_or(0).saturating_sub(self.movable())
    }

    /// How far the old space can grow during the next cycle, whose large replicas take room too.
    pub(super) fn room_for_cycle(&self) -> usize {
        let replicas = self.large.bytes_with_slots();
        self.max_half(replicas).unwrap_or(0).saturating_sub(self.movable())
    }

    /// At the start of a cycle, chooses a ratio that ends the cycle before the old space is full.
    pub(super) fn set_ratio(&mut self) {
        let needed =
            self.in_use().div_ceil((self.room_for_cycle() / 5 * 4).max(1)).saturating_add(1);
        let is_adaptive = self.config.collector == Collector::Adaptive;
        self.pace.ratio =
            needed.clamp(if is_adaptive { ADAPTIVE_RATIO } else { MIN_RATIO }, MAX_RATIO);
    }

    /// Returns the next step's budget, and the bytes that it should copy.
    pub(super) fn plan_step(&mut self) -> (usize, usize) {
        let held = self.in_use();
        let tiny = self.takes_tiny_steps();
        let may_finish = self.mode == Mode::Unlogged && self.cycle.phase == Phase::Copying;
        let pace = &mut self.pace;
        let debt = pace.debt.max(0) as usize;
        let asked = pace.asked.take().or(may_finish.then_some(MAX_WORK_AT_ONCE));
        let bytes = if self.config.stress > 0 {
            (held / 16).max(debt).max(64)
        } else if tiny {
            (held / 4).max(debt.saturating_sub(held)).max(64)
        } else {
            let overdue = debt.saturating_sub(held / TOLERATED_DEBT_DIVISOR + 8 * pace.step);
            asked.unwrap_or(pace.step.max(overdue))
        };
        let wanted = if tiny || asked.is_some() { bytes } else { pace.owed().max(0) as usize };
        (bytes.saturating_mul(2).min(isize::MAX as usize), wanted.max(MIN_STEP).min(bytes))
    }

    /// After a minor collection, adds to the debt and fits the nursery to its survival rate.
    pub(super) fn pace_after_minor(&mut self, allocated: usize, promoted: usize) {
        let is_in_cycle = self.is_in_cycle();
        let pace = &mut self.pace;
        let is_behind = pace.debt > pace.step as isize / 4;
        let work = match is_in_cycle {
            true => promoted * pace.ratio + allocated / ALLOCATED_PER_COPIED,
            false => promoted * 2,
        };
        if is_in_cycle {
            pace.owe(work);
        }
        pace.taken_outside = 0;
        pace.is_step_due = false;

        // A collection that came early says little about the next.
        if allocated >= pace.nursery / 4 {
            let suited = (allocated as u64 * pace.step as u64 / (work + work / 4 + 1) as u64)
                .min(2 * pace.step as u64) as usize;
            let most = if is_behind { pace.nursery / 4 * 3 } else { pace.nursery / 4 * 5 };
            pace.nursery = suited.min(most).max(pace.step / MAX_RATIO).max(1 << 10);
            pace.nursery = pace.nursery.next_multiple_of(WORD);
        }
    }

    /// Before `bytes` are taken outside the halves: starts a cycle or takes a step, if one is due.
    pub(super) fn pace_outside(&mut self, bytes: usize, client: &mut dyn Client) {
        if !self.is_in_cycle() {
            if self.outside().saturating_add(bytes) > self.sizing.outside_trigger {
                self.collect_because(Collection::Step, Cause::Outside, client);
            }
            if !self.is_in_cycle() {
                return;
            }
        }
        let pace = &mut self.pace;
        pace.owe(bytes.min(pace.deferred));
        pace.deferred = bytes.max(pace.deferred).min(self.config.max_memory);
        pace.taken_outside = pace.taken_outside.saturating_add(bytes);
        if pace.taken_outside >= pace.step / 2 {
            self.collect_because(Collection::Minor, Cause::Pacing, client);
        }
    }

    /// Tells the heap that the program has run for a while. If a whole step is owing, it then wants
    /// a collection, so that a cycle goes on even if nothing is allocated.
    pub fn tick(&mut self) {
        self.pace.is_step_due = self.pace.owed() >= self.pace.step as isize;
    }

    /// Starts to count idle time.
    pub fn allow_idle(&self, time: Duration) -> IdleTime {
        IdleTime { left: time, counted_to: (self.timer)() }
    }

    /// Takes a step and returns true, if `idle` has time for one and a cycle is under way or will
    /// soon be due. Work that is done now shortens later pauses.
    pub fn take_idle_step(&mut self, idle: &mut IdleTime, client: &mut dyn Client) -> bool {
        let now = (self.timer)();
        idle.left = idle.left.saturating_sub(now.saturating_sub(idle.counted_to));
        if !self.has_idle_work() || step_for(idle.left) == MIN_STEP {
            return false;
        }
        // Some time is counted at once, so that a timer which stands still can't make this endless.
        let planned = idle.left.min(self.config.max_pause);
        let least = (planned / 16).max(Duration::from_micros(1));
        *idle = IdleTime { left: idle.left - least, counted_to: now + least };
        self.pace.asked = Some(step_for(planned));
        self.collect_because(Collection::Step, Cause::Idle, client);
        self.pace.asked = None;
        true
    }

    pub fn has_idle_work(&self) -> bool {
        let is_near = self.movable() >= self.pace.trigger / 8 * 7;
        self.is_in_cycle() || self.takes_steps() && (is_near || self.due_cycle().is_some())
    }
}
