//! The host's objects, and the side table that holds their Rust values. `inline.rs` has the objects
//! that hold their own.
//!
//! ```text
//! header | index in the side table | traced slots...
//! ```

use std::any::{Any, TypeId};
use std::cmp::Ordering;
use std::rc::Rc;
use std::sync::Arc;

use cheney_gc::OutOfMemory;
use cheney_gc::raw::{Descriptor, Layout, SlotIndex, Word};
use foldhash::HashMap;

use super::owned::{Owned, PendingCharges};
use super::{Inline, Overload, kind};
use crate::runtime::descriptors::Entry;
use crate::runtime::value::Bits;
use crate::runtime::{Description, Fault, Name, Native, Result, Runtime, Slot, Val};

/// A Rust value that an object owns. It is dropped once, after the object has died.
pub(crate) trait HostData: Any + Send {
    /// A copy for a fork, or an error that says why there can be none.
    fn duplicate(&self) -> Result<HostValue>;

    /// The bytes that the value owns now, if that can change and the value can tell.
    fn owned_bytes(&self) -> Option<usize> {
        None
    }
}

/// An object's Rust value. It is counted, so that a native function can borrow it beside the VM.
pub(crate) struct HostValue {
    pub(super) data: Rc<dyn HostData>,
    /// The data's type and address, which save each access a virtual call.
    key: TypeId,
    address: *const (),
}

// SAFETY: the data is `Send`. The count is shared only by `Val::share_host_data`, for the length of a
// native function's call, and that call borrows the machine on one thread.
unsafe impl Send for HostValue {}

impl HostValue {
    #[inline]
    pub fn new<T: HostData>(data: T) -> HostValue {
        let data = Rc::new(data);
        HostValue { key: TypeId::of::<T>(), address: Rc::as_ptr(&data).cast(), data }
    }

    #[inline(always)]
    fn get<T: HostData>(&self) -> Option<&T> {
        // SAFETY: `address` is that of the data, whose type is `key`.
        (self.key == TypeId::of::<T>()).then(|| unsafe { &*self.address.cast() })
    }

    #[inline(always)]
    fn get_mut<T: HostData>(&mut self) -> Option<&mut T> {
        let is_own = self.key == TypeId::of::<T>() && Rc::strong_count(&self.data) == 1;
        // SAFETY: as in `get`. No other count exists, and no weak one is ever made.
        is_own.then(|| unsafe { &mut *self.address.cast_mut().cast() })
    }
}

/// What the host's objects of one type have in common.
pub(crate) struct HostType {
    pub key: TypeId,
    pub name: String,
    /// The number of traced slots in each object.
    pub slots: usize,
    /// Set if each object holds its Rust value itself.
    pub inline: Option<Inline>,
    pub methods: HashMap<Name, Arc<Native>>,
    /// Called with the object as the receiver.
    pub getters: HashMap<Name, Arc<Native>>,
    /// Called with the object as the receiver, and the new value.
    pub setters: HashMap<Name, Arc<Native>>,
    pub overloads: Vec<Overload>,
    pub equality: Option<Comparison<bool>>,
    pub ordering: Option<Comparison<Option<Ordering>>>,
    pub saving: Option<Saving>,
    pub descriptions: Vec<Description>,
}

/// How the Rust values of a host type go into a saved state, and come back.
pub(crate) struct Saving {
    pub save: Box<Save>,
    /// Pushes an object of the type.
    pub restore: Box<Restore>,
}

type Save = dyn Fn(Val) -> Result<Vec<u8>> + Send + Sync;
type Restore = dyn Fn(&mut Runtime, HostTypeId, &[u8]) -> Result<Slot> + Send + Sync;

/// Compares the Rust values of two objects of one type.
type Comparison<T> = fn(Val, Val) -> Result<T>;

impl HostType {
    pub fn new(key: TypeId, name: &str, slots: usize) -> HostType {
        HostType {
            key,
            name: name.to_owned(),
            slots,
            inline: None,
            methods: HashMap::default(),
            getters: HashMap::default(),
            setters: HashMap::default(),
            overloads: Vec::new(),
            equality: None,
            ordering: None,
            saving: None,
            descriptions: Vec::new(),
        }
    }

    /// Whether the type has functions that an operation other than a call may run.
    fn has_members_that_run_in_place(&self) -> bool {
        !(self.getters.is_empty() && self.setters.is_empty() && self.overloads.is_empty())
    }
}

pub(super) struct Record {
    pub value: HostValue,
    /// The bytes that the record is charged, besides those in `owned`.
    cost: usize,
    pub owned: Owned,
}

#[derive(Default)]
pub(crate) struct HostTable {
    records: Vec<Option<Record>>,
    free: Vec<u32>,
    /// The bytes that dead records were charged, and that have not yet been refunded.
    released: usize,
    /// The values of dead records, which are dropped once the collection is over.
    dead: Vec<HostValue>,
    pub(super) pending: PendingCharges,
}

impl HostTable {
    #[inline(always)]
    pub(super) fn record_mut(&mut self, token: usize) -> Option<&mut Record> {
        self.records[token].as_mut()
    }

    pub fn remove(&mut self, token: u32) {
        let Some(record) = self.records[token as usize].take() else { return };
        self.free.push(token);
        self.released += record.cost + record.owned.charged;
        self.dead.push(record.value);
    }

    pub fn take_dead(&mut self) -> Vec<HostValue> {
        std::mem::take(&mut self.dead)
    }

    pub fn take_released(&mut self) -> usize {
        std::mem::take(&mut self.released)
    }

    pub fn fork(&self) -> Result<HostTable> {
        let copy =
            |record: &Record| Ok(Record { value: record.value.data.duplicate()?, ..*record });
        let records = self.records.iter().map(|record| record.as_ref().map(copy).transpose());
        let records = records.collect::<Result<_>>()?;
        Ok(HostTable {
            records,
            free: self.free.clone(),
            released: self.released,
            dead: Vec::new(),
            pending: self.pending.clone(),
        })
    }

    /// The index that the next record will have.
    fn spare(&mut self) -> Option<u32> {
        if self.free.is_empty() {
            self.records.try_reserve(1).ok()?;
            self.free.push(u32::try_from(self.records.len()).ok()?);
            self.records.push(None);
        }
        self.free.last().copied()
    }
}

impl<'m> Val<'m> {
    #[inline(always)]
    pub(super) fn token(self) -> Option<usize> {
        let (object, header) = (self.word().object()?, self.header()?);
        let has_data = match self.entry() {
            Some(entry) => matches!(entry, Entry::Host(host) if host.inline.is_none()),
            None => matches!(header, kind::ORIGIN | kind::DATA),
        };
        let first = header.first_slot();
        // SAFETY: a `Val` is current, and every object that has data keeps its index in its first
        // slot.
        has_data.then(|| unsafe { object.get(first) }.count())
    }

    /// The Rust value of a host object, if its type is `T`.
    #[inline(always)]
    pub fn host_data<T: HostData>(self) -> Option<&'m T> {
        self.record()?.value.get()
    }

    /// Like [`Val::host_data`], but the runtime need not stay borrowed. The value can't be changed
    /// until the result is dropped, which must be before the running native function returns.
    pub fn share_host_data<T: HostData>(self) -> Option<Rc<T>> {
        let data: Rc<dyn Any> = self.record()?.value.data.clone();
        data.downcast().ok()
    }

    #[inline(always)]
    fn record(self) -> Option<&'m Record> {
        self.realm().hosts.records.get(self.token()?)?.as_ref()
    }

    /// Traced slot `index` of a host object, if it has that slot.
    pub fn host_slot(self, index: usize) -> Option<Val<'m>> {
        matches!(self.entry(), Some(Entry::Host(host)) if index < host.slots)
            .then(|| self.part(SlotIndex(1 + index)))
    }

    /// All the traced slots of a host object. Any other value has none.
    pub fn host_slots(self) -> impl Iterator<Item = Val<'m>> {
        (0..).map_while(move |index| self.host_slot(index))
    }
}

/// Identifies a host type in the VM that defined it, and in that VM's later forks.
#[derive(Clone, Copy, Debug)]
pub(crate) struct HostTypeId(pub(crate) Descriptor);

impl Runtime {
    /// Defines a host type under its key, for the life of the VM.
    pub fn define_host_type(&mut self, host: HostType) -> Result<HostTypeId> {
        if !self.options.host_objects && host.has_members_that_run_in_place() {
            let name = &host.name;
            return Err(Fault::runtime(format!(
                "Can't use the type {name} in a VM that was built with host_objects(false)."
            )));
        }
        let (key, host) = (host.key, Arc::new(host));
        let members = host.methods.len() + host.getters.len() + host.setters.len();
        let bytes = size_of::<HostType>() + members * 2 * size_of::<Native>();
        let descriptor = self.new_descriptor(bytes, |_, _| Ok(Entry::Host(host)))?;
        self.realm.roots.builtins.host_types.insert(key, descriptor);
        Ok(HostTypeId(descriptor))
    }

    /// The host type that was defined under `key`.
    #[inline(always)]
    pub fn host_type(&self, key: TypeId) -> Option<HostTypeId> {
        self.realm.roots.builtins.host_types.get(&key).map(|&descriptor| HostTypeId(descriptor))
    }

    /// Pushes a host object, whose Rust value takes `size` bytes and owns `owned` more.
    pub fn push_host(
        &mut self,
        of: HostTypeId,
        data: HostValue,
        size: usize,
        owned: usize,
    ) -> Result<Slot> {
        let Some(Entry::Host(host)) = self.realm.descriptors.get(of.0) else {
            return Err(Fault::runtime("This type belongs to another VM."));
        };
        assert!(host.inline.is_none(), "an inline object has no entry in the side table");
        // `==` looks further than the addresses only if both objects have the same long header.
        let layout = if host.equality.is_some() { Layout::long } else { Layout::new };
        let layout = layout(of.0, host.slots.saturating_add(1), 0);
        self.push_owner(layout, data, size, owned)
    }

    /// Pushes an object with a Rust value whose [`HostData::owned_bytes`] may change.
    pub(super) fn push_owner(
        &mut self,
        layout: Option<Layout>,
        data: HostValue,
        size: usize,
        owned: usize,
    ) -> Result<Slot> {
        let object = self.push_with_data(layout, data, size.saturating_add(owned))?;
        if owned > 0 {
            let token = self.get(object).token();
            let record = token.and_then(|token| self.realm.hosts.record_mut(token));
            let record = record.expect("it was just made");
            record.cost -= owned;
            record.owned = Owned::paid(owned);
        }
        Ok(object)
    }

    fn push_with_data(
        &mut self,
        layout: Option<Layout>,
        data: HostValue,
        bytes: usize,
    ) -> Result<Slot> {
        let cost = bytes.saturating_add(2 * size_of::<Option<Record>>() + 40);
        self.charge(cost)?;
        self.reserve_weak_entry().inspect_err(|_| self.refund(cost))?;
        let made = self.allocate_sized(layout).and_then(|fresh| {
            let token = self.realm.hosts.spare().ok_or_else(|| self.halt(OutOfMemory::System))?;
            Ok((fresh, token))
        });
        let (fresh, token) = made.inspect_err(|_| {
            self.refund(cost);
            self.heap.cancel_weak_entry();
        })?;
        self.realm.hosts.free.pop();
        self.realm.hosts.records[token as usize] =
            Some(Record { value: data, cost, owned: Owned::default() });
        // SAFETY: the object was just made, and every layout given here has a slot.
        unsafe {
            fresh.set(fresh.object().layout().first_slot(), Word::from_count(token as usize));
            self.heap.register_finaliser(fresh.object(), token);
            Ok(self.realm.stack.push(fresh.reference()))
        }
    }

    /// Pushes an origin, which owns a Rust value and keeps another value alive.
    pub(crate) fn push_origin_object(
        &mut self,
        data: HostValue,
        bytes: usize,
        kept: Slot,
    ) -> Result<Slot> {
        let origin = self.push_with_data(Some(Layout::short(kind::ORIGIN)), data, bytes)?;
        // SAFETY: nothing but the collector reads that slot.
        unsafe { self.set_part(origin, SlotIndex(1), kept) };
        Ok(origin)
    }

    /// The Rust value of a host object, if its type is `T` and it is not shared.
    #[inline(always)]
    pub fn host_data_mut<T: HostData>(&mut self, object: Slot) -> Option<&mut T> {
        let token = self.get(object).token()?;
        self.realm.hosts.record_mut(token)?.value.get_mut()
    }

    /// Stores to traced slot `index` of a host object. Returns false if it has no such slot.
    pub fn set_host_slot(&mut self, object: Slot, index: usize, value: Slot) -> bool {
        let has_slot = self.get(object).host_slot(index).is_some();
        if has_slot {
            // SAFETY: a traced slot may hold any value.
            unsafe { self.set_part(object, SlotIndex(1 + index), value) };
        }
        has_slot
    }
}
