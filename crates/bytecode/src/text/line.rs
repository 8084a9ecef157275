//! Splits a line into tokens.

use super::spelling;
use crate::error::excerpt;
use crate::{Error, Position};

/// What is left of a line.
#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    /// Empty, or starting with a token.
    rest: &'a str,
    pub(super) position: Position,
}

/// A word, or a string with its quotes.
#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub(super) text: &'a str,
    pub(super) position: Position,
}

fn is_separator(character: char) -> bool {
    character.is_whitespace() || character == ','
}

/// The length of the string that `text` starts with, or of all of it if the string doesn't end.
fn string_length(text: &str) -> usize {
    let mut escaped = false;
    let closing_quote = text.bytes().skip(1).position(|byte| {
        let closes = byte == b'"' && !escaped;
        escaped = byte == b'\\' && !escaped;
        closes
    });
    closing_quote.map_or(text.len(), |index| index + 2)
}

impl<'a> Line<'a> {
    pub(super) fn new(text: &'a str, line: u32) -> Line<'a> {
        let mut line = Line { rest: text, position: Position { line, column: 1 } };
        line.advance(0);
        line
    }

    /// Steps over `length` bytes, and any separators and comment after them.
    fn advance(&mut self, length: usize) {
        let rest = self.rest[length..].trim_start_matches(is_separator);
        let passed = self.rest[..self.rest.len() - rest.len()].chars().count();
        let passed = u32::try_from(passed).unwrap_or(u32::MAX);
        self.position.column = self.position.column.saturating_add(passed);
        self.rest = if rest.starts_with(';') { "" } else { rest };
    }

    pub(super) fn take(&mut self) -> Option<Token<'a>> {
        let length = match self.rest.chars().next()? {
            '"' => string_length(self.rest),
            _ => (self.rest)
                .find(|character| is_separator(character) || matches!(character, ';' | '"'))
                .unwrap_or(self.rest.len()),
        };
        let token = Token { text: &self.rest[..length], position: self.position };
        self.advance(length);
        Some(token)
    }

    pub(super) fn take_if(&mut self, wanted: impl Fn(&str) -> bool) -> Option<Token<'a>> {
        let mut after = *self;
        let token = after.take().filter(|token| wanted(token.text))?;
        *self = after;
        Some(token)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    pub(super) fn expect(&mut self, what: &str) -> Result<Token<'a>, Error> {
        self.take().ok_or_else(|| Error::new(format!("Expected {what}.")).at(self.position))
    }

    pub(super) fn keyword(&mut self, keyword: &str) -> Result<(), Error> {
        let what = format!("'{keyword}'");
        match self.expect(&what)? {
            token if token.text == keyword => Ok(()),
            token => Err(token.unexpected(&what)),
        }
    }

    pub(super) fn integer(&mut self, largest: u32) -> Result<u32, Error> {
        let token = self.expect("a whole number")?;
        (token.text.parse().ok())
            .filter(|&value| value <= largest)
            .ok_or_else(|| token.unexpected(&format!("a whole number from 0 to {largest}")))
    }

    pub(super) fn finish(mut self) -> Result<(), Error> {
        self.take().map_or(Ok(()), |token| Err(token.unexpected("the end of the line")))
    }
}

impl Token<'_> {
    pub(super) fn error(&self, message: impl Into<String>) -> Error {
        Error::new(message).at(self.position)
    }

    pub(super) fn unexpected(&self, what: &str) -> Error {
        let found = excerpt(self.text.trim_matches('"'));
        self.error(format!("Expected {what}, but found {found}."))
    }

    /// The index in `#12`, if the token has that form.
    pub(super) fn index(&self) -> Option<u32> {
        self.text.strip_prefix('#')?.parse().ok()
    }

    pub(super) fn number(&self) -> Result<f64, Error> {
        self.text.parse().map_err(|_| self.unexpected("a number"))
    }

    pub(super) fn string(&self) -> Result<String, Error> {
        let contents = (self.text.strip_prefix('"'))
            .ok_or_else(|| self.unexpected("a string in straight double quotes"))?;
        spelling::unquote(contents).map_err(|cause| self.error(cause))
    }

    /// A plain name, or any other in quotes.
    pub(super) fn name(&self) -> Result<String, Error> {
        if spelling::is_plain(self.text) {
            Ok(self.text.to_owned())
        } else if self.text.starts_with('"') {
            self.string()
        } else {
            Err(self.unexpected("a name"))
        }
    }

    /// The place in `@line:column`.
    pub(super) fn source_position(&self) -> Result<Position, Error> {
        let parse = || {
            let (line, column) = self.text.strip_prefix('@')?.split_once(':')?;
            Some(Position { line: line.parse().ok()?, column: column.parse().ok()? })
        };
        parse().ok_or_else(|| self.unexpected("a position such as @3:14"))
    }
}
