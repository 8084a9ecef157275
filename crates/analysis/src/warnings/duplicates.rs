//! Methods, functions, classes and keys that are given twice, so that the first is lost.

use cheney_syntax::{Node, NodeKind, Parts, TokenId, TokenKind, View};
use foldhash::HashMap;

use super::Check;
use crate::program::VariableId;

/// A map's key that is a constant. A number is kept as its bits.
#[derive(PartialEq, Eq, Hash)]
enum Key<'a> {
    String(&'a str),
    Number(u64),
    Word(&'a str),
}

impl<'a> Check<'_, 'a> {
    pub(super) fn duplicate_methods(&mut self, methods: Parts<'a>) {
        let mut seen = HashMap::default();
        for name in methods.filter_map(|method| method.as_function()?.name) {
            if let Some(first) = seen.insert(name.text(), name.token()) {
                self.declared_twice(first, name.token());
            }
        }
    }

    /// A global may be declared again on purpose, but only once the first has been of some use.
    pub(super) fn duplicate_globals(&mut self) {
        let tree = self.file.source.tree;
        // For each global, its latest function or class, whether code may have run since, and
        // whether anything has named it.
        let mut latest: HashMap<VariableId, Node> = HashMap::default();
        let mut last_run = TokenId::new(0);
        let mut is_named = vec![false; self.file.variables.len()];
        let offset = self.file.variables.start;
        for statement in tree.root().parts() {
            let is_declaration = matches!(statement.kind(), NodeKind::Function | NodeKind::Class);
            let name = statement.parts().next().filter(|_| is_declaration);
            let declared = name.and_then(|name| self.file.variable(name));
            if statement.kind() != NodeKind::Function {
                last_run = statement.start();
            }
            for node in statement.descendants().filter(|node| node.kind() == NodeKind::Variable) {
                if let Some(variable) = self.file.variable(node).filter(|&it| Some(it) != declared)
                {
                    is_named[variable.index() - offset] = true;
                }
            }
            if let Some((name, variable)) = name.zip(declared)
                && let Some(first) = latest.insert(variable, name)
                && !(is_named[variable.index() - offset] && last_run > first.token())
            {
                self.declared_twice(first.token(), name.token());
            }
        }
    }

    fn declared_twice(&mut self, first: TokenId, second: TokenId) {
        self.warn(second, |check| {
            let hint = format!("This replaces the one on line {}.", check.line(first));
            (format!("'{}' is declared twice.", check.text(second)), Some(hint))
        });
    }

    pub(super) fn duplicate_keys(&mut self, entries: Parts<'a>) {
        let mut seen = HashMap::default();
        for entry in entries {
            let View::Entry { key, .. } = entry.view() else { continue };
            if let Some(first) = self.constant_key(key).and_then(|it| seen.insert(it, key.token()))
            {
                self.warn(key.token(), |check| {
                    let hint = format!("This replaces the value on line {}.", check.line(first));
                    (format!("The key {} is given twice.", quoted(key.text())), Some(hint))
                });
            }
        }
    }

    fn constant_key(&self, key: Node<'a>) -> Option<Key<'a>> {
        // Adding zero turns -0 into 0, which is the same key.
        let number = |node: Node, sign: f64| {
            Key::Number((sign * node.tree().tokens().number(node.token()) + 0.0).to_bits())
        };
        Some(match key.view() {
            View::WordKey => Key::String(key.text()),
            View::Literal(TokenKind::String) => Key::String(self.file.word(key.token())),
            View::Literal(TokenKind::Decimal | TokenKind::Hexadecimal) => number(key, 1.0),
            View::Literal(_) => Key::Word(key.text()),
            View::Unary { operand, .. } => number(operand, -1.0),
            _ => return None,
        })
    }
}

fn quoted(key: &str) -> String {
    if key.starts_with(['"', '`']) { key.to_owned() } else { format!("'{key}'") }
}
