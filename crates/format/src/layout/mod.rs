//! A syntax tree to a document. This is where the style is.
//!
//! The rules don't spell tokens out. They write "the next token" from a cursor, and the comments
//! have a cursor too, so that nothing can be lost or reordered.
//!
//! The rules recurse into brackets and bodies, which the parser limits, and loop over chains.

mod chains;
mod comments;
mod expressions;
mod lists;
mod statements;

use cheney_syntax::{Node, SyntaxTree, TokenId, TokenKind, Tokens};

use crate::document::{Document, Element, GroupId, Overflow, Place};

/// The tree must have no errors.
pub fn lay_out<'a>(tree: &'a SyntaxTree<'a>) -> Document<'a> {
    let mut layout = Layout {
        tokens: tree.tokens(),
        document: Document::default(),
        next_token: TokenId::new(0),
        next_comment: 0,
        latest_opening: Place(0),
        keeps_commas: false,
    };
    for statement in tree.root().parts() {
        layout.own_line();
        layout.statement(statement);
    }
    layout.all_comments();
    layout.document
}

struct Layout<'a> {
    tokens: &'a Tokens<'a>,
    document: Document<'a>,
    next_token: TokenId,
    next_comment: usize,
    /// The place after the opening bracket of the list or block that ended last.
    latest_opening: Place,
    /// Trailing commas are neither added nor dropped here.
    keeps_commas: bool,
}

impl<'a> Layout<'a> {
    fn at(&self, kind: TokenKind) -> bool {
        self.tokens[self.next_token].kind == kind
    }

    /// Writes the next token, after the comments that come before it.
    fn token(&mut self) {
        // A separator stays with what it follows, and the comment goes after both.
        let is_separator = self.at(TokenKind::Comma) || self.at(TokenKind::Semicolon);
        if !(is_separator && self.has_remark(self.next_token)) {
            self.all_comments();
        }
        self.document.push(Element::Text(self.tokens.text(&self.tokens[self.next_token])));
        self.next_token = self.next_token.next();
    }

    /// Writes the next token and a space.
    fn word(&mut self) {
        self.token();
        self.space();
    }

    /// Writes the next token, with a space on each side.
    fn infix(&mut self) {
        self.space();
        self.word();
    }

    /// Writes the tokens before `end`, with nothing between them.
    fn tokens_until(&mut self, end: TokenId) {
        while self.next_token < end {
            self.token();
        }
    }

    fn space(&mut self) {
        self.document.push(Element::Space);
    }

    /// Adds a place where a line may or must break, after the comments that end lines there.
    fn separate(&mut self, element: Element<'a>) {
        self.remarks(self.next_token);
        self.document.push(element);
    }

    /// Starts a line. One blank line is kept, if the source has any here.
    fn own_line(&mut self) {
        self.separate(Element::Newline);
        self.keep_blank_line();
    }

    /// Begins a group. A comment before it is no reason for it to break, and so stays outside.
    fn begin(&mut self) -> GroupId {
        self.remarks(self.next_token);
        self.document.begin()
    }

    fn end(&mut self, group: GroupId) {
        self.document.end(group, Overflow::Break);
    }

    fn indent(&mut self, group: GroupId) {
        self.document.push(Element::Indent(group));
    }

    fn dedent(&mut self, group: GroupId) {
        self.document.push(Element::Dedent(group));
    }

    /// Writes an opening bracket, and begins an indented group for what is inside it.
    fn open_bracket(&mut self) -> (GroupId, Place) {
        let group = self.begin();
        self.token();
        let opening = self.document.here();
        self.indent(group);
        (group, opening)
    }

    /// Writes the closing bracket after `line`. The comments before it are indented with the rest.
    fn close_bracket(&mut self, group: GroupId, line: Element<'a>) {
        self.all_comments();
        self.dedent(group);
        self.document.push(line);
        self.token();
    }

    /// Whether the source has `node` on one line.
    fn is_on_one_line(&self, node: Node) -> bool {
        self.tokens[node.start()].position.line == self.tokens[node.end().previous()].position.line
    }
}
