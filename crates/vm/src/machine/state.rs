//! The machine itself. As the one place that puts the layers together, it names them all.

use std::sync::Arc;

use cheney_gc::Config;
use cheney_gc::raw::RawHeap;

use super::census::Probe;
use super::cleanup::Cancellation;
use super::client::Dead;
use super::code::Dispatch;
use super::fuel::Fuel;
use super::interpreter::{self, Bounds, Request};
#[cfg(feature = "jit")]
use super::jit::{Jit, JitOptions};
use super::object::Hasher;
use super::realm::Realm;
use super::watchers::Watchers;
use super::{Fault, Library, Result};
pub(super) use crate::library::World;

/// The name of a variable, field or method. Caches keep names off the hot paths, so they are not
/// interned, and there is no table of them to leak.
pub(crate) type Name = Arc<str>;

/// The settings of a machine.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Options {
    pub heap: Config,
    /// The most frames that may be active at once.
    pub max_depth: usize,
    /// Whether to use the `match` back end even where sibling calls work.
    pub match_dispatch: bool,
    /// Whether one handler may run several operations.
    pub fusion: bool,
    /// Whether operations remember what they looked up.
    pub caches: bool,
    /// Whether host types may be defined. If so, a property or an operator may assign any global.
    pub host_objects: bool,
    /// Whether an interrupt or a failure of the output runs `finally` blocks before it ends a call.
    pub cancels_on_stop: bool,
    /// What measures pauses, if not the system's clock.
    pub timer: Option<fn() -> std::time::Duration>,
    /// The seed for the hashes of map keys, if not a random one.
    pub hash_seed: Option<u64>,
    #[cfg(feature = "jit")]
    pub jit: JitOptions,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            heap: Config::default(),
            max_depth: 200_000,
            match_dispatch: false,
            fusion: true,
            caches: true,
            host_objects: true,
            cancels_on_stop: false,
            timer: None,
            hash_seed: None,
            #[cfg(feature = "jit")]
            jit: JitOptions::default(),
        }
    }
}

/// One heap, and the program state in it.
pub(crate) struct Machine {
    pub(super) heap: RawHeap,
    pub(super) realm: Realm,
    pub(super) watchers: Watchers,
    /// The watcher that inspection tools attach.
    pub(super) probe: Option<Probe>,
    pub(super) sampler: Option<Box<interpreter::Sampler>>,
    pub(super) dead: Dead,
    pub(super) bounds: Bounds,
    pub(super) dispatch: &'static Dispatch,
    pub fuel: Fuel,
    #[cfg(feature = "jit")]
    pub(super) jit: Jit,
    pub(super) hasher: Hasher,
    pub(super) options: Options,
    /// A fault that no script may catch. It is kept until the outermost call ends, so that a
    /// native function can't swallow it either.
    pub(super) halted: Option<Fault>,
    pub(super) cancellation: Option<Box<Cancellation>>,
    /// What the native function that is suspending its task has asked for.
    pub(super) request: Option<Request>,
    /// While a reload is under way, the globals that will lose their values if it fails.
    pub(super) provisional: Option<foldhash::HashSet<cheney_gc::raw::Cell>>,
    /// How many calls from the host are under way.
    pub(super) host_calls: usize,
    /// The position among the host's values at which the task of a held fiber was last found.
    pub(super) last_task_found: usize,
    /// What the host has granted.
    pub world: World,
}

impl Machine {
    pub fn new(options: Options, library: &'static Library, world: World) -> Result<Machine> {
        let heap = RawHeap::new(options.heap)?;
        let mut machine = Machine::from_parts(
            heap,
            Realm::new(library),
            Hasher::new(options.hash_seed),
            options,
            world,
        );
        machine.reserve_characters()?;
        Ok(machine)
    }

    pub(super) fn from_parts(
        mut heap: RawHeap,
        mut realm: Realm,
        hasher: Hasher,
        options: Options,
        world: World,
    ) -> Machine {
        if heap.is_incremental() {
            realm.stack.allow_replica();
        }
        if let Some(timer) = options.timer {
            heap.set_timer(timer);
        }
        #[allow(unused_mut, reason = "only the JIT needs more")]
        let (bounds, mut fuel) = (Bounds::default(), Fuel::default());
        #[cfg(feature = "jit")]
        let jit = Jit::new(options.jit, &mut fuel);
        Machine {
            heap,
            realm,
            watchers: Watchers::default(),
            probe: None,
            sampler: None,
            dead: Dead::new(),
            bounds,
            dispatch: interpreter::dispatch_for(&options),
            fuel,
            #[cfg(feature = "jit")]
            jit,
            hasher,
            options,
            halted: None,
            cancellation: None,
            provisional: None,
            request: None,
            host_calls: 0,
            last_task_found: 0,
            world,
        }
    }

    pub fn options(&self) -> &Options {
        &self.options
    }
}
