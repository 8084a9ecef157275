//! Map accesses. A map that serves as a record has each key at a predictable entry, so the code
//! tries the entry that profiling saw. Otherwise a helper hashes the key.

use cheney_layout::object::WordIndex;
use cheney_layout::value::ABSENT;
use cheney_layout::{map, table};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self as clif, BlockArg, InstBuilder};

use super::values::{TRUSTED, word_offset};
use super::{Lowering, Pointer};
use crate::abi::DECLINED;
use crate::helpers::{Helper, Insertion};
use crate::ir::Value;
use crate::{Reason, Request};

impl Lowering<'_> {
    /// Branches to `other` unless the key at `entry` is identical to `key`. Returns the map's
    /// table, and the word that holds the entry's value.
    fn at_entry(
        &mut self,
        map: Value,
        key: Value,
        entry: u8,
        other: clif::Block,
    ) -> (clif::Value, WordIndex) {
        let map = self.address(map);
        let used = self.load(map, word_offset(map::USED));
        let is_used = self.out.ins().icmp_imm_u(IntCC::UnsignedGreaterThan, used, i64::from(entry));
        self.continue_if(is_used, true, other);
        let table = self.load(map, word_offset(map::TABLE));
        let table = self.untagged(table);
        let own = self.load(table, word_offset(table::word_of_key(entry.into())));
        let key = self.word(key);
        let is_same = self.out.ins().icmp(IntCC::Equal, own, key);
        self.continue_if(is_same, true, other);
        (table, table::word_of_value(entry.into()))
    }

    fn call_on_map(&mut self, helper: Helper, args: &[Value], more: &[clif::Value]) -> clif::Value {
        let args = [
            self.pointer(Pointer::Machine),
            self.address(args[0]),
            self.word(args[1]),
            self.word(args[2]),
        ];
        self.call_helper(helper, &[&args, more].concat())[0]
    }

    /// Calls the helper only if the cursor is at an entry that has been removed.
    pub fn skip_removed(&mut self, args: &[Value]) -> clif::Value {
        let (map, cursor) = (self.address(args[0]), self.word(args[1]));
        let (unmoved, done) = (self.out.create_block(), self.out.create_block());
        let used = self.load(map, word_offset(map::USED));
        let is_used = self.out.ins().icmp(IntCC::UnsignedLessThan, cursor, used);
        self.continue_if(is_used, true, unmoved);
        let table = self.load(map, word_offset(map::TABLE));
        let table = self.untagged(table);
        let slots = self.out.ins().ishl_imm_u(cursor, i64::from(table::ENTRY_SLOTS.ilog2()));
        let entry = self.word_at(table, slots);
        let key = self.load(entry, word_offset(table::word_of_key(0)));
        let is_removed = self.out.ins().icmp_imm_s(IntCC::Equal, key, ABSENT as i64);
        self.continue_if(is_removed, true, unmoved);
        let moved = self.call_on_position(self.abi.helpers.skip_removed, args);
        self.out.ins().jump(done, &[BlockArg::Value(moved)]);
        self.enter(unmoved);
        self.out.ins().jump(done, &[BlockArg::Value(cursor)]);
        let cursor = self.out.append_block_param(done, I64);
        self.enter(done);
        cursor
    }

    pub fn get_entry(&mut self, entry: Option<u8>, args: &[Value]) -> clif::Value {
        let done = self.out.create_block();
        if let Some(entry) = entry {
            let hashing = self.cold_block();
            let (table, word) = self.at_entry(args[0], args[1], entry, hashing);
            let found = self.out.ins().load(I64, TRUSTED, table, word_offset(word));
            self.out.ins().jump(done, &[BlockArg::Value(found)]);
            self.enter(hashing);
        }
        let found = self.call_on_map(self.abi.helpers.map_get, args, &[]);
        self.guard_compared(IntCC::NotEqual, found, DECLINED as i64, Reason::Unusual);
        self.out.ins().jump(done, &[BlockArg::Value(found)]);
        let found = self.out.append_block_param(done, I64);
        self.enter(done);
        found
    }

    pub fn set_entry(&mut self, entry: Option<u8>, args: &[Value]) {
        let hashing = self.out.create_block();
        let refused = self.cold_block();
        let done = self.out.create_block();
        match entry {
            Some(entry) => {
                self.out.set_cold_block(hashing);
                let (table, word) = self.at_entry(args[0], args[1], entry, hashing);
                self.log(table, |this| this.int(word.0 as i64));
                self.store(table, word_offset(word), args[2]);
                self.out.ins().jump(done, &[]);
            }
            None => drop(self.out.ins().jump(hashing, &[])),
        }
        self.out.switch_to_block(hashing);
        let reserved = self.reserved_bytes();
        let answer = self.call_on_map(self.abi.helpers.map_set, args, &[reserved]);
        self.out.ins().brif(answer, refused, &[], done, &[]);
        self.enter(refused);
        self.guard_compared(IntCC::Equal, answer, Insertion::Full as i64, Reason::Unusual);
        self.request_safepoint(Request::GrowMap(self.saved_slot(args[0])));
        self.out.ins().jump(hashing, &[]);
        self.out.seal_block(hashing);
        self.enter(done);
    }
}
