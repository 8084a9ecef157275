//! Comparisons, and tests of what a value is.

use std::mem::offset_of;

use cheney_layout::kind;
use cheney_layout::object::Header;
use cheney_layout::value::{ABSENT, FALSE};
use cheney_slots::Comparison;

use super::values::REFERENCE_TAG;
use super::{Form, Lowering};
use crate::abi::Entry;
use crate::backend::Relation::{
    self, Above, Below, Equal, FloatEqual, FloatGreater, FloatGreaterEqual, Greater, Less,
};
use crate::backend::{Condition, IntegerOp, MACHINE, Operand, Register, UnaryOp};
use crate::ir::{Op, Type, Value};

pub const INFINITY: i64 = f64::INFINITY.to_bits() as i64;
/// A set with no more headers than this is tested one header at a time.
const FEW_HEADERS: usize = 3;

pub fn is_object(word: Operand) -> Condition {
    !Less.of(word, REFERENCE_TAG)
}

/// A comparison of signed integers: a relation, and whether it must hold.
fn of_integers(comparison: Comparison) -> (Relation, bool) {
    match comparison {
        Comparison::Equal => (Equal, true),
        Comparison::NotEqual => (Equal, false),
        Comparison::Less => (Less, true),
        Comparison::GreaterEqual => (Less, false),
        Comparison::Greater => (Greater, true),
        Comparison::LessEqual => (Greater, false),
    }
}

impl Lowering<'_> {
    /// Computes a truth value. If only branches in this block use it, they make the test themselves,
    /// and the backend drops the register.
    pub fn truth(&mut self, op: Op, args: &[Value]) -> Register {
        let condition = self.test(op, args[0], args[args.len() - 1]);
        self.conditions.push((self.current, condition));
        self.out.set(condition)
    }

    /// The condition that a truth value is true.
    pub fn condition(&mut self, truth: Value) -> Condition {
        match self.conditions.iter().rfind(|&&(value, _)| value == truth) {
            Some(&(_, condition)) => condition,
            None => !Equal.of(self.get(truth), 0),
        }
    }

    /// The condition has no operand in memory, since it may be computed after a store.
    fn test(&mut self, op: Op, first: Value, last: Value) -> Condition {
        match op {
            Op::Compare(comparison) => self.compare(comparison, first, last),
            Op::Same if [first, last].iter().all(|&it| self.graph[it].of_type == Type::Object) => {
                Equal.of(self.get(first), self.get(last))
            }
            Op::Same => Equal.of(self.word(first), self.word(last)),
            Op::Below => Below.of(self.word(first), self.get(last)),
            Op::Truthy => Below.of(self.word(first), FALSE as i64),
            Op::IsObject => is_object(self.word(first)),
            Op::IsImmediate => Above.of(self.word(first), ABSENT as i64),
            Op::IsNumber => {
                let word = self.word(first);
                self.is_number(word)
            }
            Op::Not => !self.condition(first),
            Op::IsIn(set) => {
                let header = self.get(first);
                self.is_in(header, &self.graph[set])
            }
            Op::IsPlain => {
                let (header, long) = (self.get(first), i64::from(Header::LONG_BITS));
                let size = self.out.integer(IntegerOp::And, header, long);
                let is_prefix = Equal.of(header, i64::from(kind::PREFIX.0)).on_halves();
                !Equal.of(self.out.select(is_prefix, long, size), long)
            }
            Op::Takes(wanted) => {
                // Descriptor 0 is never a function's, so it replaces any that is past the table's end.
                let (function, fields) = (self.get(first), &self.abi.machine);
                let is_listed = Below.of(function, MACHINE.at(fields.entry_count));
                let function = self.out.select(is_listed, function, 0);
                let entries = self.field(fields.entries);
                let entry = self.table_entry::<Entry>(entries, function.into());
                let signature = self.out.load(entry.plus(offset_of!(Entry, signature) as i32));
                Equal.of(signature, i64::from(wanted))
            }
            _ => unreachable!("another rule lowers this instruction"),
        }
    }

    pub fn compare_objects(&mut self, is_order: bool, args: &[Value]) -> Register {
        let helper = if is_order { self.abi.helpers.order } else { self.abi.helpers.equality };
        let args = [self.word(args[0]), self.word(args[1])];
        self.ask(helper, &args)
    }

    /// Whether a word is a number other than NaN. Without its sign, any other is above infinity.
    pub fn is_number(&mut self, word: Operand) -> Condition {
        !Above.of(self.out.add(word, word), INFINITY << 1)
    }

    fn compare(&mut self, comparison: Comparison, left: Value, right: Value) -> Condition {
        let (relation, holds) = of_integers(comparison);
        let types = (self.graph[left].of_type, self.graph[right].of_type);
        if matches!(types, (Type::Int, Type::Int) | (Type::Char, Type::Char))
            || [left, right].iter().all(|side| self.forms[side.0 as usize] == Form::Magnitude)
        {
            return relation.of(self.get(left), self.get(right)).is(holds);
        }
        let swapped = match relation {
            Less => Greater,
            Greater => Less,
            _ => relation,
        };
        let by_bits = self.compare_with_constant(relation, left, right);
        if let Some(condition) =
            by_bits.or_else(|| self.compare_with_constant(swapped, right, left))
        {
            return condition.is(holds);
        }
        let (x, y) = (self.double(left), self.double(right));
        match comparison {
            Comparison::Equal | Comparison::NotEqual => FloatEqual.of(x, y).is(holds),
            Comparison::Less => FloatGreater.of(y, x),
            Comparison::LessEqual => FloatGreaterEqual.of(y, x),
            Comparison::Greater => FloatGreater.of(x, y),
            Comparison::GreaterEqual => FloatGreaterEqual.of(x, y),
        }
    }

    /// Compares a value with a constant number by their bits, if it is in a general register.
    fn compare_with_constant(
        &mut self,
        relation: Relation,
        value: Value,
        constant: Value,
    ) -> Option<Condition> {
        let number = self.graph.as_number(constant).filter(|number| !number.is_nan())?;
        let is_suitable = match self.forms[value.0 as usize] {
            Form::Bits | Form::Magnitude => true,
            _ => relation == Equal && self.graph[value].of_type == Type::Word,
        };
        let word = is_suitable.then(|| self.word(value))?;
        // The two zeros are equal, so the bound is the one that puts both on the same side of it.
        let bound = match relation {
            _ if number != 0.0 => number,
            Equal => return Some(Equal.of(self.out.add(word, word), 0)),
            Less => -0.0,
            _ => 0.0,
        };
        // The bits of negative doubles run backwards, and as unsigned are above all the others.
        let relation = match relation {
            Less if bound.is_sign_negative() => Above,
            Greater if bound.is_sign_negative() => Below,
            _ => relation,
        };
        Some(relation.of(word, bound.to_bits() as i64))
    }

    /// Whether a 32-bit header is one of `headers`, which are sorted.
    pub fn is_in(&mut self, header: Operand, headers: &[Header]) -> Condition {
        let is = |header, wanted: Header| Equal.of(header, i64::from(wanted.0)).on_halves();
        let (&last, others) = headers.split_last().expect("a set is never empty");
        let Some(&first) = others.first() else { return is(header, last) };
        let mut header = match header {
            Operand::Memory(_) => self.out.unary(UnaryOp::ZeroExtend, header).into(),
            _ => header,
        };
        // Each descriptor has one header, and related shapes usually have nearby descriptors. So a
        // set can often be a range, or else a bit mask.
        let distance_of = |header: Header| header.descriptor().0 - first.descriptor().0;
        if (0..).zip(headers).all(|(place, &header)| distance_of(header) == place) {
            let distance = self.out.add(header, -i64::from(first.0));
            return !Above.of(distance, i64::from(last.0 - first.0));
        }
        if headers.len() > FEW_HEADERS && distance_of(last) < 63 {
            let members = headers.iter().fold(0, |bits, &header| bits | 1 << distance_of(header));
            let shift = i64::from(Header::DESCRIPTOR_SHIFT);
            let descriptor = self.out.integer(IntegerOp::ShiftRight, header, shift);
            let distance = self.out.add(descriptor, -i64::from(first.descriptor().0));
            let distance = self.out.select(Below.of(distance, 63), distance, 63);
            let shifted = self.out.integer(IntegerOp::ShiftRight, members, distance);
            return !Equal.of(self.out.integer(IntegerOp::And, shifted, 1), 0);
        }
        for &other in others {
            header = self.out.select(is(header, other), i64::from(last.0), header).into();
        }
        is(header, last)
    }
}
