//! Entries to a function's code besides the one in a call site's cache: callees and thunks.

use cheney_gc::raw::{Descriptor, RootHandle};
use cheney_slots::Slot;
use foldhash::HashMap;

use super::{Cache, Code, Family, Form, Ip, Location, Op, Operation, Source};

/// What a handler needs in order to call something that its site has not cached.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Callee {
    pub entry: Ip,
    /// The number of parameters, plus [`Callee::CLASS`] for a class.
    pub signature: u32,
    /// The callee to try next if the signature doesn't match: that of a function's shorter one, or
    /// of a class's `init`. Descriptor 0 is a fixed kind, and stands for none.
    pub next: Descriptor,
}

impl Callee {
    pub const NONE: Callee =
        Callee { entry: Ip::idle(), signature: u32::MAX, next: Callee::NO_NEXT };
    pub const CLASS: u32 = 256;
    pub const NO_NEXT: Descriptor = Descriptor(0);

    pub fn function(entry: Ip, arity: u8) -> Callee {
        Callee { entry, signature: arity.into(), ..Callee::NONE }
    }

    pub fn class(initializer: Ip, arity: u8) -> Callee {
        Callee { entry: initializer, signature: Callee::CLASS + u32::from(arity), ..Callee::NONE }
    }

    pub fn is_class(self) -> bool {
        (Callee::CLASS..2 * Callee::CLASS).contains(&self.signature)
    }
}

/// A class's thunks, one for each method that uses captures. A thunk puts the class in the new
/// frame and jumps to the method. Caches point at the thunk, so calls of other methods pay nothing.
#[derive(Default)]
pub(crate) struct Thunks(HashMap<Descriptor, Vec<Operation>>);

/// A fork has code at other addresses, so it makes its own.
impl Clone for Thunks {
    fn clone(&self) -> Thunks {
        Thunks::default()
    }
}

impl Thunks {
    /// The bytes charged for one thunk, allowing for the hash table's spare room.
    pub const COST: usize = size_of::<Operation>() + 3 * size_of::<(Descriptor, Vec<Operation>)>();

    pub fn bytes(&self) -> usize {
        self.0.len() * Thunks::COST
    }

    pub fn get(&self, method: Descriptor) -> Option<Ip> {
        self.0.get(&method).map(Ip::first_of)
    }

    /// Stores the thunk of a method that has none yet, and returns its address.
    pub fn insert(&mut self, method: Descriptor, thunk: Operation) -> Ip {
        Ip::first_of(self.0.entry(method).or_insert_with(|| vec![thunk]))
    }
}

impl Code {
    /// An operation that copies a class from its root handle to `slot`, and jumps to this code.
    pub fn thunk(&self, class: RootHandle, slot: Slot) -> Operation {
        let op = Op::new(Family::EnterMethod, Form::of(Source::Global, Source::Slot));
        let op = op.expect("it has that form");
        let thunk = Operation::new(op).with_left(Location::RootHandle(class)).with_target(slot);
        let thunk = thunk.with_cache(thunk.key(), Cache::Invoke(self.entry()).found(), 0);
        thunk.with_handler(op, self.dispatch.entry(op))
    }
}
