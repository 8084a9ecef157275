//! A file's outline, and the search for a declaration by name.

use cheney_syntax::{Node, NodeKind, View};
use foldhash::HashSet;

use crate::document::{Document, Location, Span};
use crate::item::Kind;
use crate::workspace::{Refusal, Workspace};

/// The most that one search gives. An editor searches again at each key.
const MOST_FOUND: usize = 1000;

/// A declaration of a file's top level, or a member of a class there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    /// Its name.
    pub name: String,
    /// What it declares.
    pub kind: Kind,
    /// The whole of it.
    pub span: Span,
    /// Its name's place.
    pub name_span: Span,
    /// For a class, its methods and the fields that its `init` stores.
    pub children: Vec<Symbol>,
}

/// A symbol that a search has found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Found {
    /// Its name.
    pub name: String,
    /// What it declares.
    pub kind: Kind,
    /// The class that it is a member of.
    pub container: Option<String>,
    /// Its name's place.
    pub location: Location,
}

impl Workspace {
    /// A file's outline.
    pub fn symbols(&mut self, name: &str) -> Result<Vec<Symbol>, Refusal> {
        Ok(outline(&*self.document(name)?))
    }

    /// The symbols of some files whose names have the letters of `query` in order, in any case.
    pub fn search(&mut self, names: &[String], query: &str) -> Vec<Found> {
        let query = query.to_lowercase();
        let mut seen = HashSet::default();
        let mut found = Vec::new();
        for name in names.iter().filter(|&name| seen.insert(name)) {
            let Ok(document) = self.document(name) else { continue };
            for symbol in outline(&document).iter().filter(|symbol| symbol.kind != Kind::Module) {
                let members = symbol.children.iter().map(|member| (member, Some(&symbol.name)));
                let all = std::iter::once((symbol, None)).chain(members);
                found.extend(all.filter(|(it, _)| has_letters(&it.name, &query)).map(
                    |(it, class)| Found {
                        name: it.name.clone(),
                        kind: it.kind,
                        container: class.cloned(),
                        location: document.location(it.name_span),
                    },
                ));
            }
        }
        found.sort_by_key(|found| found.name.len());
        found.truncate(MOST_FOUND);
        found
    }
}

fn has_letters(name: &str, query: &str) -> bool {
    let mut letters = name.chars().flat_map(char::to_lowercase);
    query.chars().all(|wanted| letters.any(|letter| letter == wanted))
}

fn outline(document: &Document) -> Vec<Symbol> {
    let mut symbols = Vec::new();
    for node in document.tree().root().parts() {
        match node.view() {
            View::Var { name, .. } if name.kind() == NodeKind::Pattern => {
                let names = name.descendants().filter(|part| part.kind() == NodeKind::Name);
                symbols
                    .extend(names.filter_map(|name| symbol(document, node, name, Kind::Variable)));
            }
            _ => symbols.extend(declared_by(document, node)),
        }
    }
    symbols
}

/// The symbol of a statement that declares one name.
fn declared_by(document: &Document, node: Node) -> Option<Symbol> {
    match node.view() {
        View::Var { name, value } if value.is_some_and(|it| it.kind() == NodeKind::Lambda) => {
            symbol(document, node, name, Kind::Function)
        }
        View::Var { name, .. } => symbol(document, node, name, Kind::Variable),
        View::Function(function) => symbol(document, node, function.name?, Kind::Function),
        View::Import { name, .. } => symbol(document, node, name, Kind::Module),
        View::Class { name, methods, .. } => {
            let class = symbol(document, node, name, Kind::Class)?;
            Some(Symbol { children: members(document, methods), ..class })
        }
        _ => None,
    }
}

fn members(document: &Document, methods: Node) -> Vec<Symbol> {
    let mut members = Vec::new();
    let mut seen = HashSet::default();
    for method in methods.parts() {
        let Some(name) = method.as_function().and_then(|function| function.name) else { continue };
        members.extend(symbol(document, method, name, Kind::Method));
        for node in method.descendants().take_while(|_| name.text() == "init") {
            if let View::Property { object, name: Some(field) } = node.view()
                && object.kind() == NodeKind::This
                && let Some(assignment) = node.holder()
                && matches!(assignment.view(), View::Assign { value, .. } if value != node)
                && seen.insert(document.tree().tokens()[field].symbol)
            {
                members.extend(symbol(document, assignment, node, Kind::Field));
            }
        }
    }
    members
}

/// The name is the main token of `name`.
fn symbol(document: &Document, whole: Node, name: Node, kind: Kind) -> Option<Symbol> {
    let tokens = document.tree().tokens();
    matches!(name.kind(), NodeKind::Name | NodeKind::Property).then(|| Symbol {
        name: tokens.text(&tokens[name.token()]).to_owned(),
        kind,
        span: document.span(whole.range()),
        name_span: document.token_span(name.token()),
        children: Vec::new(),
    })
}
