//! Statements and declarations.

use cheney_syntax::{Node, NodeKind, TokenKind, View};

use super::Layout;
use crate::document::Element;

impl Layout<'_> {
    pub(super) fn statement(&mut self, node: Node) {
        match node.view() {
            View::Var { name, value } => self.variable(name, value),
            View::Function(_) | View::Method(_) => self.function(node),
            View::Class { superclass, methods, .. } => self.class(superclass, methods),
            View::Import { .. } => {
                self.word();
                self.token();
                self.infix();
                self.tokens_until(node.end());
            }
            View::Block(_) => self.block(node, 0),
            View::ExpressionStatement(value) => {
                self.expression(value);
                self.token();
            }
            View::Print(value) | View::Throw(value) | View::Return(Some(value)) => {
                self.word();
                self.expression(value);
                self.token();
            }
            View::If { .. } => self.if_chain(node),
            View::While { test, body } => {
                self.word();
                self.loop_test(|layout| layout.parenthesised(test));
                self.body(body);
            }
            View::For { initializer, test, increment, body } => {
                self.for_heading(initializer, test, increment);
                self.body(body);
            }
            View::ForIn { first, second, sequence, body } => {
                self.for_in_heading(first, second, sequence);
                self.body(body);
            }
            View::Try { body, clauses } => {
                self.word();
                self.block(body, 0);
                clauses.for_each(|clause| self.try_clause(clause));
            }
            _ => self.tokens_until(node.end()),
        }
    }

    fn variable(&mut self, name: Node, value: Option<Node>) {
        self.word();
        self.expression(name);
        if let Some(value) = value {
            self.assigned_value(value);
        }
        self.token();
    }

    /// A function, a method or a lambda.
    pub(super) fn function(&mut self, node: Node) {
        let parts = node.as_function().expect("only functions come here");
        if self.at(TokenKind::Fun) {
            self.word();
        }
        self.tokens_until(parts.parameters.start());
        self.list(parts.parameters);
        if parts.body.kind() == NodeKind::Block {
            self.space();
            self.block(parts.body, 1);
        } else {
            self.assigned_value(parts.body);
        }
    }

    fn class(&mut self, superclass: Option<Node>, methods: Node) {
        self.word();
        self.token();
        if superclass.is_some() {
            self.infix();
            self.tokens_until(methods.start());
        }
        self.space();
        self.block(methods, 0);
    }

    /// Statements or methods between braces. If there are at most `most_on_one_line`, and they
    /// were written on one line, they may stay so.
    fn block(&mut self, node: Node, most_on_one_line: usize) {
        let (group, opening) = self.open_bracket();
        let count = node.parts().count();
        let line = if count == 0 && !self.has_comment(self.next_token) {
            Element::Text("")
        } else if count <= most_on_one_line && self.is_on_one_line(node) {
            Element::Line(group)
        } else {
            Element::Newline
        };
        self.separate(line);
        for statement in node.parts() {
            self.separate(line);
            self.keep_blank_line();
            self.statement(statement);
        }
        self.close_bracket(group, line);
        self.end(group);
        self.latest_opening = opening;
    }

    /// The body of an `if` or a loop. One with no braces goes on the next line if it must.
    fn body(&mut self, node: Node) {
        if node.kind() == NodeKind::Block {
            self.space();
            return self.block(node, 0);
        }
        let group = self.document.begin();
        self.indent(group);
        self.separate(Element::Line(group));
        self.statement(node);
        self.dedent(group);
        self.end(group);
    }

    fn if_chain(&mut self, mut link: Node) {
        while let View::If { test, then, otherwise } = link.view() {
            self.word();
            self.parenthesised(test);
            self.body(then);
            let Some(otherwise) = otherwise else { return };
            let has_braces = then.kind() == NodeKind::Block;
            self.separate(if has_braces { Element::Space } else { Element::Newline });
            self.word();
            link = otherwise;
        }
        self.body(link);
    }

    /// An expression in parentheses, which get lines of their own if it must break.
    pub(super) fn parenthesised(&mut self, inner: Node) {
        let (group, _) = self.open_bracket();
        self.separate(Element::SoftLine(group));
        self.indented_expression(inner);
        self.close_bracket(group, Element::SoftLine(group));
        self.end(group);
    }

    /// The compiler writes a loop's test twice if it has few tokens, so a comma could change the code.
    fn loop_test(&mut self, write: impl FnOnce(&mut Self)) {
        let outside = std::mem::replace(&mut self.keeps_commas, true);
        write(self);
        self.keeps_commas = outside;
    }

    fn for_heading(
        &mut self,
        initializer: Option<Node>,
        test: Option<Node>,
        increment: Option<Node>,
    ) {
        self.word();
        let (group, _) = self.open_bracket();
        self.separate(Element::SoftLine(group));
        match initializer {
            Some(initializer) => self.statement(initializer),
            None => self.token(),
        }
        if let Some(test) = test {
            self.separate(Element::Line(group));
            self.loop_test(|layout| layout.expression(test));
        }
        self.token();
        if let Some(increment) = increment {
            self.separate(Element::Line(group));
            self.expression(increment);
        }
        self.close_bracket(group, Element::SoftLine(group));
        self.end(group);
    }

    fn for_in_heading(&mut self, first: Node, second: Option<Node>, sequence: Node) {
        self.word();
        self.token();
        self.word();
        self.expression(first);
        if let Some(second) = second {
            self.word();
            self.expression(second);
        }
        self.infix();
        self.expression(sequence);
        self.token();
    }

    fn try_clause(&mut self, clause: Node) {
        self.infix();
        let body = clause.parts().last().expect("a clause ends in its block");
        if let View::Catch { class: Some(class), .. } = clause.view() {
            self.tokens_until(class.start());
            self.space();
        }
        if self.next_token < body.start() {
            self.tokens_until(body.start());
            self.space();
        }
        self.block(body, 0);
    }
}
