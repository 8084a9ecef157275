//! Finds what each expression gives.
//!
//! A *round* goes over every node, children first. What it can't learn from a node's children, it
//! reads from the [`Summary`] that the round before made: all that is stored in each variable and
//! each field, and all that each function returns. The first round's summary knows nothing, so
//! every round is right, and each may know more than the last. A few rounds find nearly all there is.

mod operators;
mod properties;

use cheney_syntax::{Node, NodeKind, TokenKind, View};
use foldhash::HashMap;

use crate::declarations::DeclarationKind;
use crate::program::{ClassId, FileId, FunctionId, Program, Site, VariableId};
use crate::value::{Certainty, Type, Value};

/// How many rounds there are, and so how many fields and results a type is followed through.
const ROUNDS: usize = 4;

/// All the values that a round saw go into each place.
#[derive(Default, PartialEq)]
pub(crate) struct Summary<'a> {
    variables: Vec<Option<Value>>,
    results: Vec<Option<Value>>,
    /// By family and name. A store into what may be an instance of any class has no family.
    fields: HashMap<(Option<ClassId>, &'a str), Option<Value>>,
}

impl Summary<'_> {
    fn variable(&self, variable: VariableId) -> Value {
        self.variables.get(variable.index()).copied().flatten().unwrap_or(Value::UNKNOWN)
    }

    pub fn result(&self, function: FunctionId) -> Value {
        self.results.get(function.index()).copied().flatten().unwrap_or(Value::UNKNOWN)
    }

    pub fn field(&self, family: Option<ClassId>, name: &str) -> Option<Value> {
        self.fields.get(&(family, name)).copied().flatten()
    }
}

fn add(place: &mut Option<Value>, value: Value) {
    // Arithmetic may turn a stored position into any number.
    let value = if value.of == Type::Position { value.as_guess() } else { value };
    *place = Some(place.map_or(value, |earlier| earlier.or(value)));
}

pub(crate) fn infer(program: &mut Program) {
    let mut unsettled: Vec<Vec<Node>> =
        program.files.iter().map(|file| file.source.tree.nodes().collect()).collect();
    for count in 0..ROUNDS {
        let next = Summary {
            variables: vec![None; program.variables.len()],
            results: vec![None; program.functions.len()],
            fields: HashMap::default(),
        };
        let mut round = Round { program, file: FileId::new(0), knows_classes: count > 0, next };
        for file in round.program.files() {
            round.file = file;
            unsettled[file.index()].retain(|&node| round.visit(node) == Outcome::MayChange);
        }
        let next = round.next;
        if count == 0 {
            program.link_classes();
        } else if next == program.summary {
            break;
        }
        program.summary = next;
    }
    list_stores(program);
}

fn list_stores(program: &mut Program) {
    let mut stores: Vec<Site> = program.member_names.stores.values().flatten().copied().collect();
    stores.sort_by_key(|store| (store.file, store.node.id()));
    for store in stores {
        if let Some(class) = program.receiver(store).of.instance_class() {
            program[class].stores.push(store);
        }
    }
}

/// Whether later rounds need to visit a node again. About half of all nodes are settled by the first.
#[derive(PartialEq)]
enum Outcome {
    Settled,
    MayChange,
}

struct Round<'p, 'a> {
    program: &'p mut Program<'a>,
    file: FileId,
    /// Superclasses are found by the first round, so that round can't look into an instance.
    knows_classes: bool,
    next: Summary<'a>,
}

impl<'a> Round<'_, 'a> {
    fn value(&self, node: Node) -> Value {
        self.program[self.file].value(node)
    }

    fn set(&mut self, node: Node, value: Value) {
        self.program[self.file].facts[node.id().index()].value = value;
    }

    fn settle(&mut self, node: Node, of: Type) -> Outcome {
        self.set(node, if of == Type::Unknown { Value::UNKNOWN } else { Value::certain(of) });
        Outcome::Settled
    }

    fn visit(&mut self, node: Node<'a>) -> Outcome {
        let types = &self.program.environment.types;
        let value = match node.view() {
            View::Literal(TokenKind::Nil) => return self.settle(node, Type::Nil),
            View::Literal(TokenKind::True | TokenKind::False) => {
                return self.settle(node, types.bool);
            }
            View::Literal(TokenKind::String) | View::Template(_) => {
                return self.settle(node, types.string);
            }
            View::Literal(_) => return self.settle(node, types.number),
            View::List(_) => return self.settle(node, types.list),
            View::Map(_) => return self.settle(node, types.map),
            View::This => {
                return self
                    .settle(node, self.class_around(node).map_or(Type::Unknown, Type::Descendant));
            }
            View::Variable => self.variable(node),
            View::Super { name: Some(name) } => self.super_method(node, name),
            View::Property { object, name: Some(name) } => self.property(node, object, name),
            View::Call { callee, arguments } => self.call(self.value(callee), arguments),
            View::Index { collection, .. } => self.item(self.value(collection)),
            View::Group(inner) => self.value(inner),
            View::Unary { operator, operand } => self.unary(operator, self.value(operand)),
            View::Binary { left, operator, right } => {
                self.binary(self.value(left), operator, self.value(right))
            }
            View::Conditional { then, otherwise, .. } => self.value(then).or(self.value(otherwise)),
            View::Assign { target, operator, value } => self.assign(target, operator, value),
            other => return self.visit_statement(node, other),
        };
        self.set(node, value);
        Outcome::MayChange
    }

    fn visit_statement(&mut self, node: Node<'a>, view: View<'a>) -> Outcome {
        let types = &self.program.environment.types;
        match view {
            View::Var { name, value } => {
                self.set(name, value.map_or(Value::NIL, |value| self.value(value)));
            }
            View::ForIn { first, second: None, sequence, .. } => {
                let sequence = self.value(sequence);
                let is_range = sequence.of == types.range;
                let number = Value::certain(types.number).at_most(usable(sequence));
                self.set(first, if is_range { number } else { self.item(sequence) });
            }
            View::Pattern(targets) => {
                for target in targets.filter(|target| target.kind() != NodeKind::Name) {
                    self.assign(target, TokenKind::Equal, node);
                }
            }
            View::Rest(target) => {
                self.set(node, Value::certain(types.list));
                match target.kind() {
                    NodeKind::Name => self.set(target, self.value(node)),
                    _ => _ = self.assign(target, TokenKind::Equal, node),
                }
            }
            View::Parameter { name, default: Some(default) } => {
                self.set(name, self.value(default).as_guess());
            }
            View::Catch { name: Some(name), class, .. } => {
                self.set(name, self.caught(class.map_or(Value::UNKNOWN, |it| self.value(it))));
            }
            View::Return(value) => {
                self.give(node, value.map_or(Value::NIL, |value| self.value(value)));
            }
            View::Function(function) | View::Method(function) | View::Lambda(function) => {
                self.end_function(function.body);
            }
            View::File(_) => self.end_file(),
            _ => return Outcome::Settled,
        }
        Outcome::MayChange
    }

    /// What a `catch` clause takes, given the value of its class.
    fn caught(&self, class: Value) -> Value {
        let environment = self.program.environment;
        match class.of {
            Type::Class(id) => this(id).at_most(usable(class)),
            // A subclass may have more members.
            Type::Declared(id) => environment[id].gives.as_guess(),
            _ => Value::certain(environment.types.error).as_guess(),
        }
    }

    fn end_function(&mut self, body: Node<'a>) {
        if body.kind() != NodeKind::Block {
            return self.give(body.parent().unwrap_or(body), self.value(body));
        }
        let last = body.parts().last().map(Node::kind);
        if !matches!(last, Some(NodeKind::Return | NodeKind::Throw)) {
            self.give(body, Value::NIL);
        }
    }

    /// Adds what declarations give their variables to what assignments have stored in them.
    fn end_file(&mut self) {
        let (program, file) = (&*self.program, &self.program[self.file]);
        for index in file.variables.clone() {
            let variable = &program[VariableId::new(index)];
            let defined = variable.definitions.iter().map(|&name| file.value(name));
            let outer = variable.outer.map(|outer| program.environment.value_of(outer));
            let unknown = variable.definitions.is_empty().then_some(Value::UNKNOWN);
            for value in defined.chain(outer).chain(unknown) {
                add(&mut self.next.variables[index], value);
            }
        }
    }

    /// Notes a result of the function that has `node`.
    fn give(&mut self, node: Node, value: Value) {
        let Some(id) = self.program[self.file].function(node) else { return };
        let function = &self.program[id];
        let instance = function.class.filter(|_| function.is_initializer()).map(this);
        add(&mut self.next.results[id.index()], instance.unwrap_or(value));
    }

    fn class_around(&self, node: Node) -> Option<ClassId> {
        self.program[self.program[self.file].function(node)?].class
    }

    fn variable(&self, name: Node) -> Value {
        let Some(id) = self.program[self.file].variable(name) else { return Value::UNKNOWN };
        let variable = &self.program[id];
        let value = self.program.value_of(id);
        // Code that stands after a global's last definition can't run before it.
        let is_redefined = variable.definitions.len() + usize::from(variable.outer.is_some()) > 1;
        match variable.definitions.last().and_then(|name| name.holder()) {
            Some(last) if is_redefined && name.token() < last.end() => value.as_guess(),
            _ => value,
        }
    }

    fn call(&mut self, callee: Value, arguments: Node<'a>) -> Value {
        let program = &*self.program;
        let (result, receiver) = match callee.of {
            Type::Function(function) => (program.result_of(function), Some(callee.of)),
            Type::Class(class) => {
                (Value::certain(Type::Instance(class)), program.initializer(class))
            }
            Type::Declared(id)
                if program.environment[id].declaration.kind != DeclarationKind::Module =>
            {
                (program.environment[id].gives, None)
            }
            _ => (Value::UNKNOWN, None),
        };
        // A function may have callers that are unseen, so this only gives its parameters guesses.
        if let Some(Type::Function(function)) = receiver {
            let function = &program[function];
            for (parameter, argument) in function.parameters().zip(arguments.parts()) {
                if let Some(parameter) = program[function.site.file].variable(parameter) {
                    let value = self.value(argument);
                    add(&mut self.next.variables[parameter.index()], value);
                }
            }
        }
        result.at_most(usable(callee))
    }

    /// The items of a string are strings. Those of other collections are not followed.
    fn item(&self, collection: Value) -> Value {
        match collection.of == self.program.environment.types.string {
            true => Value { certainty: usable(collection), ..collection },
            false => Value::UNKNOWN,
        }
    }

    fn assign(&mut self, target: Node<'a>, operator: TokenKind, value: Node<'a>) -> Value {
        let stored = match operator {
            TokenKind::Equal => self.value(value),
            // `+=` and its kin leave a number a number, and a string a string, or else they fail.
            _ if self.is_plain_operand(self.value(value)) => return self.value(target),
            _ => Value::UNKNOWN,
        };
        if let Some(variable) = self.program[self.file].variable(target) {
            add(&mut self.next.variables[variable.index()], stored);
        } else if let View::Property { object, name: Some(name) } = target.view() {
            let name = self.program[self.file].word(name);
            let object = self.value(object);
            let class = object.of.instance_class().map(|class| &self.program[class]);
            let class = class.filter(|_| self.knows_classes);
            if let Some(class) = class {
                add(self.next.fields.entry((Some(class.family), name)).or_default(), stored);
            }
            if object.certainty == Certainty::Likely || class.is_none_or(|it| it.has_unknown_base())
            {
                add(self.next.fields.entry((None, name)).or_default(), stored);
            }
        }
        stored
    }
}

impl<'a> Program<'a> {
    /// What a variable holds once all its declarations have run.
    pub fn value_of(&self, id: VariableId) -> Value {
        let variable = &self[id];
        match (variable.definitions.last(), variable.outer) {
            _ if variable.is_assigned || variable.is_parameter => self.summary.variable(id),
            (Some(&name), _) => self[variable.file].value(name),
            (None, Some(outer)) => self.environment.value_of(outer),
            (None, None) => Value::UNKNOWN,
        }
    }

    /// What stands before the dot of a property. For `super.name`, it is an instance of exactly the
    /// superclass.
    pub fn receiver(&self, Site { file, node }: Site) -> Value {
        if let View::Property { object, .. } = node.view() {
            return self[file].value(object);
        }
        let class = self[file].function(node).and_then(|function| self[function].class);
        match class.and_then(|class| self[class].superclass) {
            Some(superclass) => Value::certain(Type::Instance(superclass)),
            None => Value::UNKNOWN,
        }
    }
}

fn this(class: ClassId) -> Value {
    Value::certain(Type::Descendant(class))
}

/// How certain a value's type is after a use that would have failed if the value were `nil`.
fn usable(value: Value) -> Certainty {
    if value.certainty == Certainty::Likely { Certainty::Likely } else { Certainty::Certain }
}
