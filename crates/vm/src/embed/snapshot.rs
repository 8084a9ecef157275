//! Snapshots, and the VMs that are forked from them.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::context::on_vm_and_context;
use super::{Builder, Error, Result, Task, Value, Vm};
use crate::library::Random;
use crate::machine::Machine;
use crate::snapshot;

/// A VM at one moment: its heap, globals, functions, paused tasks, limits and random state.
///
/// It never changes, is cheap to clone, and can be forked on many threads at once.
#[derive(Clone)]
pub struct Snapshot(Arc<Contents>);

struct Contents {
    runtime: snapshot::Snapshot,
    random: Random,
    /// How many forks have taken their random numbers from `random`.
    forks: AtomicU64,
    fuel: Option<u64>,
}

impl Vm {
    /// Collects garbage, and copies all that is alive.
    ///
    /// It fails if a live host object can't be [duplicated](super::HostObject::duplicate).
    pub fn snapshot(&mut self) -> Result<Snapshot> {
        self.machine.flush_host_charges()?;
        if self.machine.is_running() {
            return Err(Error::runtime("Can't take a snapshot while a script is running."));
        }
        let runtime = snapshot::Snapshot::take(&mut self.machine)?;
        let (random, fuel) = (self.machine.world.random().clone(), self.fuel_left());
        Ok(Snapshot(Arc::new(Contents { runtime, random, forks: AtomicU64::new(0), fuel })))
    }
}

impl Snapshot {
    /// Starts an independent VM that has been granted nothing. See also [`Builder::fork`].
    pub fn fork(&self) -> Result<Vm> {
        Vm::builder().fork(self)
    }

    /// The bytes that its objects take, which each fork copies.
    pub fn heap_bytes(&self) -> usize {
        self.0.runtime.bytes()
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Snapshot")
            .field("heap_bytes", &self.heap_bytes())
            .finish_non_exhaustive()
    }
}

impl Builder {
    /// Makes a [fork](Self::fork) draw the same random numbers that the snapshot's VM would have
    /// drawn next, as a rollback or a replay needs. A [`seed`](Self::seed) overrides it.
    pub fn replay_random(mut self) -> Builder {
        self.replays_random = true;
        self
    }

    /// Starts an independent VM from a snapshot, with this builder's grants.
    ///
    /// The memory limit and the fuel left are the snapshot's unless they are set here. The collector
    /// and depth settings are always the snapshot's, so setting one is an error.
    ///
    /// Each fork draws its own random numbers. If the snapshot's VM was seeded, they are the same on
    /// every run, and those of the first fork are the ones that the VM would have drawn next.
    pub fn fork(mut self, snapshot: &Snapshot) -> Result<Vm> {
        if self.options.is_some() {
            let message = "A fork keeps its snapshot's collector settings, depth limit, hash seed and host_objects.";
            return Err(Error::runtime(message));
        }
        let Contents { runtime, random, forks, fuel } = &*snapshot.0;
        self.fuel = self.fuel.or(*fuel);
        self.random.get_or_insert_with(|| match self.replays_random {
            true => random.clone(),
            false => random.for_fork(forks.fetch_add(1, Ordering::Relaxed)),
        });
        let options = self.with_own_settings(runtime.options());
        self.finish(|world| Ok(Machine::around(runtime.fork(options)?, world)))
    }
}

on_vm_and_context! {
    impl Both {
        /// Gives this fork's copy of a value that the host held when the snapshot was taken.
        ///
        /// The fork keeps that copy for as long as the host keeps the original.
        pub fn adopt(&mut self, value: &Value) -> Result<Value> {
            let is_foreign = |handle: &_| self.machine.held(handle).is_none();
            let Some(handle) = value.handle().filter(|handle| is_foreign(handle)) else {
                return Ok(value.clone());
            };
            self.produce(|context| match context.machine.inherited(handle) {
                Some(copy) => Ok(copy.push()),
                None => Err(Error::runtime("This value was not held at this VM's snapshot.")),
            })
        }

        /// Gives this fork's copy of a task, in the state that it had when the snapshot was taken.
        pub fn adopt_task(&mut self, task: &Task) -> Result<Task> {
            self.adopt(&task.0).map(Task)
        }
    }
}
