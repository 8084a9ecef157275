//! Builds random programs.
//!
//! Variables and expressions have kinds, so that most operations succeed and a program gets
//! somewhere. Loops are bounded by counters that nothing else assigns.

mod declaration;
mod expression;
mod number;
mod pattern;
mod statement;

use fastrand::Rng;

use crate::tree::{Action, Expression, Name, Statement, Word};

/// What a variable holds or an expression gives.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Number,
    /// A loop's counter: a small whole number.
    Counter,
    Text,
    /// Three numbers or more.
    List,
    /// From keys to numbers.
    Map,
    /// An instance with the numbers `x` and `y` and all of `METHODS`.
    Object,
    /// From a number to a number.
    Function,
    /// A function from two numbers and an object to a number.
    Procedure,
    /// Makes an object from two numbers.
    Class,
    /// Yields and returns numbers.
    Fiber,
    /// Anything that prints.
    Any,
}

/// Methods from a number to a number. Each may invoke only those before it.
const METHODS: [Word; 3] = ["a", "b", "c"];
const FIELDS: [Word; 2] = ["x", "y"];
/// Number fields that an object may lack.
const EXTRA_FIELDS: [Word; 12] = ["f", "g", "h", "i", "j", "k", "l", "m", "n", "o", "p", "q"];
const VARIABLE_KINDS: [Kind; 11] = {
    use Kind::{Any, Function, List, Map, Number, Object, Text};
    [Number, Number, Number, Number, Text, List, Map, Object, Object, Function, Any]
};

#[derive(Clone, Copy)]
struct Variable {
    name: Name,
    kind: Kind,
    assignable: bool,
}

/// What surrounds the code being built.
#[derive(Clone, Copy, Default)]
struct Context {
    /// How many blocks enclose it.
    nesting: u32,
    /// About how many times it runs, for each run of the top-level statement that holds it.
    repeats: u32,
    /// How many of `METHODS` it may invoke.
    methods: usize,
    in_loop: bool,
    in_try: bool,
    returns_number: bool,
    in_subclass: bool,
    in_fiber: bool,
}

struct Generator<'a> {
    random: &'a mut Rng,
    variables: Vec<Variable>,
    context: Context,
    last_name: Name,
    /// One operand in this many is of the wrong kind.
    fault_odds: u32,
}

/// The next program that `random` leads to.
pub fn program(random: &mut Rng) -> Vec<Statement> {
    let fault_odds = [60, 250, 2000][random.usize(..3)];
    let context = Context { repeats: 1, methods: METHODS.len(), ..Context::default() };
    Generator { random, variables: Vec::new(), context, last_name: Name::SUPER, fault_odds }
        .program()
}

impl Generator<'_> {
    fn program(&mut self) -> Vec<Statement> {
        let mut program = Vec::new();
        for kind in [Kind::Number, Kind::Number, Kind::Text, Kind::List] {
            program.push(self.variable_of(kind, 0));
        }
        for _ in 0..self.random.u32(1..10) {
            program.push(self.class());
        }
        for kind in [Kind::Map, Kind::Object, Kind::Object] {
            program.push(self.variable_of(kind, 0));
        }
        for _ in 0..self.random.u32(6..14) {
            program.extend(self.section());
        }
        program.extend(self.print_variables(0));
        if self.one_in(3) {
            // With nothing to catch it, a fault here ends the program.
            self.fault_odds = 10;
            program.extend(self.statements(4));
        }
        program.into_iter().map(Statement::from).collect()
    }

    /// A part of the top level. It catches its own errors, so that the later parts run too.
    fn section(&mut self) -> Vec<Action> {
        let (mut actions, body) = match self.random.u32(..5) {
            0 => (Vec::new(), self.block(self.context, 4)),
            1 => (Vec::new(), self.scoped(self.context, Self::polymorphic_loop)),
            _ => (vec![self.procedure()], self.scoped(self.context, Self::exercise_procedure)),
        };
        actions.push(Action::Try(body, Some(Vec::new()), None));
        actions
    }

    /// Prints the variables declared since there were `first`, so that a wrong one is seen.
    fn print_variables(&mut self, first: usize) -> Option<Action> {
        let mut values = Vec::new();
        for variable in &self.variables[first..] {
            let value = Expression::from(variable.name);
            match variable.kind {
                Kind::Object => {
                    values.extend(FIELDS.map(|field| value.clone().property(field).read()))
                }
                Kind::Number | Kind::Text | Kind::Any => values.push(value),
                // Inside a loop these could be long, and printed often.
                Kind::List | Kind::Map if self.context.repeats == 1 => values.push(value),
                _ => {}
            }
        }
        (!values.is_empty()).then_some(Action::Print(Expression::List(values)))
    }

    /// Builds something in `context`, and then forgets the variables that it declared.
    fn within<T>(&mut self, context: Context, build: impl FnOnce(&mut Self) -> T) -> T {
        let outer = (self.context, self.variables.len());
        self.context = Context { nesting: context.nesting + 1, ..context };
        let built = build(self);
        self.context = outer.0;
        self.variables.truncate(outer.1);
        built
    }

    fn scoped(
        &mut self,
        context: Context,
        build: impl FnOnce(&mut Self) -> Vec<Action>,
    ) -> Vec<Statement> {
        self.within(context, build).into_iter().map(Statement::from).collect()
    }

    fn fresh_name(&mut self) -> Name {
        self.last_name.0 += 1;
        self.last_name
    }

    fn declare(&mut self, kind: Kind) -> Name {
        let name = self.fresh_name();
        self.reveal(name, kind);
        name
    }

    /// Lets later code use a variable. Some are never assigned, so closures can copy them.
    fn reveal(&mut self, name: Name, kind: Kind) {
        let assignable = name != Name::THIS && VARIABLE_KINDS.contains(&kind) && !self.one_in(5);
        self.variables.push(Variable { name, kind, assignable });
    }

    /// A variable in sight, most likely a recent one.
    fn find(&mut self, wanted: impl Fn(&Variable) -> bool) -> Option<Name> {
        let names = Vec::from_iter(
            self.variables.iter().filter(|variable| wanted(variable)).map(|variable| variable.name),
        );
        let recent = if self.one_in(2) { names.len().saturating_sub(2) } else { 0 };
        self.random.choice(&names[recent..]).copied()
    }

    fn readable(&mut self, kind: Kind) -> Option<Expression> {
        self.find(|variable| variable.kind == kind).map(Expression::from)
    }

    fn assignable(&mut self, kind: Kind) -> Option<Name> {
        self.find(|variable| variable.kind == kind && variable.assignable)
    }

    fn one_in(&mut self, odds: u32) -> bool {
        self.random.u32(..odds) == 0
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }
}
