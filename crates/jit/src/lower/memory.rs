//! Loads, stores and allocation, by the protocols in the collector's `raw/inline.rs`.

use std::mem::offset_of;

use cheney_layout::object::{Extent, Header, WORD, WordIndex};
use cheney_layout::{kind, text};

use super::Lowering;
use super::values::{REFERENCE_TAG, WORD_SHIFT, offset, slot, word_offset};
use crate::abi::{LOOKUP_BITS, LOOKUP_MULTIPLIER, Lookup};
use crate::backend::Relation::{Below, Equal, Greater};
use crate::backend::{Address, Condition, IntegerOp, MACHINE, Operand, Register, UnaryOp, Width};
use crate::ir::{Op, Value};

impl Lowering<'_> {
    pub fn read(&mut self, op: Op, args: &[Value]) -> Register {
        let address = match op {
            Op::Slot(index) => slot(index),
            Op::Global(handle) => self.handles().at(offset(handle)),
            Op::Load(word, _) => self.address(args[0]).at(word_offset(word)),
            Op::Item(word, _) => self.element(args, word, WORD_SHIFT),
            Op::Handle => {
                let (handles, handle) = (self.handles(), self.get(args[0]));
                self.indexed(handles.at(0), handle, WORD_SHIFT)
            }
            Op::Header => {
                let object = self.address(args[0]);
                return self.out.unary(UnaryOp::ZeroExtend, object.at(0));
            }
            Op::Byte(word, _) => {
                let byte = self.element(args, word, 0);
                return self.out.unary(UnaryOp::LoadByte, byte);
            }
            Op::Storage => {
                // A text has an extent where a prefix has its buffer, so both have a word to read.
                let text = self.address(args[0]);
                let buffer = self.untagged(text.at(word_offset(text::BUFFER)));
                let is_prefix = self.is_in(text.at(0).into(), &[kind::PREFIX]);
                return self.out.select(is_prefix, buffer, text);
            }
            Op::Lookup(key) => return self.look_up(key, args[0]),
            _ => unreachable!("another rule lowers this instruction"),
        };
        self.out.load(address)
    }

    fn look_up(&mut self, key: u32, header: Value) -> Register {
        let header = self.get(header);
        let tag = self.out.integer(IntegerOp::Or, header, i64::from(key) << 32);
        let mixed = self.out.integer(IntegerOp::Multiply, tag, LOOKUP_MULTIPLIER as i64);
        let unused_bits = i64::from(u64::BITS - LOOKUP_BITS);
        let place = self.out.integer(IntegerOp::ShiftRight, mixed, unused_bits);
        let lookups = self.field(self.abi.machine.lookups);
        let lookup = self.table_entry::<Lookup>(lookups, place.into());
        let found = self.out.load(lookup.plus(offset_of!(Lookup, found) as i32));
        self.out.select(Equal.of(tag, lookup.plus(offset_of!(Lookup, tag) as i32)), found, 0)
    }

    /// The address of an entry in a table of `T`.
    pub fn table_entry<T>(&mut self, table: Register, index: Operand) -> Address {
        const { assert!(size_of::<T>().is_power_of_two()) };
        if let Operand::Constant(index) = index {
            return table.at((index as usize * size_of::<T>()) as i32);
        }
        let shift = i64::from(size_of::<T>().ilog2());
        let distance = self.out.integer(IntegerOp::ShiftLeft, index, shift);
        self.indexed(table.at(0), distance, 0)
    }

    /// The address of an element in the row that starts at a word, given an object and an index.
    fn element(&mut self, args: &[Value], first: WordIndex, shift: u8) -> Address {
        let object = self.address(args[0]);
        let index = match self.graph[args[1]].interval.filter(|known| known.low == known.high) {
            Some(index) => index.low.into(),
            None => self.get(args[1]),
        };
        self.indexed(object.at(word_offset(first)), index, shift)
    }

    pub fn write(&mut self, op: Op, args: &[Value]) {
        let value = args[args.len() - 1];
        match op {
            Op::SetGlobal(handle) => {
                let handles = self.handles();
                self.store(handles.at(offset(handle)), value);
            }
            Op::Store(word, _) => {
                let place = self.address(args[0]).at(word_offset(word));
                self.log(place);
                self.store(place, value);
            }
            Op::SetItem(word, _) => {
                let place = self.element(args, word, WORD_SHIFT);
                self.log(place);
                self.store(place, value);
            }
            Op::SetByte(word) => {
                let (place, byte) = (self.element(args, word, 0), self.get(value));
                self.log(place);
                self.out.store_of(Width::Byte, place, byte);
            }
            Op::SetHeader => {
                let (place, header) = (self.address(args[0]).at(0), self.get(value));
                self.log(place);
                self.out.store_of(Width::Half, place, header);
            }
            _ => unreachable!("another rule lowers this instruction"),
        }
    }

    /// Logs a write to a place in the object that is its base, if that has a replica.
    pub fn log(&mut self, place: Address) {
        if !self.input.options.has_replicas {
            return;
        }
        let (logging, done) = (self.out.cold_block(), self.out.block());
        let upper_half = place.base.at(Header::UPPER_HALF_OFFSET as i32);
        self.out.branch(Greater.of(upper_half, 0).on_halves(), logging, done);
        self.out.enter(logging);
        let address = self.out.unary(UnaryOp::AddressOf, place);
        self.call_stub(self.input.stubs.log, &[place.base.into(), address.into()]);
        self.rejoin(done);
    }

    /// Writes a slot or a root handle, through the generational barrier.
    pub fn store(&mut self, place: Address, value: Value) {
        if !self.input.options.has_nursery || !self.graph.may_be_reference(value) {
            let boxed = self.boxed(value);
            return self.out.store(place, boxed);
        }
        let word = self.word(value);
        let (remembering, done) = (self.out.cold_block(), self.out.block());
        let is_young = self.is_young(word);
        self.out.continue_if(is_young, done);
        if !matches!(self.graph[self.current].op, Op::SetGlobal(_)) {
            let (holder, old) = (self.out.add(place.base, REFERENCE_TAG), self.out.cold_block());
            let is_in_young = self.is_young(holder.into());
            self.out.branch(is_in_young, done, old);
            self.out.enter(old);
        }
        // A slot that holds a young reference is in the remembered set already.
        let is_remembered = self.is_young(place.into());
        self.out.branch(is_remembered, done, remembering);
        self.out.enter(remembering);
        let address = self.out.unary(UnaryOp::AddressOf, place);
        self.call_stub(self.input.stubs.remember, &[address.into()]);
        self.rejoin(done);
        self.out.store(place, word);
    }

    /// Whether a word refers to the nursery.
    fn is_young(&mut self, word: Operand) -> Condition {
        let fields = &self.abi.machine;
        let distance = self.out.subtract(word, MACHINE.at(fields.young_first));
        Below.of(distance, MACHINE.at(fields.young_bytes))
    }

    /// Allocates without a check, since the last poll or call reserved the room. The last `raw` of
    /// `slots` are raw words. Stores to a new object need no barrier.
    pub fn new_object(&mut self, header: Header, slots: &[Value], raw: u32) -> Register {
        let object = self.free.unwrap_or_else(|| self.field(self.abi.machine.free));
        self.out.store(object.at(0), i64::from(header.0));
        if header.is_long() {
            let extent = Extent::new(slots.len() as u32 - raw, raw * WORD as u32);
            self.out.store(object.at(word_offset(WordIndex::EXTENT)), extent.0 as i64);
        }
        for (index, &value) in slots.iter().enumerate() {
            let boxed = self.boxed(value);
            self.out.store(object.at(word_offset(header.first_slot() + index)), boxed);
        }
        let free = self.out.add(object, i64::from(word_offset(header.first_slot() + slots.len())));
        self.out.store(MACHINE.at(self.abi.machine.free), free);
        self.free = Some(free);
        object
    }
}
