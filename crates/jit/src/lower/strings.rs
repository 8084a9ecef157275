//! Making strings, and finding a character in one that is not all ASCII.

use cheney_layout::object::{WORD, WordIndex};
use cheney_layout::text::{self, MILESTONE_INTERVAL};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self as clif, BlockArg, InstBuilder};

use super::Lowering;
use super::values::{TRUSTED, word_offset};
use crate::Reason;
use crate::ir::{Op, Value};

const MILESTONE_BYTES: i32 = size_of::<u32>() as i32;

impl Lowering<'_> {
    pub fn new_text(&mut self, op: Op, args: &[Value]) -> clif::Value {
        let helpers = &self.abi.helpers;
        let text = if op == Op::Join {
            let args = [self.machine, self.word(args[0]), self.word(args[1])];
            self.call_helper(helpers.join, &args)[0]
        } else {
            let mut given = vec![self.machine, self.address(args[0])];
            given.extend(args[1..].iter().map(|&position| self.get(position)));
            self.call_helper(
                if op == Op::Slice { helpers.slice } else { helpers.wide_character },
                &given,
            )[0]
        };
        self.guard(text, Reason::Unusual);
        self.free = None;
        text
    }

    pub fn append(&mut self, args: &[Value]) -> clif::Value {
        let args = [self.machine, self.word(args[0]), self.word(args[1])];
        self.free = None;
        self.call_helper(self.abi.helpers.append, &args)[0]
    }

    /// The offset in bytes of a character. If all is ASCII between the milestones on each side of
    /// it, those tell the offset. Otherwise a helper counts.
    pub fn offset_in_text(&mut self, args: &[Value]) -> clif::Value {
        let (counting, done) = (self.out.create_block(), self.out.create_block());
        let (string, position) = (self.address(args[0]), self.bits(args[1]));
        let interval = MILESTONE_INTERVAL as i64;
        let size = self.load(string, word_offset(text::SIZE));
        let (bytes, characters) = (self.low_half(size), self.out.ins().ushr_imm_u(size, 32));
        let has_milestones = self.out.ins().icmp(IntCC::NotEqual, bytes, characters);
        self.continue_if(has_milestones, true, counting);
        let last_before_next = self.out.ins().bor_imm_u(position, interval - 1);
        let has_next = self.out.ins().icmp(IntCC::UnsignedLessThan, last_before_next, characters);
        self.continue_if(has_next, true, counting);

        let number = self.out.ins().ushr_imm_u(position, i64::from(interval.ilog2()));
        let [start, next] = self.milestones(args[2], number);
        let distance = self.out.ins().isub(next, start);
        let is_ascii = self.out.ins().icmp_imm_u(IntCC::Equal, distance, interval);
        self.continue_if(is_ascii, true, counting);
        let rest = self.out.ins().band_imm_u(position, interval - 1);
        let offset = self.out.ins().iadd(start, rest);
        self.out.ins().jump(done, &[BlockArg::Value(offset)]);

        self.enter(counting);
        let offset = self.call_on_position(self.abi.helpers.offset_of, args);
        self.out.ins().jump(done, &[BlockArg::Value(offset)]);
        let offset = self.out.append_block_param(done, I64);
        self.enter(done);
        offset
    }

    /// The milestone with this number, and the next. Number 0 is the start, and is not stored.
    fn milestones(&mut self, storage: Value, number: clif::Value) -> [clif::Value; 2] {
        let storage = self.address(storage);
        let raw = self.out.ins().uload32(TRUSTED, storage, word_offset(WordIndex::EXTENT));
        let before_raw = WordIndex::FIRST_LONG_SLOT.0 * WORD;
        let size = self.out.ins().iadd_imm_u(raw, (before_raw + WORD - 1) as i64);
        let size = self.out.ins().band_imm_s(size, -(WORD as i64));
        let end = self.out.ins().iadd(storage, size);
        let back = self.out.ins().ishl_imm_u(number, i64::from(MILESTONE_BYTES.ilog2()));
        let place = self.out.ins().isub(end, back);
        let next = self.out.ins().uload32(TRUSTED, place, -MILESTONE_BYTES);
        // For number 0 that place is past the object's end, so the object's header is read instead.
        let place = self.out.ins().select(number, place, storage);
        let stored = self.out.ins().uload32(TRUSTED, place, 0);
        [self.out.ins().select(number, stored, number), next]
    }
}
