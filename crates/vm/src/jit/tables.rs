//! The two tables that machine code reads: each function's entry, and the lookup cache.

use cheney_gc::raw::{Descriptor, Header};
use cheney_jit::abi::{Entry, Gateways, LOOKUPS, Lookup};
use cheney_slots::Operation;

use super::program_view::{added_field, field_of, member_name};
use super::units::Assumptions;
use crate::machine::Machine;
use crate::runtime::Runtime;
use crate::runtime::code::Ip;
use crate::runtime::descriptors;
use crate::runtime::object::Member;

#[derive(Default)]
pub(super) struct Tables {
    /// The addresses of the two vectors, and the length of the first.
    pub entries: usize,
    pub entry_count: usize,
    pub lookups: usize,
    /// These are zero until the first unit is installed.
    pub gateways: Gateways,
    entry_list: Vec<Entry>,
    lookup_list: Vec<Lookup>,
}

impl Clone for Tables {
    fn clone(&self) -> Tables {
        let mut copy = Tables {
            gateways: self.gateways,
            entry_list: self.entry_list.clone(),
            lookup_list: self.lookup_list.clone(),
            ..Tables::default()
        };
        copy.publish();
        copy
    }
}

impl Tables {
    /// The entry of a function that has no machine code, and whose closures are not known.
    fn unlisted(&self) -> Entry {
        Entry { code: self.gateways.interpret, signature: u64::MAX, operations: 0 }
    }

    /// Takes the stubs of the first unit to be installed, until which no function has code.
    pub fn adopt(&mut self, gateways: Gateways) {
        if self.gateways.enter == 0 {
            self.gateways = gateways;
            self.entry_list.iter_mut().for_each(|entry| entry.code = gateways.interpret);
        }
    }

    /// Tells machine code where the vectors are now.
    fn publish(&mut self) {
        self.entries = self.entry_list.as_ptr().expose_provenance();
        self.entry_count = self.entry_list.len();
        self.lookups = self.lookup_list.as_ptr().expose_provenance();
    }

    /// Says where a listed function's operations are in this machine.
    pub fn set_operations(&mut self, function: Descriptor, first: Ip) {
        self.entry_list[function.index()].operations = first.word().0;
    }

    /// Directs calls of a function to `code`, or else to the interpreter.
    pub fn set_code(&mut self, function: Descriptor, code: Option<usize>) {
        self.entry_list[function.index()].code = code.unwrap_or(self.gateways.interpret);
    }

    pub fn unlist(&mut self, function: Descriptor) {
        self.entry_list[function.index()] = self.unlisted();
    }

    pub fn clear_lookups(&mut self) {
        self.lookup_list.fill(Lookup::default());
    }

    /// The memory that has been charged for the tables.
    pub fn cost(&self) -> usize {
        size_of_val(&*self.entry_list) + size_of_val(&*self.lookup_list)
    }
}

impl Runtime {
    /// Gives a translated function an entry, and tells whether it could. With a signature, code may
    /// then call any closure of it.
    pub(super) fn list_function(&mut self, function: Descriptor, signature: Option<u16>) -> bool {
        let before = self.tiering.units.tables.entry_count;
        let wanted = (function.index() + 1).next_power_of_two();
        if before < wanted {
            if !self.charge_for_jit((wanted - before) * size_of::<Entry>()) {
                return false;
            }
            let tables = &mut self.tiering.units.tables;
            tables.entry_list.resize(wanted, tables.unlisted());
            tables.publish();
        }
        if let Some(signature) = signature {
            self.tiering.units.tables.entry_list[function.index()].signature = signature.into();
        }
        true
    }
}

impl Machine {
    /// Makes the parts of the tables that a unit is going to read, and tells whether it could.
    pub(super) fn make_tables_for(&mut self, assumptions: &Assumptions) -> bool {
        assumptions.last_callee.is_none_or(|function| self.list_function(function, None))
            && (!assumptions.has_lookups || self.make_lookups())
    }

    /// Allocates the lookup cache if there is none, and returns whether there is one.
    fn make_lookups(&mut self) -> bool {
        if self.tiering.units.tables.lookup_list.is_empty()
            && self.charge_for_jit(LOOKUPS * size_of::<Lookup>())
        {
            let tables = &mut self.tiering.units.tables;
            tables.lookup_list = vec![Lookup::default(); LOOKUPS];
            tables.publish();
        }
        !self.tiering.units.tables.lookup_list.is_empty()
    }

    /// Caches what the current operation's name means for its receiver, if that is an inline field,
    /// which a store may add, or a method that machine code can call.
    pub(super) fn cache_lookup(&mut self, key: u32) -> Option<()> {
        let (here, descriptors) = (self.here(), &self.realm.descriptors);
        let header: Header = self.value_of(here, here.operation().operands().next()?).header()?;
        let descriptors::Entry::Shape(shape) = descriptors.get(header.descriptor())? else {
            return None;
        };
        let name = member_name(here);
        let found = match (descriptors.member(header.descriptor(), &name), here.operation()) {
            (
                Some(Member::Field(place)),
                Operation::GetProperty { .. } | Operation::SetProperty { .. },
            ) => field_of(shape, place).filter(|field| field.overflow.is_none())?.word.0 as u64,
            (_, Operation::SetProperty { .. }) => {
                let field = added_field(descriptors, header, &name)?;
                u64::from(field.next_header?.0) << 32 | field.word.0 as u64
            }
            (
                Some(Member::Method(method)),
                Operation::Invoke { call, .. } | Operation::ToString { call, .. },
            ) => {
                let function = descriptors.function_for_count(method.function, call.count)?;
                let class = descriptors.class(method.owner).object;
                descriptors.function(function).code.as_ref()?;
                self.list_function(function, None).then_some(())?;
                u64::from(class.0) << 32 | u64::from(function.0)
            }
            _ => return None,
        };
        let (place, lookup) = Lookup::new(key, header, found);
        *self.tiering.units.tables.lookup_list.get_mut(place)? = lookup;
        Some(())
    }
}
