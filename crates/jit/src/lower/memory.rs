//! Loads, stores and allocation, by the protocols in the collector's `raw/inline.rs`.

use std::mem::offset_of;

use cheney_layout::object::{Extent, Header, TAG, WORD};
use cheney_layout::{kind, text};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{self as clif, InstBuilder};

use super::values::{TRUSTED, WORD_SHIFT, offset, word_offset};
use super::{Lowering, Pointer};
use crate::abi::{Entry, LOOKUP_BITS, LOOKUP_MULTIPLIER, Lookup};
use crate::ir::{Op, Value};

impl Lowering<'_> {
    pub fn read(&mut self, op: Op, args: &[Value]) -> clif::Value {
        let (register, fields) = (self.register(self.current), &self.abi.machine);
        let (base, offset) = match op {
            Op::Slot(slot) => (self.pointer(Pointer::Frame), offset(slot)),
            Op::Global(handle) => (self.handles(), offset(handle)),
            Op::Load(word, _) => (self.address(args[0]), word_offset(word)),
            Op::Item(word, _) => (self.indexed(args), word_offset(word)),
            Op::Handle => {
                let (handles, handle) = (self.handles(), self.get(args[0]));
                (self.word_at(handles, handle), 0)
            }
            Op::Header => {
                let object = self.address(args[0]);
                return self.out.ins().uload32(TRUSTED, object, 0);
            }
            Op::Byte(word, _) => {
                let (object, index) = (self.address(args[0]), self.get(args[1]));
                let byte = self.out.ins().iadd(object, index);
                return self.out.ins().uload8(I64, TRUSTED, byte, word_offset(word));
            }
            Op::Storage => {
                // A text has an extent where a prefix has its buffer, so both have a word to read.
                let text = self.address(args[0]);
                let header = self.out.ins().load(I32, TRUSTED, text, 0);
                let buffer = self.load(text, word_offset(text::BUFFER));
                let is_prefix = self.is_in(header, &[kind::PREFIX]);
                let buffer = self.untagged(buffer);
                return self.out.ins().select(is_prefix, buffer, text);
            }
            Op::Lookup(key) => {
                let header = self.get(args[0]);
                let tag = self.out.ins().bor_imm_u(header, i64::from(key) << 32);
                let mixed = self.out.ins().imul_imm_s(tag, LOOKUP_MULTIPLIER as i64);
                let place = self.out.ins().ushr_imm_u(mixed, i64::from(u64::BITS - LOOKUP_BITS));
                let lookup = self.table_entry::<Lookup>(fields.lookups, place);
                let own = self.load(lookup, offset_of!(Lookup, tag) as i32);
                let found = self.load(lookup, offset_of!(Lookup, found) as i32);
                let nothing = self.int(0);
                let is_it = self.out.ins().icmp(IntCC::Equal, own, tag);
                return self.out.ins().select(is_it, found, nothing);
            }
            Op::Takes(wanted) => {
                // Descriptor 0 is never a function's, so it replaces any that is past the table's end.
                let function = self.get(args[0]);
                let end = self.field(fields.entry_count);
                let none = self.int(0);
                let is_listed = self.out.ins().icmp(IntCC::UnsignedLessThan, function, end);
                let function = self.out.ins().select(is_listed, function, none);
                let entry = self.table_entry::<Entry>(fields.entries, function);
                let signature = self.load(entry, offset_of!(Entry, signature) as i32);
                return self.out.ins().icmp_imm_u(IntCC::Equal, signature, i64::from(wanted));
            }
            _ => unreachable!("another rule lowers this instruction"),
        };
        self.out.ins().load(register, TRUSTED, base, offset)
    }

    /// The address of an entry in a table of `T`, which the machine's field `table` points at.
    pub fn table_entry<T>(&mut self, table: i32, index: clif::Value) -> clif::Value {
        const { assert!(size_of::<T>().is_power_of_two()) };
        let table = self.field(table);
        let distance = self.out.ins().ishl_imm_u(index, i64::from(size_of::<T>().ilog2()));
        self.out.ins().iadd(table, distance)
    }

    /// The address of an object, plus as many words as an index says.
    fn indexed(&mut self, args: &[Value]) -> clif::Value {
        let object = self.address(args[0]);
        match self.graph[args[1]].interval.filter(|known| known.low == known.high) {
            Some(index) => self.plus(object, index.low.wrapping_mul(WORD as i64)),
            None => {
                let index = self.get(args[1]);
                self.word_at(object, index)
            }
        }
    }

    pub fn write(&mut self, op: Op, args: &[Value]) {
        let value = args[args.len() - 1];
        match op {
            Op::SetGlobal(handle) => {
                let handles = self.handles();
                self.store(handles, offset(handle), value);
            }
            Op::Store(word, _) => {
                let object = self.address(args[0]);
                self.log(object, |this| this.int(word.0 as i64));
                self.store(object, word_offset(word), value);
            }
            Op::SetItem(word, _) => {
                let (object, index) = (self.address(args[0]), self.get(args[1]));
                self.log(object, |this| this.out.ins().iadd_imm_u(index, word.0 as i64));
                let item = self.indexed(args);
                self.store(item, word_offset(word), value);
            }
            Op::SetByte(word) => {
                let object = self.address(args[0]);
                let index = self.get(args[1]);
                let byte = self.get(value);
                self.log(object, |this| {
                    let whole_words = this.out.ins().ushr_imm_u(index, WORD_SHIFT);
                    this.out.ins().iadd_imm_u(whole_words, word.0 as i64)
                });
                let place = self.out.ins().iadd(object, index);
                self.out.ins().istore8(TRUSTED, byte, place, word_offset(word));
            }
            Op::SetHeader => {
                let object = self.address(args[0]);
                let header = self.get(value);
                self.log(object, |this| this.int(0));
                self.out.ins().istore32(TRUSTED, header, object, 0);
            }
            _ => unreachable!("another rule lowers this instruction"),
        }
    }

    /// Logs a write to a word of an object, if that has a replica.
    pub fn log(&mut self, object: clif::Value, word: impl FnOnce(&mut Self) -> clif::Value) {
        if !self.input.options.has_replicas {
            return;
        }
        let (logging, done) = (self.cold_block(), self.out.create_block());
        let half = self.out.ins().load(I32, TRUSTED, object, Header::UPPER_HALF_OFFSET as i32);
        let has_replica = self.out.ins().icmp_imm_s(IntCC::SignedGreaterThan, half, 0);
        self.out.ins().brif(has_replica, logging, &[], done, &[]);
        self.enter(logging);
        let args = [object, word(self)];
        self.call_stub(self.input.stubs.log, &args);
        self.out.ins().jump(done, &[]);
        self.enter(done);
    }

    /// Writes a slot or a root handle, through the generational barrier.
    pub fn store(&mut self, base: clif::Value, offset: i32, value: Value) {
        if !self.input.options.has_nursery || !self.graph.may_be_reference(value) {
            let boxed = self.boxed(value);
            self.out.ins().store(TRUSTED, boxed, base, offset);
            return;
        }
        let word = self.word(value);
        let fields = &self.abi.machine;
        let done = self.out.create_block();
        let (first, bytes) = (self.field(fields.young_first), self.field(fields.young_bytes));
        let distance = self.out.ins().isub(word, first);
        let is_young = self.out.ins().icmp(IntCC::UnsignedLessThan, distance, bytes);
        self.continue_if(is_young, true, done);
        let slot = self.out.ins().iadd_imm_s(base, i64::from(offset));
        let tagged = self.out.ins().iadd_imm_s(slot, TAG as i64);
        let distance = self.out.ins().isub(tagged, first);
        let is_in_young = self.out.ins().icmp(IntCC::UnsignedLessThan, distance, bytes);
        self.continue_if(is_in_young, false, done);
        if let Some(remembering) = self.out.current_block() {
            self.out.set_cold_block(remembering);
        }
        self.call_stub(self.input.stubs.remember, &[slot]);
        self.out.ins().jump(done, &[]);
        self.enter(done);
        self.out.ins().store(TRUSTED, word, base, offset);
    }

    /// Allocates without a check, since the last poll or call reserved the room. The last `raw` of
    /// `slots` are raw words. Stores to a new object need no barrier.
    pub fn new_object(&mut self, header: Header, slots: &[Value], raw: u32) -> clif::Value {
        let object = self.free.unwrap_or_else(|| self.field(self.abi.machine.free));
        let extent = Extent::new(slots.len() as u32 - raw, raw * WORD as u32);
        let extent = header.is_long().then(|| self.int(extent.0 as i64));
        let mut words = vec![self.int(header.0.into())];
        words.extend(extent);
        let end = offset((words.len() + slots.len()) as u32);
        for (index, &word) in (0..).zip(&words) {
            self.out.ins().store(TRUSTED, word, object, offset(index));
        }
        for (index, &slot) in (words.len() as u32..).zip(slots) {
            let boxed = self.boxed(slot);
            self.out.ins().store(TRUSTED, boxed, object, offset(index));
        }
        let free = self.out.ins().iadd_imm_s(object, i64::from(end));
        self.store_at(Pointer::Machine, self.abi.machine.free, free);
        self.free = Some(free);
        object
    }
}
