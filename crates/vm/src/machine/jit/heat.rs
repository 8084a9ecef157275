//! Deciding what to compile, and when.
//!
//! Whenever a slice of fuel ends in the interpreter, whatever is running gets that much *heat*. It
//! is compiled once it has cost about as much as compiling it will. Time that is lost in other ways
//! is heat too: in exits, in entering machine code, and in calls from there to the interpreter.

use cheney_gc::raw::Descriptor;
use cheney_jit::{FunctionId, LARGEST_INLINED, Site};
use cheney_slots::OperationIndex;

use super::profile::Profile;
use super::watch::site_of;
use crate::machine::Machine;
use crate::machine::fuel::{Count, SAMPLE_INTERVAL};

/// Compiling costs as much as using this much fuel, and so much more for each operation.
const LEAST_COST: u64 = 40_000;
const OPERATION_COST: u64 = 1_200;
/// A function is watched twice before it is compiled, so that it is seen at more than one moment.
pub(super) const ROUNDS: u8 = 2;
/// The most calls that heat is passed up through, to a function that is likely to inline them.
const MOST_CLIMBED: usize = 5;
/// Machine code is left and entered at each switch of fiber, which so many operations make up for.
const OPERATIONS_PER_SWITCH: usize = 40;
/// A *detour* is a call from machine code to a handler. It loses what so many operations gain,
/// and more if it looks up a name.
const DETOUR_COST: u32 = 16;
const LOOKUP_COST: u32 = 60;
/// They are weighed when they have cost this much, which is more than it takes to fill the lookups.
const COST_PER_WEIGHING: u32 = 200_000;

/// What detours have cost since they were last weighed, and the fuel that had been used then.
#[derive(Default)]
pub(super) struct Detours(u32, Count);

/// The heat at which so many operations are worth compiling. It grows with each attempt.
pub(super) fn cost(operations: usize, compiles: u8) -> u64 {
    (LEAST_COST + OPERATION_COST * operations as u64) << (compiles / 2)
}

impl Machine {
    /// Gives heat to what is running, or to the function that it would be inlined in.
    pub(in crate::machine) fn sample(&mut self) {
        self.fuel.put_off_sample();
        self.install_finished();
        if !self.jit.is_eager() {
            self.heat_frames(SAMPLE_INTERVAL as u64);
        } else if let Some(located) = self.realm.descriptors.locate(self.realm.stack.ip) {
            // It has been watched since it was translated, unless that was before a fork.
            self.watch_function(located.descriptor, 1);
        }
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

    /// Gives heat to a function that is at some operation. Tells whether it can use it.
    pub(super) fn heat(&mut self, site: Site, heat: u64) -> bool {
        let function = Descriptor(site.function.0);
        if !self.jit.profiles.contains_key(&function) {
            let sightings = self.jit.sightings.entry(function).or_default();
            *sightings = sightings.saturating_add(1);
            if *sightings < 2 {
                return true;
            }
        }
        let rounds = self.jit.profiles.get(&function).map_or(0, |profile| profile.rounds);
        self.watch_function(function, ROUNDS.min(rounds.saturating_add(1)));
        let Some(profile) = self.jit.profiles.get_mut(&function) else { return false };
        profile.heat += heat;
        if rounds < ROUNDS {
            return true;
        }
        let profile = &self.jit.profiles[&function];
        let Some(index) = self.best_start(profile, site.index) else { return false };
        let (start, size) = (
            profile.start(index),
            profile.region(index).filter(|&it| profile.runs(it) > 0).count(),
        );
        if profile.heat >= cost(size, start.compiles).max(start.due) {
            self.compile(Site { function: FunctionId(function.0), index });
        }
        true
    }

    #[inline]
    pub(super) fn count_detour(&mut self, unit: u32, is_lookup: bool) {
        self.jit.detours.0 += if is_lookup { LOOKUP_COST } else { DETOUR_COST };
        if self.jit.detours.0 >= COST_PER_WEIGHING {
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
        if operations < lost.into() && !unit.is_dropped && !self.jit.is_eager() {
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
            profile.runs(index.0) > 1
                && !start.is_refused
                && !has_good_code
                && is_worth_it(profile, index)
        })
    }
}

/// Whether a jump after an operation goes back to it or past it.
fn is_in_a_loop(code: &cheney_slots::Code, index: OperationIndex) -> bool {
    let later = code.operations()[index.get()..].iter();
    later.filter_map(|operation| operation.jump()).any(|jump| jump.to <= index)
}

fn is_worth_it(profile: &Profile, start: OperationIndex) -> bool {
    let run = profile.region(start).map(|index| &profile.operations[index as usize]);
    let (mut operations, mut switches) = (0, 0);
    for watched in run.filter(|watched| watched.observed.runs > 1) {
        (operations, switches) = (operations + 1, switches + usize::from(watched.switches));
    }
    operations >= switches * OPERATIONS_PER_SWITCH
}
