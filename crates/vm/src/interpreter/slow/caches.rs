//! Filling inline caches.
//!
//! Nothing here can collect, and nothing that a script can see depends on it.

use cheney_gc::raw::{Descriptor, Header};
use cheney_slots::OperationIndex;

use crate::machine::Machine;
use crate::runtime::Slot;
use crate::runtime::code::{Cache, Family};
use crate::runtime::object::kind;

/// The tables of all sites together take at most the memory limit divided by this.
const TABLES_SHARE: usize = 8;

/// The cache key for a number. No object has this header.
const NUMBER: Header = Header(2);

impl Machine {
    /// The key under which caches look up `value`. Both kinds of string share one, since they have
    /// the same methods.
    #[inline(always)]
    pub(super) fn cache_key(&self, value: Slot) -> Header {
        let value = self.get(value);
        match value.header() {
            Some(kind::PREFIX) => kind::TEXT,
            Some(header) => header,
            None if value.as_number().is_some() => NUMBER,
            None => Header(0),
        }
    }

    /// The current operation's function and index, unless the host made this call or caches are
    /// off.
    fn rewritable(&self) -> Option<(Descriptor, OperationIndex)> {
        let at = self.realm.descriptors.locate(self.realm.stack.ip)?;
        self.options.caches.then_some((at.descriptor, at.index))
    }

    /// Moves the current operation to a family that needs no cache.
    #[inline]
    pub(super) fn specialise(&mut self, family: Family) {
        if self.operation().family() != family
            && let Some((function, index)) = self.rewritable()
        {
            self.realm.descriptors.function_mut(function).code_mut().specialise(index, family);
        }
    }

    /// Stores `cache` in the current operation, for objects with the header `key`.
    #[inline]
    pub(super) fn remember(&mut self, key: Header, cache: Cache) {
        if !self.operation().knows(key, cache)
            && let Some((function, index)) = self.rewritable()
        {
            let descriptors = &mut self.runtime.realm.descriptors;
            let most = self.runtime.heap.config().max_memory / TABLES_SHARE;
            let mut total = descriptors.table_bytes;
            descriptors.function_mut(function).code_mut().remember(index, key, cache, |bytes| {
                let is_paid = total + bytes <= most && self.runtime.heap.try_charge(bytes);
                total += if is_paid { bytes } else { 0 };
                is_paid
            });
            descriptors.table_bytes = total;
        }
    }
}
