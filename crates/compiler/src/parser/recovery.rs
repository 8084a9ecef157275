//! Resynchronising after a syntax error, so that later errors are found and none invented.

use super::{Failed, Parser};
use crate::lexer::{Kind, TokenId};
use crate::resolver::Scope;
use crate::symbols::Symbol;

/// The parser's state at the start of a statement or a method.
#[derive(Clone, Copy)]
pub struct Checkpoint {
    token: u32,
    nesting: u16,
    scopes: u16,
}

impl Parser<'_> {
    pub(super) fn checkpoint(&self) -> Checkpoint {
        Checkpoint {
            token: self.next as u32,
            nesting: self.nesting as u16,
            scopes: self.resolver.depth() as u16,
        }
    }

    pub(super) fn declaration_or_recover(&mut self) {
        // Recovery may have skipped the `if` that this `else` belongs to.
        if self.last_failure.is_some() && self.take(Kind::Else) {
            return;
        }
        let start = self.checkpoint();
        match self.declaration() {
            Ok(statement) => self.statements.push(statement),
            Err(Failed) => self.recover(start, Self::at_statement),
        }
    }

    pub(super) fn recover_in_class(&mut self, start: Checkpoint) {
        self.recover(start, |_| false);
    }

    /// Skips to where the next statement or method probably starts.
    fn recover(&mut self, start: Checkpoint, at_start: fn(&Self) -> bool) {
        self.nesting = start.nesting.into();
        self.resolver.abandon(start.scopes.into());
        let mut open_braces = self.braces_open_since(start);
        let mut in_braces = false;
        // A keyword in the middle of a line is more likely the error than a fresh start.
        let mut may_stop = self.next > start.token as usize && self.at_line_start();
        while !(may_stop && open_braces == 0 && at_start(self)) {
            let kind = self.current().kind;
            match kind {
                Kind::End => {
                    self.last_failure = Some(self.next);
                    return;
                }
                Kind::RightBrace if open_braces == 0 && start.scopes > 0 => return,
                Kind::LeftBrace if self.at_body() => self.check_body(start),
                // Only map literals are open, so a `;` means that one lacks its `}`.
                Kind::Semicolon if !in_braces && self.peek(1).kind != Kind::RightBrace => {
                    self.advance();
                    return;
                }
                _ => {
                    in_braces |= self.at(Kind::LeftBrace);
                    open_braces = count_brace(open_braces, kind);
                    self.advance();
                }
            }
            if open_braces == 0 && self.is_after_statement() {
                return;
            }
            may_stop = true;
        }
    }

    fn braces_open_since(&self, start: Checkpoint) -> usize {
        let read = &self.tokens.list[start.token as usize..self.next];
        read.iter().fold(0, |open, token| count_brace(open, token.kind))
    }

    fn at_line_start(&self) -> bool {
        self.tokens[self.previous()].position.line < self.current().position.line
    }

    fn at_statement(&self) -> bool {
        match self.current().kind {
            Kind::Class | Kind::Var | Kind::For | Kind::If | Kind::While => true,
            Kind::Print | Kind::Return => true,
            Kind::Fun => self.peek(1).kind == Kind::Identifier,
            _ => false,
        }
    }

    fn is_after_statement(&self) -> bool {
        let next = self.current();
        match self.tokens[self.previous()].kind {
            Kind::Semicolon => true,
            Kind::RightBrace => {
                matches!(next.kind, Kind::Identifier | Kind::This | Kind::Super)
                    && !matches!(next.symbol, Symbol::CATCH | Symbol::FINALLY)
            }
            _ => false,
        }
    }

    fn at_body(&self) -> bool {
        let previous = &self.tokens[self.previous()];
        matches!(previous.kind, Kind::RightParen | Kind::Else)
            || [Symbol::TRY, Symbol::FINALLY].iter().any(|&word| previous.is_word(word))
    }

    /// Parses a body whose heading was skipped, only to find errors in it.
    fn check_body(&mut self, start: Checkpoint) {
        self.resolver.begin(Scope::Unknown);
        // It fails only at the end of the file, where there is nothing left to skip.
        let _ = self.braces("Expect '{' before block.");
        self.resolver.abandon(start.scopes.into());
    }

    /// Moves past the `{` of a class whose heading had an error, if it is near.
    pub(super) fn find_class_body(&mut self) -> Result<(), Failed> {
        loop {
            match self.current().kind {
                Kind::Semicolon | Kind::RightBrace | Kind::End => return Err(Failed),
                _ if self.at_line_start() && self.at_statement() => return Err(Failed),
                _ if self.take(Kind::LeftBrace) => return Ok(()),
                _ => self.advance(),
            };
        }
    }

    /// Moves to the `)` of a `for` with an error, so that its clauses aren't read as statements.
    ///
    /// A brace may be the start of the body, and then the heading's end is unknown.
    pub(super) fn skip_for_heading(&mut self, keyword: TokenId) -> Failed {
        let mut open = 0;
        for (index, token) in self.tokens.list.iter().enumerate().skip(keyword.index() + 1) {
            match token.kind {
                Kind::LeftParen => open += 1,
                Kind::RightParen if open > 1 => open -= 1,
                Kind::RightParen => {
                    self.next = self.next.max(index);
                    break;
                }
                Kind::LeftBrace | Kind::For => break,
                _ => {}
            }
        }
        Failed
    }
}

fn count_brace(open: usize, kind: Kind) -> usize {
    match kind {
        Kind::LeftBrace | Kind::HashBrace => open + 1,
        Kind::RightBrace => open.saturating_sub(1),
        _ => open,
    }
}
