//! Arithmetic. It is built on doubles, and annotated with feedback for the `integers` pass.

use cheney_slots::{Arithmetic, Operand, Place};

use super::Builder;
use crate::Kinds;
use crate::ir::{Hoisting, Interval, Op, Type, Value};

impl Builder<'_> {
    pub fn arithmetic(
        &mut self,
        operator: Arithmetic,
        target: Place,
        left: Operand,
        right: Operand,
    ) -> Option<()> {
        let handle =
            if let Place::Global(name) = target { Some(self.variable(name)?) } else { None };
        let operands = [self.operand(left)?, self.operand(right)?];
        let kinds = [self.kinds(operands[0], 0), self.kinds(operands[1], 1)];
        let finish = |builder: &mut Self, result| {
            match (target, handle) {
                (_, Some(handle)) => _ = builder.emit(Op::SetGlobal(handle), Type::None, &[result]),
                (Place::Slot(slot), None) => builder.set(slot, result),
                (Place::Global(_), None) => unreachable!("a global has a root handle"),
            }
            builder.advance();
        };
        if operator == Arithmetic::Add && kinds.iter().all(|kinds| kinds.is_only(Kinds::TEXT)) {
            self.join(operands, &finish);
            return Some(());
        }
        if !kinds.iter().all(|kinds| kinds.has_any(Kinds::NUMBER)) {
            return self.overloaded(&operands).map(|result| finish(self, result));
        }
        let joins =
            operator == Arithmetic::Add && kinds.iter().all(|kinds| kinds.has_any(Kinds::TEXT));
        let others = |builder: &mut Self| match joins {
            true => builder.join(operands, &finish),
            false => builder.call_runtime(),
        };
        if self.divert_non_numbers(&operands, others).is_some() {
            let [left, right] = [0, 1].map(|at| self.number(operands[at], kinds[at]));
            let result = self.compute(operator, left, right, self.feedback().result);
            finish(self, result);
        }
        Some(())
    }

    /// If feedback shows operands that are not numbers, branches to `others` for those.
    #[must_use]
    pub fn divert_non_numbers(
        &mut self,
        operands: &[Value],
        others: impl FnOnce(&mut Self),
    ) -> Option<()> {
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
                self.when(all, false, others)?;
            }
        }
        Some(())
    }

    /// Applies an operator to two doubles. `seen` is the feedback for the result.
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
        let mut interval = self.feedback().interval(seen).filter(|_| operator != Divide);
        match (operator, self.graph.as_number(left), self.graph.as_number(right)) {
            (Add, Some(left), Some(right)) => return self.float(left + right),
            (Subtract, Some(left), Some(right)) => return self.float(left - right),
            (Multiply, Some(left), Some(right)) => return self.float(left * right),
            (Divide, Some(left), Some(right)) => return self.float(left / right),
            (Multiply | Divide, _, Some(1.0)) => return left,
            (Subtract, _, Some(zero)) if zero.to_bits() == 0 => return left,
            (Divide, _, Some(divisor)) if is_power_of_two(divisor) => {
                operator = Multiply;
                right = self.float(1.0 / divisor);
            }
            (Modulo, ..) if self.feedback().operands[1].has_any(Kinds::NEGATIVE) => interval = None,
            _ => {}
        }
        let was_negative =
            self.feedback().operands.iter().any(|kinds| kinds.has_any(Kinds::NEGATIVE));
        let result = self.emit(Op::Arithmetic(operator), Type::Float, &[left, right]);
        self.graph[result].interval = interval;
        self.graph[result].expects_negative = was_negative;
        if seen.has_any(Kinds::NAN) {
            // Otherwise the `nans` pass could guard against that.
            self.graph[result].hoisting = Hoisting::Refused;
        }
        result
    }

    pub fn negate(&mut self, value: Value) -> Option<Value> {
        if let Some(number) = self.graph.as_number(value) {
            return Some(self.float(-number));
        }
        if !self.expects(&[value], Kinds::NUMBER) {
            return self.overloaded(&[value]);
        }
        let number = self.number(value, self.kinds(value, 0));
        let result = self.emit(Op::Negate, Type::Float, &[number]);
        self.graph[result].interval = self.feedback().interval(self.feedback().result);
        Some(result)
    }

    /// Adds a small constant to a length or a position, which can't overflow.
    pub fn offset(&mut self, count: Value, by: i32) -> Value {
        let by = self.int(by);
        self.emit_int(Op::Arithmetic(Arithmetic::Add), Interval::EXACT, &[count, by])
    }
}
