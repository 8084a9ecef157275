//! Deciding what to compile, and when.
//!
//! Whenever a slice of fuel ends in the interpreter, whatever is running gets that much *heat*. It
//! is compiled once it has cost about as much as compiling it will. Time that is lost in other ways
//! is heat too: in exits, in entering machine code, and in calls from there to the interpreter.
//! The numbers are in [`super::schedule`].

use cheney_gc::raw::Descriptor;
use cheney_jit::{LARGEST_INLINED, Site};
use cheney_slots::OperationIndex;

use super::profile::Profile;
use super::watch::site_of;
use crate::machine::Machine;
use crate::machine::fuel::Count;

/// The most calls that heat is passed up through, to a function that is likely to inline them.
const MOST_CLIMBED: usize = 5;
/// A *detour* is a call from machine code to a handler. It loses what so many operations gain,
/// and more if it looks up a name.
const DETOUR_COST: u64 = 16;
const LOOKUP_COST: u64 = 60;

/// What detours have cost since they were last weighed, and the fuel that had been used then.
#[derive(Default)]
pub(super) struct Detours(u64, Count);

impl Machine {
    /// Gives heat to what is running, or to the function that it would be inlined in.
    pub(in crate::machine) fn sample(&mut self) {
        let heat = self.jit.sample_interval;
        self.jit.plan_sample(&mut self.fuel);
        self.install_finished();
        self.heat_frames(heat);
    }

    /// Gives heat to the running frame, or to one of its callers. It never collects.
    pub(super) fn heat_frames(&mut self, heat: u64) {
        let (stack, mut sites) = (&self.realm.stack, Vec::<Site>::new());
        let frames = stack.frames().take(MOST_CLIMBED);
        // Those below the floor are in machine code already.
        let frames = frames
            .take_while(|it| it.boundaries == stack.boundaries.len() && it.depth >= stack.floor);
        for located in frames.map_while(|frame| self.realm.descriptors.locate(frame.ip)) {
            let site = site_of(located);
            if let Some(first) = sites.iter().position(|inner| inner.function == site.function) {
                sites.truncate(first + 1);
                break;
            }
            sites.push(site);
            let code = located.slot_code();
            if code.operations().len() > LARGEST_INLINED || is_in_a_loop(code, site.index) {
                break;
            }
        }
        while sites.pop().is_some_and(|site| !self.heat(site, heat)) {}
    }

    /// Counts the samples that have found a function running, and starts to watch it once there have
    /// been enough. Tells whether there have.
    pub(super) fn sight(&mut self, function: Descriptor, samples: u8) -> bool {
        let before = self.jit.sightings.get(&function).copied().unwrap_or(0);
        let sightings = before.saturating_add(samples);
        if sightings != before {
            self.jit.sightings.insert(function, sightings);
        }
        let is_warm = sightings >= self.jit.schedule.thresholds(function).sightings;
        if is_warm {
            self.watch_function(function, 1);
        }
        is_warm
    }

    /// Gives heat to a function that is at some operation. Tells whether it can use it.
    pub(super) fn heat(&mut self, site: Site, heat: u64) -> bool {
        let function = site.function;
        let rounds = self.jit.profiles.get(&function).map_or(0, |profile| profile.rounds);
        if rounds == 0 && !self.sight(function, 1) {
            return true;
        }
        let Some(profile) = self.jit.profiles.get_mut(&function) else { return false };
        profile.heat += heat;
        if rounds < profile.thresholds.rounds {
            self.watch_function(function, rounds + 1);
            return true;
        }
        self.compile_if_hot(site)
    }

    /// Compiles the best region around an operation, if the function has the heat for that. Tells
    /// whether any such region could use code.
    pub(super) fn compile_if_hot(&mut self, site: Site) -> bool {
        let profile = &self.jit.profiles[&site.function];
        let Some(index) = self.best_start(profile, site.index) else { return false };
        let start = profile.start(index);
        let size = profile.region(index).filter(|&it| profile.runs(it) > 0).count();
        let due = profile.thresholds.cost(size, start.compiles).max(start.due);
        if profile.rounds >= profile.thresholds.rounds && profile.heat >= due {
            self.compile(Site { index, ..site });
        }
        true
    }

    #[inline]
    pub(super) fn count_detour(&mut self, unit: u32, is_lookup: bool) {
        self.jit.detours.0 += if is_lookup { LOOKUP_COST } else { DETOUR_COST };
        if self.jit.detours.0 >= self.jit.schedule.cost_per_weighing {
            self.weigh_detours(unit);
        }
    }

    /// If detours lose more than machine code gains, the unit that has just made one is given back
    /// to the interpreter. The loops within it may still be compiled, each on its own.
    #[cold]
    fn weigh_detours(&mut self, number: u32) {
        let (used, unit) = (self.fuel.used(), &self.jit.units[number]);
        let Detours(lost, since) = std::mem::replace(&mut self.jit.detours, Detours(0, used));
        let operations =
            (used - since) * (unit.size.operations / unit.size.charges.max(1)) as Count;
        if operations < lost.into() && !unit.is_dropped {
            if let Some(start) = self.jit.start_mut(unit.start) {
                start.is_refused = true;
            }
            self.jit.drop_unit(number, "the interpreter does most of its work");
        }
    }

    /// The widest region around an operation that has been entered lately, and that lacks good code.
    fn best_start(&self, profile: &Profile, at: OperationIndex) -> Option<OperationIndex> {
        let heads: Vec<u32> = profile.function.flow.loops_around(at.0).chain([0]).collect();
        heads.into_iter().rev().map(OperationIndex).find(|&index| {
            let start = profile.start(index);
            let has_good_code =
                start.unit.is_some_and(|unit| !self.jit.units[unit].has_more_to_learn());
            let entries = profile.runs(index.0).saturating_add((index == at).into());
            entries > 1
                && !start.is_refused
                && !has_good_code
                && is_worth_it(profile, index, self.jit.schedule.operations_per_switch)
        })
    }
}

/// Whether a jump after an operation goes back to it or past it.
fn is_in_a_loop(code: &cheney_slots::Code, index: OperationIndex) -> bool {
    let later = code.operations()[index.get()..].iter();
    later.filter_map(|operation| operation.jump()).any(|jump| jump.to <= index)
}

/// Machine code is left and entered at each switch of fiber, which other operations must make up for.
fn is_worth_it(profile: &Profile, start: OperationIndex, operations_per_switch: usize) -> bool {
    let run = profile.region(start).map(|index| &profile.operations[index as usize]);
    let (mut operations, mut switches) = (0, 0);
    for watched in run.filter(|watched| watched.observed.runs > 1) {
        (operations, switches) = (operations + 1, switches + usize::from(watched.switches));
    }
    operations >= switches * operations_per_switch
}
