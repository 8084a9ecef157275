//! Guards, and the exits that they lead to.

use cheney_layout::object::{Header, TAG};
use cheney_layout::value::ABSENT;
use cheney_layout::{kind, text};
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F64, I8, I32, I64};
use cranelift_codegen::ir::{self as clif, BlockArg, InstBuilder, MemFlagsData};

use super::conditions::INFINITY;
use super::pointers::native_slot;
use super::values::{TRUSTED, offset, word_offset};
use super::{Lowering, Pointer, Register};
use crate::abi::DEOPTIMISED;
use crate::ir::{Hoisting, Interval, Op, Type, Value};
use crate::{Guard, Reason};

/// Adding this to a small whole double leaves that integer in the low bits of the sum.
const ALIGNER: f64 = (3_u64 << 51) as f64;

impl Lowering<'_> {
    /// Records a guard of the current instruction, and returns the block to branch to when it fails.
    pub fn failure(&mut self, reason: Reason) -> clif::Block {
        let instruction = &self.graph[self.current];
        let plan = &self.input.plans.of[&self.current];
        let (exit, code) = *self.exits.entry((&plan.exit, &plan.saved)).or_insert_with(|| {
            self.compiled.exits.push(plan.exit.clone());
            (self.compiled.exits.len() as u32 - 1, self.out.create_block())
        });
        let is_hoisted = instruction.hoisting == Hoisting::Done;
        self.compiled.guards.push(Guard { site: instruction.site, reason, is_hoisted, exit });
        let failure = self.cold_block();
        self.failures.push((failure, code));
        failure
    }

    pub fn guard_that(&mut self, condition: clif::Value, expected: bool, reason: Reason) {
        let failure = self.failure(reason);
        self.continue_if(condition, expected, failure);
    }

    pub fn guard(&mut self, condition: clif::Value, reason: Reason) {
        self.guard_that(condition, true, reason);
    }

    pub fn guard_compared(&mut self, order: IntCC, value: clif::Value, with: i64, reason: Reason) {
        let condition = self.out.ins().icmp_imm_s(order, value, with);
        self.guard(condition, reason);
    }

    /// Guards that an integer in the range `known` is also in the range `wanted`.
    pub fn guard_within(
        &mut self,
        value: clif::Value,
        known: Interval,
        wanted: Interval,
        reason: Reason,
    ) {
        match (known.low < wanted.low, known.high > wanted.high) {
            (false, false) => {}
            (true, false) => {
                self.guard_compared(IntCC::SignedGreaterThanOrEqual, value, wanted.low, reason)
            }
            (false, true) => {
                self.guard_compared(IntCC::SignedLessThanOrEqual, value, wanted.high, reason)
            }
            (true, true) if wanted == Interval::SIGNED => {
                let low = self.out.ins().ireduce(I32, value);
                let widened = self.out.ins().sextend(I64, low);
                let fits = self.out.ins().icmp(IntCC::Equal, widened, value);
                self.guard(fits, reason);
            }
            (true, true) => {
                let above = self.out.ins().iadd_imm_s(value, -wanted.low);
                let width = wanted.high - wanted.low;
                self.guard_compared(IntCC::UnsignedLessThanOrEqual, above, width, reason);
            }
        }
    }

    /// For tests: takes the current instruction's side exit, if it has one, when the countdown ends.
    pub fn force_exit(&mut self) {
        let has_exit =
            self.input.plans.of.get(&self.current).is_some_and(|plan| !plan.exit.frames.is_empty());
        let op = self.graph[self.current].op;
        let is_for_safepoint = matches!(op, Op::Poll { is_entry: true } | Op::Routine { .. });
        if self.input.options.forces_exits && has_exit && !is_for_safepoint {
            let before = self.field(self.abi.machine.countdown);
            let after = self.out.ins().iadd_imm_s(before, -1);
            self.store_at(Pointer::Machine, self.abi.machine.countdown, after);
            self.guard_compared(IntCC::NotEqual, after, 0, Reason::Forced);
        }
    }

    /// Saves values just above the unit's frames, without boxing them.
    pub fn save(&mut self, values: &[Value]) {
        for (slot, &value) in (self.graph.extent..).zip(values) {
            let held = self.get(value);
            let held =
                if self.register(value) == I8 { self.out.ins().uextend(I64, held) } else { held };
            self.store_at(Pointer::Frame, offset(slot), held);
            self.compiled.slots = self.compiled.slots.max(slot + 1);
        }
    }

    /// The block that returns [`DEOPTIMISED`].
    pub fn bailout_block(&mut self) -> clif::Block {
        let bailout = self.bailout.unwrap_or_else(|| self.cold_block());
        *self.bailout.insert(bailout)
    }

    /// Emits the side exits. A failed guard passes its number to its exit, which saves the live
    /// values. All exits then share one call of the `deoptimise` helper.
    pub fn finish_exits(&mut self) {
        let mut exits: Vec<_> = std::mem::take(&mut self.exits).into_iter().collect();
        exits.sort_unstable_by_key(|&(_, (index, _))| index);
        let guards: Vec<_> =
            exits.iter().map(|&(_, (_, code))| self.out.append_block_param(code, I64)).collect();
        for (guard, (failure, code)) in std::mem::take(&mut self.failures).into_iter().enumerate() {
            self.enter(failure);
            let point = self.point(guard);
            self.out.ins().jump(code, &[BlockArg::Value(point)]);
        }
        if !exits.is_empty() {
            // The fuel goes by way of memory. As a parameter of the common block, it would be one
            // value for the whole unit, which the register allocator spills in every loop.
            let spare = native_slot(&mut self.out);
            let common = self.cold_block();
            let point = self.out.append_block_param(common, I64);
            for (((_, saved), (_, code)), guard) in exits.into_iter().zip(guards) {
                self.enter(code);
                self.out.set_cold_block(code);
                self.save(saved);
                let fuel = self.out.use_var(self.fuel);
                self.out.ins().stack_store(I64, fuel, spare, 0);
                self.out.ins().jump(common, &[BlockArg::Value(guard)]);
            }
            self.enter(common);
            let fuel = self.out.ins().stack_load(I64, I64, spare, 0);
            self.out.def_var(self.fuel, fuel);
            let (args, bailout) = (self.helper_args(point), self.bailout_block());
            self.call_helper(self.abi.helpers.deoptimise, &args);
            self.out.ins().jump(bailout, &[]);
        }
        if let Some(bailout) = self.bailout {
            self.enter(bailout);
            let nothing = self.int(DEOPTIMISED as i64);
            self.return_with([nothing, nothing]);
        }
    }

    /// Lowers the guards that check a value and give it in another representation.
    pub fn checked(&mut self, op: Op, args: &[Value]) -> clif::Value {
        match op {
            Op::Number { allows_nan } => self.number(args[0], allows_nan),
            Op::Integer => self.integer(args[0], self.graph.interval(self.current)),
            Op::Low32 => {
                let double = self.double(args[0]);
                let whole = self.out.ins().fcvt_to_sint_sat(I64, double);
                let back = self.out.ins().fcvt_from_sint(F64, whole);
                let is_whole = self.out.ins().fcmp(FloatCC::Equal, back, double);
                self.guard(is_whole, Reason::Unusual);
                self.guard_compared(IntCC::NotEqual, whole, i64::MAX, Reason::Unusual);
                self.low_half(whole)
            }
            Op::Character => {
                let text = self.object_with(args[0], &[kind::TEXT], Reason::NotCharacter);
                let size = self.load(text, word_offset(text::SIZE));
                let one_byte = text::size_word(1, 1) as i64;
                self.guard_compared(IntCC::Equal, size, one_byte, Reason::NotCharacter);
                self.out.ins().uload8(I64, TRUSTED, text, word_offset(text::BYTES))
            }
            Op::Check(set) => self.object_with(args[0], &self.graph[set], Reason::WrongHeader),
            Op::Index { wraps } => {
                let (mut index, length) = (self.get(args[0]), self.get(args[1]));
                if wraps && self.graph.interval(args[0]).high < 0 {
                    index = self.out.ins().iadd(index, length);
                } else if wraps && self.graph.interval(args[0]).low < 0 {
                    let sign = self.out.ins().sshr_imm_u(index, 63);
                    let extra = self.out.ins().band(sign, length);
                    index = self.out.ins().iadd(index, extra);
                }
                let is_below = self.out.ins().icmp(IntCC::UnsignedLessThan, index, length);
                self.guard(is_below, Reason::OutOfRange);
                index
            }
            _ => unreachable!("another rule lowers this instruction"),
        }
    }

    fn number(&mut self, value: Value, allows_nan: bool) -> clif::Value {
        match self.registers[self.current.0 as usize] {
            Register::Bits => {
                let word = self.word(value);
                let is_number = self.is_number(word);
                self.guard(is_number, Reason::NotNumber);
                return word;
            }
            Register::Magnitude => {
                let word = self.word(value);
                self.guard_compared(
                    IntCC::UnsignedLessThanOrEqual,
                    word,
                    INFINITY,
                    Reason::NotNumber,
                );
                return word;
            }
            Register::Usual | Register::Double => {}
        }
        let double = self.double(value);
        if allows_nan {
            let word = self.word(value);
            self.guard_compared(IntCC::SignedLessThan, word, TAG as i64, Reason::NotNumber);
            self.guard_compared(IntCC::UnsignedLessThan, word, ABSENT as i64, Reason::NotNumber);
        } else {
            let is_number = self.out.ins().fcmp(FloatCC::Ordered, double, double);
            self.guard(is_number, Reason::NotNumber);
        }
        double
    }

    /// Converts a double to an integer and back, and compares the bits. That one test rejects
    /// fractions, `-0` and non-numbers. If only the low bits were converted, it rejects values out
    /// of range too.
    fn integer(&mut self, value: Value, wanted: Interval) -> clif::Value {
        let (double, word) = (self.double(value), self.word(value));
        let is_narrow = [Interval::NATURAL, Interval::UNSIGNED, Interval::SIGNED].contains(&wanted);
        let whole = if is_narrow {
            let aligner = self.out.ins().f64const(ALIGNER);
            let sum = self.out.ins().fadd(double, aligner);
            let bits = self.out.ins().bitcast(I64, MemFlagsData::new(), sum);
            let low = self.out.ins().ireduce(I32, bits);
            match wanted {
                Interval::SIGNED => self.out.ins().sextend(I64, low),
                Interval::UNSIGNED => self.out.ins().uextend(I64, low),
                _ => self.out.ins().band_imm_u(bits, wanted.high),
            }
        } else {
            self.out.ins().fcvt_to_sint_sat(I64, double)
        };
        let back = self.out.ins().fcvt_from_sint(F64, whole);
        let back = self.out.ins().bitcast(I64, MemFlagsData::new(), back);
        let is_same = self.out.ins().icmp(IntCC::Equal, back, word);
        self.guard(is_same, Reason::NotInteger);
        if !is_narrow {
            let any = Interval { low: i64::MIN, high: i64::MAX };
            self.guard_within(whole, any, wanted, Reason::NotInteger);
        }
        whole
    }

    fn object_with(&mut self, value: Value, headers: &[Header], reason: Reason) -> clif::Value {
        let object = if self.graph[value].of_type == Type::Object {
            self.get(value)
        } else {
            let (word, tag) = (self.word(value), self.int(TAG as i64));
            let is_object = self.out.ins().icmp(IntCC::SignedGreaterThanOrEqual, word, tag);
            self.guard(is_object, reason);
            self.out.ins().isub(word, tag)
        };
        let header = self.out.ins().load(I32, TRUSTED, object, 0);
        let is_in = self.is_in(header, headers);
        self.guard(is_in, reason);
        object
    }
}
