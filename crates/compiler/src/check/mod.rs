//! Warnings about code that compiles, but can't be what its writer meant.
//!
//! A false alarm is worse than a miss, so a rule warns only when it is certain. Each rule scans the
//! tree's flat storage, so deep nesting can't overflow the native stack.

mod bindings;
mod comparisons;
mod flow;
mod names;
mod results;
mod static_type;
mod strings;

use std::sync::Arc;

use cheney_syntax::{Problem, TokenId, Tokens};
use foldhash::HashSet;

use self::bindings::Bindings;
pub use self::static_type::{Environment, Members, Owner, Returns, StaticType};
use crate::diagnostic::Diagnostic;
use crate::limits::MAX_ERRORS;
use crate::linker::Mode;
use crate::lower::{Lowered, lower};
use crate::tree::{Expression, Tree};

/// A module that has compiled.
pub struct Source {
    pub name: Arc<str>,
    pub text: Arc<str>,
    /// For each of its imports, the index of an earlier source.
    pub imports: Vec<usize>,
}

/// The warnings of a program whose entry is the last source, the entry's coming first.
pub fn warnings(sources: &[Source], environment: &Environment) -> Vec<Diagnostic> {
    let files: Vec<_> = sources.iter().map(|source| lower(&source.text, Mode::Script)).collect();
    let mut own = OwnMembers::default();
    files.iter().for_each(|file| own.add(&file.tokens, &file.tree));

    let mut modules: Vec<StaticType> = Vec::new();
    let mut found = Vec::new();
    for (index, source) in sources.iter().enumerate() {
        let Lowered { tokens, tree, .. } = &files[index];
        let is_entry = index + 1 == sources.len();
        let imports: Vec<_> =
            source.imports.iter().map(|&import| modules[import].clone()).collect();
        let bindings = Bindings::new(tokens, tree, environment, &own, &imports, is_entry);
        let mut file = File { tokens, tree, bindings, problems: Vec::new(), room: MAX_ERRORS + 1 };
        file.room = file.room.saturating_sub(found.len());
        file.check_names();
        file.check_unused_locals();
        file.check_unused_results();
        file.check_flow();
        file.check_strings();
        file.check_comparisons();
        modules.push(file.bindings.as_module(&source.name));
        file.problems.sort_by_key(|problem| problem.bytes.start);
        let locate =
            |problem| Diagnostic::new(source.name.clone(), Some(source.text.clone()), problem);
        found.splice(..0, file.problems.into_iter().map(locate));
    }
    if let Some(extra) = found.get_mut(MAX_ERRORS) {
        extra.reword(format!("Too many warnings: only {MAX_ERRORS} are shown."));
    }
    found
}

/// The fields and methods that the program itself defines. A member with such a name may be
/// anything, unless its receiver is known to be a built-in value.
#[derive(Default)]
struct OwnMembers<'a> {
    fields: HashSet<&'a str>,
    methods: HashSet<&'a str>,
}

impl<'a> OwnMembers<'a> {
    fn add(&mut self, tokens: &'a Tokens<'a>, tree: &Tree) {
        for node in tree.expressions.iter() {
            if let Expression::Assign { target, .. } = node.kind
                && let Expression::Property(_, name) = tree.expressions[target].kind
            {
                self.fields.insert(tokens.symbols.text(name));
            }
        }
        self.methods
            .extend(tree.functions.iter().map(|function| tokens.symbols.text(function.name)));
        // A module is a receiver too.
        let globals = tree
            .top_level
            .iter()
            .filter_map(|&statement| bindings::defined_global(tree, statement));
        self.fields.extend(globals.map(|name| tokens.symbols.text(name)));
    }
}

/// The file that is being checked.
struct File<'a> {
    tokens: &'a Tokens<'a>,
    tree: &'a Tree,
    bindings: Bindings<'a>,
    problems: Vec<Problem>,
    /// How many more warnings may be given.
    room: usize,
}

impl File<'_> {
    /// Adds a warning. `words` gives its message and hint, which may be slow to find.
    fn warn(&mut self, token: TokenId, words: impl FnOnce(&Self) -> (String, Option<String>)) {
        let Some(room) = self.room.checked_sub(1) else { return };
        let (message, hint) = words(self);
        let problem = self.tokens[token].problem(message);
        self.problems.push(Problem { hint: hint.map(Into::into), is_warning: true, ..problem });
        self.room = room;
    }

    fn text(&self, token: TokenId) -> &str {
        self.tokens.text(&self.tokens[token])
    }
}
