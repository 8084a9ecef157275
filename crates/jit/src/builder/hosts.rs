//! The operators and constructors of the host's types, which are routines.

use super::Builder;
use crate::ir::{Value, Values};
use crate::{Kinds, Tag};

impl Builder<'_> {
    /// Does the current operation by a function of the host's, if the feedback shows which it is.
    /// The types of the operands choose the function, so they are guarded.
    pub fn overloaded(&mut self, operands: &[Value]) -> Option<Value> {
        (!self.feedback().avoids_exits).then_some(())?;
        let tags: Vec<Option<Tag>> =
            operands.iter().enumerate().map(|(at, &value)| self.expected_tag(value, at)).collect();
        let routine = self.program.overload(self.site(), &tags)?;
        for (at, (&value, tag)) in operands.iter().zip(tags).enumerate() {
            match tag {
                Some(Tag::Number) => _ = self.number(value, self.kinds(value, at)),
                Some(Tag::Object(header)) => _ = self.object(value, &[header]),
                Some(Tag::Nil | Tag::Boolean) => unreachable!("neither is ever expected"),
                None => {}
            }
        }
        // A constructor is not given its class.
        let is_construction = self.operation().call().is_some() && !routine.takes_receiver;
        let passed: Values = operands.iter().skip(is_construction.into()).copied().collect();
        Some(self.call_above(routine, &passed))
    }

    /// The tag that an operand has always had, if it has been a number or one kind of object.
    fn expected_tag(&self, value: Value, operand: usize) -> Option<Tag> {
        let (kinds, known) = (self.kinds(value, operand), self.known_headers(value));
        let headers = match (&known, operand) {
            (Some(known), _) => &known[..],
            _ if kinds.is_only(Kinds::NUMBER) => return Some(Tag::Number),
            _ if !kinds.is_only(Kinds::REFERENCE) => return None,
            (None, 0) => self.feedback().headers.all()?,
            (None, 1) => self.feedback().argument_headers.all()?,
            _ => return None,
        };
        if let &[header] = headers { Some(Tag::Object(header)) } else { None }
    }
}
