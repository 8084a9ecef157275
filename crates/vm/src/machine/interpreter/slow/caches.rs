//! Filling inline caches.
//!
//! A site first remembers one header. If it keeps meeting others it gets a table of them. Nothing
//! here can collect, and nothing that a script can see depends on it.

use cheney_gc::raw::{Header, Word};

use crate::machine::interpreter::Family;
use crate::machine::interpreter::code::{Code, Way};
use crate::machine::object::kind;
use crate::machine::{Machine, Slot};

/// How many headers a site tries one at a time. The first is often a passing one, such as that of
/// an instance made before its class had learned how many slots to give.
const PATIENCE: u8 = 3;

/// The key for a number, which no header has.
const NUMBER: Header = Header(2);

impl Machine {
    /// What caches know a value by. Both kinds of string have the same methods.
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

    /// Changes the current operation's code, unless the host made this call or caches are off.
    fn edit_code(&mut self, edit: impl FnOnce(&mut Code, usize, &mut cheney_gc::raw::RawHeap)) {
        let descriptors = &mut self.roots.descriptors;
        if let Some((function, index)) =
            descriptors.locate(self.roots.stack.ip).filter(|_| self.options.caches)
        {
            edit(descriptors.function_mut(function).code_mut(), index, &mut self.heap);
        }
    }

    /// Moves the current operation to a family that needs no cache.
    pub(super) fn specialise(&mut self, family: Family) {
        let (operation, fusion) = (*self.operation(), self.options.fusion);
        if operation.family() != family {
            let way = Way { key: operation.key, constant: operation.constant };
            self.edit_code(|code, index, _| {
                code.rewrite(index, family, way, operation.extra, fusion)
            });
        }
    }

    /// Whether the current operation has met too many headers to remember just this one.
    pub(super) fn is_polymorphic(&self, key: Header) -> bool {
        self.operation().extra >= PATIENCE && self.operation().key != key.0
    }

    /// Makes the current operation remember one header, unless it has a table.
    pub(super) fn remember(&mut self, family: Family, key: Header, constant: Word) {
        let (operation, fusion) = (*self.operation(), self.options.fusion);
        if (operation.family(), operation.key, operation.constant) != (family, key.0, constant) {
            let misses = operation.extra.saturating_add(u8::from(operation.key != key.0));
            self.edit_code(|code, index, _| {
                if !code.has_table(index) {
                    code.rewrite(index, family, Way { key: key.0, constant }, misses, fusion);
                }
            });
        }
    }

    /// Like [`Machine::remember`], for a family that has a relative with a table.
    pub(super) fn remember_among(
        &mut self,
        family: Family,
        with_table: Family,
        key: Header,
        constant: Word,
    ) {
        if self.operation().family() != with_table && !self.is_polymorphic(key) {
            return self.remember(family, key, constant);
        }
        let (way, fusion) = (Way { key: key.0, constant }, self.options.fusion);
        self.edit_code(|code, index, heap| {
            code.add_way(index, with_table, way, fusion, |bytes| heap.try_charge(bytes))
        });
    }
}
