//! Snapshots, from which independent machines are forked.

use std::sync::{Mutex, PoisonError};

use cheney_gc::Collection;
use cheney_gc::raw::Image;

use crate::debugger::Debugging;
use crate::interpreter::dispatch_for;
use crate::jit::{Inheritance, Tiering};
use crate::runtime::object::Hasher;
use crate::runtime::realm::Realm;
use crate::runtime::{Options, Result, Runtime};

/// A runtime at one moment.
pub(crate) struct Snapshot {
    image: Image,
    /// The host's values need not be `Sync`, so one thread at a time clones them.
    realm: Mutex<Realm>,
    hasher: Hasher,
    inheritance: Inheritance,
    options: Options,
}

impl Snapshot {
    /// Collects, and copies what survives. No script may be running.
    pub fn take(runtime: &mut Runtime) -> Result<Snapshot> {
        runtime.collect(Collection::Major);
        Tiering::finish_jobs(runtime);
        Debugging::lift_traps(runtime);
        runtime.make_fibers_portable();
        let released = runtime.realm.descriptors.clear_caches();
        runtime.refund(released);
        let mut image = runtime.with_heap(|heap, client| heap.image(client))?;
        let (inheritance, charged_to_jit) = Tiering::bequeath(runtime);
        image.refund(charged_to_jit);
        let realm = Mutex::new(runtime.realm.fork()?);
        Ok(Snapshot {
            image,
            realm,
            hasher: runtime.hasher.clone(),
            options: runtime.options,
            inheritance,
        })
    }

    /// The bytes that its objects take.
    pub fn bytes(&self) -> usize {
        self.image.bytes()
    }

    /// The settings of the runtime that it was taken of.
    pub fn options(&self) -> Options {
        self.options
    }

    /// `options` may differ from the snapshot's only in the memory limit and the JIT's settings.
    pub fn fork(&self, options: Options) -> Result<Runtime> {
        let realm = self.realm.lock().unwrap_or_else(PoisonError::into_inner).fork()?;
        let heap = self.image.start_within(options.heap.max_memory)?;
        let mut runtime =
            Runtime::from_parts(heap, realm, self.hasher.clone(), options, dispatch_for(&options));
        Tiering::inherit(&mut runtime, &self.inheritance);
        Ok(runtime)
    }
}
