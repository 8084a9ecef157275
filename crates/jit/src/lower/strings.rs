//! Making strings, and finding a character in one that is not all ASCII.

use cheney_layout::text::MILESTONE_INTERVAL;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self as clif, BlockArg, InstBuilder};

use super::values::TRUSTED;
use super::{Lowering, Pointer};
use crate::Reason;
use crate::ir::{Op, Value};

const MILESTONE_BYTES: i32 = size_of::<u32>() as i32;

impl Lowering<'_> {
    pub fn new_text(&mut self, op: Op, args: &[Value]) -> clif::Value {
        let helpers = &self.abi.helpers;
        let text = if op == Op::Join {
            let args = [self.pointer(Pointer::Machine), self.word(args[0]), self.word(args[1])];
            self.call_helper(helpers.join, &args)[0]
        } else {
            let mut given = vec![self.pointer(Pointer::Machine), self.address(args[0])];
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
        let args = [self.pointer(Pointer::Machine), self.word(args[0]), self.word(args[1])];
        self.free = None;
        self.call_helper(self.abi.helpers.append, &args)[0]
    }

    /// The offset in bytes of a character. If all is ASCII between the milestones on each side of
    /// it, those tell the offset. Otherwise a helper counts.
    pub fn offset_in_text(&mut self, args: &[Value]) -> clif::Value {
        let &[_, position, is_ascii, storage, storage_bytes, last_milestone] = args else {
            unreachable!("the builder gives these six");
        };
        let (counting, done) = (self.cold_block(), self.out.create_block());
        let (position, is_ascii) = (self.bits(position), self.get(is_ascii));
        let wide = self.out.create_block();
        self.out.ins().brif(is_ascii, done, &[BlockArg::Value(position)], wide, &[]);
        self.enter(wide);
        let last_milestone = self.get(last_milestone);
        let has_next = self.out.ins().icmp(IntCC::UnsignedLessThan, position, last_milestone);
        self.continue_if(has_next, true, counting);

        let interval = MILESTONE_INTERVAL as i64;
        let (storage, storage_bytes) = (self.address(storage), self.get(storage_bytes));
        let number = self.out.ins().ushr_imm_u(position, i64::from(interval.ilog2()));
        let back = self.out.ins().ishl_imm_u(number, i64::from(MILESTONE_BYTES.ilog2()));
        let distance = self.out.ins().isub(storage_bytes, back);
        let place = self.out.ins().iadd(storage, distance);
        let start = self.out.ins().uload32(TRUSTED, place, -MILESTONE_BYTES);
        let next = self.out.ins().uload32(TRUSTED, place, -2 * MILESTONE_BYTES);
        let length = self.out.ins().isub(next, start);
        let is_plain = self.out.ins().icmp_imm_u(IntCC::Equal, length, interval);
        self.continue_if(is_plain, true, counting);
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
}
