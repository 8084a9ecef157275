//! Builds functions, classes and fibers.

use std::rc::Rc;

use super::{Context, EXTRA_FIELDS, FIELDS, Generator, Kind, METHODS};
use crate::tree::{Action, Class, Expression, Function, Name, Statement};

impl Generator<'_> {
    /// The context of a function's body, if the function is called about `calls` times.
    fn function_context(&self, calls: u32) -> Context {
        Context {
            repeats: self.context.repeats.saturating_mul(calls),
            in_loop: false,
            in_try: false,
            returns_number: true,
            ..self.context
        }
    }

    fn function_with(
        &mut self,
        context: Context,
        kinds: &[Kind],
        build: impl FnOnce(&mut Self, &[Name]) -> Vec<Action>,
    ) -> Rc<Function> {
        self.within(context, |generator| {
            let (mut parameters, mut defaults) = (Vec::new(), Vec::new());
            // Some have a default that calls pass over, and more parameters that calls leave out.
            let extra = [Kind::Number].repeat(generator.pick(&[0, 0, 0, 0, 1, 2]));
            let required = kinds.len() - usize::from(generator.one_in(5));
            for (index, &kind) in kinds.iter().chain(&extra).enumerate() {
                if index >= required {
                    let depth = generator.pick(&[0, 0, 1]);
                    defaults.push(match kind {
                        Kind::Number if generator.readable(Kind::Object).is_some() => {
                            generator.bounded_number(depth)
                        }
                        _ => 1.into(),
                    });
                }
                parameters.push(generator.declare(kind));
            }
            let body = build(generator, &parameters[..kinds.len()]);
            let body = body.into_iter().map(Statement::from).collect();
            Rc::new(Function { parameters, defaults, body, ..Function::default() })
        })
    }

    fn number_body(&mut self, most: u32) -> Vec<Action> {
        let mut actions = if most == 0 { Vec::new() } else { self.statements(most) };
        actions.push(Action::Return(Some(self.bounded_number(2))));
        actions
    }

    pub fn procedure(&mut self) -> Action {
        let context = Context { nesting: 0, ..self.function_context(2) };
        let kinds = [Kind::Number, Kind::Number, Kind::Object];
        let function = self.function_with(context, &kinds, |generator, _| {
            let first = generator.variables.len() - kinds.len();
            let mut actions = generator.statements(7);
            actions.extend(generator.print_variables(first));
            actions.extend(generator.number_body(0));
            actions
        });
        Action::Fun(self.declare(Kind::Procedure), function)
    }

    /// Calls the procedure just declared twice, so that its sites meet what they cached.
    pub fn exercise_procedure(&mut self) -> Vec<Action> {
        let procedure = Expression::from(self.variables.last().expect("the procedure").name);
        let mut call =
            || procedure.clone().call(vec![self.number(0), self.number(0), self.object(1)]);
        vec![Action::Print(call()), Action::Print(call())]
    }

    pub fn local_function(&mut self) -> Action {
        let function =
            self.function_with(self.function_context(20), &[Kind::Number], |generator, _| {
                generator.number_body(2)
            });
        Action::Fun(self.declare(Kind::Function), function)
    }

    /// A function that calls itself with an operand pending, and a call of it.
    pub fn recursion(&mut self) -> Vec<Action> {
        let name = self.fresh_name();
        let function = self.function_with(
            self.function_context(8),
            &[Kind::Counter],
            |generator, parameters| {
                let level = Expression::from(parameters[0]);
                let base = Action::Return(Some(generator.number(1)));
                let mut actions =
                    vec![Action::If(level.clone().binary("<", 1), vec![base.into()], Vec::new())];
                actions.extend(generator.statements(2));
                let deeper = Expression::from(name).call(vec![level.binary("-", 1)]);
                actions.push(Action::Return(Some(
                    generator.number(1).binary("+", deeper).binary("-", generator.number(0)),
                )));
                actions
            },
        );
        let call = Expression::from(name).call(vec![self.random.u32(1..9).into()]);
        vec![Action::Fun(name, function), Action::Print(call)]
    }

    /// A fiber, started and then either left for later code or run through by a loop.
    pub fn fiber(&mut self) -> Vec<Action> {
        let context = Context { in_fiber: true, ..self.function_context(1) };
        let function = self.function_with(context, &[Kind::Number], |generator, _| {
            let pause = |generator: &mut Self| {
                let pending = generator.number(1);
                Action::Print(
                    pending.binary("+", generator.fiber_switch(1).expect("a fiber can yield")),
                )
            };
            let mut actions = vec![pause(generator)];
            actions.push(generator.counted_loop(|generator| {
                let mut actions = generator.statements(2);
                actions.push(pause(generator));
                actions
            }));
            actions.extend(generator.number_body(2));
            actions
        });
        let (body, argument) = (self.fresh_name(), self.number(1));
        let name = self.declare(Kind::Fiber);
        let fiber = Expression::from(name);
        let mut actions = vec![
            Action::Fun(body, function),
            Action::Var(name, Expression::Builtin("Fiber", vec![body.into()])),
            Action::Print(fiber.clone().invoke("resume", vec![argument])),
        ];
        if self.one_in(2) {
            let context =
                Context { repeats: self.context.repeats.saturating_mul(50), ..self.context };
            let pairs = self.one_in(3);
            actions.push(self.loop_over(fiber, pairs, [Kind::Counter, Kind::Number], context));
        }
        actions
    }

    pub fn class(&mut self) -> Action {
        let superclass =
            self.find(|variable| variable.kind == Kind::Class).filter(|_| self.one_in(2));
        let inherits = superclass.is_some();
        // Methods are called from hot loops, so they are kept flat and short.
        let context = Context {
            nesting: 3,
            methods: 0,
            in_subclass: inherits,
            in_fiber: false,
            ..self.function_context(100)
        };
        let mut methods = Vec::new();
        if !inherits || self.one_in(2) {
            methods.push(("init", self.initialiser(Context { returns_number: false, ..context })));
        }
        for (rank, name) in METHODS.into_iter().enumerate() {
            if inherits && self.one_in(2) {
                continue;
            }
            let method = self.function_with(
                Context { methods: rank, ..context },
                &[Kind::Number],
                |generator, _| {
                    generator.reveal(Name::THIS, Kind::Object);
                    match generator.random.u32(..4) {
                        0 => vec![Action::Return(Some(
                            Expression::from(Name::THIS).property(generator.pick(&FIELDS)).read(),
                        ))],
                        1 if inherits => {
                            let inherited = Expression::Super(name).call(vec![generator.number(1)]);
                            vec![Action::Return(Some(generator.number(1).binary("+", inherited)))]
                        }
                        choice => generator.number_body(choice - 1),
                    }
                },
            );
            methods.push((name, method));
        }
        if self.one_in(3) {
            let parts =
                vec![self.text_literal(), Expression::from(Name::THIS).property("y").read()];
            let body = vec![Action::Return(Some(Expression::Template(parts))).into()];
            methods.push(("toString", Rc::new(Function { body, ..Function::default() })));
        }
        let name = self.declare(Kind::Class);
        Action::Class(Rc::new(Class { name, superclass, methods }))
    }

    /// Stores fields in a random order. A trivial one stores only parameters and constants.
    fn initialiser(&mut self, context: Context) -> Rc<Function> {
        let trivial = self.readable(Kind::Class).is_none() || self.one_in(2);
        self.function_with(context, &[Kind::Number; 2], |generator, parameters| {
            // In a class declared inside a method, the outer `this` is out of reach.
            let outer = generator.variables.clone();
            generator.variables.retain(|variable| variable.name != Name::THIS);
            let mut actions = generator.field_stores(parameters, trivial);
            generator.variables = outer;
            if !trivial {
                generator.reveal(Name::THIS, Kind::Object);
                if generator.one_in(3) {
                    actions.push(Action::If(
                        generator.condition(0),
                        vec![Action::Return(None).into()],
                        Vec::new(),
                    ));
                }
                actions.extend(generator.statements(1));
            }
            actions
        })
    }

    fn field_stores(&mut self, parameters: &[Name], trivial: bool) -> Vec<Action> {
        let mut actions = Vec::new();
        let mut fields = FIELDS.to_vec();
        if self.context.in_subclass {
            let arguments = parameters.iter().rev().map(|name| Expression::from(*name)).collect();
            actions.push(Action::Evaluate(Expression::Super("init").call(arguments)));
            fields.clear();
        }
        for _ in 0..self.pick(&[0, 0, 1, 3, 9]) {
            fields.push(if self.one_in(6) { self.pick(&FIELDS) } else { self.pick(&EXTRA_FIELDS) });
        }
        self.random.shuffle(&mut fields);
        for field in fields {
            let value = match self.random.u32(..4) {
                0 => self.random.u32(..10).into(),
                1 | 2 if !trivial => self.number(1),
                _ => self.pick(parameters).into(),
            };
            actions.push(Action::Evaluate(Expression::from(Name::THIS).property(field).set(value)));
        }
        actions
    }
}
