//! The probe, which follows a machine's allocations and collections, and tells a listener.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cheney_gc::raw::{Object, RawHeap};
use cheney_gc::{Collection, Config, Event, Observer, Report};

use super::births::Births;
use super::{Census, Line, Running, objects};
use crate::runtime::Runtime;
use crate::runtime::listeners::HeapListener;
use crate::runtime::realm::Realm;

/// How many return addresses lie below the function that the host calls first.
const OUTERMOST_DEPTH: usize = 2;

/// Why a collection happens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reason {
    /// Something needed room, or the stress mode provoked it.
    #[default]
    Allocation,
    /// The script, the host or a full remembered set asked for it.
    Request,
    /// The outermost call is about to return or fail, and its variables are still there.
    Ending,
    /// The outermost call is about to fail because memory has run out.
    OutOfMemory,
}

/// The heap, just before or after a collection.
pub struct Moment<'a> {
    /// Why the collection happens.
    pub reason: Reason,
    realm: &'a Realm,
    heap: &'a RawHeap,
    births: &'a Births,
}

impl Moment<'_> {
    /// The heap's settings.
    pub fn config(&self) -> &Config {
        self.heap.config()
    }

    /// Whether the heap has at most `objects` objects. It stops counting there.
    pub fn has_at_most(&self, objects: usize) -> bool {
        self.heap.objects().nth(objects).is_none()
    }

    /// The innermost call that is under way, not counting the library's.
    pub fn running(&self) -> Option<Running> {
        let realm = self.realm;
        let frame = realm.stack.frames().find_map(|frame| realm.trace_frame(frame.ip))?;
        let module = frame.module();
        Some(Running {
            line: Line { file: module.name.clone(), number: frame.position()?.line },
            function: frame.function().map(Into::into),
            source: module.source.clone(),
        })
    }

    /// Describes the heap. Of each object's values that are not references, it lists up to
    /// `plain_fields`.
    pub fn census(&self, plain_fields: usize) -> Census {
        objects::take_census(self.realm, self.heap, self.births, plain_fields)
    }
}

/// Follows each collection. It must not panic in `observe`.
pub trait Listener: Send {
    /// Whether to make a major collection once the current operation is over, given that all
    /// objects now take `in_use` bytes.
    fn wants_major(&self, _in_use: usize) -> bool {
        false
    }

    /// A collection is about to start.
    fn before(&mut self, _: Collection, _: &Moment) {}

    /// The collector has done one thing, such as copying an object.
    fn observe(&mut self, _: Event) {}

    /// See [`Observer::has_nothing_to_show`].
    fn has_nothing_to_show(&self) -> bool {
        false
    }

    /// The collection has ended.
    fn after(&mut self, _: &Report, _: &Moment) {}
}

#[derive(Default)]
struct State {
    births: Births,
    listener: Option<Box<dyn Listener>>,
    reason: Reason,
}

/// Records where objects are allocated, and tells a [`Listener`] of collections. The heap and the
/// runtime each hold a clone, and the clones share their state.
#[derive(Clone, Default)]
pub(crate) struct Probe(Arc<Mutex<State>>);

impl Probe {
    /// Starts to record the line of each allocation. Every allocation then takes the slow path.
    pub fn attach(runtime: &mut Runtime) -> Probe {
        let probe = Probe::default();
        runtime.listeners.see_every_object = true;
        runtime.heap.set_observer(Some(Box::new(probe.clone())));
        runtime.listeners.add(probe.clone());
        probe
    }

    /// Sets or removes the listener. A new listener gets a last collection when the next outermost
    /// call ends.
    pub fn listen(&self, runtime: &mut Runtime, listener: Option<Box<dyn Listener>>) {
        runtime.realm.stack.stop_returns_at(if listener.is_some() { OUTERMOST_DEPTH } else { 0 });
        self.state().listener = listener;
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn set_reason(&self, reason: Reason) {
        self.state().reason = reason;
    }

    fn tell(&self, realm: &Realm, heap: &RawHeap, tell: impl FnOnce(&mut dyn Listener, &Moment)) {
        let State { births, listener, reason } = &mut *self.state();
        if let Some(listener) = listener {
            tell(&mut **listener, &Moment { reason: *reason, realm, heap, births });
        }
    }
}

impl Observer for Probe {
    fn observe(&mut self, event: Event) {
        let mut state = self.state();
        state.births.observe(event);
        if let Some(listener) = &mut state.listener {
            listener.observe(event);
        }
    }

    fn has_nothing_to_show(&self) -> bool {
        self.state().listener.as_ref().is_some_and(|listener| listener.has_nothing_to_show())
    }
}

impl HeapListener for Probe {
    fn allocated(&mut self, object: Object, realm: &Realm) {
        self.state().births.allocated(object.address(), realm);
    }

    fn wants_major(&self, in_use: usize) -> bool {
        self.state().listener.as_ref().is_some_and(|listener| listener.wants_major(in_use))
    }

    fn requested(&mut self) {
        self.set_reason(Reason::Request);
    }

    fn ending(&mut self, is_out_of_memory: bool) {
        self.set_reason(if is_out_of_memory { Reason::OutOfMemory } else { Reason::Ending });
    }

    fn before_collection(&mut self, kind: Collection, realm: &Realm, heap: &RawHeap) {
        let [nursery, _] = heap.ranges();
        self.state().births.start(nursery);
        self.tell(realm, heap, |listener, moment| listener.before(kind, moment));
    }

    fn after_collection(&mut self, report: &Report, realm: &Realm, heap: &RawHeap) {
        self.state().births.finish(report);
        self.tell(realm, heap, |listener, moment| listener.after(report, moment));
        self.set_reason(Reason::Allocation);
    }
}

/// Collects, and describes the objects that survive. Their lines are known only with a `probe`.
pub(crate) fn collect_and_take_census(runtime: &mut Runtime, probe: Option<&Probe>) -> Census {
    runtime.collect(Collection::Major);
    let probe = probe.cloned().unwrap_or_default();
    objects::take_census(&runtime.realm, &runtime.heap, &probe.state().births, 0)
}
