//! The profile of a function: its feedback, its hotness and its entry points.

use std::sync::Arc;

use cheney_gc::raw::{Descriptor, Header};
use cheney_jit::{Feedback, Flow, Function, Site};
use cheney_slots::OperationIndex;
use foldhash::HashMap;

use super::Tiering;
use super::schedule::Thresholds;

#[derive(Clone)]
pub(super) struct Profile {
    pub function: Function,
    /// Forks share these with their snapshot, until they change one.
    pub operations: Arc<[OperationProfile]>,
    pub thresholds: Thresholds,
    /// The first operation's key in the lookup cache, unless the keys have run out.
    pub first_lookup_key: Option<u32>,
    /// How many times the whole function has been profiled.
    pub rounds: u8,
    /// The fuel that the function has used in the interpreter since it was last compiled.
    pub hotness: u64,
    /// The entry points that have been chosen for compiling.
    pub entry_points: HashMap<OperationIndex, EntryPoint>,
    /// The method of the prelude that each operation has called for a header.
    pub prelude_methods: HashMap<(OperationIndex, Header), Descriptor>,
}

#[derive(Clone, Default)]
pub(super) struct OperationProfile {
    pub feedback: Feedback,
    /// The operation stays trapped until this is zero.
    pub runs_to_profile: u8,
    /// The number of jobs that had been started when the feedback last changed.
    pub changed_at_job: u32,
}

/// Where machine code can be entered: a function's start, a loop head for on-stack replacement, or a
/// *resumption*, which is a `catch` or the operation after a call that yields.
#[derive(Clone, Copy, Default)]
pub(super) struct EntryPoint {
    pub unit: Option<u32>,
    pub is_compiling: bool,
    pub compiles: u8,
    /// Whether it is never to be compiled.
    pub is_refused: bool,
    /// How often it has been compiled again only to add paths that had not run.
    pub extensions: u8,
    /// Whether a throw or a fiber goes on here. Its unit then has the rest of the function, even if
    /// this is the head of a loop.
    pub is_resumption: bool,
}

impl Profile {
    /// The memory that is charged for the profile of a function with this number of operations.
    pub fn cost(operations: usize) -> usize {
        512 + operations * (size_of::<OperationProfile>() + Flow::BYTES_PER_NODE + 16)
    }

    pub fn operation_mut(&mut self, index: OperationIndex) -> &mut OperationProfile {
        &mut Arc::make_mut(&mut self.operations)[index.get()]
    }

    pub fn entry_point(&self, index: OperationIndex) -> EntryPoint {
        self.entry_points.get(&index).copied().unwrap_or_default()
    }

    /// Whether the function has the feedback and the hotness for even the smallest unit.
    pub fn may_be_hot(&self) -> bool {
        self.rounds >= self.thresholds.rounds && self.hotness >= self.thresholds.cost(0, 0)
    }

    pub fn runs(&self, index: u32) -> u8 {
        self.operations[index as usize].feedback.runs
    }

    pub fn is_resumption(&self, index: OperationIndex) -> bool {
        self.entry_point(index).is_resumption
    }

    /// The operations that an entry point may cover: a loop's, or else the whole function's.
    pub fn region(&self, start: OperationIndex) -> impl Iterator<Item = u32> {
        let flow = &self.function.flow;
        let is_loop = start.0 != 0 && !self.is_resumption(start);
        (0..self.operations.len() as u32)
            .filter(move |&index| !is_loop || flow.is_within(index, start.0))
    }

    pub fn prelude_method(&self, index: OperationIndex, header: Header) -> Option<Descriptor> {
        self.prelude_methods.get(&(index, header)).copied()
    }
}

impl Tiering {
    pub(super) fn profile_mut(&mut self, site: Site) -> Option<&mut Profile> {
        self.profiles.get_mut(&site.function)
    }

    pub(super) fn entry_point_mut(&mut self, site: Site) -> Option<&mut EntryPoint> {
        Some(self.profile_mut(site)?.entry_points.entry(site.index).or_default())
    }
}
