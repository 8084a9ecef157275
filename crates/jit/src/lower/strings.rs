//! Making strings, and finding a character in one that is not all ASCII.

use cheney_layout::text::MILESTONE_INTERVAL;

use super::Lowering;
use crate::Reason;
use crate::backend::Relation::{Below, Equal};
use crate::backend::{Class, IntegerOp, MACHINE, Register, UnaryOp};
use crate::helpers::Helper;
use crate::ir::{Op, Value};

const MILESTONE_BYTES: i32 = size_of::<u32>() as i32;

impl Lowering<'_> {
    pub fn new_text(&mut self, op: Op, args: &[Value]) -> Register {
        let helpers = &self.abi.helpers;
        let text = if op == Op::Join {
            self.concatenate(helpers.join, args)
        } else {
            let mut given = vec![MACHINE.into(), self.address(args[0]).into()];
            given.extend(args[1..].iter().map(|&position| self.get(position)));
            self.free = None;
            self.ask(if op == Op::Slice { helpers.slice } else { helpers.wide_character }, &given)
        };
        self.guard(!Equal.of(text, 0), Reason::Unusual);
        text
    }

    pub fn append(&mut self, args: &[Value]) -> Register {
        self.concatenate(self.abi.helpers.append, args)
    }

    fn concatenate(&mut self, helper: Helper, args: &[Value]) -> Register {
        let args = [MACHINE.into(), self.word(args[0]), self.word(args[1])];
        self.free = None;
        self.ask(helper, &args)
    }

    /// The offset in bytes of a character. If all is ASCII between the milestones on each side of
    /// it, those tell the offset. Otherwise a helper counts.
    pub fn offset_in_text(&mut self, args: &[Value]) -> Register {
        let &[string, position, is_ascii, storage, storage_end, last_milestone] = args else {
            unreachable!("the builder gives these six");
        };
        let [other, ascii] = [(); 2].map(|()| self.out.cold_block());
        let done = self.out.block();
        let (position, last_milestone) = (self.bits(position), self.get(last_milestone));
        self.out.continue_if(Below.of(position, last_milestone), other);

        let interval = MILESTONE_INTERVAL as i64;
        let (storage, storage_end) = (self.address(storage), self.get(storage_end));
        let number = self.out.integer(IntegerOp::ShiftRight, position, i64::from(interval.ilog2()));
        let index = self.out.subtract(storage_end, number);
        let place = self.indexed(storage.at(0), index, MILESTONE_BYTES.ilog2() as u8);
        let start = self.out.unary(UnaryOp::ZeroExtend, place.plus(-MILESTONE_BYTES));
        let plain_end = self.out.add(start, interval);
        let is_plain = Equal.of(plain_end, place.plus(-2 * MILESTONE_BYTES)).on_halves();
        self.out.continue_if(is_plain, other);
        let rest = self.out.integer(IntegerOp::And, position, interval - 1);
        let offset = self.out.add(start, rest);
        self.give(done, offset);

        self.out.enter(other);
        let is_ascii = self.condition(is_ascii);
        self.out.continue_if(!is_ascii, ascii);
        let args = [self.address(string).into(), position];
        let offset = self.ask(self.abi.helpers.offset_of, &args);
        self.give(done, offset);
        self.out.enter(ascii);
        self.give(done, position);
        self.receive(done, Class::General)
    }
}
