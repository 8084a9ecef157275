//! Reporting a syntax error, and skipping to where parsing can go on.
//!
//! The innermost construct skips to its own end, so the rest of the statement keeps its nodes. A
//! statement reports only its first error, so that none is invented. The statements in its blocks
//! still report theirs.

use super::{Expected, Parser, hints};
use crate::kind::NodeKind;
use crate::lexer::{TokenId, TokenKind};
use crate::limits::{MAX_ERRORS, MAX_NESTING};
use crate::problem::Problem;
use crate::symbols::Symbol;

/// Where to stop skipping. All but `Method` also stop at the end of the statement.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Until {
    StatementEnd,
    /// This closing bracket.
    Closer(TokenKind),
    /// A comma, or this closing bracket.
    ItemEnd(TokenKind),
    /// A comma, `)`, or the `{` of the body.
    ParameterEnd,
    /// `)`, or the `{` of the body.
    HeadingEnd,
    /// Like `HeadingEnd`, but a `;` in the middle of a line is taken to be a clause's.
    ClausesEnd,
    /// A `{` on this line, or else the end of the line or of the enclosing item.
    Brace,
    /// What may be the start of a method, or the class's `}`.
    Method,
}

impl Parser<'_> {
    /// Reports an error that leaves no doubt about how to go on.
    pub(super) fn report(&mut self, token: TokenId, message: &'static str) {
        if !self.muted {
            self.record(self.tokens[token].problem(message));
        }
    }

    fn record(&mut self, problem: Problem) {
        if self.problems.len() <= MAX_ERRORS {
            self.problems.push(problem);
        }
    }

    /// Reports a syntax error at the next token, unless the lexer or another rule has done so.
    pub(super) fn fail(&mut self, expected: Expected, message: &'static str) {
        let was_muted = std::mem::replace(&mut self.muted, true);
        if self.last_failure.is_some_and(|(token, _)| token == self.here()) {
            return;
        }
        self.last_failure = Some((self.here(), expected));
        if !was_muted && !self.at(TokenKind::Invalid) {
            self.record(Problem {
                hint: hints::hint(self.tokens, self.next, expected).map(Into::into),
                ..self.current().problem(message)
            });
        }
    }

    /// Reports that a required part is missing, and adds a node in its place.
    pub(super) fn missing(&mut self, expected: Expected, message: &'static str) {
        self.fail(expected, message);
        self.placeholder(NodeKind::Missing);
    }

    /// Takes a token of this kind, after an error and skipping if need be. Returns whether it did.
    pub(super) fn expect_or_skip(
        &mut self,
        kind: TokenKind,
        message: &'static str,
        until: Until,
    ) -> bool {
        self.expect(kind, message) || {
            self.skip(until);
            self.take(kind)
        }
    }

    /// Moves to the `{` that must come next. If there is none, adds a `Missing` node.
    pub(super) fn find_brace(&mut self, unopened: &'static str) -> bool {
        if !self.at(TokenKind::LeftBrace) {
            self.fail(Expected::Other, unopened);
            self.skip(Until::Brace);
        }
        let found = self.at(TokenKind::LeftBrace);
        if !found {
            self.placeholder(NodeKind::Missing);
        }
        found
    }

    /// Whether the next token is a `{` where an expression should be, and so starts no body.
    pub(super) fn at_misplaced_brace(&self) -> bool {
        self.last_failure == Some((self.here(), Expected::Expression))
            && self.at(TokenKind::LeftBrace)
    }

    /// Skips what is left of a statement. A name that starts a line is taken to start the next one.
    pub(super) fn skip_statement(&mut self) {
        if !(self.at_line_start() && self.at_name()) {
            self.skip(Until::StatementEnd);
            self.take(TokenKind::Semicolon);
        }
    }

    /// Skips tokens that start no statement.
    pub(super) fn stray_tokens(&mut self) {
        let mark = self.mark();
        // Recovery may have skipped the `if` that this `else` belongs to.
        if !(self.last_failure.is_some() && self.take(TokenKind::Else)) {
            self.fail(Expected::Expression, "Expect expression.");
            self.take(TokenKind::Else);
            self.skip_tokens(Until::StatementEnd);
            self.take(TokenKind::Semicolon);
        }
        self.close(mark, NodeKind::Error);
    }

    /// Skips tokens, and makes an `Error` node of them if there are any.
    pub(super) fn skip(&mut self, until: Until) {
        let mark = self.mark();
        self.skip_tokens(until);
        if self.here() > mark.token {
            self.close(mark, NodeKind::Error);
        }
    }

    fn skip_tokens(&mut self, until: Until) {
        let mut skipped = Skipped::default();
        while !self.at(TokenKind::End) {
            if self.stops_skipping(until, &skipped) {
                return;
            }
            if self.at_body() {
                self.block();
            } else {
                skipped.count(self.current().kind);
                self.advance();
            }
            skipped.is_any = true;
        }
        // Whatever is still open may have ended among the skipped tokens.
        self.last_failure = Some((self.here(), Expected::Other));
    }

    fn stops_skipping(&self, until: Until, skipped: &Skipped) -> bool {
        use TokenKind::*;
        let kind = self.current().kind;
        if skipped.braces > 0 {
            // If only maps are open, a `;` means that one lacks its `}`.
            return kind == Semicolon
                && !skipped.has_block
                && until != Until::Method
                && self.peek(1).kind != RightBrace;
        }
        if until == Until::Method {
            let at_method = kind == Identifier && self.peek(1).kind == LeftParen;
            return kind == RightBrace || (at_method && skipped.brackets == 0);
        }
        if kind == Semicolon {
            let ends_line = self.peek(1).position.line > self.current().position.line;
            return until != Until::ClausesEnd || ends_line;
        }
        if self.at_next_statement(skipped) {
            return true;
        }
        if kind == RightBrace {
            return until != Until::StatementEnd || self.open_braces > 0;
        }
        if matches!(kind, TemplateMiddle | TemplateEnd) && skipped.templates == 0 {
            return until != Until::StatementEnd;
        }
        skipped.brackets == 0
            && skipped.templates == 0
            && match until {
                Until::Closer(closer) => kind == closer,
                Until::ItemEnd(closer) => kind == closer || kind == Comma,
                Until::ParameterEnd => matches!(kind, Comma | RightParen | LeftBrace),
                Until::HeadingEnd | Until::ClausesEnd => matches!(kind, RightParen | LeftBrace),
                Until::Brace => {
                    matches!(kind, LeftBrace | Comma | RightParen | RightBracket)
                        || self.at_line_start()
                }
                Until::StatementEnd | Until::Method => false,
            }
    }

    /// Whether a statement probably starts here. A keyword in the middle of a line is more likely
    /// part of the error.
    fn at_next_statement(&self, skipped: &Skipped) -> bool {
        use TokenKind::*;
        let follows_braces = skipped.is_any && self.previous().kind == RightBrace;
        match self.current().kind {
            Class | Var | For | If | While | Print | Return => {
                follows_braces || self.at_line_start()
            }
            Fun => self.peek(1).kind == Identifier && (follows_braces || self.at_line_start()),
            Else => self.at_line_start(),
            _ => follows_braces && self.at_name(),
        }
    }

    /// Whether a statement starts here, and is indented no further than the token `outer`.
    pub(super) fn at_statement_outside(&self, outer: TokenId) -> bool {
        self.at_next_statement(&Skipped::default())
            && self.current().position.column <= self.tokens[outer].position.column
    }

    fn at_line_start(&self) -> bool {
        self.previous().position.line < self.current().position.line
    }

    fn at_name(&self) -> bool {
        let token = self.current();
        matches!(token.kind, TokenKind::Identifier | TokenKind::This | TokenKind::Super)
            && !matches!(token.symbol, Symbol::CATCH | Symbol::FINALLY)
    }

    /// Whether a body starts here, though its heading was skipped.
    fn at_body(&self) -> bool {
        let previous = self.previous();
        self.at(TokenKind::LeftBrace)
            && (matches!(previous.kind, TokenKind::RightParen | TokenKind::Else)
                || previous.is_word(Symbol::TRY)
                || previous.is_word(Symbol::FINALLY))
    }

    /// Enters a level of nesting.
    pub(super) fn descend(&mut self) {
        self.nesting += 1;
        if self.nesting > MAX_NESTING && !self.gave_up {
            self.give_up();
        }
    }

    /// Skips the rest of the file, since it would only repeat the error.
    fn give_up(&mut self) {
        let message = format!("Too much nesting: the limit is {MAX_NESTING} levels.");
        self.record(self.previous().problem(message));
        self.gave_up = true;
        let mark = self.mark();
        self.next = self.tokens.list.len() - 1;
        self.last_failure = Some((self.here(), Expected::Other));
        if self.here() > mark.token {
            self.close(mark, NodeKind::Error);
        }
    }
}

/// What the skipped tokens have opened and not yet closed.
#[derive(Default)]
struct Skipped {
    is_any: bool,
    has_block: bool,
    braces: u32,
    /// Round and square ones, outside any braces.
    brackets: u32,
    templates: u32,
}

impl Skipped {
    fn count(&mut self, kind: TokenKind) {
        use TokenKind::*;
        self.has_block |= kind == LeftBrace;
        match kind {
            LeftBrace | HashBrace => self.braces += 1,
            RightBrace => self.braces = self.braces.saturating_sub(1),
            _ if self.braces > 0 => {}
            LeftParen | LeftBracket => self.brackets += 1,
            RightParen | RightBracket => self.brackets = self.brackets.saturating_sub(1),
            TemplateStart => self.templates += 1,
            TemplateEnd => self.templates = self.templates.saturating_sub(1),
            _ => {}
        }
    }
}
