//! Snapshots, from which independent machines are forked.

use std::sync::{Mutex, PoisonError};

use cheney_gc::Collection;
use cheney_gc::raw::Image;

use crate::interpreter::dispatch_for;
use crate::jit::{ProgramFacts, Tiering};
use crate::library::World;
use crate::machine::Machine;
use crate::runtime::Runtime;
use crate::runtime::object::Hasher;
use crate::runtime::realm::Realm;
use crate::runtime::{Fault, Options, Result};

/// A machine at one moment.
pub(crate) struct Snapshot {
    image: Image,
    /// The host's values need not be `Sync`, so one thread at a time clones them.
    realm: Mutex<Realm>,
    hasher: Hasher,
    program_facts: ProgramFacts,
    options: Options,
}

impl Machine {
    pub fn snapshot(&mut self) -> Result<Snapshot> {
        if self.is_running() {
            return Err(Fault::runtime("Can't take a snapshot while a script is running."));
        }
        self.collect(Collection::Major);
        self.forget_machine_code("a snapshot is being taken");
        self.make_fibers_portable();
        let released = self.realm.descriptors.clear_caches();
        self.refund(released);
        let image = self.with_heap(|heap, client| heap.image(client))?;
        let realm = Mutex::new(self.realm.fork()?);
        Ok(Snapshot {
            image,
            realm,
            hasher: self.hasher.clone(),
            options: self.options,
            program_facts: Tiering::program_facts(self),
        })
    }
}

impl Snapshot {
    /// What the objects in it take.
    pub fn bytes(&self) -> usize {
        self.image.bytes()
    }

    /// The settings of the machine that it was taken of.
    pub fn options(&self) -> Options {
        self.options
    }

    /// `options` may differ from the snapshot's only in the memory limit and the JIT's settings.
    pub fn fork(&self, world: World, options: Options) -> Result<Machine> {
        let realm = self.realm.lock().unwrap_or_else(PoisonError::into_inner).fork()?;
        let heap = self.image.start_within(options.heap.max_memory)?;
        let mut runtime =
            Runtime::from_parts(heap, realm, self.hasher.clone(), options, dispatch_for(&options));
        runtime.tiering.set_program_facts(&self.program_facts);
        Ok(Machine::around(runtime, world))
    }
}
