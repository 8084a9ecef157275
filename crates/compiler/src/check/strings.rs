//! Warns of escapes and `${...}` holes in a `"..."` string, which supports neither.

use cheney_bytecode::Instruction;

use super::File;
use crate::tree::{Expression, ExpressionId, Statement, Variable};

const ESCAPES: [&str; 3] = ["\\t", "\\n", "\\r"];

/// The methods by which a program could fill in holes of its own.
const SEARCHES: [&str; 6] = ["replace", "split", "indexOf", "contains", "startsWith", "count"];

impl<'a> File<'a> {
    pub(super) fn check_strings(&mut self) {
        let tree = self.tree;
        let mut fills_holes = false;
        for node in tree.expressions.iter() {
            let Expression::Call(callee, arguments) = node.kind else { continue };
            let Expression::Property(receiver, method) = tree.expressions[callee].kind else {
                continue;
            };
            let arguments: Vec<_> = arguments.ids().map(|id| tree.expression_lists[id]).collect();
            let method = self.tokens.symbols.text(method);
            self.check_arguments(receiver, method, &arguments);
            let sought = arguments.first().filter(|_| SEARCHES.contains(&method));
            let sought_text = sought.and_then(|&argument| self.literal(argument));
            fills_holes |= sought_text.is_some_and(|text| text.contains("${"));
        }
        for node in tree.statements.iter() {
            if let Statement::Print(value) = node.kind {
                self.check_output(value);
            }
        }
        if !fills_holes {
            tree.expressions.ids().for_each(|expression| self.check_holes(expression));
        }
    }

    /// Checks only the arguments of a few methods. Elsewhere a backslash may be intended, as in a
    /// path, a pattern, or code that handles escapes itself.
    fn check_arguments(
        &mut self,
        receiver: ExpressionId,
        method: &str,
        arguments: &[ExpressionId],
    ) {
        let is_io = matches!(self.tree.expressions[receiver].kind,
            Expression::Variable(Variable::Global(name)) if self.tokens.symbols.text(name) == "io");
        match (method, arguments) {
            ("split" | "join", &[separator]) => self.check_escapes(separator, is_separator),
            ("replace", &[old, new]) if self.plain(old).and(self.plain(new)).is_some() => {
                self.check_escapes(old, is_separator);
            }
            ("write" | "writeFile" | "appendFile", &[.., text]) if is_io => self.check_output(text),
            _ => {}
        }
    }

    /// Checks each operand of a printed `a + b + ...`.
    fn check_output(&mut self, mut value: ExpressionId) {
        let is_layout = |text: &str| {
            is_separator(text) || text.strip_suffix("\\n").is_some_and(|line| !line.contains('\\'))
        };
        while let Expression::Binary(Instruction::Add, left, right) =
            self.tree.expressions[value].kind
        {
            self.check_escapes(right, is_layout);
            value = left;
        }
        self.check_escapes(value, is_layout);
    }

    fn check_escapes(&mut self, string: ExpressionId, is_suspect: fn(&str) -> bool) {
        let Some(text) = self.plain(string).filter(|text| is_suspect(text)) else { return };
        let escape = &text[text.find('\\').unwrap_or(0)..][..2];
        self.warn(self.tree.expressions[string].token, |_| {
            let message =
                format!("A \"...\" string has no escapes, so {escape} is two characters.");
            (message, Some(format!("Write it between backticks, as in `{escape}`.")))
        });
    }

    /// A hole counts only if it starts with a variable. `"${HOME}"` may well be for a shell.
    fn check_holes(&mut self, string: ExpressionId) {
        let Some(text) = self.plain(string) else { return };
        let token = self.tree.expressions[string].token;
        let holes = text.split("${").skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
        let mut names = holes.filter_map(|hole| {
            hole.trim_start()
                .split(|letter: char| !letter.is_alphanumeric() && letter != '_')
                .next()
        });
        if let Some(name) = names.find(|name| self.bindings.is_variable(name, token)) {
            self.warn(token, |_| {
                let message =
                    format!("A \"...\" string has no holes, so '{name}' is not filled in.");
                (message, Some("Write it between backticks, as in `total: ${n}`.".to_owned()))
            });
        }
    }

    /// The text of a string, or of a template with no holes.
    fn literal(&self, expression: ExpressionId) -> Option<&'a str> {
        match self.tree.expressions[expression].kind {
            Expression::String(text) => Some(self.tokens.symbols.text(text)),
            _ => None,
        }
    }

    /// The text of a string in double quotes.
    fn plain(&self, expression: ExpressionId) -> Option<&'a str> {
        let is_quoted = self.text(self.tree.expressions[expression].token).starts_with('"');
        self.literal(expression).filter(|_| is_quoted)
    }
}

/// Whether a text is made of escapes, with perhaps some punctuation.
fn is_separator(text: &str) -> bool {
    let rest = ESCAPES.iter().fold(text.to_owned(), |rest, escape| rest.replace(escape, " "));
    rest != text && rest.chars().all(|character| " ,;-".contains(character))
}
