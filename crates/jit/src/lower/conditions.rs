//! Comparisons, and tests of what a value is.

use cheney_layout::kind;
use cheney_layout::object::{Header, TAG};
use cheney_layout::value::{ABSENT, FALSE};
use cheney_slots::Comparison;
use cranelift_codegen::ir::condcodes::{CondCode, FloatCC, IntCC};
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{self as clif, InstBuilder, InstructionData};

use super::{Lowering, Register};
use crate::ir::{Op, Type, Value};

pub const INFINITY: i64 = f64::INFINITY.to_bits() as i64;

impl Lowering<'_> {
    pub fn test(&mut self, op: Op, args: &[Value]) -> clif::Value {
        let (first, last) = (args[0], args[args.len() - 1]);
        match op {
            Op::Compare(comparison) => self.compare(comparison, first, last),
            Op::Same => {
                let are_addresses = args.iter().all(|&arg| self.graph[arg].of_type == Type::Object);
                let [x, y] = [first, last]
                    .map(|arg| if are_addresses { self.get(arg) } else { self.word(arg) });
                self.out.ins().icmp(IntCC::Equal, x, y)
            }
            Op::Below => {
                let (count, length) = (self.word(first), self.get(last));
                self.out.ins().icmp(IntCC::UnsignedLessThan, count, length)
            }
            Op::Truthy => self.word_is(first, IntCC::UnsignedLessThan, FALSE),
            Op::IsObject => self.word_is(first, IntCC::SignedGreaterThanOrEqual, TAG),
            Op::IsImmediate => self.word_is(first, IntCC::UnsignedGreaterThan, ABSENT),
            Op::IsNumber => {
                let word = self.word(first);
                self.is_number(word)
            }
            Op::Not => {
                let truth = self.get(first);
                self.out.ins().bxor_imm_u(truth, 1)
            }
            Op::Both => {
                let (x, y) = (self.get(first), self.get(last));
                self.out.ins().band(x, y)
            }
            Op::IsIn(set) => {
                let header = self.get(first);
                let header = self.out.ins().ireduce(I32, header);
                self.is_in(header, &self.graph[set])
            }
            Op::IsPlain => {
                let header = self.get(first);
                let long = i64::from(Header::LONG_BITS);
                let size = self.out.ins().band_imm_u(header, long);
                let is_short = self.out.ins().icmp_imm_u(IntCC::NotEqual, size, long);
                let is_no_text =
                    self.out.ins().icmp_imm_u(IntCC::NotEqual, header, i64::from(kind::PREFIX.0));
                self.out.ins().band(is_short, is_no_text)
            }
            Op::CompareObjects { is_order } => {
                let helper =
                    if is_order { self.abi.helpers.order } else { self.abi.helpers.equality };
                let args = [self.word(first), self.word(last)];
                self.call_helper(helper, &args)[0]
            }
            _ => unreachable!("another rule lowers this instruction"),
        }
    }

    /// The negation of a comparison, if Cranelift can compute it at the same cost.
    pub fn opposite(&mut self, condition: clif::Value) -> Option<clif::Value> {
        let graph = &self.out.func.dfg;
        match graph.insts[graph.value_def(condition).inst()?] {
            InstructionData::IntCompare { cond, args: [x, y], .. } => {
                Some(self.out.ins().icmp(cond.complement(), x, y))
            }
            // On AArch64, Cranelift lacks the unordered comparisons.
            InstructionData::FloatCompare { cond, args: [x, y], .. }
                if cfg!(target_arch = "x86_64") =>
            {
                Some(self.out.ins().fcmp(cond.complement(), x, y))
            }
            InstructionData::FloatCompare { .. } => None,
            _ => Some(self.out.ins().icmp_imm_u(IntCC::Equal, condition, 0)),
        }
    }

    /// Whether a word is a number other than NaN. Without its sign, any other is above infinity.
    pub fn is_number(&mut self, word: clif::Value) -> clif::Value {
        let unsigned = self.out.ins().iadd(word, word);
        self.out.ins().icmp_imm_s(IntCC::UnsignedLessThanOrEqual, unsigned, INFINITY << 1)
    }

    fn word_is(&mut self, value: Value, order: IntCC, other: u64) -> clif::Value {
        let word = self.word(value);
        self.out.ins().icmp_imm_s(order, word, other as i64)
    }

    fn compare(&mut self, comparison: Comparison, left: Value, right: Value) -> clif::Value {
        let (of_integers, of_doubles) = match comparison {
            Comparison::Equal => (IntCC::Equal, FloatCC::Equal),
            Comparison::NotEqual => (IntCC::NotEqual, FloatCC::NotEqual),
            Comparison::Less => (IntCC::SignedLessThan, FloatCC::LessThan),
            Comparison::LessEqual => (IntCC::SignedLessThanOrEqual, FloatCC::LessThanOrEqual),
            Comparison::Greater => (IntCC::SignedGreaterThan, FloatCC::GreaterThan),
            Comparison::GreaterEqual => {
                (IntCC::SignedGreaterThanOrEqual, FloatCC::GreaterThanOrEqual)
            }
        };
        if let (Type::Int, Type::Int) | (Type::Char, Type::Char) =
            (self.graph[left].of_type, self.graph[right].of_type)
        {
            let (x, y) = (self.get(left), self.get(right));
            return self.out.ins().icmp(of_integers, x, y);
        }
        if [left, right].iter().all(|side| self.registers[side.0 as usize] == Register::Magnitude) {
            let (x, y) = (self.get(left), self.get(right));
            return self.out.ins().icmp(of_integers, x, y);
        }
        let by_bits = self.compare_with_constant(of_integers, left, right);
        by_bits
            .or_else(|| self.compare_with_constant(of_integers.swap_args(), right, left))
            .unwrap_or_else(|| {
                let (x, y) = (self.double(left), self.double(right));
                self.out.ins().fcmp(of_doubles, x, y)
            })
    }

    /// Compares a value with a constant number by their bits, if it is in a general register.
    fn compare_with_constant(
        &mut self,
        order: IntCC,
        value: Value,
        constant: Value,
    ) -> Option<clif::Value> {
        let number = self.graph.as_number(constant).filter(|number| !number.is_nan())?;
        let is_equality = matches!(order, IntCC::Equal | IntCC::NotEqual);
        let is_suitable = match self.registers[value.0 as usize] {
            Register::Bits | Register::Magnitude => true,
            _ => is_equality && self.graph[value].of_type == Type::Word,
        };
        let word = is_suitable.then(|| self.word(value))?;
        if is_equality && number == 0.0 {
            let unsigned = self.out.ins().iadd(word, word);
            return Some(self.out.ins().icmp_imm_u(order, unsigned, 0));
        }
        // The two zeros are equal, so the bound is the one that puts both on the same side of it.
        let bound = match order {
            _ if number != 0.0 => number,
            IntCC::SignedLessThan | IntCC::SignedGreaterThanOrEqual => -0.0,
            _ => 0.0,
        };
        // The bits of negative doubles run backwards, and as unsigned are above all the others.
        let order = if bound.is_sign_negative() { order.unsigned().swap_args() } else { order };
        Some(self.out.ins().icmp_imm_s(order, word, bound.to_bits() as i64))
    }

    /// Tests, without branching, whether a 32-bit header is one of `headers`, which are sorted.
    pub fn is_in(&mut self, header: clif::Value, headers: &[Header]) -> clif::Value {
        // Each descriptor has one header, and related shapes usually have nearby descriptors. So a
        // larger set can often be a bit mask.
        let first = headers[0].descriptor().0;
        let last = headers[headers.len() - 1].descriptor().0;
        if headers.len() > 2 && last - first < 63 {
            let members =
                headers.iter().fold(0, |bits, header| bits | 1 << (header.descriptor().0 - first));
            let header = self.out.ins().uextend(I64, header);
            let members = self.int(members);
            let past = self.int(63);
            let descriptor = self.out.ins().ushr_imm_u(header, i64::from(Header::DESCRIPTOR_SHIFT));
            let distance = self.out.ins().iadd_imm_s(descriptor, -i64::from(first));
            let distance = self.out.ins().umin(distance, past);
            let shifted = self.out.ins().ushr(members, distance);
            let bit = self.out.ins().band_imm_u(shifted, 1);
            return self.out.ins().icmp_imm_u(IntCC::NotEqual, bit, 0);
        }
        let mut any = None;
        for &wanted in headers {
            let is_it = self.out.ins().icmp_imm_u(IntCC::Equal, header, i64::from(wanted.0));
            any = Some(any.map_or(is_it, |any| self.out.ins().bor(any, is_it)));
        }
        any.expect("a set is never empty")
    }
}
