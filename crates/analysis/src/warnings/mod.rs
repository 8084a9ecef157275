//! Warnings about code that compiles, but can't be what its writer meant.
//!
//! A false alarm is worse than a miss, so a rule warns only when it is certain.

mod clauses;
mod conditions;
mod duplicates;
mod flow;
mod instances;
mod names;
mod operators;
mod patterns;
mod results;
mod strings;

use cheney_syntax::{MAX_ERRORS, Node, NodeKind, Problem, TokenId, View};

use crate::environment::BasicTypes;
use crate::program::{File, FileId, Program};
use crate::value::{Certainty, Type};

/// The warnings of some of a program's files, each file's in the order of its text. If there are more
/// than [`MAX_ERRORS`], the last one says so.
pub fn warnings(
    program: &Program,
    files: impl IntoIterator<Item = FileId>,
) -> Vec<(FileId, Problem)> {
    let used_classes = instances::used_classes(program);
    let mut found = Vec::new();
    for id in files {
        let file = &program[id];
        let mut check = Check {
            program,
            id,
            file,
            types: program.environment.types,
            used_classes: &used_classes,
            may_expect_error: regions_that_may_expect_errors(file),
            problems: Vec::new(),
            room: MAX_ERRORS + 1 - found.len(),
        };
        file.source.tree.nodes().for_each(|node| check.visit(node));
        check.unused_locals();
        check.duplicate_globals();
        check.flow();
        check.holes();
        check.problems.sort_by_key(|problem| problem.bytes.start);
        found.extend(check.problems.into_iter().map(|problem| (id, problem)));
    }
    if let Some((_, extra)) = found.get_mut(MAX_ERRORS) {
        let message = format!("Too many warnings: only {MAX_ERRORS} are shown.");
        *extra = Problem {
            is_warning: true,
            ..Problem::in_text(extra.position, extra.bytes.clone(), message)
        };
    }
    found
}

/// A warning's message, and its hint.
type Words = (String, Option<String>);

/// The state of checking one file.
struct Check<'p, 'a> {
    program: &'p Program<'a>,
    id: FileId,
    file: &'p File<'a>,
    types: BasicTypes,
    used_classes: &'p [bool],
    /// By node.
    may_expect_error: Vec<bool>,
    problems: Vec<Problem>,
    /// How many more warnings may be given.
    room: usize,
}

impl<'a> Check<'_, 'a> {
    fn visit(&mut self, node: Node<'a>) {
        match node.view() {
            View::Variable => self.global(node),
            View::Property { object, name: Some(name) } => {
                self.member(object, name);
                self.instance_member(node, name);
            }
            View::Super { name: Some(name) } => self.instance_member(node, name),
            View::Call { callee, arguments } => {
                self.argument_count(callee, arguments.parts().count());
                self.result(node, callee, arguments);
                self.string_arguments(callee, arguments);
            }
            View::Binary { left, operator, right } => self.operands(node, left, operator, right),
            View::Assign { target, operator, value } => {
                self.operands(node, target, operator, value);
                self.unpacking(target, value);
            }
            View::Var { name, value: Some(value) } => self.unpacking(name, value),
            View::Try { clauses, .. } => self.catch_clauses(clauses),
            View::Map(entries) => self.duplicate_keys(entries),
            View::Methods(methods) => self.duplicate_methods(methods),
            View::Print(value) => self.output(value),
            _ => {}
        }
        self.conditions_in(node);
    }

    /// Adds a warning. `words` gives its message and hint, which may be slow to find.
    fn warn(&mut self, token: TokenId, words: impl FnOnce(&Self) -> Words) {
        let Some(room) = self.room.checked_sub(1) else { return };
        let (message, hint) = words(self);
        let problem = self.file.source.tree.tokens()[token].problem(message);
        self.problems.push(Problem { hint: hint.map(Into::into), is_warning: true, ..problem });
        self.room = room;
    }

    /// A token as it is written.
    fn text(&self, token: TokenId) -> &'a str {
        let tokens = self.file.source.tree.tokens();
        tokens.text(&tokens[token])
    }

    fn line(&self, token: TokenId) -> u32 {
        self.file.source.tree.tokens()[token].position.line
    }

    /// The type that an expression has if it is not `nil`.
    fn sure_type(&self, node: Node) -> Type {
        self.file.value(node).sure_type()
    }

    /// The type of an expression that is never `nil`, unless that is its type.
    fn certain_type(&self, node: Node) -> Type {
        let value = self.file.value(node);
        if value.certainty == Certainty::Certain { value.of } else { Type::Unknown }
    }

    fn may_expect_error(&self, node: Node) -> bool {
        self.may_expect_error[node.id().index()]
    }

    /// Such as `a list`, for a value of a declared type.
    fn described(&self, object: Type) -> String {
        let Type::Object(id) = object else { return "this".to_owned() };
        match &*self.program.environment[id].name {
            "bytes" => "a value of bytes".to_owned(),
            name if name.starts_with(|first| "aeiouAEIOU".contains(first)) => format!("an {name}"),
            name => format!("a {name}"),
        }
    }
}

/// For each node, whether it may be there just for its error: under a `catch`, or in a function
/// without parameters that is passed to another, as to a test's helper.
fn regions_that_may_expect_errors(file: &File) -> Vec<bool> {
    let nodes = file.source.tree.nodes();
    let mut is_inside = vec![false; nodes.len()];
    for node in nodes.rev() {
        let Some(parent) = node.parent() else { continue };
        let starts_region = match (parent.kind(), node.kind()) {
            (NodeKind::Try, NodeKind::Block) => {
                parent.parts().any(|it| it.kind() == NodeKind::Catch)
            }
            (NodeKind::Arguments, NodeKind::Lambda) => node
                .as_function()
                .is_some_and(|function| function.parameters.parts().next().is_none()),
            _ => false,
        };
        is_inside[node.id().index()] = starts_region || is_inside[parent.id().index()];
    }
    is_inside
}

/// An expression without the brackets around it.
fn ungrouped(mut node: Node<'_>) -> Node<'_> {
    while let View::Group(inner) = node.view() {
        node = inner;
    }
    node
}

fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
