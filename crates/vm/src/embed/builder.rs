//! The limits and grants with which a VM starts.

use std::fmt;
use std::io::{BufRead, Write};
use std::time::Duration;

use cheney_gc::CopyOrder;

use super::container::default_max_memory;
use super::guard::{Guarded, catch_panic};
use super::{CollectionReport, Result, Vm};
use crate::library::{Grants, Random, World};
use crate::machine::Machine;
use crate::runtime::Options;

/// Which collector manages a VM's heap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Collector {
    /// [`Collector::Generational`] while its major collections are short. Once the heap is large,
    /// they are done in steps of a few milliseconds.
    #[default]
    Adaptive,
    /// A nursery that empties into an old space of two halves. It always stops the script for a
    /// whole major collection.
    Generational,
    /// Two halves that grow and shrink with the live data.
    Semispace,
    /// Two halves that share this many bytes.
    Fixed(usize),
    /// The generational collector, with its major collections done in small steps, so that no
    /// pause grows with the heap. See [`Builder::max_pause`].
    Incremental,
}

type Listener = Box<dyn FnMut(&CollectionReport) + Send>;

/// Describes a [`Vm`]. It grants nothing of the outside world unless it is told to.
#[derive(Default)]
#[must_use]
pub struct Builder {
    /// The settings that a fork takes from its snapshot, if any has been given.
    pub(super) options: Option<Options>,
    pub(super) max_memory: Option<usize>,
    pub(super) fuel: Option<u64>,
    pub(super) random: Option<Random>,
    /// Whether a fork is to go on with its snapshot's random numbers.
    pub(super) replays_random: bool,
    grants: Grants,
    listener: Option<Listener>,
    #[cfg(feature = "jit")]
    pub(super) jit: Option<crate::jit::JitOptions>,
    #[cfg(feature = "jit")]
    pub(super) jit_listener: Option<crate::jit::JitListener>,
}

impl Builder {
    pub(super) fn configure(mut self, change: impl FnOnce(&mut Options)) -> Builder {
        change(self.options.get_or_insert_default());
        self
    }

    pub(super) fn grant(mut self, change: impl FnOnce(&mut Grants)) -> Builder {
        change(&mut self.grants);
        self
    }

    /// Chooses the collector.
    pub fn collector(self, collector: Collector) -> Builder {
        self.configure(|options| {
            options.heap.collector = match collector {
                Collector::Adaptive => cheney_gc::Collector::Adaptive,
                Collector::Generational => cheney_gc::Collector::Generational,
                Collector::Semispace => cheney_gc::Collector::Semispace,
                Collector::Incremental => cheney_gc::Collector::Incremental,
                Collector::Fixed(bytes) => cheney_gc::Collector::Fixed(bytes),
            }
        })
    }

    /// Sets the goal for the pauses of [`Collector::Incremental`], which decides how many bytes a
    /// step copies. The collector reads no clock, so a slow machine may miss the goal. The default
    /// is a millisecond.
    pub fn max_pause(self, pause: Duration) -> Builder {
        self.configure(|options| options.heap.max_pause = pause)
    }

    /// Sets the nursery's size in bytes, which is kept between 16 KiB and a quarter of the memory
    /// limit. A larger nursery gives objects longer to die, but makes minor pauses longer. By
    /// default it starts small, and grows to 1 MiB or a sixteenth of the limit, whichever is less.
    ///
    /// [`Collector::Incremental`] uses only as much of it as its pauses allow, and the semispace
    /// collectors have none.
    pub fn nursery(self, bytes: usize) -> Builder {
        self.configure(|options| options.heap.nursery = Some(bytes))
    }

    /// Caps the bytes of the heap, its copy reserve, the stack and the loaded code together. The
    /// default is 4 GiB, or 2 GiB on a 32-bit machine, or a little under the memory limit of the
    /// process's Linux container if that is lower. That default allows for no other VM, and for
    /// little of the host's own.
    pub fn max_memory(self, bytes: usize) -> Builder {
        Builder { max_memory: Some(bytes), ..self }
    }

    /// Caps how many calls may be active at once. The default is 200,000.
    pub fn max_depth(self, calls: usize) -> Builder {
        self.configure(|options| options.max_depth = calls)
    }

    /// Caps the work that scripts may do, until [`Vm::set_fuel`]. By default there is no cap.
    pub fn fuel(self, fuel: u64) -> Builder {
        Builder { fuel: Some(fuel), ..self }
    }

    /// Sets the clock that measures the collector's pauses: a function that gives the time since
    /// some fixed moment. Without one, pauses are reported as zero on `wasm32-unknown-unknown`.
    pub fn gc_timer(self, timer: fn() -> Duration) -> Builder {
        self.configure(|options| options.timer = Some(timer))
    }

    /// Seeds the hashes of map keys. No script can tell the seed, but one that knew it could make
    /// a map slow. By default it is random, except on `wasm32-unknown-unknown`.
    pub fn hash_seed(self, seed: u64) -> Builder {
        self.configure(|options| options.hash_seed = Some(seed))
    }

    /// Collects at every Nth allocation, which finds bugs and is very slow. Zero turns it off.
    pub fn gc_stress(self, interval: u32) -> Builder {
        self.configure(|options| options.heap.stress = interval)
    }

    /// For tests: makes [`Collector::Adaptive`] change to steps after this many collections, however
    /// small the heap is. It also makes the heap allocate in the old space at random.
    pub fn gc_steps_after(self, collections: u64) -> Builder {
        self.configure(|options| options.heap.steps_after = Some(collections))
    }

    /// Checks the whole heap around each collection, and panics if it is damaged.
    pub fn gc_verify(self, verify: bool) -> Builder {
        self.configure(|options| options.heap.verify = verify)
    }

    /// Sets where `print` and `io.write` write. Without it, their output is discarded.
    pub fn output(self, output: impl Write + Send + 'static) -> Builder {
        self.grant(|grants| grants.output = Some(Box::new(Guarded::new(output))))
    }

    /// Sets where `print_error` writes.
    pub fn error_output(self, output: impl Write + Send + 'static) -> Builder {
        self.grant(|grants| grants.error_output = Some(Box::new(Guarded::new(output))))
    }

    /// Supplies `io.readLine`, `io.readAll` and `getc`.
    pub fn input(self, input: impl BufRead + Send + 'static) -> Builder {
        self.grant(|grants| grants.input = Some(Box::new(Guarded::new(input))))
    }

    /// Supplies `clock`, in seconds, and allows `time.sleep`. If the closure panics, the script gets
    /// `nan`.
    pub fn clock(self, clock: impl FnMut() -> f64 + Send + 'static) -> Builder {
        let mut clock = Guarded::new(clock);
        let guarded = move || catch_panic(&mut *clock).unwrap_or(f64::NAN);
        self.grant(|grants| grants.clock = Some(Box::new(guarded)))
    }

    /// Seeds `math.random`, so that every run is the same. Without a seed, each VM and each fork
    /// takes its own from the system.
    pub fn seed(self, seed: u64) -> Builder {
        Builder { random: Some(Random::with_host_seed(seed)), ..self }
    }

    /// Supplies `os.args`.
    pub fn arguments(self, arguments: impl IntoIterator<Item = String>) -> Builder {
        self.grant(|grants| grants.arguments = Some(arguments.into_iter().collect()))
    }

    /// Supplies `os.scriptPath`, which is otherwise `nil`. Scripts can call it only if they have
    /// [`arguments`](Builder::arguments).
    pub fn script_path(self, path: impl Into<String>) -> Builder {
        self.grant(|grants| grants.script_path = Some(path.into()))
    }

    /// Lets `io` and `fs` read, write, list, rename and remove any file that the process can.
    pub fn allow_files(self) -> Builder {
        self.grant(|grants| grants.files.anywhere = true)
    }

    /// Lets `os.env` read the process's environment.
    pub fn allow_environment(self) -> Builder {
        self.grant(|grants| grants.allow_environment = true)
    }

    /// Calls a closure after each collection. If it panics, the VM carries on.
    pub fn on_collection(
        self,
        listener: impl FnMut(&CollectionReport) + Send + 'static,
    ) -> Builder {
        Builder { listener: Some(Box::new(listener)), ..self }
    }

    /// Whether the VM may be given [host objects](super::HostObject) that have properties,
    /// operators or constructors. By default it may.
    ///
    /// A property or an operator can assign a global in the middle of an expression. A VM without
    /// them need not allow for that, so its scripts read globals faster.
    pub fn host_objects(self, are_allowed: bool) -> Builder {
        self.configure(|options| options.host_objects = are_allowed)
    }

    /// For the `vm` command: lets `io` and `fs` read any file that the process can.
    #[doc(hidden)]
    pub fn allow_reading_files(self) -> Builder {
        self.grant(|grants| grants.files.reads_anywhere = true)
    }

    /// For the `vm` command: uses the `match` back end.
    #[doc(hidden)]
    pub fn match_dispatch(self, is_on: bool) -> Builder {
        self.configure(|options| options.match_dispatch = is_on)
    }

    /// For the `vm` command: whether one handler may run several operations.
    #[doc(hidden)]
    pub fn fusion(self, is_on: bool) -> Builder {
        self.configure(|options| options.fusion = is_on)
    }

    /// For the `vm` command: whether operations use inline caches.
    #[doc(hidden)]
    pub fn caches(self, is_on: bool) -> Builder {
        self.configure(|options| options.caches = is_on)
    }

    /// For the `vm` command: whether an interrupt or a failure of the output runs `finally` blocks
    /// before it ends a call. Further interrupts are then ignored until the call has ended.
    #[doc(hidden)]
    pub fn cancel_on_stop(self, is_on: bool) -> Builder {
        self.configure(|options| options.cancels_on_stop = is_on)
    }

    /// For the `vm` command: copies in depth-first order.
    #[doc(hidden)]
    pub fn depth_first_copying(self, is_on: bool) -> Builder {
        let order = if is_on { CopyOrder::DepthFirst } else { CopyOrder::BreadthFirst };
        self.configure(|options| options.heap.order = order)
    }

    /// Makes the VM. It fails if the memory limit is too small for an empty one.
    pub fn build(self) -> Result<Vm> {
        let mut options = self.with_own_settings(self.options.unwrap_or_default());
        options.heap.max_memory = self.max_memory.unwrap_or_else(default_max_memory);
        self.finish(|world| Ok(Machine::new(options, &crate::library::LIBRARY, world)?))
    }

    /// Applies the settings that even a fork may choose for itself.
    pub(super) fn with_own_settings(&self, mut options: Options) -> Options {
        options.heap.max_memory = self.max_memory.unwrap_or(options.heap.max_memory);
        #[cfg(feature = "jit")]
        if let Some(jit) = self.jit {
            options.jit = jit;
        }
        options
    }

    pub(super) fn finish(self, start: impl FnOnce(World) -> Result<Machine>) -> Result<Vm> {
        let mut machine = start(World::new(self.grants, self.random.unwrap_or_default()))?;
        machine.fuel.allow(self.fuel);
        if let Some(mut listener) = self.listener.map(Guarded::new) {
            machine.on_collection(move |report| {
                // The panic hook has reported it, and a collection has no way to fail.
                let _ = catch_panic(|| listener(&CollectionReport(*report)));
            });
        }
        #[cfg(feature = "jit")]
        if let Some(listener) = self.jit_listener {
            machine.on_jit_event(listener);
        }
        Ok(Vm::around(machine))
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Builder").field("fuel", &self.fuel).finish_non_exhaustive()
    }
}
