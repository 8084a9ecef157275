//! Builds expressions that give numbers: arithmetic, assignments, reads and calls.

use super::{EXTRA_FIELDS, FIELDS, Generator, Kind, METHODS};
use crate::tree::{Expression, Place};

const ODD_NUMBERS: [f64; 10] =
    [0.5, 0.1, 2.75, 255.0, 256.0, 65_536.0, 2_147_483_648.0, 9_007_199_254_740_992.0, 1e21, 1e-7];

impl Generator<'_> {
    pub fn number(&mut self, depth: u32) -> Expression {
        let Some(depth) = depth.checked_sub(1) else {
            return self.simple_number();
        };
        let built = match self.random.u32(..24) {
            0..=7 => Some(self.arithmetic(depth)),
            8..=10 => Some(self.number_assignment(depth)),
            11..=13 => Some(self.number_place(depth).read()),
            14..=17 => self.call(depth),
            18 => Some(Expression::Unary("-", self.operand(Kind::Number, depth).into())),
            19 => Some(self.condition(depth).choose(self.number(depth), self.number(depth))),
            20 => Some(
                self.condition(depth)
                    .binary("and", self.number(depth))
                    .binary("or", self.number(depth)),
            ),
            21 => Some(self.library_number(depth)),
            22 => self.fiber_switch(depth),
            _ => None,
        };
        built.unwrap_or_else(|| self.simple_number())
    }

    /// Kept small, or else loops would turn most variables into infinities and NaNs.
    pub fn bounded_number(&mut self, depth: u32) -> Expression {
        let number = self.number(depth);
        if self.one_in(2) { number.binary("%", self.pick(&[7, 97, 1000])) } else { number }
    }

    fn simple_number(&mut self) -> Expression {
        let built = match self.random.u32(..200) {
            0..=104 => self.readable(Kind::Number),
            105..=134 => self.readable(Kind::Counter),
            135..=146 => Some(Expression::Number(self.pick(&ODD_NUMBERS))),
            147..=150 => Some(Expression::Unary("-", Box::new(self.random.u32(..3).into()))),
            151 => Some(Expression::from(self.random.u32(..2)).binary("/", 0)),
            _ => None,
        };
        built.unwrap_or_else(|| self.random.u32(..10).into())
    }

    fn arithmetic(&mut self, depth: u32) -> Expression {
        let operator = self.pick(&["+", "+", "+", "-", "-", "*", "*", "/", "%"]);
        if matches!(operator, "/" | "%") && !self.one_in(8) {
            return self.operand(Kind::Number, depth).binary(operator, self.random.u32(1..9));
        }
        match self.assignable(Kind::Number) {
            // The left operand must keep the value that it had before the right one changed it.
            Some(name) if self.one_in(5) => Expression::from(name)
                .binary(operator, Place::Variable(name).set(self.bounded_number(depth))),
            _ => self
                .operand(Kind::Number, depth)
                .binary(operator, self.operand(Kind::Number, depth)),
        }
    }

    pub fn number_assignment(&mut self, depth: u32) -> Expression {
        let place = match self.assignable(Kind::Number) {
            Some(name) if !self.one_in(3) => Place::Variable(name),
            _ => self.number_place(depth),
        };
        match self.random.u32(..8) {
            0..=2 => place.update(self.pick(&["+", "-"]), self.operand(Kind::Number, depth)),
            3 => place.update(self.pick(&["*", "/", "%"]), self.random.u32(1..5).into()),
            _ => place.set(self.bounded_number(depth)),
        }
    }

    pub fn number_place(&mut self, depth: u32) -> Place {
        if self.one_in(self.fault_odds) {
            return match self.random.u32(..4) {
                0 => Place::Variable(self.fresh_name()),
                1 => self.object(depth).property(self.pick(&EXTRA_FIELDS)),
                _ => self.list(depth).item(Expression::Number(self.pick(&[1.5, 3.0, 4.0, 1000.0]))),
            };
        }
        match (self.random.u32(..6), self.readable(Kind::List), self.readable(Kind::Counter)) {
            (0, Some(list), Some(counter)) => {
                list.clone().item(counter.binary("%", list.invoke("len", Vec::new())))
            }
            (0..=2, ..) => self.operand(Kind::List, depth).item(self.index(depth)),
            _ => self.operand(Kind::Object, depth).property(self.pick(&FIELDS)),
        }
    }

    /// An index that every list has, sometimes with a side effect.
    fn index(&mut self, depth: u32) -> Expression {
        let small = Expression::from(self.random.u32(..3));
        match (self.random.u32(..5), self.assignable(Kind::Number)) {
            (0, _) => Expression::Unary("-", small.into()),
            (1, Some(name)) => Place::Variable(name).set(small),
            (2, _) => self.condition(depth).choose(small, 1.into()),
            _ => small,
        }
    }

    pub fn call(&mut self, depth: u32) -> Option<Expression> {
        let method = self.random.choice(&METHODS[..self.context.methods]).copied();
        let mut arguments = vec![self.number(depth)];
        if self.one_in(self.fault_odds) {
            arguments.resize(self.pick(&[0, 2]), Expression::Nil);
        }
        Some(match self.random.u32(..8) {
            0..=2 => self.object(depth).invoke(method?, arguments),
            3 if self.context.in_subclass => Expression::Super(method?).call(arguments),
            4 if self.context.repeats < 30 => {
                let procedure = self.readable(Kind::Procedure)?;
                arguments.extend([self.number(depth), self.object(depth)]);
                procedure.call(arguments)
            }
            _ => self.operand(Kind::Function, depth).call(arguments),
        })
    }

    fn library_number(&mut self, depth: u32) -> Expression {
        let length = |collection: Expression| collection.invoke("len", Vec::new());
        match (self.random.u32(..7), self.readable(Kind::List)) {
            (0, _) => Expression::Builtin(
                self.pick(&["math.abs", "math.floor"]),
                vec![self.number(depth)],
            ),
            (1, _) => Expression::Builtin(
                "math.sqrt",
                vec![Expression::Builtin("math.abs", vec![self.number(depth)])],
            ),
            (2, _) => self.map(depth).invoke("get", vec![self.key(), self.number(depth)]),
            (3, _) => self.map(depth).item(self.key()).read().binary("or", self.number(depth)),
            (4, Some(list)) => {
                length(list.clone()).binary(">", 3).choose(list.invoke("pop", Vec::new()), 0.into())
            }
            _ => {
                let kind = self.pick(&[Kind::Text, Kind::List, Kind::Map]);
                length(self.expression(kind, depth))
            }
        }
    }

    /// A `yield` or a `resume`, in the middle of whatever expression is being built.
    pub fn fiber_switch(&mut self, depth: u32) -> Option<Expression> {
        if self.context.in_fiber || self.one_in(self.fault_odds) {
            // A `for` loop resumes with nil.
            return Some(Expression::Builtin("yield", vec![self.number(depth)]).binary("or", 1));
        }
        let fiber = self.readable(Kind::Fiber)?;
        let resume = fiber.clone().invoke("resume", vec![self.number(depth)]);
        Some(if self.one_in(8) {
            resume
        } else {
            fiber.invoke("done", Vec::new()).choose(0.into(), resume)
        })
    }
}
