//! What each variable of a file is certain to hold, where nothing assigns to it.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;

use super::{Meaning, Members, OwnMembers, Surroundings};
use crate::lexer::{TokenId, Tokens};
use crate::symbols::Symbol;
use crate::tree::{Class, Expression, ExpressionId, Role, Statement, StatementId, Tree, Variable};

/// How many brackets, members and calls are followed to find a meaning.
const MAX_DEPTH: usize = 8;

/// What a file does with one global. A place is a token's index.
#[derive(Clone, Default)]
struct Global {
    /// For each definition, the place from which it has certainly run.
    definitions: Vec<usize>,
    /// The place of the first definition.
    first: usize,
    is_assigned: bool,
    /// The meaning that the last definition gives the global.
    meaning: Meaning,
}

pub struct Bindings<'a> {
    tokens: &'a Tokens<'a>,
    tree: &'a Tree,
    pub surroundings: &'a Surroundings,
    pub own: &'a OwnMembers<'a>,
    is_entry: bool,
    /// Indexed by symbol.
    globals: Vec<Global>,
    locals: Vec<Meaning>,
    /// For each name, a range for each local of that name: from its declaration to the furthest end
    /// of any such scope so far. That lets `is_variable` use a binary search.
    scopes: HashMap<&'a str, Vec<Range<usize>>>,
}

/// The global that a statement of the top level defines.
pub fn defined_global(tree: &Tree, statement: StatementId) -> Option<Symbol> {
    match tree.statements[statement].kind {
        Statement::Define(Variable::Global(name), _) | Statement::Import(_, name) => Some(name),
        Statement::Class(class) => Some(tree.classes[class].name),
        _ => None,
    }
}

impl<'a> Bindings<'a> {
    pub fn new(
        tokens: &'a Tokens<'a>,
        tree: &'a Tree,
        surroundings: &'a Surroundings,
        own: &'a OwnMembers<'a>,
        imports: &[Meaning],
        is_entry: bool,
    ) -> Self {
        let mut bindings = Bindings {
            tokens,
            tree,
            surroundings,
            own,
            is_entry,
            globals: vec![Global::default(); tokens.symbols.len()],
            locals: vec![Meaning::Unknown; tree.locals.len()],
            scopes: HashMap::default(),
        };
        bindings.find_globals();
        bindings.find_scopes();
        bindings.find_meanings(imports);
        bindings
    }

    fn find_globals(&mut self) {
        let tree = self.tree;
        let place = |statement: StatementId| tree.statements[statement].token.index();
        for (index, &statement) in tree.top_level.iter().enumerate() {
            let Some(name) = defined_global(tree, statement) else { continue };
            let global = &mut self.globals[name.index()];
            if global.definitions.is_empty() {
                global.first = place(statement);
            }
            let next_statement = tree.top_level.get(index + 1);
            global.definitions.push(next_statement.map_or(usize::MAX, |&next| place(next)));
        }
        for node in tree.expressions.iter() {
            if let Expression::Assign { target, .. } = node.kind
                && let Expression::Variable(Variable::Global(name)) = tree.expressions[target].kind
            {
                self.globals[name.index()].is_assigned = true;
            }
        }
    }

    fn find_scopes(&mut self) {
        for local in self.tree.locals.iter() {
            let scopes = self.scopes.entry(self.tokens.symbols.text(local.name)).or_default();
            let reach = scopes.last().map_or(0, |last| last.end).max(local.end.index());
            scopes.push(local.token.index()..reach);
        }
    }

    /// Definitions are taken in order, so one that uses a later one stays unknown.
    fn find_meanings(&mut self, imports: &[Meaning]) {
        let mut seen = vec![0; self.globals.len()];
        for node in self.tree.statements.iter() {
            let (variable, meaning) = match node.kind {
                Statement::Define(variable, value) => (variable, self.meaning(value)),
                Statement::Import(index, name) => {
                    (Variable::Global(name), imports[index as usize].clone())
                }
                Statement::Class(class) => {
                    let class = &self.tree.classes[class];
                    (class.variable, self.class_meaning(class))
                }
                _ => continue,
            };
            match variable {
                Variable::Local(local) => self.locals[local.index()] = meaning,
                Variable::Global(name) => {
                    let global = &mut self.globals[name.index()];
                    seen[name.index()] += 1;
                    if seen[name.index()] == global.definitions.len() {
                        global.meaning = meaning;
                    }
                }
            }
        }
    }

    /// A class takes the arguments of its `init`, or else those that its superclass takes.
    fn class_meaning(&mut self, class: &Class) -> Meaning {
        let mut inherited = Meaning::Function(0, 0);
        if let Some((superclass, variable)) = class.superclass {
            inherited = self.meaning(superclass);
            self.locals[variable.index()] = inherited.clone();
        }
        let methods =
            class.methods.ids().map(|id| &self.tree.functions[self.tree.function_lists[id]]);
        let initializer = methods.rev().find(|method| method.role == Role::Initializer);
        initializer.map_or(inherited, |init| takes(init.parameters.len() - 1))
    }

    pub fn meaning(&self, expression: ExpressionId) -> Meaning {
        self.meaning_within(expression, MAX_DEPTH)
    }

    fn meaning_within(&self, expression: ExpressionId, depth: usize) -> Meaning {
        let node = &self.tree.expressions[expression];
        let inner = |part| match depth {
            0 => Meaning::Foreign,
            _ => self.meaning_within(part, depth - 1),
        };
        match node.kind {
            Expression::Variable(variable) => self.variable(variable, node.token),
            Expression::Super { superclass, method: Symbol::INIT, .. } => {
                self.variable(superclass, node.token)
            }
            Expression::Group(value) => inner(value),
            Expression::Function(function) => takes(self.tree.functions[function].parameters.len()),
            Expression::List(_) => self.surroundings.list.clone(),
            Expression::Map(_) => self.surroundings.map.clone(),
            Expression::String(_) | Expression::Template(_) => self.surroundings.string.clone(),
            Expression::Property(object, name) => match inner(object) {
                Meaning::Object(members) => {
                    members.names.get(self.tokens.symbols.text(name)).cloned().unwrap_or_default()
                }
                other => foreign_or_unknown(&other),
            },
            Expression::Call(callee, _) => match self.tree.expressions[callee].kind {
                Expression::Property(object, name)
                    if self.finds_position(name, || inner(object)) =>
                {
                    Meaning::Position
                }
                _ => foreign_or_unknown(&inner(callee)),
            },
            Expression::Index(collection, _) => foreign_or_unknown(&inner(collection)),
            _ => Meaning::Unknown,
        }
    }

    /// Whether `method` is the library's `indexOf` or `lastIndexOf`.
    fn finds_position(&self, method: Symbol, receiver: impl FnOnce() -> Meaning) -> bool {
        let name = self.tokens.symbols.text(method);
        matches!(name, "indexOf" | "lastIndexOf")
            && match receiver() {
                Meaning::Object(members) => !members.is_module,
                Meaning::Foreign => false,
                _ => !self.own.methods.contains(name) && !self.own.fields.contains(name),
            }
    }

    fn variable(&self, variable: Variable, token: TokenId) -> Meaning {
        let name = match variable {
            Variable::Local(local) if self.tree.locals[local].assigned => return Meaning::Unknown,
            Variable::Local(local) => return self.locals[local.index()].clone(),
            Variable::Global(name) => name,
        };
        let global = &self.globals[name.index()];
        match (&global.definitions[..], self.outer(name)) {
            _ if global.is_assigned => Meaning::Unknown,
            ([], Some(outer)) => outer.clone(),
            // Nothing defines it, so the host must.
            ([], None) => Meaning::Foreign,
            ([_], None) => global.meaning.clone(),
            // Code that stands after the last definition can't run before it.
            ([.., last], _) if token.index() >= *last => global.meaning.clone(),
            _ => Meaning::Unknown,
        }
    }

    /// What a name means if the file doesn't define it.
    pub fn outer(&self, name: Symbol) -> Option<&Meaning> {
        let name = self.tokens.symbols.text(name);
        let global = self.surroundings.globals.get(name).filter(|_| self.is_entry);
        global.or_else(|| self.surroundings.builtins.get(name))
    }

    /// The place of the file's first definition of a global.
    pub fn first_definition(&self, name: Symbol) -> Option<usize> {
        let global = &self.globals[name.index()];
        (!global.definitions.is_empty()).then_some(global.first)
    }

    /// Whether a name, written at this token, would be one of the file's own variables.
    pub fn is_variable(&self, name: &str, token: TokenId) -> bool {
        let scopes = self.scopes.get(name).map_or(&[][..], Vec::as_slice);
        let begun = &scopes[..scopes.partition_point(|scope| scope.start < token.index())];
        begun.last().is_some_and(|scope| token.index() < scope.end)
            || self.tokens.symbols.find(name).and_then(|name| self.first_definition(name)).is_some()
    }

    /// Every name that means something at a token.
    pub fn visible_names(&self, token: TokenId) -> impl Iterator<Item = &str> {
        let locals =
            self.tree.locals.iter().filter(move |local| {
                (local.token.index()..local.end.index()).contains(&token.index())
            });
        let own = locals.map(|local| local.name).chain(self.defined_globals());
        let outer = self.surroundings.globals.keys().filter(|_| self.is_entry);
        let outer = outer.chain(self.surroundings.builtins.keys()).map(String::as_str);
        outer.chain(own.map(|name| self.tokens.symbols.text(name)))
    }

    fn defined_globals(&self) -> impl Iterator<Item = Symbol> {
        self.tree.top_level.iter().filter_map(|&statement| defined_global(self.tree, statement))
    }

    /// What an importer of this file gets.
    pub fn as_module(&self, name: &str) -> Meaning {
        let members = self.defined_globals().map(|name| {
            let global = &self.globals[name.index()];
            let meaning =
                if global.is_assigned { Meaning::Unknown } else { global.meaning.clone() };
            (self.tokens.symbols.text(name).to_owned(), meaning)
        });
        let names = members.filter(|(name, _)| !name.starts_with('_')).collect();
        Meaning::Object(Arc::new(Members {
            owner: format!("Module '{name}'"),
            is_module: true,
            names,
        }))
    }
}

fn takes(parameters: usize) -> Meaning {
    Meaning::Function(parameters as u8, parameters as u8)
}

/// What is known of a value that came out of another.
fn foreign_or_unknown(source: &Meaning) -> Meaning {
    match source {
        Meaning::Foreign | Meaning::ForeignFunction(..) => Meaning::Foreign,
        _ => Meaning::Unknown,
    }
}
