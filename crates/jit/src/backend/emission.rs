//! Gives allocated code to an encoder, with its native frame and without needless jumps.

use cheney_layout::object::WORD;

use super::code::Instruction;
use super::target::{RegisterSet, Target};
use super::{Code, Convention, IntegerOp, Label, Op, Operand, Register, Width};

const STACK_ALIGNMENT: usize = 16;
/// A larger frame is made in steps, each of which is touched, so that none skips a guard page.
const MAX_FRAME_STEP: usize = 2048;

/// Makes the machine code of one processor.
pub trait Encoder {
    /// Notes that a block starts here.
    fn bind(&mut self, label: Label);

    /// Encodes an instruction. It is never a guard, an exit or a branch.
    fn encode(&mut self, op: Op, result: Option<Register>, operands: &[Operand]);
}

pub fn emit(code: &Code, target: &Target, encoder: &mut impl Encoder) {
    let frame = Frame::of(code, target);
    frame.enter(encoder);
    let destinations = destinations(code);
    let end_of = |label: Label| destinations[label.0 as usize];
    let is_kept = |label: Label| end_of(label) == label || label == code.written[0];
    let mut labels = code.written.iter().copied().filter(|&label| is_kept(label)).peekable();
    let mut is_bound = vec![false; code.blocks.len()];
    while let Some(label) = labels.next() {
        let next = labels.peek().copied();
        encoder.bind(label);
        is_bound[label.0 as usize] = true;
        for Instruction { op, result, operands } in code.body(label) {
            let to = match *op {
                Op::Jump(to) => end_of(to),
                Op::Branch(test, yes, no) => {
                    let (yes, no) = (end_of(yes), end_of(no));
                    // A loop's back edge is taken far more often than the other.
                    let is_inverted =
                        Some(yes) == next || (Some(no) != next && is_bound[no.0 as usize]);
                    let (test, first, second) =
                        if is_inverted { (!test, no, yes) } else { (test, yes, no) };
                    encoder.encode(Op::JumpIf(test, first), None, operands);
                    second
                }
                op => {
                    if op == Op::Return {
                        frame.leave(encoder);
                    }
                    encoder.encode(op, *result, operands);
                    continue;
                }
            };
            if Some(to) != next {
                encoder.encode(Op::Jump(to), None, &[]);
            }
        }
    }
}

/// For each label, the first block from there on that does more than jump.
fn destinations(code: &Code) -> Vec<Label> {
    let mut destinations: Vec<Label> = (0..code.blocks.len() as u32).map(Label).collect();
    let follow = |destinations: &[Label], mut label: Label| {
        while destinations[label.0 as usize] != label {
            label = destinations[label.0 as usize];
        }
        label
    };
    for &label in code.written.iter().rev() {
        if let [Instruction { op: Op::Jump(to), .. }] = code.body(label) {
            destinations[label.0 as usize] = follow(&destinations, *to);
        }
    }
    destinations.iter().map(|&label| follow(&destinations, label)).collect()
}

/// The native frame: the code's own words and spill slots, and then the registers that it preserves.
struct Frame {
    stack: Register,
    own_words: usize,
    saved: RegisterSet,
    bytes: usize,
}

impl Frame {
    fn of(code: &Code, target: &Target) -> Frame {
        let preserved = match code.convention {
            Convention::System => target.preserved,
            Convention::Unit => RegisterSet::EMPTY,
            Convention::Preserving => target.clobbered_by(Convention::Unit),
        };
        let mut saved = RegisterSet::EMPTY;
        for instruction in code.instructions.iter().take_while(|_| preserved.len() > 0) {
            saved = saved | RegisterSet::of(instruction.result.as_slice());
            saved = saved | target.clobbered_in(instruction);
        }
        let saved = saved & preserved | RegisterSet::of(target.link.as_slice());
        let own_words = code.frame_words as usize;
        let pushed = if target.link.is_some() { 0 } else { WORD };
        let bytes = (own_words + saved.len()) * WORD + pushed;
        let bytes = bytes.next_multiple_of(STACK_ALIGNMENT) - pushed;
        Frame { stack: target.stack, own_words, saved, bytes }
    }

    fn steps(&self) -> impl Iterator<Item = usize> {
        let made = (0..self.bytes).step_by(MAX_FRAME_STEP);
        made.map(|made| (self.bytes - made).min(MAX_FRAME_STEP))
    }

    fn adjust(&self, encoder: &mut impl Encoder, op: IntegerOp, bytes: usize) {
        let operands = [self.stack.into(), (bytes as i64).into()];
        encoder.encode(Op::Integer(op, Width::Word), Some(self.stack), &operands);
    }

    /// Each saved register, with its place.
    fn places(&self) -> impl Iterator<Item = (Register, Operand)> {
        let offsets = (self.own_words..).map(|word| (word * WORD) as i32);
        self.saved.zip(offsets.map(|offset| self.stack.at(offset).into()))
    }

    fn enter(&self, encoder: &mut impl Encoder) {
        for bytes in self.steps() {
            self.adjust(encoder, IntegerOp::Subtract, bytes);
            if bytes == MAX_FRAME_STEP {
                encoder.encode(Op::Store(Width::Word), None, &[self.stack.at(0).into(), 0.into()]);
            }
        }
        for (register, place) in self.places() {
            encoder.encode(Op::Store(Width::Word), None, &[place, register.into()]);
        }
    }

    fn leave(&self, encoder: &mut impl Encoder) {
        for (register, place) in self.places() {
            encoder.encode(Op::MOVE, Some(register), &[place]);
        }
        self.steps().for_each(|bytes| self.adjust(encoder, IntegerOp::Add, bytes));
    }
}
