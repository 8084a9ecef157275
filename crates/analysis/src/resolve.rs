//! Ties each name in a file to its variable, and lists the file's functions, classes and members.

use cheney_syntax::{Event, Node, NodeKind, TokenId, TokenKind, View};
use foldhash::HashMap;

use crate::classes::Class;
use crate::program::{
    ClassId, Facts, File, FileId, Function, FunctionId, Program, Site, Source, Variable, VariableId,
};
use crate::value::{Type, Value};

/// Adds a file to a program. Functions, classes and imports get their values here, so that code
/// above them knows them from the first round of inference.
pub(crate) fn resolve<'a>(program: &mut Program<'a>, source: Source<'a>) {
    let tree = source.tree;
    let is_declaration = |node: Node| {
        use NodeKind::{Class, Function, Import, Var};
        matches!(node.kind(), Var | Function | Class | Import)
    };
    let is_script = source.is_entry && !tree.root().parts().all(is_declaration);
    let no_facts = Facts { value: Value::UNKNOWN, variable: None, function: None };
    let first_variable = program.variables.len();
    let file = File {
        source,
        globals: HashMap::default(),
        variables: first_variable..first_variable,
        facts: vec![no_facts; tree.nodes().len()],
        is_closed: is_script && !program.environment.has_host,
    };
    let mut resolver = Resolver {
        id: FileId::new(program.files.len()),
        program,
        file,
        scopes: Vec::new(),
        locals: Vec::new(),
        innermost: vec![None; tree.tokens().symbols.count()],
        functions: Vec::new(),
        imports: 0,
    };
    for event in tree.root().walk() {
        match event {
            Event::Enter(node) => resolver.enter(node),
            Event::Leave(node) => resolver.leave(node),
        }
    }
    let mut file = resolver.file;
    file.variables.end = program.variables.len();
    program.files.push(file);
}

/// A local whose scope is open.
struct Local {
    variable: VariableId,
    /// The index of its name's symbol.
    symbol: usize,
    /// The first token at which its name means it.
    start: TokenId,
    /// The index of the local that its name meant before.
    shadows: Option<usize>,
}

struct Resolver<'p, 'a> {
    program: &'p mut Program<'a>,
    id: FileId,
    file: File<'a>,
    /// The node of each open scope, and the count of locals outside it.
    scopes: Vec<(Node<'a>, usize)>,
    locals: Vec<Local>,
    /// For each symbol, the index of the latest local of that name.
    innermost: Vec<Option<usize>>,
    /// The functions that are open.
    functions: Vec<FunctionId>,
    /// How many imports have been passed.
    imports: usize,
}

impl<'a> Resolver<'_, 'a> {
    fn enter(&mut self, node: Node<'a>) {
        use NodeKind as Kind;
        match node.kind() {
            Kind::Function | Kind::Method | Kind::Lambda => self.enter_function(node),
            Kind::Block | Kind::For | Kind::ForIn | Kind::Catch => self.open_scope(node),
            Kind::Class => self.add_class(node),
            Kind::Import => self.add_import(node),
            Kind::Name => self.declare(node),
            Kind::Variable => self.refer(node),
            Kind::Property | Kind::Super => self.note_member(node),
            Kind::Literal if is_field_test(node) => {
                self.program.member_names.tested.insert(self.file.word(node.token()));
            }
            _ => {}
        }
        self.facts(node).function = self.functions.last().copied();
    }

    fn leave(&mut self, node: Node<'a>) {
        let Some((_, outside)) = self.scopes.pop_if(|(scope, _)| *scope == node) else { return };
        for local in self.locals.drain(outside..).rev() {
            self.innermost[local.symbol] = local.shadows;
        }
        self.functions.pop_if(|&mut function| self.program[function].site.node == node);
    }

    fn facts(&mut self, node: Node) -> &mut Facts {
        &mut self.file.facts[node.id().index()]
    }

    fn open_scope(&mut self, node: Node<'a>) {
        self.scopes.push((node, self.locals.len()));
    }

    fn enter_function(&mut self, node: Node<'a>) {
        let Some(parts) = node.as_function() else { return };
        let id = FunctionId::new(self.program.functions.len());
        let mut class = self.functions.last().and_then(|&outer| self.program[outer].class);
        let value = Value::certain(Type::Function(id));
        self.facts(node).value = value;
        if let Some(name) = parts.name.filter(|name| name.kind() == NodeKind::Name) {
            self.facts(name).value = value;
            if node.kind() == NodeKind::Method {
                class = self.add_method(node, name, id);
            } else {
                // The name belongs to the scope outside the function.
                self.declare(name);
            }
        }
        self.program.functions.push(Function { site: Site { file: self.id, node }, parts, class });
        self.functions.push(id);
        self.open_scope(node);
    }

    fn add_method(&mut self, node: Node<'a>, name: Node<'a>, id: FunctionId) -> Option<ClassId> {
        let declaration = node.parent()?.parent()?;
        let Type::Class(class) = self.file.value(declaration).of else { return None };
        let name = self.file.word(name.token());
        self.program[class].methods.insert(name, id);
        self.program.member_names.methods.entry(name).or_default().push(id);
        Some(class)
    }

    fn add_class(&mut self, node: Node<'a>) {
        let View::Class { name, .. } = node.view() else { return };
        let id = ClassId::new(self.program.classes.len());
        let value = Value::certain(Type::Class(id));
        self.facts(node).value = value;
        self.facts(name).value = value;
        self.program.classes.push(Class::new(id, name.text(), Site { file: self.id, node }));
    }

    fn add_import(&mut self, node: Node<'a>) {
        let View::Import { name, .. } = node.view() else { return };
        if node.parent().is_some_and(|parent| parent.kind() == NodeKind::File) {
            if let Some(&Some(module)) = self.file.source.imports.get(self.imports) {
                self.facts(name).value = Value::certain(Type::Module(module));
            }
            self.imports += 1;
        }
    }

    fn declare(&mut self, name: Node<'a>) {
        let parent = name.parent().map(Node::kind);
        if parent == Some(NodeKind::Method) || self.file.variable(name).is_some() {
            return;
        }
        let variable = match self.scopes.last() {
            Some(&(scope, _)) => self.add_local(name, scope),
            None => {
                self.program.member_names.globals.insert(self.file.word(name.token()));
                self.global(name)
            }
        };
        self.program[variable].definitions.push(name);
        self.program[variable].is_parameter = parent == Some(NodeKind::Parameter);
        self.facts(name).variable = Some(variable);
    }

    fn add_local(&mut self, name: Node<'a>, scope: Node<'a>) -> VariableId {
        let parameter = name.parent().filter(|parent| parent.kind() == NodeKind::Parameter);
        let start = match (scope.view(), parameter.map(Node::view)) {
            (View::ForIn { sequence, .. }, _) => sequence.end(),
            (View::Catch { class: Some(class), .. }, _) => class.end(),
            (_, Some(View::Parameter { default: Some(default), .. })) => default.end(),
            _ => name.token(),
        };
        let variable = self.add_variable(name);
        // A block that lacks its `}` reaches the end of the file, where someone may be typing.
        let tokens = name.tree().tokens();
        let is_unfinished = tokens[scope.end()].kind == TokenKind::End
            && name.tree().problems().last().is_some_and(|problem| problem.incomplete);
        let end = if is_unfinished { scope.end().next() } else { scope.end() };
        self.program[variable].scope = Some(start..end);
        let symbol = tokens[name.token()].symbol.index();
        let shadows = self.innermost[symbol].replace(self.locals.len());
        self.locals.push(Local { variable, symbol, start, shadows });
        variable
    }

    fn add_variable(&mut self, name: Node<'a>) -> VariableId {
        self.program.variables.push(Variable {
            name: self.file.word(name.token()),
            file: self.id,
            definitions: Vec::new(),
            scope: None,
            outer: None,
            is_assigned: false,
            is_read: false,
            is_parameter: false,
        });
        VariableId::new(self.program.variables.len() - 1)
    }

    fn global(&mut self, name: Node<'a>) -> VariableId {
        let word = self.file.word(name.token());
        if let Some(&variable) = self.file.globals.get(word) {
            return variable;
        }
        let variable = self.add_variable(name);
        self.program[variable].outer =
            self.program.environment.find(word, self.file.source.is_entry);
        self.file.globals.insert(word, variable);
        variable
    }

    fn refer(&mut self, name: Node<'a>) {
        let symbol = name.tree().tokens()[name.token()].symbol.index();
        let local_at = |index: Option<usize>| index.map(|index| &self.locals[index]);
        let mut locals = std::iter::successors(local_at(self.innermost[symbol]), |local| {
            local_at(local.shadows)
        });
        let local = locals.find(|local| local.start <= name.token()).map(|local| local.variable);
        let id = local.unwrap_or_else(|| self.global(name));
        self.facts(name).variable = Some(id);
        let variable = &mut self.program[id];
        match assignment_to(name) {
            Some((operator, value)) => {
                variable.is_assigned = true;
                // Assigning `nil` counts as a use: the variable kept an object alive until then.
                variable.is_read |= operator != TokenKind::Equal
                    || matches!(value.view(), View::Literal(TokenKind::Nil));
            }
            None => variable.is_read = true,
        }
    }

    fn note_member(&mut self, node: Node<'a>) {
        let (View::Property { name: Some(name), .. } | View::Super { name: Some(name) }) =
            node.view()
        else {
            return;
        };
        let (name, names) = (self.file.word(name), &mut self.program.member_names);
        let operator = assignment_to(node).map(|(operator, _)| operator);
        if operator.is_some() {
            names.stores.entry(name).or_default().push(Site { file: self.id, node });
        }
        if operator != Some(TokenKind::Equal) {
            names.reads.insert(name);
        }
    }
}

/// The operator and the value, if a node is the target of an assignment. The pattern stands for the
/// value of a target that is in one.
pub(crate) fn assignment_to(node: Node<'_>) -> Option<(TokenKind, Node<'_>)> {
    let parent = node.parent()?;
    match parent.view() {
        View::Pattern(_) | View::Rest(_) => Some((TokenKind::Equal, parent)),
        View::Assign { target, operator, value } if target == node => Some((operator, value)),
        _ => None,
    }
}

/// Whether a literal is the name that a call of `hasField` asks about.
pub fn is_field_test(literal: Node) -> bool {
    is_argument_of("hasField", literal)
}

/// Whether a node is an argument in a call of the variable `function`.
pub(crate) fn is_argument_of(function: &str, node: Node) -> bool {
    let arguments = node.parent().filter(|parent| parent.kind() == NodeKind::Arguments);
    let callee = arguments.and_then(|arguments| arguments.parent()?.parts().next());
    callee.is_some_and(|callee| callee.kind() == NodeKind::Variable && callee.text() == function)
}
