//! Arithmetic. It is all built on doubles, with a note of which results were seen to be whole.

use cheney_layout::value::ABSENT;
use cheney_slots::{Arithmetic, Operand, Place};

use super::Builder;
use crate::Kinds;
use crate::ir::{Constant, Interval, Op, Type, Value};

impl Builder<'_> {
    pub fn arithmetic(
        &mut self,
        operator: Arithmetic,
        target: Place,
        left: Operand,
        right: Operand,
    ) -> Option<()> {
        let cell = if let Place::Global(name) = target { Some(self.variable(name)?) } else { None };
        let operands = [self.operand(left)?, self.operand(right)?];
        let kinds = [self.kinds(operands[0], 0), self.kinds(operands[1], 1)];
        let short = Kinds::CHARACTER.or(Kinds::SHORT_TEXT);
        let result = if operator == Arithmetic::Add
            && self.expects(&operands, short)
            && self.seen().result.is_only(short)
        {
            self.new_text(Op::Join, &operands)
        } else if operator == Arithmetic::Add
            && kinds[0].is_only(Kinds::TEXT)
            && kinds[1].is_only(Kinds::CHEAP_TEXT)
        {
            let text = self.emit(Op::Append, Type::Word, &operands);
            let absent = self.graph.constant(Constant::Word(ABSENT));
            let is_absent = self.emit(Op::Same, Type::Bool, &[text, absent]);
            if self.when(is_absent, true, Builder::slow).is_none() {
                return Some(());
            }
            text
        } else {
            kinds.iter().all(|kinds| kinds.has_any(Kinds::NUMBER)).then_some(())?;
            if self.divert_other_than_numbers(&operands).is_none() {
                return Some(());
            }
            let [left, right] = [0, 1].map(|at| self.number(operands[at], kinds[at]));
            self.compute(operator, left, right, self.seen().result)
        };
        match (target, cell) {
            (Place::Slot(slot), _) => self.set(slot, result),
            (_, cell) => drop(self.emit(Op::SetGlobal(cell?), Type::None, &[result])),
        }
        self.advance();
        Some(())
    }

    /// If the operands may not be numbers, sends the slow path those that aren't.
    #[must_use]
    pub fn divert_other_than_numbers(&mut self, operands: &[Value]) -> Option<()> {
        if !self.expects(operands, Kinds::NUMBER) {
            let mut all = None;
            for &operand in operands {
                if !self.graph[self.refined(operand)].of_type.is_number() {
                    let is_number = self.emit(Op::IsNumber, Type::Bool, &[operand]);
                    let both = |all| self.emit(Op::Both, Type::Bool, &[all, is_number]);
                    all = Some(all.map_or(is_number, both));
                }
            }
            if let Some(all) = all {
                self.when(all, false, Builder::slow)?;
            }
        }
        Some(())
    }

    /// Applies an operator to two doubles, whose result was seen to be of some kinds.
    pub fn compute(
        &mut self,
        operator: Arithmetic,
        left: Value,
        right: Value,
        seen: Kinds,
    ) -> Value {
        use Arithmetic::*;
        let is_power_of_two =
            |x: f64| x.to_bits() << 12 == 0 && (1.0 / x).is_normal() && x.is_normal();
        let (mut operator, mut right) = (operator, right);
        let mut interval = self.seen().interval(seen).filter(|_| operator != Divide);
        match (operator, self.graph.as_number(left), self.graph.as_number(right)) {
            (Add, Some(left), Some(right)) => return self.float(left + right),
            (Subtract, Some(left), Some(right)) => return self.float(left - right),
            (Multiply, Some(left), Some(right)) => return self.float(left * right),
            (Divide, Some(left), Some(right)) => return self.float(left / right),
            (Multiply | Divide, _, Some(1.0)) => return left,
            (Subtract, _, Some(zero)) if zero.to_bits() == 0 => return left,
            (Divide, _, Some(divisor)) if is_power_of_two(divisor) => {
                (operator, right) = (Multiply, self.float(1.0 / divisor));
            }
            (Modulo, ..) if self.seen().operands[1].has_any(Kinds::NEGATIVE) => interval = None,
            _ => {}
        }
        let was_negative = self.seen().operands.iter().any(|kinds| kinds.has_any(Kinds::NEGATIVE));
        let result = self.emit(Op::Arithmetic(operator), Type::Float, &[left, right]);
        (self.graph[result].interval, self.graph[result].expects_negative) =
            (interval, was_negative);
        result
    }

    pub fn negate(&mut self, value: Value) -> Option<Value> {
        if let Some(number) = self.graph.as_number(value) {
            return Some(self.float(-number));
        }
        self.expects(&[value], Kinds::NUMBER).then_some(())?;
        let number = self.number(value, self.kinds(value, 0));
        let result = self.emit(Op::Negate, Type::Float, &[number]);
        self.graph[result].interval = self.seen().interval(self.seen().result);
        Some(result)
    }

    /// Adds a little to a length or a position, which can't overflow.
    pub fn offset(&mut self, count: Value, by: i32) -> Value {
        let by = self.int(by);
        self.emit_int(Op::Arithmetic(Arithmetic::Add), Interval::EXACT, &[count, by])
    }
}
