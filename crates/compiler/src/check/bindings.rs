//! What each variable of a file is certain to hold, where nothing assigns to it.

use std::ops::Range;
use std::sync::Arc;

use cheney_syntax::{Symbol, TokenId, Tokens};
use foldhash::HashMap;

use super::{Environment, Members, OwnMembers, Owner, Returns, StaticType};
use crate::tree::{Class, Expression, ExpressionId, Role, Statement, StatementId, Tree, Variable};

/// How many brackets, members and calls are followed to find a type.
const MAX_DEPTH: usize = 8;

/// What a file does with one global. A place is a token's index.
#[derive(Clone, Default)]
struct Global {
    /// For each definition, the place from which it has certainly run.
    definitions: Vec<usize>,
    /// The place of the first definition.
    first: usize,
    is_assigned: bool,
    /// The type that the last definition gives the global.
    static_type: StaticType,
}

pub struct Bindings<'a> {
    tokens: &'a Tokens<'a>,
    tree: &'a Tree,
    pub environment: &'a Environment,
    pub own: &'a OwnMembers<'a>,
    is_entry: bool,
    /// Indexed by symbol.
    globals: Vec<Global>,
    locals: Vec<StaticType>,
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
        environment: &'a Environment,
        own: &'a OwnMembers<'a>,
        imports: &[StaticType],
        is_entry: bool,
    ) -> Self {
        let mut bindings = Bindings {
            tokens,
            tree,
            environment,
            own,
            is_entry,
            globals: vec![Global::default(); tokens.symbols.count()],
            locals: vec![StaticType::Unknown; tree.locals.len()],
            scopes: HashMap::default(),
        };
        bindings.find_globals();
        bindings.find_scopes();
        bindings.find_types(imports);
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
    fn find_types(&mut self, imports: &[StaticType]) {
        let mut seen = vec![0; self.globals.len()];
        for node in self.tree.statements.iter() {
            let (variable, static_type) = match node.kind {
                Statement::Define(variable, value) => (variable, self.type_of(value)),
                Statement::Import(index, name) => {
                    (Variable::Global(name), imports[index as usize].clone())
                }
                Statement::Class(class) => {
                    let class = &self.tree.classes[class];
                    (class.variable, self.class_type(class))
                }
                _ => continue,
            };
            match variable {
                Variable::Local(local) => self.locals[local.index()] = static_type,
                Variable::Global(name) => {
                    let global = &mut self.globals[name.index()];
                    seen[name.index()] += 1;
                    if seen[name.index()] == global.definitions.len() {
                        global.static_type = static_type;
                    }
                }
            }
        }
    }

    /// A class takes the arguments of its `init`, or else those that its superclass takes.
    fn class_type(&mut self, class: &Class) -> StaticType {
        let mut inherited = StaticType::Function(0, 0);
        if let Some((superclass, variable)) = class.superclass {
            inherited = self.type_of(superclass);
            self.locals[variable.index()] = inherited.clone();
        }
        let methods =
            class.methods.ids().map(|id| &self.tree.functions[self.tree.function_lists[id]]);
        let initializer = methods.rev().find(|method| method.role == Role::Initializer);
        initializer.map_or(inherited, |init| takes(init.parameters.len() - 1))
    }

    pub fn type_of(&self, expression: ExpressionId) -> StaticType {
        self.type_within(expression, MAX_DEPTH)
    }

    fn type_within(&self, expression: ExpressionId, depth: usize) -> StaticType {
        let node = &self.tree.expressions[expression];
        let inner = |part| match depth {
            0 => StaticType::Foreign,
            _ => self.type_within(part, depth - 1),
        };
        match node.kind {
            Expression::Variable(variable) => self.variable(variable, node.token),
            Expression::Super { superclass, method: Symbol::INIT, .. } => {
                self.variable(superclass, node.token)
            }
            Expression::Group(value) => inner(value),
            Expression::Function(function) => takes(self.tree.functions[function].parameters.len()),
            Expression::List(_) => self.environment.list.clone(),
            Expression::Map(_) => self.environment.map.clone(),
            Expression::String(_) | Expression::Template(_) => self.environment.string.clone(),
            Expression::Property(object, name) => match inner(object) {
                StaticType::Object(members) => {
                    members.names.get(self.tokens.symbols.text(name)).cloned().unwrap_or_default()
                }
                other => foreign_or_unknown(&other),
            },
            Expression::Call(callee, _) => match self.tree.expressions[callee].kind {
                Expression::Property(object, name) => match inner(object) {
                    StaticType::Unknown if self.finds_position(name) => StaticType::Position,
                    receiver => match receiver.member(self.tokens.symbols.text(name)) {
                        Some(method) => self.result_of(method),
                        None => foreign_or_unknown(&receiver),
                    },
                },
                _ => self.result_of(&inner(callee)),
            },
            Expression::Index(collection, _) => foreign_or_unknown(&inner(collection)),
            _ => StaticType::Unknown,
        }
    }

    fn result_of(&self, callee: &StaticType) -> StaticType {
        let StaticType::Builtin { returns, .. } = callee else { return foreign_or_unknown(callee) };
        match returns {
            Returns::Unknown => StaticType::Unknown,
            Returns::List => self.environment.list.clone(),
            Returns::Map => self.environment.map.clone(),
            Returns::String => self.environment.string.clone(),
            Returns::Position => StaticType::Position,
        }
    }

    /// Whether a method of an unknown receiver can only be one of the library's searches, such as
    /// `indexOf`. Strings have all of those.
    fn finds_position(&self, method: Symbol) -> bool {
        let name = self.tokens.symbols.text(method);
        let method = self.environment.string.member(name);
        matches!(method, Some(StaticType::Builtin { returns: Returns::Position, .. }))
            && !self.own.methods.contains(name)
            && !self.may_be_field(name)
    }

    /// Whether a member of an unknown receiver may be a field of the program's or the host's.
    pub fn may_be_field(&self, name: &str) -> bool {
        self.environment.has_host || self.own.fields.contains(name)
    }

    fn variable(&self, variable: Variable, token: TokenId) -> StaticType {
        let name = match variable {
            Variable::Local(local) if self.tree.locals[local].assigned => {
                return StaticType::Unknown;
            }
            Variable::Local(local) => return self.locals[local.index()].clone(),
            Variable::Global(name) => name,
        };
        let global = &self.globals[name.index()];
        match (&global.definitions[..], self.outer(name)) {
            _ if global.is_assigned => StaticType::Unknown,
            ([], Some(outer)) => outer.clone(),
            // Nothing defines it, so the host must.
            ([], None) => StaticType::Foreign,
            ([_], None) => global.static_type.clone(),
            // Code that stands after the last definition can't run before it.
            ([.., last], _) if token.index() >= *last => global.static_type.clone(),
            _ => StaticType::Unknown,
        }
    }

    /// What a name means if the file doesn't define it.
    pub fn outer(&self, name: Symbol) -> Option<&StaticType> {
        let name = self.tokens.symbols.text(name);
        let global = self.environment.globals.get(name).filter(|_| self.is_entry);
        global.or_else(|| self.environment.builtins.get(name))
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
        let outer = self.environment.globals.keys().filter(|_| self.is_entry);
        let outer = outer.chain(self.environment.builtins.keys()).map(String::as_str);
        outer.chain(own.map(|name| self.tokens.symbols.text(name)))
    }

    fn defined_globals(&self) -> impl Iterator<Item = Symbol> {
        self.tree.top_level.iter().filter_map(|&statement| defined_global(self.tree, statement))
    }

    /// What an importer of this file gets.
    pub fn as_module(&self, name: &str) -> StaticType {
        let members = self.defined_globals().map(|name| {
            let global = &self.globals[name.index()];
            let static_type =
                if global.is_assigned { StaticType::Unknown } else { global.static_type.clone() };
            (self.tokens.symbols.text(name).to_owned(), static_type)
        });
        let names = members.filter(|(name, _)| !name.starts_with('_')).collect();
        StaticType::Object(Arc::new(Members { owner: Owner::Module(name.to_owned()), names }))
    }
}

fn takes(parameters: usize) -> StaticType {
    StaticType::Function(parameters as u8, parameters as u8)
}

/// What is known of a value that came out of another.
fn foreign_or_unknown(source: &StaticType) -> StaticType {
    match source {
        StaticType::Foreign | StaticType::ForeignFunction(..) => StaticType::Foreign,
        _ => StaticType::Unknown,
    }
}
