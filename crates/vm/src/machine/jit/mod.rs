//! The machine's side of the JIT: what is hot, what it does, and running the code made for it.
//!
//! Machine code is a bigger handler. It keeps its frames on the operand stack, never collects, fails
//! or unwinds, and calls the slow paths for what it does not do itself. The interpreter knows only
//! one thing of it: an operation can be *trapped*, which sends it to [`Machine::trap`]. That is how
//! operations are watched, and how machine code is entered.

mod answers;
#[allow(unsafe_code)]
mod crossing;
#[allow(unsafe_code)]
mod enter;
#[allow(unsafe_code)]
mod executable;
#[allow(unsafe_code)]
mod exits;
mod heat;
#[allow(unsafe_code)]
mod helpers;
mod intrinsics;
mod jobs;
mod layout;
mod profile;
mod report;
mod schedule;
mod services;
mod tables;
mod units;
mod watch;
mod worker;

use cheney_gc::raw::{Cell, Descriptor};
use foldhash::{HashMap, HashSet};

use self::enter::Running;
use self::profile::Profile;
pub(crate) use self::report::JitListener;
pub use self::report::{JitEvent, JitStats};
use self::schedule::Schedule;
use self::units::Units;
use crate::machine::Machine;
use crate::machine::fuel::Fuel;

/// Whether there is a code generator for this processor.
const IS_SUPPORTED: bool =
    cfg!(all(any(target_arch = "x86_64", target_arch = "aarch64"), target_endian = "little"))
        && cfg!(target_pointer_width = "64")
        && !cfg!(miri);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum JitMode {
    #[default]
    Off,
    On,
    Eager,
    Seeded(u64),
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct JitOptions {
    pub mode: JitMode,
    /// For tests: every so many guards, one fails. Zero turns it off.
    pub exit_interval: u32,
    /// Whether events have the text of the code after each pass.
    pub shows_passes: bool,
}

#[derive(Default)]
pub(super) struct Jit {
    options: JitOptions,
    schedule: Schedule,
    running: Running,
    units: Units,
    profiles: HashMap<Descriptor, Profile>,
    /// How often each function that has no profile has been found running.
    sightings: HashMap<Descriptor, u8>,
    /// The functions whose loops nest too deeply to compile.
    too_deep: HashSet<Descriptor>,
    /// The globals that are known to change, and so are no constants.
    assigned: HashSet<Cell>,
    /// Whether the program has used `gc` or `WeakRef`, by which it can tell what has been made.
    needs_every_object: bool,
    /// How many jobs have been started, which dates what has been seen.
    jobs: u32,
    /// How many keys in the table of lookups have been given to profiles.
    lookup_keys: u32,
    /// The fuel that the next sample stands for.
    sample_interval: u64,
    detours: heat::Detours,
    stats: JitStats,
    listener: Option<JitListener>,
}

impl Jit {
    pub fn new(options: JitOptions, fuel: &mut Fuel) -> Jit {
        let mode = if IS_SUPPORTED { options.mode } else { JitMode::Off };
        let (options, schedule) = (JitOptions { mode, ..options }, Schedule::new(mode));
        let mut jit = Jit { options, schedule, ..Jit::default() };
        if jit.is_on() {
            jit.plan_sample(fuel);
        }
        jit
    }

    fn plan_sample(&mut self, fuel: &mut Fuel) {
        self.sample_interval = self.schedule.sample_interval(fuel.used());
        fuel.plan_sample(self.sample_interval);
    }

    #[inline]
    pub fn is_on(&self) -> bool {
        self.options.mode != JitMode::Off
    }

    pub fn take_lessons(&mut self, lessons: &Lessons) {
        (self.assigned, self.needs_every_object) =
            (lessons.assigned.clone(), lessons.needs_every_object);
    }
}

impl Machine {
    /// What a fork's JIT must know, whether or not this machine's is on. A fork has no profiles or
    /// code of its own at first.
    pub(super) fn lessons(&self) -> Lessons {
        let mut assigned = self.jit.assigned.clone();
        for function in self.realm.descriptors.all() {
            assigned.extend(units::assigned_globals(&self.realm.descriptors, function));
        }
        Lessons { assigned, needs_every_object: self.jit.needs_every_object }
    }
}

/// See [`Machine::lessons`].
pub(super) struct Lessons {
    assigned: HashSet<Cell>,
    needs_every_object: bool,
}
