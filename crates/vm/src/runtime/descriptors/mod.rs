//! What the descriptors in object headers stand for.
//!
//! The first few descriptors name the fixed kinds. The rest are made as a program runs, one for
//! each function, class, shape, module, native function and host type. A major collection marks the
//! descriptors that live objects use. `lifetimes.rs` frees the others, with all that they own.

mod lifetimes;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use cheney_gc::OutOfMemory;
use cheney_gc::raw::Descriptor;

use self::lifetimes::{Lifetimes, Stamp};
use super::code::{Callee, Ip, Operation};
use super::object::{ClassInfo, HostType, Shape, kind};
use super::program::{Function, Located, Module, Namespace};
use super::{Cause, Fault, Native, Result, Runtime};

/// The bytes that every entry is charged, allowing for the tables' spare capacity.
const ENTRY_COST: usize = 2 * (size_of::<Option<Record>>() + size_of::<Callee>() + 8) + 32;

/// The size of the cache of functions that have been located.
const LOCATED: usize = 64;

#[derive(Clone)]
pub(crate) enum Entry {
    /// Shared by the closures of a function.
    Function(Box<Function>),
    /// Belongs to one class object.
    Class(Box<ClassInfo>),
    /// Shared by the instances of a class that were given the same fields in the same order.
    Shape(Box<Shape>),
    /// Belongs to one module object.
    Module(Box<Module>),
    /// Belongs to one part of the library, such as `math`.
    Namespace(Namespace),
    /// Belongs to one native function.
    Native(Arc<Native>),
    /// Shared by the host's objects of one type.
    Host(Arc<HostType>),
}

#[derive(Clone)]
struct Record {
    entry: Entry,
    /// The bytes that have been charged for the entry. They are refunded when it is freed.
    cost: usize,
    stamp: Stamp,
}

pub(crate) struct Descriptors {
    records: Vec<Option<Record>>,
    /// For each descriptor, what handlers need in order to call an object that has it.
    pub callees: Vec<Callee>,
    free: Vec<Descriptor>,
    lifetimes: Lifetimes,
    /// The translated functions, by the address of their code.
    by_address: BTreeMap<usize, Descriptor>,
    /// The descriptors that [`Descriptors::locate`] tries first, by a few bits of the address.
    located: [AtomicU32; LOCATED],
    /// The number of operations in the longest function that has been translated.
    pub longest_code: usize,
    /// The bytes charged for polymorphic inline caches since the caches were last cleared.
    pub table_bytes: usize,
}

macro_rules! accessors {
    ($($variant:ident: $type:ty => $get:ident, $get_mut:ident;)*) => {$(
        #[inline]
        pub fn $get(&self, descriptor: Descriptor) -> &$type {
            match self.get(descriptor) {
                Some(Entry::$variant(entry)) => entry,
                _ => unreachable!("a descriptor was taken for another kind"),
            }
        }

        pub fn $get_mut(&mut self, descriptor: Descriptor) -> &mut $type {
            match &mut self.record_mut(descriptor).entry {
                Entry::$variant(entry) => entry,
                _ => unreachable!("a descriptor was taken for another kind"),
            }
        }
    )*};
}

impl Descriptors {
    pub fn new() -> Descriptors {
        Descriptors {
            records: vec![None; kind::COUNT],
            callees: vec![Callee::NONE; kind::COUNT],
            free: Vec::new(),
            lifetimes: Lifetimes::default(),
            by_address: BTreeMap::new(),
            located: [const { AtomicU32::new(0) }; LOCATED],
            longest_code: 0,
            table_bytes: 0,
        }
    }

    /// The entry for `descriptor`, or `None` if it is a fixed kind.
    #[inline]
    pub fn get(&self, descriptor: Descriptor) -> Option<&Entry> {
        self.records[descriptor.index()].as_ref().map(|record| &record.entry)
    }

    /// Like [`Descriptors::get`], for a descriptor that may be long dead, or another machine's.
    pub fn find(&self, descriptor: Descriptor) -> Option<&Entry> {
        let record = self.records.get(descriptor.index())?.as_ref()?;
        self.lifetimes.is_alive(record.stamp).then_some(&record.entry)
    }

    /// Whether an object may have this descriptor now.
    pub fn is_in_use(&self, descriptor: Descriptor) -> bool {
        descriptor.index() < kind::COUNT || self.find(descriptor).is_some()
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.all().filter_map(|descriptor| self.get(descriptor))
    }

    /// Every descriptor that has an entry, and has not been found dead.
    pub fn all(&self) -> impl Iterator<Item = Descriptor> {
        (0..self.records.len() as u32).map(Descriptor).filter(|&it| self.find(it).is_some())
    }

    fn record_mut(&mut self, descriptor: Descriptor) -> &mut Record {
        self.note_change(descriptor);
        self.records[descriptor.index()].as_mut().expect("a dead descriptor was used")
    }

    accessors! {
        Function: Function => function, function_mut;
        Class: ClassInfo => class, class_mut;
        Shape: Shape => shape, shape_mut;
        Module: Module => module, module_mut;
    }

    #[inline]
    pub fn native(&self, descriptor: Descriptor) -> &Native {
        match self.get(descriptor) {
            Some(Entry::Native(native)) => native,
            _ => unreachable!("a descriptor was taken for another kind"),
        }
    }

    /// Records that `bytes`, which have been charged, are to be refunded when `descriptor` is
    /// freed.
    pub fn add_cost(&mut self, descriptor: Descriptor, bytes: usize) {
        self.record_mut(descriptor).cost += bytes;
    }

    /// Records that a function has been translated.
    pub fn add_code(&mut self, descriptor: Descriptor) {
        let function = self.function(descriptor);
        let (start, callee) = (function.code().entry().address(), function.callee());
        self.longest_code = self.longest_code.max(function.code().len());
        self.callees[descriptor.index()] = callee;
        self.by_address.insert(start, descriptor);
    }

    /// The functions that have been translated.
    #[cfg(feature = "debugger")]
    pub fn translated(&self) -> Vec<Descriptor> {
        self.by_address.values().copied().filter(|&it| self.find(it).is_some()).collect()
    }

    /// Undoes [`Descriptors::add_code`] and frees the code, which no frame or cache may point into.
    /// Returns the bytes to refund.
    #[cfg(feature = "debugger")]
    pub fn remove_code(&mut self, descriptor: Descriptor) -> usize {
        let Some(code) = self.function_mut(descriptor).code.take() else { return 0 };
        self.by_address.remove(&code.entry().address());
        self.callees[descriptor.index()] = Callee::NONE;
        self.record_mut(descriptor).cost -= code.bytes();
        code.bytes()
    }

    /// Finds the function that contains the operation at `ip`, if there is one.
    pub fn locate(&self, ip: Ip) -> Option<Located<'_>> {
        let cached = &self.located[ip.address() / size_of::<Operation>() % LOCATED];
        self.locate_in(Descriptor(cached.load(Relaxed)), ip).or_else(|| {
            let (_, &descriptor) = self.by_address.range(..=ip.address()).next_back()?;
            cached.store(descriptor.0, Relaxed);
            self.locate_in(descriptor, ip)
        })
    }

    #[inline]
    fn locate_in(&self, descriptor: Descriptor, ip: Ip) -> Option<Located<'_>> {
        let record = self.records.get(descriptor.index())?.as_ref()?;
        let Entry::Function(function) = &record.entry else { return None };
        let index = function.code.as_ref()?.index_of(ip)?;
        Some(Located { descriptor, function, module: self.module(function.module), index })
    }

    /// Empties every inline cache, because a freed descriptor may be reused with another meaning.
    /// Returns the bytes to refund.
    pub fn clear_caches(&mut self) -> usize {
        self.table_bytes = 0;
        let mut released = 0;
        for function in self.by_address.values() {
            if let Some(Record { entry: Entry::Function(function), .. }) =
                &mut self.records[function.index()]
            {
                released += function.code_mut().clear_caches();
            }
        }
        released
    }

    /// A copy for another machine. The caches must be empty, as they hold addresses of code.
    pub fn fork(&self) -> Descriptors {
        let mut copy = Descriptors {
            records: self.records.clone(),
            callees: vec![Callee::NONE; self.callees.len()],
            free: self.free.clone(),
            lifetimes: self.lifetimes.clone(),
            by_address: BTreeMap::new(),
            located: [const { AtomicU32::new(0) }; LOCATED],
            longest_code: 0,
            table_bytes: 0,
        };
        self.by_address.values().for_each(|&function| copy.add_code(function));
        copy
    }
}

impl Runtime {
    /// Drops the inline caches, constructor thunks and machine code. A reload calls this after it
    /// changes a function, a class or a global, and before any script runs.
    pub(crate) fn forget_caches(&mut self) {
        let descriptors = &mut self.realm.descriptors;
        let mut released = descriptors.clear_caches();
        for (record, callee) in descriptors.records.iter_mut().zip(&mut descriptors.callees) {
            if let Some(Record { entry: Entry::Class(class), cost, .. }) = record {
                let thunks = std::mem::take(&mut class.thunks).bytes();
                *callee = Callee::NONE;
                *cost -= thunks;
                released += thunks;
            }
        }
        self.refund(released);
        self.forget_machine_code("the program was reloaded");
    }

    /// Charges for an entry that owns `bytes`, and then makes it. Nothing marks the new descriptor
    /// yet, so it must be given to an object or an owner before anything can collect.
    pub(crate) fn new_descriptor(
        &mut self,
        bytes: usize,
        make: impl FnOnce(&mut Runtime, Descriptor) -> Result<Entry>,
    ) -> Result<Descriptor> {
        let cost = ENTRY_COST + bytes;
        self.charge(cost)?;
        let made = self.spare_descriptor().and_then(|spare| Ok((spare, make(self, spare)?)));
        let (descriptor, entry) = made.inspect_err(|_| self.refund(cost))?;
        let descriptors = &mut self.realm.descriptors;
        descriptors.free.pop();
        let stamp = descriptors.lifetimes.add();
        descriptors.records[descriptor.index()] = Some(Record { entry, cost, stamp });
        Ok(descriptor)
    }

    /// Returns the last descriptor on the free list, adding one first if the list is empty.
    fn spare_descriptor(&mut self) -> Result<Descriptor> {
        let descriptors = &mut self.realm.descriptors;
        if let Some(&spare) = descriptors.free.last() {
            return Ok(spare);
        }
        let index = descriptors.records.len();
        if index == Descriptor::LIMIT {
            let message = "Out of memory. There are too many functions, classes and shapes.";
            return Err(self.halt(Fault::new(Cause::OutOfMemory, message)));
        }
        let reserved = descriptors.records.try_reserve(1).and(descriptors.callees.try_reserve(1));
        if reserved.is_err() || self.heap.declare_descriptors(index + 1).is_err() {
            return Err(self.halt(OutOfMemory::System));
        }
        descriptors.records.push(None);
        descriptors.callees.push(Callee::NONE);
        descriptors.free.push(Descriptor(index as u32));
        Ok(Descriptor(index as u32))
    }

    /// Charges `bytes` until `descriptor` is freed. The descriptor must be reachable.
    pub(crate) fn charge_to(&mut self, descriptor: Descriptor, bytes: usize) -> Result<()> {
        self.charge(bytes)?;
        self.realm.descriptors.add_cost(descriptor, bytes);
        Ok(())
    }
}
