//! The VM's side of the JIT: finding hot code, profiling it, and running its machine code.
//!
//! Machine code follows the same rules as a handler. It keeps its frames on the operand stack, and
//! calls the runtime for anything that may collect or fail. The interpreter knows only that an
//! operation can be *trapped*, which sends it to [`Machine::trap`]. Traps are how operations are
//! profiled, and how machine code is entered.

mod abi;
#[allow(unsafe_code)]
mod crossing;
#[allow(unsafe_code)]
mod deoptimise;
#[allow(unsafe_code)]
mod enter;
#[allow(unsafe_code)]
mod executable;
#[allow(unsafe_code)]
mod fibers;
#[allow(unsafe_code)]
mod helpers;
mod hooks;
mod hosts;
mod hotness;
mod inheritance;
mod intrinsics;
mod jobs;
mod observation;
mod profile;
mod profiling;
mod program_view;
mod report;
#[allow(unsafe_code)]
mod routines;
mod runtime_calls;
mod schedule;
mod tables;
mod units;
mod worker;

use cheney_gc::raw::{Descriptor, RootHandle};
use foldhash::{HashMap, HashSet};

use self::enter::Running;
pub(crate) use self::inheritance::Inheritance;
use self::profile::Profile;
pub(crate) use self::report::JitListener;
pub use self::report::{JitEvent, JitStats};
pub(crate) use self::routines::HostRoutine;
use self::schedule::Schedule;
use self::units::Units;
use crate::runtime::fuel::Fuel;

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
    /// For tests: one guard in this many fails. Zero turns it off.
    pub exit_interval: u32,
    /// Whether events have the text of the code after each pass.
    pub shows_passes: bool,
}

/// The JIT's state. Only the hooks in `hooks.rs` are open to the other layers.
#[derive(Default)]
pub(crate) struct Tiering {
    options: JitOptions,
    schedule: Schedule,
    running: Running,
    units: Units,
    profiles: HashMap<Descriptor, Profile>,
    /// How many samples have found each function running, before it is profiled.
    sample_counts: HashMap<Descriptor, u8>,
    /// The functions whose loops nest too deeply to compile.
    too_deep: HashSet<Descriptor>,
    /// The globals that are known to change, and so are no constants.
    assigned: HashSet<RootHandle>,
    /// Whether the program has used `gc` or `WeakRef`, which let it notice a missing allocation.
    allocations_are_visible: bool,
    /// How many jobs have been started. It serves as the clock for changes of feedback.
    jobs: u32,
    /// The effort of all those jobs, in typical operations.
    operations_built: usize,
    /// How many keys of the lookup cache have been given to profiles.
    lookup_keys: u32,
    /// The fuel that the next sample stands for.
    sample_interval: u64,
    runtime_calls: hotness::RuntimeCallCost,
    stats: JitStats,
    listener: Option<JitListener>,
}

impl Tiering {
    fn plan_sample(&mut self, fuel: &mut Fuel) {
        self.sample_interval = self.schedule.sample_interval(fuel.used());
        fuel.plan_sample(self.sample_interval);
    }

    #[inline]
    fn is_on(&self) -> bool {
        self.options.mode != JitMode::Off
    }
}
