//! Comments, and the blank lines that are kept.
//!
//! A comment stays between the same two tokens, unless one of them is a separator or an operator
//! that belongs on its other side. A *remark* is a comment that ends its line, or is followed on its
//! line only by comments. It is written as late as it can be, when the groups that came before it
//! have ended, so that it breaks only the groups that are really around it.

use cheney_syntax::{Comment, CommentKind, TokenId, TokenKind};

use super::Layout;
use crate::document::Element;

impl<'a> Layout<'a> {
    /// The comments before `token` that have not been written.
    fn pending(&self, token: TokenId) -> &'a [Comment] {
        let rest = &self.tokens.comments[self.next_comment..];
        &rest[..rest.iter().take_while(|comment| comment.next <= token).count()]
    }

    pub(super) fn has_comment(&self, token: TokenId) -> bool {
        self.tokens.comments.get(self.next_comment).is_some_and(|comment| comment.next <= token)
    }

    pub(super) fn has_remark(&self, token: TokenId) -> bool {
        self.pending(token).iter().any(|comment| self.ends_line(comment))
    }

    /// Writes the remarks that come before `token`.
    pub(super) fn remarks(&mut self, token: TokenId) {
        let pending = self.pending(token);
        let last = pending.iter().rposition(|comment| self.ends_line(comment));
        for comment in &pending[..last.map_or(0, |last| last + 1)] {
            if self.newlines_before(comment.start) > 0 {
                self.document.push(Element::Newline);
                self.keep_blank_line();
            }
            self.space();
            self.document.push(Element::Remark(&self.tokens.source[comment.bytes()]));
            self.document.push(if self.ends_line(comment) {
                Element::Newline
            } else {
                Element::Space
            });
            self.next_comment += 1;
        }
    }

    /// Writes every comment that comes before the next token.
    pub(super) fn all_comments(&mut self) {
        use TokenKind::*;
        self.remarks(self.next_token);
        let pending = self.pending(self.next_token);
        let mut needs_space =
            !matches!(self.tokens[self.next_token.previous()].kind, LeftParen | LeftBracket);
        for comment in pending {
            if needs_space {
                self.space();
            }
            self.document.push(Element::Text(&self.tokens.source[comment.bytes()]));
            self.next_comment += 1;
            needs_space = true;
        }
        let next = self.tokens[self.next_token].kind;
        if !pending.is_empty() && !matches!(next, Comma | Semicolon | RightParen | RightBracket) {
            self.space();
        }
    }

    /// Skips the comments before `token`, which have been written as part of something else.
    pub(super) fn skip_comments(&mut self, token: TokenId) {
        self.next_comment += self.pending(token).len();
    }

    /// Keeps one blank line before the next comment or token, unless that is the first in its brackets.
    pub(super) fn keep_blank_line(&mut self) {
        let next = self.tokens[self.next_token].start;
        let comment = self.tokens.comments.get(self.next_comment);
        let start = comment.map_or(next, |comment| comment.start.min(next));
        if self.newlines_before(start) > 1 && !self.follows_opening(start) {
            self.document.push(Element::BlankLine);
        }
    }

    fn follows_opening(&self, offset: u32) -> bool {
        use TokenKind::*;
        let previous = &self.tokens[self.next_token.previous()];
        let before = self.tokens.source[..offset as usize].trim_ascii_end();
        matches!(previous.kind, LeftParen | LeftBracket | LeftBrace | HashBrace)
            && before.len() == previous.end as usize
    }

    /// How many lines end in the white space before `offset`.
    pub(super) fn newlines_before(&self, offset: u32) -> usize {
        let before = self.tokens.source[..offset as usize].bytes().rev();
        before.take_while(u8::is_ascii_whitespace).filter(|&byte| byte == b'\n').count()
    }

    fn ends_line(&self, comment: &Comment) -> bool {
        let after = self.tokens.source[comment.end as usize..].bytes();
        comment.kind == CommentKind::Line
            || after.take_while(u8::is_ascii_whitespace).any(|byte| byte == b'\n')
    }
}
