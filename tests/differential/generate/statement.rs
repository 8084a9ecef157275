//! Builds statements: effects, branches, loops and `try`.

use super::{Context, EXTRA_FIELDS, Generator, Kind, METHODS, VARIABLE_KINDS};
use crate::tree::{Action, Expression, Name, Place, Statement};

const NESTING_LIMIT: u32 = 5;
/// Nested loops together make about this many passes at most.
const REPEAT_LIMIT: u32 = 150;

impl Generator<'_> {
    pub fn block(&mut self, context: Context, most: u32) -> Vec<Statement> {
        self.scoped(context, |generator| generator.statements(most))
    }

    pub fn statements(&mut self, most: u32) -> Vec<Action> {
        let first = self.variables.len();
        let count = self.random.u32(1..=most);
        let mut actions = Vec::from_iter((0..count).flat_map(|_| self.statement()));
        actions.extend(self.print_variables(first));
        actions
    }

    fn statement(&mut self) -> Vec<Action> {
        if self.context.nesting >= NESTING_LIMIT || self.random.u32(..8) < 2 + self.context.nesting
        {
            return vec![self.simple_statement()];
        }
        vec![match self.random.u32(..21) {
            0..=2 => {
                let otherwise =
                    if self.one_in(2) { self.block(self.context, 2) } else { Vec::new() };
                Action::If(self.condition(2), self.block(self.context, 3), otherwise)
            }
            3..=5 => self.counted_loop(|generator| generator.statements(4)),
            6 => return self.while_loop(),
            7..=9 => self.for_in(),
            10..=13 => self.attempt(),
            14 | 15 => self.local_function(),
            16 => return self.recursion(),
            17 if self.readable(Kind::Class).is_some() => self.class(),
            18 if !self.context.in_fiber => return self.fiber(),
            19 => return self.widen_object(),
            _ => Action::Block(self.block(self.context, 3)),
        }]
    }

    fn simple_statement(&mut self) -> Action {
        let kind = self.pick(&VARIABLE_KINDS);
        let depth = self.random.u32(1..4);
        let effect = match self.random.u32(..28) {
            0..=5 => return self.variable_of(kind, depth),
            6..=8 => return Action::Print(self.anything(depth)),
            9..=11 => return Action::If(self.condition(1), vec![self.jump().into()], Vec::new()),
            12 | 13 if kind != Kind::Function => self
                .assignable(kind)
                .map(|name| Place::Variable(name).set(self.stored(kind, depth))),
            14 => self
                .assignable(Kind::Text)
                .map(|name| Place::Variable(name).update("+", self.text_literal())),
            15 => Some(self.list(0).invoke("push", vec![self.number(depth)])),
            16 => Some(self.map(0).item(self.key()).set(self.number(depth))),
            17 => Some(self.rare_effect()),
            18 => self.call(depth),
            19 | 20 => self.fiber_switch(depth),
            21 => return self.pattern_declaration(),
            22 => return self.pattern_assignment(),
            _ => None,
        };
        Action::Evaluate(effect.unwrap_or_else(|| self.number_assignment(depth)))
    }

    fn rare_effect(&mut self) -> Expression {
        // What is stored here outlives its context, so it calls no methods and doesn't yield.
        let escaping = Context { methods: 0, in_fiber: false, ..self.context };
        match self.random.u32(..6) {
            0 if self.context.repeats < 10 => Expression::Builtin("gc.collect", Vec::new()),
            1 => self.map(0).invoke("remove", vec![self.key()]),
            2 if let Some(name) = self.assignable(Kind::Function) => {
                Place::Variable(name).set(self.arrow(escaping, 1))
            }
            3 => self.object(0).property(self.pick(&EXTRA_FIELDS)).set(self.number(1)),
            _ => self.object(0).property(self.pick(&METHODS)).set(self.arrow(escaping, 1)),
        }
    }

    fn jump(&mut self) -> Action {
        match self.random.u32(..10) {
            0..=1 if self.context.in_loop => Action::Break,
            2..=5 if self.context.in_loop => Action::Continue,
            6..=8 if self.context.returns_number => Action::Return(Some(self.number(2))),
            9 if self.context.in_try || self.one_in(8) => Action::Throw(self.anything(1)),
            _ => Action::Print(self.number(2)),
        }
    }

    pub fn variable_of(&mut self, kind: Kind, depth: u32) -> Action {
        let value = self.expression(kind, depth);
        Action::Var(self.declare(kind), value)
    }

    fn attempt(&mut self) -> Action {
        let catches = !self.one_in(3);
        let inside = Context { in_try: catches || self.context.in_try, ..self.context };
        let body = self.scoped(inside, |generator| {
            let mut actions = generator.statements(3);
            let jump = if catches && generator.one_in(2) {
                Action::Throw(generator.anything(1))
            } else {
                generator.jump()
            };
            actions.push(Action::If(generator.condition(1), vec![jump.into()], Vec::new()));
            actions.push(generator.simple_statement());
            actions
        });
        if catches && self.one_in(4) {
            return Action::CatchError(body, self.block(self.context, 2));
        }
        let catch = catches.then(|| self.block(self.context, 2));
        let finally = (!catches || self.one_in(2)).then(|| self.block(self.context, 2));
        Action::Try(body, catch, finally)
    }

    /// How many passes a new loop makes, and the context of its body.
    fn plan_loop(&mut self) -> (u32, Context) {
        let room = REPEAT_LIMIT / self.context.repeats;
        let passes = self.pick(&[2, 3, 5, 12, 50, 150]).min(room.max(2));
        (passes, self.loop_context(passes))
    }

    fn loop_context(&self, passes: u32) -> Context {
        Context {
            repeats: self.context.repeats.saturating_mul(passes),
            in_loop: true,
            ..self.context
        }
    }

    pub fn counted_loop(&mut self, build: impl FnOnce(&mut Self) -> Vec<Action>) -> Action {
        let (passes, context) = self.plan_loop();
        let name = self.fresh_name();
        let (counter, place) = (Expression::from(name), Place::Variable(name));
        let clauses = match self.random.u32(..4) {
            0 => [
                passes.into(),
                counter.binary(self.pick(&[">", ">=", "!="]), 0),
                place.update("-", 1.into()),
            ],
            1 => [
                0.into(),
                Expression::from(passes).binary(">", counter),
                place.update("+", 1.into()),
            ],
            _ => [
                0.into(),
                counter.clone().binary(self.pick(&["<", "<="]), passes),
                place.set(counter.binary("+", 1)),
            ],
        };
        let body = self.scoped(context, |generator| {
            generator.reveal(name, Kind::Counter);
            build(generator)
        });
        Action::For(name, clauses.into(), body)
    }

    fn while_loop(&mut self) -> Vec<Action> {
        let (passes, context) = self.plan_loop();
        let counter = self.declare(Kind::Counter);
        let mut condition = Place::Variable(counter).update("+", 1.into()).binary("<=", passes);
        if self.one_in(2) {
            condition = condition.binary("and", self.condition(1));
        }
        vec![Action::Var(counter, 0.into()), Action::While(condition, self.block(context, 3))]
    }

    fn for_in(&mut self) -> Action {
        let (passes, counted) = self.plan_loop();
        let short = self.loop_context(6);
        let pairs = self.one_in(2);
        let range = |arguments| Expression::Builtin("range", arguments);
        let (sequence, kinds, context) = match self.random.u32(..7) {
            0 | 1 => (self.operand(Kind::List, 1), [Kind::Counter, Kind::Number], short),
            2 => (self.stored(Kind::Text, 1), [Kind::Counter, Kind::Text], short),
            3 => (self.map(1), [Kind::Any, if pairs { Kind::Number } else { Kind::Any }], short),
            4 => {
                let step =
                    Expression::Unary("-", Expression::Number(self.pick(&[1.0, 1.5])).into());
                (range(vec![passes.into(), 0.into(), step]), [Kind::Counter, Kind::Number], counted)
            }
            _ => (range(vec![passes.into()]), [Kind::Counter; 2], counted),
        };
        self.loop_over(sequence, pairs, kinds, context)
    }

    pub fn loop_over(
        &mut self,
        sequence: Expression,
        pairs: bool,
        kinds: [Kind; 2],
        context: Context,
    ) -> Action {
        let (key, item) = (pairs.then(|| self.fresh_name()), self.fresh_name());
        let body = self.scoped(Context { in_loop: true, ..context }, |generator| {
            let first = generator.variables.len();
            if let Some(key) = key {
                generator.reveal(key, kinds[0]);
            }
            generator.reveal(item, kinds[1]);
            let mut actions = generator.statements(3);
            actions.extend(generator.print_variables(first));
            actions
        });
        Action::ForIn(key, item, sequence, body)
    }

    /// Sends instances of many classes through the same sites.
    pub fn polymorphic_loop(&mut self) -> Vec<Action> {
        let classes = self.variables.iter().filter(|variable| variable.kind == Kind::Class);
        let classes: Vec<Name> = classes.map(|variable| variable.name).collect();
        let objects =
            Vec::from_iter(classes.into_iter().map(|class| self.instantiate(class.into(), 0)));
        let (count, pool) = (objects.len() as u32, self.fresh_name());
        let visit = self.counted_loop(|generator| {
            let counter =
                Expression::from(generator.variables.last().expect("the loop's counter").name);
            let chosen = Expression::from(pool).item(counter.binary("%", count)).read();
            let object = generator.declare(Kind::Object);
            let call = Expression::from(object)
                .invoke(generator.pick(&METHODS), vec![generator.number(1)]);
            let sum = Expression::from(object).property("x").read().binary("+", call);
            let mut actions = vec![Action::Var(object, chosen), Action::Print(sum)];
            actions.extend(generator.statements(3));
            actions
        });
        vec![Action::Var(pool, Expression::List(objects)), visit]
    }

    /// Gives an object more fields than it has room for, in a random order, and reads them back.
    fn widen_object(&mut self) -> Vec<Action> {
        let value = self.object(1);
        let object = self.declare(Kind::Object);
        let mut fields = EXTRA_FIELDS.to_vec();
        self.random.shuffle(&mut fields);
        fields.truncate(self.random.usize(1..=fields.len()));
        let place = |field| Expression::from(object).property(field);
        let mut actions = vec![Action::Var(object, value)];
        actions
            .extend(fields.iter().map(|field| Action::Evaluate(place(field).set(self.number(1)))));
        fields.sort_unstable();
        actions.push(Action::Print(Expression::List(
            fields.iter().map(|field| place(field).read()).collect(),
        )));
        actions
    }
}
