//! Arithmetic, comparison, and turning values into text.

use std::any::Any;
use std::cmp::Ordering;

use crate::interpreter::driver::Control;
use crate::machine::Machine;
use crate::runtime::code::{Family, Op, Source};
use crate::runtime::value::modulo;
use crate::runtime::{Fault, Operator, Result, Slot};

impl Machine {
    /// Like `deliver`, for an operation whose target may be a global.
    #[inline]
    pub(crate) fn deliver_anywhere(&mut self, result: Slot) -> Result<Control> {
        if self.operation().op().form().target != Source::Global {
            return self.deliver(result);
        }
        self.runtime.assign_global(self.operation().assigned_global(), result);
        self.advance()
    }

    fn numbers(&self, left: Slot, right: Slot) -> Option<(f64, f64)> {
        self.get(left).as_number().zip(self.get(right).as_number())
    }

    pub(super) fn add(&mut self, state: &mut dyn Any) -> Result<Control> {
        let (left, right) = (self.left_operand(), self.right_operand());
        let result = if self.get(left).as_text().is_some() && self.get(right).as_text().is_some() {
            self.join_texts(left, right)?
        } else if let Some((left, right)) = self.numbers(left, right) {
            self.number(left + right)
        } else if let Some(result) = self.host_arithmetic(Operator::Add, [left, right], state)? {
            result
        } else {
            return Err(self.arithmetic_failed(Operator::Add));
        };
        self.deliver_anywhere(result)
    }

    pub(super) fn arithmetic(
        &mut self,
        operator: Operator,
        state: &mut dyn Any,
    ) -> Result<Control> {
        let (left, right) = (self.left_operand(), self.right_operand());
        let result = match self.numbers(left, right) {
            Some((left, right)) => self.number(match operator {
                Operator::Subtract => left - right,
                Operator::Multiply => left * right,
                Operator::Divide => left / right,
                _ => modulo(left, right),
            }),
            None => {
                let result = self.host_arithmetic(operator, [left, right], state)?;
                result.ok_or_else(|| self.arithmetic_failed(operator))?
            }
        };
        self.deliver_anywhere(result)
    }

    pub(super) fn negate(&mut self, state: &mut dyn Any) -> Result<Control> {
        let operand = self.left_operand();
        let result = match self.get(operand).as_number() {
            Some(number) => Some(self.number(-number)),
            None => self.host_operator(Operator::Negate, &[operand], state)?,
        };
        self.deliver(result.ok_or_else(|| self.not_negatable(operand))?)
    }

    pub(super) fn concat(&mut self) -> Result<Control> {
        let result =
            (self.library().concat)(self, self.operation_base(), self.operation().count().into())?;
        self.deliver(result)
    }

    pub(super) fn print(&mut self) -> Result<Control> {
        (self.library().print)(self, self.left_operand())?;
        self.advance()
    }

    /// The order of two numbers or bigints, two strings or two host objects. NaN has none.
    pub fn order(&mut self, left: Slot, right: Slot) -> Result<Option<Ordering>> {
        self.order_or([left, right], |machine| machine.not_comparable([left, right]))
    }

    /// Like [`Machine::order`], with `failure` making the error for values that have no order.
    #[inline]
    fn order_or(
        &mut self,
        [left, right]: [Slot; 2],
        failure: impl FnOnce(&Machine) -> Fault,
    ) -> Result<Option<Ordering>> {
        if let Some((left, right)) = self.numbers(left, right) {
            return Ok(left.partial_cmp(&right));
        }
        if let Some(order) = self.get(left).order_as_host(self.get(right)) {
            return order.map_err(|fault| self.halt(fault));
        }
        let (left, right) = (self.get(left), self.get(right));
        let order = match left.as_text().zip(right.as_text()) {
            Some((left, right)) => Some(left.as_str().cmp(right.as_str())),
            None => left.order_as_bigint(right).ok_or_else(|| failure(self))?,
        };
        self.runtime
            .spend_on_bytes(left.compared_bytes().min(right.compared_bytes()).unwrap_or(0))?;
        Ok(order)
    }

    /// The language's `==`. Comparing long strings or bigints costs fuel.
    pub fn are_equal(&mut self, left: Slot, right: Slot) -> Result<bool> {
        if let Some((first, second)) = self.get(left).as_text().zip(self.get(right).as_text())
            && first.size() == second.size()
            && self.word(left) != self.word(right)
        {
            self.runtime.spend_on_bytes(first.size().bytes)?;
        } else if let Some(first) = self.get(left).as_bigint()
            && self.get(right).as_bigint().is_some()
            && self.word(left) != self.word(right)
        {
            self.runtime.spend_on_bytes(first.digits().len())?;
        }
        let (left, right) = (self.get(left), self.get(right));
        if left.equals(right) {
            Ok(true)
        } else {
            left.equals_as_host(right).map_err(|it| self.halt(it))
        }
    }

    /// Whether the comparison of `family` holds, or `None` if it needs an order and an operand is
    /// NaN.
    fn holds(&mut self, family: Family) -> Result<Option<bool>> {
        use Family::*;
        let (left, right) = (self.left_operand(), self.right_operand());
        let failure = Machine::comparison_failed;
        Ok(match family {
            Less | JumpIfLess | LoopIfLess => {
                self.order_or([left, right], failure)?.map(Ordering::is_lt)
            }
            LessEqual | JumpIfLessEqual | LoopIfLessEqual => {
                self.order_or([left, right], failure)?.map(Ordering::is_le)
            }
            Equal | JumpIfEqual | LoopIfEqual => Some(self.are_equal(left, right)?),
            _ => Some(!self.are_equal(left, right)?),
        })
    }

    pub(super) fn compare(&mut self, family: Family) -> Result<Control> {
        let holds = self.holds(family)?.unwrap_or(false);
        self.deliver(self.boolean(holds))
    }

    pub(super) fn branch(&mut self, mut family: Family, is_backward: bool) -> Result<Control> {
        if let Some([for_numbers, for_strings]) = family.by_operand_type() {
            let has_strings = self.get(self.left_operand()).as_text().is_some()
                && Op::new(for_strings, self.operation().op().form()).is_some();
            self.specialise(if has_strings { for_strings } else { for_numbers });
            family = for_numbers;
        }
        let jumps = self.holds(family)?.unwrap_or(self.operation().jumps_on_nan());
        if jumps { self.jump(is_backward) } else { self.advance() }
    }
}
