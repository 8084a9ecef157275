//! The heap that safe code uses.

use std::any::Any;
use std::cell::Cell;
use std::fmt;
use std::sync::mpsc::Receiver;
use std::time::Duration;

use super::hosts::{self, Hosts};
use super::roots::Roots;
use super::shield::{Panic, PanicCatcher};
use super::value::{NIL, pack};
use super::view::Kind;
use super::{Error, Root, Value, View};
use crate::raw::{Client, Fresh, Layout, RawHeap, Tracer, WORD, Word};
use crate::{Collection, Collector, Config, Observer, OutOfMemory, Stats};

/// A garbage-collected heap. It and its roots stay on the thread that made them.
///
/// A method that takes a [`Root`] fails with [`Error::ForeignRoot`] if another heap made it, and
/// one that allocates may fail with [`Error::OutOfMemory`].
///
/// # Panics
/// If an observer or a host value's destructor panics, so does the method that collected, once
/// the collection is over. The heap can still be used. Dropping the heap drops every host value
/// before it passes on such a panic.
pub struct Heap {
    pub(super) raw: RawHeap,
    pub(super) client: SafeClient,
    observer_panics: Option<Receiver<Panic>>,
    last_serial: Cell<u32>,
}

/// What a heap keeps beside its objects.
pub(super) struct SafeClient {
    pub(super) roots: Roots,
    pub(super) hosts: Hosts,
}

// SAFETY: each root is in one list, once, and holds a current word. Every other reference is in a
// `View`, which can't outlive a borrow of the heap. The raw layer's root handles are not used.
unsafe impl Client for SafeClient {
    fn trace_roots(&mut self, kind: Collection, tracer: &mut dyn Tracer) {
        self.roots.trace(kind, tracer);
    }

    fn replicate_roots(&mut self, tracer: &mut dyn Tracer) -> Option<usize> {
        self.roots.replicate_next(tracer)
    }

    fn adopt_replicas(&mut self) {
        self.roots.adopt_replicas();
    }

    fn forget_replicas(&mut self) {
        self.roots.forget_replicas();
    }

    fn take_released(&mut self) -> usize {
        self.hosts.take_released()
    }

    fn finalise(&mut self, token: u32) {
        self.hosts.note_death(token);
    }

    fn finish(&mut self) {
        self.roots.promote_recent();
    }
}

impl Heap {
    /// Makes an empty heap.
    ///
    /// ```
    /// # use cheney_gc::{Collector, Config, Heap};
    /// let mut config = Config::default();
    /// config.collector = Collector::Semispace;
    /// config.max_memory = 1 << 20;
    /// let heap = Heap::new(config)?;
    /// assert!(heap.stats().footprint <= 1 << 20);
    /// # Ok::<(), cheney_gc::Error>(())
    /// ```
    pub fn new(config: Config) -> Result<Heap, Error> {
        let may_take_steps =
            matches!(config.collector, Collector::Adaptive | Collector::Incremental);
        Ok(Heap {
            raw: RawHeap::new(config)?,
            client: SafeClient { roots: Roots::new(may_take_steps), hosts: Hosts::default() },
            observer_panics: None,
            last_serial: Cell::new(0),
        })
    }

    /// Makes an object with these slots and bytes. The collector does not interpret `tag`.
    pub fn allocate(
        &mut self,
        tag: u16,
        slots: &[Value<&Root>],
        bytes: &[u8],
    ) -> Result<Root, Error> {
        let mut roots = slots.iter().filter_map(|value| value.object());
        roots.try_for_each(|root| self.client.roots.check(root))?;
        self.make(|heap| {
            let fresh = heap.blank(Kind::Plain, tag, slots.len(), bytes.len())?;
            // SAFETY: the object is new, so it can't overlap `bytes`, and it fits both slices.
            unsafe {
                let layout = fresh.object().layout();
                for (index, &value) in slots.iter().enumerate() {
                    fresh.set(layout.first_slot() + index, heap.word(value)?);
                }
                let room = fresh.word(layout.first_raw()).cast::<u8>();
                room.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            }
            Ok(fresh)
        })
    }

    /// Makes an object with `slots` slots, all nil, and `bytes` bytes, all zero.
    ///
    /// ```
    /// # use cheney_gc::{Config, Heap, Value};
    /// # let mut heap = Heap::new(Config::default())?;
    /// let table = heap.allocate_blank(0, 1000, 2)?;
    /// heap.set(&table, 999, Value::Object(&table))?;
    /// heap.bytes_mut(&table)?[1] = 5;
    ///
    /// let table = heap.view(&table)?;
    /// assert_eq!((table.get(0)?, table.get(999)?), (Value::Nil, Value::Object(table)));
    /// assert_eq!(table.bytes(), [0, 5]);
    /// # Ok::<(), cheney_gc::Error>(())
    /// ```
    pub fn allocate_blank(&mut self, tag: u16, slots: usize, bytes: usize) -> Result<Root, Error> {
        self.make(|heap| heap.blank(Kind::Plain, tag, slots, bytes))
    }

    /// Makes an object that refers to `target` without keeping it alive.
    ///
    /// ```
    /// # use cheney_gc::{Collection, Config, Heap};
    /// # let mut heap = Heap::new(Config::default())?;
    /// let target = heap.allocate(0, &[], &[])?;
    /// let weak = heap.allocate_weak(1, &target)?;
    /// assert_eq!(heap.view(&weak)?.target(), Some(heap.view(&target)?));
    ///
    /// drop(target);
    /// heap.collect(Collection::Major);
    /// assert_eq!(heap.view(&weak)?.target(), None);
    /// # Ok::<(), cheney_gc::Error>(())
    /// ```
    pub fn allocate_weak(&mut self, tag: u16, target: &Root) -> Result<Root, Error> {
        self.client.roots.check(target)?;
        self.make(|heap| {
            let fresh = heap.allocate_tracked(Kind::Weak, tag, 0)?;
            let target = heap.word(Value::Object(target))?;
            // SAFETY: the object is new and has a weak reference's layout, and the target was
            // read from its root since.
            unsafe { heap.raw.make_weak(fresh, target, NIL) };
            Ok(fresh)
        })
    }

    /// Makes an object that owns a Rust value. The value is dropped once: after the collection
    /// that finds the object dead, or with the heap, or at once if this fails.
    ///
    /// `owned_bytes` is the memory that the value owns beyond its own size. Both count against
    /// the limit. A [`Root`] inside the value is a root like any other, so keep references to
    /// other objects in [slots](Heap::allocate_host_with_slots) instead.
    ///
    /// ```
    /// # use cheney_gc::{Config, Heap};
    /// # let mut heap = Heap::new(Config::default())?;
    /// let name = heap.allocate_host(0, String::with_capacity(64), 64)?;
    /// heap.host_mut::<String>(&name)?.unwrap().push_str("Ada");
    /// assert_eq!(heap.view(&name)?.host::<String>().unwrap(), "Ada");
    /// assert_eq!(heap.view(&name)?.host::<i32>(), None);
    /// # Ok::<(), cheney_gc::Error>(())
    /// ```
    pub fn allocate_host<T: Any>(
        &mut self,
        tag: u16,
        value: T,
        owned_bytes: usize,
    ) -> Result<Root, Error> {
        self.allocate_host_with_slots(tag, value, owned_bytes, 0)
    }

    /// Like [`Heap::allocate_host`], for an object that also has `slots` slots, all nil.
    ///
    /// They are written by [`Heap::set`] and traced like any others, so a cycle through them is
    /// collected. For a number of references that varies, keep a plain object in one slot, and
    /// replace it with a larger one when it is full.
    ///
    /// ```
    /// # use cheney_gc::{Collection, Config, Heap, Value};
    /// # let mut heap = Heap::new(Config::default())?;
    /// let node = heap.allocate_host_with_slots(0, String::from("Ada"), 3, 1)?;
    /// heap.set(&node, 0, Value::Object(&node))?;
    /// drop(node);
    /// heap.collect(Collection::Major);
    /// assert_eq!(heap.stats().in_use, 0);
    /// # Ok::<(), cheney_gc::Error>(())
    /// ```
    pub fn allocate_host_with_slots<T: Any>(
        &mut self,
        tag: u16,
        value: T,
        owned_bytes: usize,
        slots: usize,
    ) -> Result<Root, Error> {
        let charge = hosts::charge(size_of::<T>(), owned_bytes);
        // If there is no room, the value is dropped last, so that its panic interrupts nothing.
        let mut value = Some(value);
        self.make(|heap| {
            let token = heap.client.hosts.reserve()?;
            heap.raw.charge(charge, &mut heap.client)?;
            let fresh = heap
                .allocate_tracked(Kind::Host, tag, slots)
                .inspect_err(|_| heap.raw.refund(charge))?;
            heap.client.hosts.fill(token, Box::new(value.take().expect("it runs once")), charge);
            // SAFETY: the object is new, and has one raw word.
            unsafe {
                fresh.set(fresh.object().layout().first_raw(), Word(token.into()));
                heap.raw.register_finaliser(fresh.object(), token);
            }
            Ok(fresh)
        })
    }

    /// Looks at a root's object.
    pub fn view(&self, root: &Root) -> Result<View<'_>, Error> {
        Ok(View { heap: self, object: self.client.roots.object(root)? })
    }

    /// Writes a slot, or fails with [`Error::NoSuchSlot`]. It may collect, but needs no memory.
    pub fn set(&mut self, root: &Root, index: usize, value: Value<&Root>) -> Result<(), Error> {
        let view = self.view(root)?;
        let object = view.object;
        let index = view.word_of(index)?;
        let value = self.word(value)?;
        // SAFETY: `object` and `value` were just read from roots, and `word_of` checked `index`.
        unsafe { self.raw.store(object, index, value) };
        if self.raw.wants_collection() {
            self.collect(Collection::Minor);
        }
        Ok(())
    }

    /// An object's bytes, for writing. An incremental heap may collect first.
    pub fn bytes_mut(&mut self, root: &Root) -> Result<&mut [u8], Error> {
        if self.raw.wants_collection() {
            self.collect(Collection::Minor);
        }
        let view = self.view(root)?;
        let (object, bytes) = (view.object, view.byte_range());
        // SAFETY: the borrow of the heap keeps out every other view, and collections.
        Ok(unsafe { self.raw.bytes_mut(object, bytes) })
    }

    /// Changes the bytes that a host value is charged for owning. It may collect.
    ///
    /// Call it before the value grows, and grow only if it succeeds: if the limit leaves no room, it
    /// fails with [`Error::OutOfMemory`] and the charge stays as it was. Lowering a charge needs no
    /// room. For an object that owns no value, it fails with [`Error::NotHost`].
    ///
    /// ```
    /// # use cheney_gc::{Config, Heap};
    /// let mut config = Config::default();
    /// config.max_memory = 1 << 20;
    /// let mut heap = Heap::new(config)?;
    /// let buffer = heap.allocate_host(0, Vec::<u8>::new(), 0)?;
    /// heap.set_owned_bytes(&buffer, 4096)?;
    /// heap.host_mut::<Vec<u8>>(&buffer)?.unwrap().resize(4096, 0);
    /// assert!(heap.set_owned_bytes(&buffer, 64 << 20).is_err());
    /// # Ok::<(), cheney_gc::Error>(())
    /// ```
    pub fn set_owned_bytes(&mut self, root: &Root, owned_bytes: usize) -> Result<(), Error> {
        let token = self.view(root)?.host_token().ok_or(Error::NotHost)?;
        let size = self.client.hosts.get(token).map_or(0, size_of_val);
        let old = self.client.hosts.charge_of(token);
        let new = hosts::charge(size, owned_bytes);
        let outcome = if new > old {
            self.raw.charge(new - old, &mut self.client)
        } else {
            self.raw.refund(old - new);
            Ok(())
        };
        if outcome.is_ok() {
            self.client.hosts.set_charge(token, new);
        }
        self.finish_collections();
        Ok(outcome?)
    }

    /// The value, for writing, if the object was made by [`Heap::allocate_host`] from a `T`. If it
    /// is to own more memory, charge for that by [`Heap::set_owned_bytes`].
    pub fn host_mut<T: Any>(&mut self, root: &Root) -> Result<Option<&mut T>, Error> {
        let token = self.view(root)?.host_token();
        Ok(token.and_then(|token| self.client.hosts.get_mut(token)?.downcast_mut()))
    }

    /// Collects now. A minor collection becomes a major one if there is no nursery, or if the old
    /// space is nearly full. So does a step. In a heap that is not incremental, a step is a minor
    /// collection.
    pub fn collect(&mut self, kind: Collection) {
        self.raw.collect(kind, &mut self.client);
        self.finish_collections();
    }

    /// Lets an incremental heap collect for up to about `time`, as at the end of a frame, which
    /// shortens later pauses. Returns whether work remains. Other heaps do nothing.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # use cheney_gc::{Collection, Collector, Config, Heap};
    /// let mut config = Config::default();
    /// config.collector = Collector::Incremental;
    /// let mut heap = Heap::new(config)?;
    /// let _table = heap.allocate_blank(0, 200_000, 0)?;
    /// heap.collect(Collection::Step);
    /// while heap.collect_while_idle(Duration::from_millis(2)) {}
    /// assert_eq!(heap.stats().major_collections, 1);
    /// # Ok::<(), cheney_gc::Error>(())
    /// ```
    pub fn collect_while_idle(&mut self, time: Duration) -> bool {
        let mut allowance = self.raw.allow_idle(time);
        while self.raw.take_idle_step(&mut allowance, &mut self.client) {
            self.finish_collections();
        }
        self.raw.has_idle_work()
    }

    /// The totals so far.
    pub fn stats(&self) -> Stats {
        self.raw.stats()
    }

    /// Sets the clock that measures pauses. `timer` returns the time since some fixed moment.
    /// Without one, pauses read as zero on `wasm32-unknown-unknown`, which has no clock.
    pub fn set_timer(&mut self, timer: fn() -> Duration) {
        self.raw.set_timer(timer);
    }

    /// Sends each event of every collection to `observer`, which replaces any earlier one. An
    /// observer that panics is removed.
    ///
    /// ```
    /// # use cheney_gc::{Collection, Config, Event, Heap};
    /// # let mut heap = Heap::new(Config::default())?;
    /// let (sender, sizes) = std::sync::mpsc::channel();
    /// heap.set_observer(move |event| {
    ///     if let Event::Copy { bytes, .. } = event {
    ///         sender.send(bytes).unwrap();
    ///     }
    /// });
    /// let _kept = heap.allocate_blank(0, 2, 0)?;
    /// heap.allocate_blank(0, 100, 0)?;
    /// heap.collect(Collection::Major);
    /// assert_eq!(Vec::from_iter(sizes.try_iter()), [24]);
    /// # Ok::<(), cheney_gc::Error>(())
    /// ```
    pub fn set_observer(&mut self, observer: impl Observer + Send + 'static) {
        self.remove_observer();
        let (catcher, panics) = PanicCatcher::new(observer);
        self.observer_panics = Some(panics);
        self.raw.set_observer(Some(Box::new(catcher)));
    }

    /// Drops the observer, if there is one, so that collections run at full speed again.
    pub fn remove_observer(&mut self) {
        self.observer_panics = None;
        self.raw.set_observer(None);
    }

    pub(super) fn next_serial(&self) -> u32 {
        self.last_serial.update(|serial| serial.wrapping_add(1));
        self.last_serial.get()
    }

    /// Builds an object and roots it before running destructors, which might panic.
    fn make(
        &mut self,
        build: impl FnOnce(&mut Heap) -> Result<Fresh, Error>,
    ) -> Result<Root, Error> {
        let root = build(self).map(|fresh| self.client.roots.add(fresh.object()));
        self.finish_collections();
        root
    }

    fn blank(&mut self, kind: Kind, tag: u16, slots: usize, bytes: usize) -> Result<Fresh, Error> {
        let layout = Layout::new(kind.with_tag(tag), slots, bytes).ok_or(OutOfMemory::TooLarge)?;
        Ok(self.raw.allocate(layout, NIL, &mut self.client)?)
    }

    /// Makes an object of `slots` slots and one raw word, and reserves its entry in the weak list.
    fn allocate_tracked(&mut self, kind: Kind, tag: u16, slots: usize) -> Result<Fresh, Error> {
        self.raw.reserve_weak_entry(&mut self.client)?;
        self.blank(kind, tag, slots, WORD).inspect_err(|_| self.raw.cancel_weak_entry())
    }

    fn word(&self, value: Value<&Root>) -> Result<Word, Error> {
        let object = value.object().map(|root| self.client.roots.object(root)).transpose()?;
        Ok(pack(value.map(|_| object.expect("the value is an object"))))
    }

    /// Drops dead host values and resumes an observer's panic, now that the heap is consistent.
    fn finish_collections(&mut self) {
        if self.client.hosts.has_dead() {
            self.raw.prolong_pause(|| self.client.hosts.drop_dead());
        }
        if let Some(panic) = self.observer_panics.as_ref().and_then(|panics| panics.try_recv().ok())
        {
            self.remove_observer();
            std::panic::resume_unwind(panic);
        }
    }
}

impl fmt::Debug for Heap {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Heap").field("config", self.raw.config()).finish_non_exhaustive()
    }
}
