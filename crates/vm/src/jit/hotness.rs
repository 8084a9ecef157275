//! Deciding what to compile, and when.
//!
//! Whenever a slice of fuel ends in the interpreter, the running function gains that much
//! *hotness*. It is compiled once interpreting it has cost about as much as compiling it will.
//! Other lost time adds hotness too: side exits, entries to machine code, and calls from there to
//! the interpreter. The thresholds are in [`super::schedule`].

use cheney_gc::raw::Descriptor;
use cheney_jit::{MAX_INLINED, Site};
use cheney_slots::OperationIndex;

use super::profile::Profile;
use super::profiling::site_of;
use crate::machine::Machine;
use crate::runtime::Runtime;
use crate::runtime::fuel::Count;

/// The most frames that a sample climbs, to find a caller that is likely to inline the running code.
const MAX_CLIMBED: usize = 5;
/// The operations that a typical unit of fuel pays for. Hotness is counted in such units.
const OPERATIONS_PER_UNIT: usize = 6;
/// The hotness that a resumption gains each time that the interpreter has to run it.
const RESUMPTION_HOTNESS: u64 = 48;
/// A runtime call loses what compiling this many operations gains. One that
/// misses the lookup cache loses more.
const RUNTIME_CALL_COST: u64 = 16;
const LOOKUP_COST: u64 = 60;

/// The cost of runtime calls since the last review, and the fuel that had been used at that review.
#[derive(Default)]
pub(super) struct RuntimeCallCost(u64, Count);

impl Runtime {
    /// Adds to the samples that have found a function running, and starts profiling it once there
    /// are enough. Returns whether there are.
    pub(super) fn count_samples(&mut self, function: Descriptor, samples: u8) -> bool {
        let before = self.tiering.sample_counts.get(&function).copied().unwrap_or(0);
        let count = before.saturating_add(samples);
        if count != before {
            self.tiering.sample_counts.insert(function, count);
        }
        let is_warm = count >= self.tiering.schedule.thresholds(function).warmup_samples;
        if is_warm {
            self.profile_function(function, 1);
        }
        is_warm
    }
}

impl Machine {
    /// Takes a sample at the end of a slice of fuel.
    pub(crate) fn sample(&mut self) {
        let hotness = self.tiering.sample_interval * self.work_per_unit();
        self.runtime.tiering.plan_sample(&mut self.runtime.fuel);
        self.install_finished();
        self.add_hotness_to_frames(hotness);
    }

    /// How many typical units of fuel take as long to interpret as one does here. A long loop with
    /// no calls does much work for each unit.
    fn work_per_unit(&self) -> u64 {
        let site = self.realm.descriptors.locate(self.realm.stack.ip).map(site_of);
        let Some((site, profile)) =
            site.and_then(|it| Some((it, self.tiering.profiles.get(&it.function)?)))
        else {
            return 1;
        };
        let head = profile.function.flow.loops_around(site.index.0).next().unwrap_or(0);
        let (mut operations, mut charges) = (0, 0);
        for index in profile.region(OperationIndex(head)).filter(|&index| profile.runs(index) > 1) {
            operations += 1;
            charges +=
                usize::from(profile.function.code.operation(OperationIndex(index)).costs_fuel());
        }
        (operations / charges.max(1) / OPERATIONS_PER_UNIT).max(1) as u64
    }

    /// Makes `site` an entry point, if its function has been profiled, and adds a sample's hotness.
    pub(super) fn add_hotness_to_resumption(&mut self, site: Site) {
        if let Some(start) = self.tiering.entry_point_mut(site).filter(|start| start.unit.is_none())
        {
            start.is_resumption = true;
            self.install_finished();
            let period = self.tiering.schedule.calls_per_sample;
            self.add_hotness(site, RESUMPTION_HOTNESS * u64::from(period));
        }
    }

    /// Adds hotness to the running function, or to a caller that would inline it. It never collects.
    pub(super) fn add_hotness_to_frames(&mut self, hotness: u64) {
        let (stack, mut sites) = (&self.realm.stack, Vec::<Site>::new());
        let frames = stack.frames().take(MAX_CLIMBED);
        // The frames below the floor are in machine code already.
        let frames = frames.take_while(|frame| {
            frame.boundaries == stack.boundaries.len() && frame.depth >= stack.floor
        });
        for located in frames.map_while(|frame| self.realm.descriptors.locate(frame.ip)) {
            let site = site_of(located);
            if let Some(first) = sites.iter().position(|inner| inner.function == site.function) {
                sites.truncate(first + 1);
                break;
            }
            sites.push(site);
            let code = located.slot_code();
            if code.operations().len() > MAX_INLINED || is_in_a_loop(code, site.index) {
                break;
            }
        }
        while sites.pop().is_some_and(|site| !self.add_hotness(site, hotness)) {}
    }

    /// Adds hotness to the function that is at `site`. Returns false if none of it can be compiled.
    pub(super) fn add_hotness(&mut self, site: Site, hotness: u64) -> bool {
        let function = site.function;
        let rounds = self.tiering.profiles.get(&function).map_or(0, |profile| profile.rounds);
        if rounds == 0 && !self.count_samples(function, 1) {
            return true;
        }
        let Some(profile) = self.tiering.profiles.get_mut(&function) else { return false };
        profile.hotness += hotness;
        if rounds < profile.thresholds.rounds {
            self.profile_function(function, rounds + 1);
            return true;
        }
        self.compile_if_hot(site)
    }

    /// Compiles the best region around `site`, if the function is hot enough. Returns whether there
    /// is any region there that needs code.
    pub(super) fn compile_if_hot(&mut self, site: Site) -> bool {
        let profile = &self.tiering.profiles[&site.function];
        let Some(index) = self.best_entry_point(profile, site.index) else { return false };
        let start = profile.entry_point(index);
        let size = profile.region(index).filter(|&at| profile.runs(at) > 0).count();
        let due = profile.thresholds.cost(size, start.compiles);
        if profile.may_be_hot() && profile.hotness >= due {
            self.compile(Site { index, ..site });
        }
        true
    }

    #[inline]
    pub(super) fn count_runtime_call(&mut self, unit: u32, is_lookup: bool) {
        self.tiering.runtime_calls.0 += if is_lookup { LOOKUP_COST } else { RUNTIME_CALL_COST };
        if self.tiering.runtime_calls.0 >= self.tiering.schedule.cost_per_review {
            self.review_runtime_calls(unit);
        }
    }

    /// If runtime calls have lost more than machine code has gained, drops the unit that made the
    /// latest one, for good. The loops within it may still be compiled, each on its own.
    #[cold]
    fn review_runtime_calls(&mut self, number: u32) {
        let (used, unit) = (self.fuel.used(), &self.runtime.tiering.units[number]);
        let RuntimeCallCost(lost, since) =
            std::mem::replace(&mut self.runtime.tiering.runtime_calls, RuntimeCallCost(0, used));
        let operations = (used - since)
            * (unit.source.size.operations / unit.source.size.charges.max(1)) as Count;
        if operations < lost.into() && !unit.is_dropped {
            if let Some(start) = self.runtime.tiering.entry_point_mut(unit.start) {
                start.is_refused = true;
            }
            self.tiering.drop_unit(number, "the interpreter does most of its work");
        }
    }

    /// The widest region around an operation that has been entered lately, and that lacks good code.
    fn best_entry_point(&self, profile: &Profile, at: OperationIndex) -> Option<OperationIndex> {
        let heads: Vec<u32> = match profile.is_resumption(at) {
            true => vec![at.0],
            false => profile.function.flow.loops_around(at.0).chain([0]).collect(),
        };
        heads.into_iter().rev().map(OperationIndex).find(|&index| {
            let start = profile.entry_point(index);
            let has_good_code =
                start.unit.is_some_and(|unit| !self.tiering.units[unit].has_failing_guards());
            let entries = profile.runs(index.0).saturating_add((index == at).into());
            entries > 1 && !start.is_refused && !has_good_code
        })
    }
}

/// Whether a jump after an operation goes back to it or past it.
fn is_in_a_loop(code: &cheney_slots::Code, index: OperationIndex) -> bool {
    let later = code.operations()[index.get()..].iter();
    later.filter_map(|operation| operation.jump()).any(|jump| jump.to <= index)
}
