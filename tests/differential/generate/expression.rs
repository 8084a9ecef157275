//! Builds expressions of each kind but numbers. `depth` bounds how far they nest.

use super::{Context, Generator, Kind, METHODS};
use crate::tree::{Expression, Place, Word};

/// The last two are ordered differently by code point and by UTF-16 unit.
const TEXTS: [Word; 9] = ["", "a", "b", "ab", "ba", "a longer piece of text", "é", "ﬁ", "😀"];
const COMPARISONS: [Word; 6] = ["<", "<=", ">", ">=", "==", "!="];

impl Generator<'_> {
    pub fn expression(&mut self, kind: Kind, depth: u32) -> Expression {
        match kind {
            Kind::Text => self.text(depth),
            Kind::List => self.list(depth),
            Kind::Map => self.map(depth),
            Kind::Object => self.object(depth),
            Kind::Function => self.function(depth),
            Kind::Any => self.anything(depth),
            _ => self.number(depth),
        }
    }

    /// An expression that is now and then of the wrong kind, perhaps only once its loop is hot.
    pub fn operand(&mut self, kind: Kind, depth: u32) -> Expression {
        let right = self.expression(kind, depth);
        if !self.one_in(self.fault_odds) {
            return right;
        }
        // A string can be indexed, so in place of a list it would not fail.
        let wrong = match kind {
            _ if self.one_in(2) => Expression::Nil,
            Kind::Number => Expression::Text("a"),
            _ => 4.into(),
        };
        match self.readable(Kind::Counter) {
            Some(counter) => counter.binary("==", self.pick(&[1, 2, 9, 40])).choose(wrong, right),
            None if kind == Kind::Object => Expression::Nil,
            None => wrong,
        }
    }

    pub fn condition(&mut self, depth: u32) -> Expression {
        let inner = depth.saturating_sub(1);
        let comparison = self.pick(&COMPARISONS);
        match self.random.u32(..if depth == 0 { 7 } else { 13 }) {
            0 => self.operand(Kind::Text, inner).binary(comparison, self.text(inner)),
            1 | 2 if let Some(counter) = self.readable(Kind::Counter) => {
                counter.binary("%", self.random.u32(2..6)).binary(comparison, 1)
            }
            7 => Expression::Unary("!", self.condition(inner).into()),
            8 | 9 => self.condition(inner).binary(self.pick(&["and", "or"]), self.condition(inner)),
            10 => self.anything(inner).binary(self.pick(&["==", "!="]), self.anything(inner)),
            11 => self.map(inner).invoke("has", vec![self.key()]),
            12 => self.anything(inner),
            _ => self
                .operand(Kind::Number, depth)
                .binary(comparison, self.operand(Kind::Number, inner)),
        }
    }

    pub fn anything(&mut self, depth: u32) -> Expression {
        match self.random.u32(..10) {
            0 => Expression::Nil,
            1 => Expression::Bool(self.random.bool()),
            2 if depth > 0 => self.condition(depth - 1),
            3 | 4 if let Some(variable) = self.readable(Kind::Any) => variable,
            5 | 6 => self.text(depth),
            7 => self.object(depth),
            _ => self.number(depth),
        }
    }

    /// Often a variable, or an assignment to one; otherwise the caller builds a new value.
    fn existing(&mut self, kind: Kind, depth: u32) -> Option<Expression> {
        match self.random.u32(..12) {
            0 if depth > 0 && kind != Kind::Function => {
                let name = self.assignable(kind)?;
                Some(Place::Variable(name).set(self.stored(kind, depth - 1)))
            }
            1 if depth > 0 => {
                let condition = self.condition(depth - 1);
                Some(
                    condition
                        .choose(self.expression(kind, depth - 1), self.expression(kind, depth - 1)),
                )
            }
            2..=5 if depth > 0 => None,
            6 => None,
            _ => self.readable(kind),
        }
    }

    /// A value to assign, which can't grow without bound when that is repeated.
    pub fn stored(&mut self, kind: Kind, depth: u32) -> Expression {
        match kind {
            Kind::Text => {
                self.text(depth).invoke("slice", vec![0.into(), self.random.u32(1..40).into()])
            }
            _ => self.expression(kind, depth),
        }
    }

    pub fn text_literal(&mut self) -> Expression {
        Expression::Text(self.pick(&TEXTS))
    }

    pub fn text(&mut self, depth: u32) -> Expression {
        if depth == 0 && self.one_in(2) {
            return self.text_literal();
        }
        if let Some(existing) = self.existing(Kind::Text, depth) {
            return existing;
        }
        let Some(depth) = depth.checked_sub(1) else {
            return self.text_literal();
        };
        match self.random.u32(..7) {
            0..=2 => self.operand(Kind::Text, depth).binary("+", self.text(depth)),
            3 => Expression::Builtin("str", vec![self.anything(depth)]),
            4 => self
                .text(depth)
                .binary("+", Expression::Text("zé"))
                .item(self.random.u32(..2).into())
                .read(),
            _ => Expression::Template(
                (0..self.random.u32(1..5))
                    .map(|_| if self.one_in(8) { self.list(0) } else { self.anything(depth) })
                    .collect(),
            ),
        }
    }

    pub fn list(&mut self, depth: u32) -> Expression {
        if let Some(existing) = self.existing(Kind::List, depth) {
            return existing;
        }
        let inner = depth.saturating_sub(1);
        if depth > 0 && self.one_in(4) {
            return self.list(inner).invoke("map", vec![self.function(inner)]);
        }
        Expression::List((0..self.random.u32(3..6)).map(|_| self.number(inner)).collect())
    }

    pub fn map(&mut self, depth: u32) -> Expression {
        self.existing(Kind::Map, depth).unwrap_or_else(|| {
            let count = self.random.u32(..4);
            Expression::Map(
                (0..count).map(|_| (self.key(), self.number(depth.saturating_sub(1)))).collect(),
            )
        })
    }

    pub fn key(&mut self) -> Expression {
        let built = match self.random.u32(..6) {
            0 => self.readable(Kind::Object),
            1 | 2 => self.readable(Kind::Counter).map(|counter| counter.binary("%", 23)),
            3 => Some(self.text_literal()),
            4 => Some(self.text_literal().binary("+", self.text_literal())),
            _ => None,
        };
        built.unwrap_or_else(|| self.random.u32(..5).into())
    }

    pub fn object(&mut self, depth: u32) -> Expression {
        if let Some(existing) = self.existing(Kind::Object, depth) {
            return existing;
        }
        match self.readable(Kind::Class) {
            Some(class) => self.instantiate(class, depth.saturating_sub(1)),
            None => self.readable(Kind::Object).expect("the first class's methods have `this`"),
        }
    }

    pub fn instantiate(&mut self, class: Expression, depth: u32) -> Expression {
        class.call(vec![self.number(depth), self.number(depth)])
    }

    pub fn function(&mut self, depth: u32) -> Expression {
        if let Some(existing) = self.existing(Kind::Function, depth) {
            return existing;
        }
        let inner = depth.saturating_sub(1);
        match self.random.choice(&METHODS[..self.context.methods]) {
            Some(method) if self.context.in_subclass && self.one_in(3) => Expression::Super(method),
            Some(method) if self.one_in(3) => self.object(inner).property(method).read(),
            _ => self.arrow(self.context, inner),
        }
    }

    pub fn arrow(&mut self, context: Context, depth: u32) -> Expression {
        self.within(context, |generator| {
            let parameter = generator.declare(Kind::Number);
            Expression::arrow(vec![parameter], generator.number(depth))
        })
    }
}
