//! Map accesses. A map that serves as a record has each key at a predictable entry, so the code
//! tries the entry that profiling saw. Otherwise a helper hashes the key.

use cheney_layout::value::ABSENT;
use cheney_layout::{map, table};

use super::Lowering;
use super::values::{WORD_SHIFT, word_offset};
use crate::abi::DECLINED;
use crate::backend::Relation::{Above, Below, Equal};
use crate::backend::{Address, Class, IntegerOp, Label, MACHINE, Operand, Register};
use crate::helpers::Insertion;
use crate::ir::Value;
use crate::{Reason, Request};

impl Lowering<'_> {
    /// Branches to `other` unless the key at `entry` is identical to `key`. Returns the place of the
    /// entry's value.
    fn at_entry(&mut self, map: Value, key: Value, entry: u8, other: Label) -> Address {
        let map = self.address(map);
        self.out.continue_if(Above.of(map.at(word_offset(map::USED)), i64::from(entry)), other);
        let table = self.untagged(map.at(word_offset(map::TABLE)));
        let (key, own) = (self.word(key), table.at(word_offset(table::word_of_key(entry.into()))));
        self.out.continue_if(Equal.of(key, own), other);
        table.at(word_offset(table::word_of_value(entry.into())))
    }

    /// The machine, a map, a key and a value.
    fn map_args(&mut self, args: &[Value]) -> [Operand; 4] {
        [MACHINE.into(), self.address(args[0]).into(), self.word(args[1]), self.word(args[2])]
    }

    /// Moves a cursor to the first entry that has not been removed, or to the end. If that is more
    /// than `most` entries on, the cursor stays.
    pub fn skip_removed(&mut self, most: u8, args: &[Value]) -> Register {
        let (map, start) = (self.address(args[0]), self.word(args[1]));
        let [head, found, done] = [(); 3].map(|()| self.out.block());
        let too_far = self.out.cold_block();
        let last = self.out.add(start, i64::from(most));
        self.give(head, start);
        let cursor = self.receive(head, Class::General);
        self.out.continue_if(Below.of(cursor, map.at(word_offset(map::USED))), found);
        let table = self.untagged(map.at(word_offset(map::TABLE)));
        let shift = i64::from(table::ENTRY_SLOTS.ilog2());
        let slots = self.out.integer(IntegerOp::ShiftLeft, cursor, shift);
        let key = self.indexed(table.at(word_offset(table::word_of_key(0))), slots, WORD_SHIFT);
        self.out.continue_if(Equal.of(key, ABSENT as i64), found);
        self.out.continue_if(Below.of(cursor, last), too_far);
        let next = self.out.add(cursor, 1);
        self.give(head, next);
        self.out.enter(too_far);
        self.give(done, start);
        self.out.enter(found);
        self.give(done, cursor);
        self.receive(done, Class::General)
    }

    pub fn get_entry(&mut self, entry: Option<u8>, args: &[Value]) -> Register {
        let done = self.out.block();
        if let Some(entry) = entry {
            let hashing = self.out.cold_block();
            let place = self.at_entry(args[0], args[1], entry, hashing);
            let found = self.out.load(place);
            self.give(done, found);
            self.out.enter(hashing);
        }
        let args = self.map_args(args);
        let found = self.ask(self.abi.helpers.map_get, &args);
        self.guard(!Equal.of(found, DECLINED as i64), Reason::Unusual);
        self.give(done, found);
        self.receive(done, Class::General)
    }

    pub fn set_entry(&mut self, entry: Option<u8>, args: &[Value]) {
        let hashing = if entry.is_some() { self.out.cold_block() } else { self.out.block() };
        let (refused, done) = (self.out.cold_block(), self.out.block());
        if let Some(entry) = entry {
            let place = self.at_entry(args[0], args[1], entry, hashing);
            self.log(place);
            self.store(place, args[2]);
            self.out.jump(done, &[]);
            self.out.enter(hashing);
        } else {
            self.rejoin(hashing);
        }
        let [machine, map, key, value] = self.map_args(args);
        let given = [machine, map, key, value, self.reserved_bytes()];
        let answer = self.ask(self.abi.helpers.map_set, &given);
        self.out.branch(Equal.of(answer, Insertion::Stored as i64), done, refused);
        self.out.enter(refused);
        self.guard(Equal.of(answer, Insertion::Full as i64), Reason::Unusual);
        self.request_safepoint(Request::GrowMap(self.saved_slot(args[0])));
        self.out.jump(hashing, &[]);
        self.out.enter(done);
    }
}
