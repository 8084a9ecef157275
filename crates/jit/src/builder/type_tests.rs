//! `type(x)`, `isInstance(x, Class)` and `hasField(x, "name")`. Each branches on the tags that `x` has
//! been seen to have, and has a constant answer on each path. A test of that answer then
//! folds away.

use cheney_layout::kind;
use cheney_layout::object::Header;
use cheney_slots::Call;

use super::Builder;
use crate::abi::Entry;
use crate::ir::{Interval, Op, Type, Value};
use crate::{Intrinsic, Kinds, Reason, Routine, Tag};

enum Question {
    Type,
    IsInstance(Header),
    HasField(String),
}

impl Builder<'_> {
    pub fn test_type(&mut self, test: Intrinsic, call: Call, routine: Option<Routine>) {
        let question = match test {
            Intrinsic::IsInstance => match self.known_headers(self.get(call.base + 2)).as_deref() {
                Some(&[class]) => Some(Question::IsInstance(class)),
                _ => None,
            },
            Intrinsic::HasField => self.short_text(self.get(call.base + 2)).map(Question::HasField),
            _ => Some(Question::Type),
        };
        match question {
            Some(question) => _ = self.branch_on_tag(call, &question, routine),
            None => self.call_body(call, None, routine),
        }
    }

    /// Ends the path with the prelude's check that its argument can be called.
    pub fn expect_function(&mut self, call: Call, routine: Option<Routine>) -> Option<()> {
        let (function, nil) = (self.get(call.base + 1), self.nil());
        let by_body = |builder: &mut Self| builder.call_body(call, None, routine);
        let is_function = match self.known_headers(function) {
            Some(headers) => {
                let is_function = |&it: &Header| it == kind::BOUND || self.program.is_closure(it);
                let are_functions = headers.iter().all(is_function);
                self.boolean(are_functions)
            }
            None => {
                let is_object = self.is_object(function);
                self.guard(is_object, true, Reason::WrongHeader);
                let (_, header) = self.object_and_header(function);
                let descriptor = self.emit_int(Op::Descriptor, Interval::NATURAL, &[header]);
                self.emit(Op::Takes(Entry::signature(1, false)), Type::Bool, &[descriptor])
            }
        };
        self.when(is_function, false, by_body)?;
        self.answer(call, nil);
        Some(())
    }

    fn answer_for(&mut self, tag: Tag, question: &Question) -> Option<Value> {
        let truth = match (question, tag) {
            (Question::Type, _) => return self.program.type_name(tag).map(|name| self.known(name)),
            (&Question::IsInstance(class), _) => self.program.is_instance(tag, class)?,
            (Question::HasField(name), Tag::Object(header)) => {
                self.program.has_field(header, name)?
            }
            (Question::HasField(_), _) => return None,
        };
        Some(self.boolean(truth))
    }

    fn branch_on_tag(
        &mut self,
        call: Call,
        question: &Question,
        routine: Option<Routine>,
    ) -> Option<()> {
        let value = self.get(call.base + 1);
        let kinds = self.kinds(value, 1);
        let tags =
            [(Kinds::NUMBER, Tag::Number), (Kinds::NIL, Tag::Nil), (Kinds::BOOLEAN, Tag::Boolean)];
        for (_, tag) in tags.into_iter().filter(|&(wanted, _)| kinds.has_any(wanted)) {
            if let Some(result) = self.answer_for(tag, question) {
                let has_tag = self.has_tag(value, tag);
                self.when(has_tag, true, |builder| builder.answer(call, result))?;
            }
        }
        let seen = self.feedback().argument_headers;
        if self.feedback().avoids_exits {
            self.call_body(call, None, routine);
        } else if seen.is_empty() && self.known_headers(value).is_none() {
            self.exit(Reason::WrongHeader);
        } else {
            let classify =
                |builder: &mut Self, header| builder.answer_for(Tag::Object(header), question);
            let cases = self.cases_among(value, &seen.first_few(), seen.all().is_none(), classify);
            let mut other = |builder: &mut Self, _, _| builder.call_body(call, None, routine);
            let known = |builder: &mut Self, _, result| builder.answer(call, result);
            self.dispatch(value, cases, known, Some(&mut other));
        }
        Some(())
    }

    /// Whether a value is a number other than NaN, `nil`, or a boolean, as `tag` says.
    fn has_tag(&mut self, value: Value, tag: Tag) -> Value {
        let (value, nil) = (self.refined(value), self.nil());
        match (self.graph[value].of_type, tag) {
            (_, Tag::Nil) => self.same(value, nil),
            (Type::Word, Tag::Number) => self.emit(Op::IsNumber, Type::Bool, &[value]),
            (Type::Word, _) => {
                let is_immediate = self.emit(Op::IsImmediate, Type::Bool, &[value]);
                let is_nil = self.same(value, nil);
                let is_not_nil = self.not(is_nil);
                self.emit(Op::Both, Type::Bool, &[is_immediate, is_not_nil])
            }
            (of_type, Tag::Number) => self.boolean(of_type.is_number()),
            (of_type, _) => self.boolean(of_type == Type::Bool),
        }
    }
}
