//! Warns of escapes and `${...}` holes in a `"..."` string, which supports neither.

use std::ops::Range;

use cheney_syntax::{Node, NodeKind, TokenId, TokenKind, View};
use foldhash::HashMap;

use super::Check;
use crate::program::VariableId;

const ESCAPES: [&str; 3] = ["\\t", "\\n", "\\r"];

/// The methods by which a program could fill in holes of its own.
const SEARCHES: [&str; 6] = ["replace", "split", "indexOf", "contains", "startsWith", "count"];

impl<'a> Check<'_, 'a> {
    /// Checks only the arguments of a few methods. Elsewhere a backslash may be intended, as in a
    /// path, a pattern, or code that handles escapes itself.
    pub(super) fn string_arguments(&mut self, callee: Node<'a>, arguments: Node<'a>) {
        let View::Property { object, name: Some(method) } = callee.view() else { return };
        let is_io = object.kind() == NodeKind::Variable && object.text() == "io";
        let mut arguments = arguments.parts();
        match (self.text(method), arguments.next(), arguments.last()) {
            ("split" | "join", Some(separator), None) => self.escapes(separator, is_separator),
            ("replace", Some(old), Some(new)) if self.plain(new).is_some() => {
                self.escapes(old, is_separator);
            }
            ("write" | "writeFile" | "appendFile", Some(first), last) if is_io => {
                self.output(last.unwrap_or(first));
            }
            _ => {}
        }
    }

    /// Checks each operand of a printed `a + b + ...`.
    pub(super) fn output(&mut self, mut value: Node<'a>) {
        let is_layout = |text: &str| {
            is_separator(text) || text.strip_suffix("\\n").is_some_and(|line| !line.contains('\\'))
        };
        while let View::Binary { left, operator: TokenKind::Plus, right } = value.view() {
            self.escapes(right, is_layout);
            value = left;
        }
        self.escapes(value, is_layout);
    }

    fn escapes(&mut self, string: Node<'a>, is_suspect: fn(&str) -> bool) {
        let Some(text) = self.plain(string).filter(|text| is_suspect(text)) else { return };
        let escape = &text[text.find('\\').unwrap_or(0)..][..2];
        self.warn(string.token(), |_| {
            let message =
                format!("A \"...\" string has no escapes, so {escape} is two characters.");
            (message, Some(format!("Write it between backticks, as in `{escape}`.")))
        });
    }

    /// A hole counts only if it starts with a variable. `"${HOME}"` may well be for a shell.
    pub(super) fn holes(&mut self) {
        let nodes = self.file.source.tree.nodes();
        let has_hole =
            |&node: &Node<'a>| self.literal(node).is_some_and(|text| text.contains("${"));
        let strings: Vec<_> = nodes.filter(has_hole).collect();
        if strings.is_empty() || strings.iter().any(|&string| self.is_sought(string)) {
            return;
        }
        let scopes = self.scopes_by_name();
        for string in strings {
            let Some(text) = self.plain(string) else { continue };
            let holes = text.split("${").skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
            let is_not_in_name = |letter: char| !letter.is_alphanumeric() && letter != '_';
            let mut names = holes.filter_map(|hole| hole.trim_start().split(is_not_in_name).next());
            if let Some(name) = names.find(|name| self.is_variable(name, string, &scopes)) {
                self.warn(string.token(), |_| {
                    let message =
                        format!("A \"...\" string has no holes, so '{name}' is not filled in.");
                    (message, Some("Write it between backticks, as in `total: ${n}`.".to_owned()))
                });
            }
        }
    }

    /// Whether a string is what one of the searching methods looks for.
    fn is_sought(&self, string: Node<'a>) -> bool {
        let call = string.parent().and_then(Node::parent).map(Node::view);
        let Some(View::Call { callee, arguments }) = call else { return false };
        callee.kind() == NodeKind::Property
            && SEARCHES.contains(&self.text(callee.token()))
            && arguments.parts().next() == Some(string)
    }

    /// For each name, a range for each local of that name: from its declaration to the furthest end
    /// of any such scope so far. That lets `is_variable` use a binary search.
    fn scopes_by_name(&self) -> HashMap<&'a str, Vec<Range<TokenId>>> {
        let mut by_name: HashMap<_, Vec<Range<TokenId>>> = HashMap::default();
        for variable in
            self.file.variables.clone().map(|index| &self.program[VariableId::new(index)])
        {
            let Some(scope) = &variable.scope else { continue };
            let scopes = by_name.entry(variable.name).or_default();
            let reach = scopes.last().map_or(scope.end, |last| last.end.max(scope.end));
            scopes.push(scope.start..reach);
        }
        by_name
    }

    /// Whether a name, written in the place of `node`, would be one of the file's own variables.
    fn is_variable(
        &self,
        name: &str,
        node: Node,
        scopes: &HashMap<&str, Vec<Range<TokenId>>>,
    ) -> bool {
        if name == "this" {
            return self.file.function(node).is_some_and(|it| self.program[it].class.is_some());
        }
        let scopes = scopes.get(name).map_or(&[][..], Vec::as_slice);
        let begun = &scopes[..scopes.partition_point(|scope| scope.start < node.token())];
        begun.last().is_some_and(|scope| node.token() < scope.end)
            || self.program.global(self.id, name).is_some()
    }

    /// The text of a string, or of a template with no holes.
    fn literal(&self, node: Node<'a>) -> Option<&'a str> {
        let is_string = node.kind() == NodeKind::Literal
            && matches!(node.view(), View::Literal(TokenKind::String));
        is_string.then(|| self.file.word(node.token()))
    }

    /// The text of a string in double quotes.
    fn plain(&self, node: Node<'a>) -> Option<&'a str> {
        self.literal(node).filter(|_| node.text().starts_with('"'))
    }
}

/// Whether a text is made of escapes, with perhaps some punctuation.
fn is_separator(text: &str) -> bool {
    if !text.contains('\\') {
        return false;
    }
    let rest = ESCAPES.iter().fold(text.to_owned(), |rest, escape| rest.replace(escape, " "));
    rest.chars().all(|character| " ,;-".contains(character))
}
