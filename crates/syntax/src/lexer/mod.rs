//! Source text to tokens.

mod cursor;
mod stray;
mod template;
mod token;

use std::borrow::Cow;
use std::ops::Range;

use cheney_bytecode::MAX_NAME;
use logos::Logos;

pub use cursor::Cursor;
pub use stray::escaped_quote_hint;
pub use token::{Comment, CommentKind, KEYWORDS, Token, TokenId, TokenKind, Tokens};

use crate::limits::{MAX_ERRORS, MAX_NESTING, MAX_SOURCE_BYTES};
use crate::problem::Problem;
use crate::symbols::{Symbol, Symbols};

/// The lexer gives up beyond this many open brackets. The parser reports an error well before.
const MAX_OPEN_BRACKETS: usize = 4 * MAX_NESTING;

/// Splits text into tokens and comments. Whatever is neither is an `Invalid` token and a problem.
///
/// Text longer than [`MAX_SOURCE_BYTES`] is refused, and reads as empty.
pub fn lex(source: &str) -> (Tokens<'_>, Vec<Problem>) {
    if source.len() > MAX_SOURCE_BYTES {
        return (lex("").0, vec![Problem::too_large()]);
    }
    let mut lexer = Lexer {
        source,
        matcher: TokenKind::lexer(source),
        cursor: Cursor::default(),
        tokens: Vec::new(),
        comments: Vec::new(),
        symbols: Symbols::new(),
        holes: Vec::new(),
        open_brackets: 0,
        problems: Vec::new(),
    };
    if source.starts_with("#!") {
        lexer.line_comment(0);
    }
    while let Some(kind) = lexer.matcher.next() {
        lexer.token(kind.unwrap_or(TokenKind::Invalid), lexer.matcher.span());
        if lexer.open_brackets > MAX_OPEN_BRACKETS || lexer.problems.len() > MAX_ERRORS {
            lexer.give_up();
        }
    }
    lexer.push(TokenKind::End, source.len()..source.len(), Symbol::EMPTY);
    let tokens =
        Tokens { source, list: lexer.tokens, comments: lexer.comments, symbols: lexer.symbols };
    (tokens, lexer.problems)
}

struct Lexer<'source> {
    source: &'source str,
    matcher: logos::Lexer<'source, TokenKind>,
    cursor: Cursor,
    tokens: Vec<Token>,
    comments: Vec<Comment>,
    symbols: Symbols<'source>,
    /// For each template hole that is open, how many braces are open inside it.
    holes: Vec<u32>,
    /// The number of open brackets of every kind, and of open templates.
    open_brackets: usize,
    problems: Vec<Problem>,
}

impl Lexer<'_> {
    fn token(&mut self, kind: TokenKind, bytes: Range<usize>) {
        let start = bytes.start;
        match (kind, self.holes.last_mut()) {
            (TokenKind::Identifier, _) => return self.word(kind, bytes),
            (TokenKind::String, _) => return self.string(start),
            (TokenKind::LineComment, _) => return self.line_comment(start),
            (TokenKind::BlockComment, _) => return self.block_comment(start),
            (TokenKind::Invalid, _) => return self.stray(start),
            (TokenKind::TemplateStart, _) => return self.template_start(start),
            (TokenKind::RightBrace, Some(0)) => return self.template_rest(start),
            (TokenKind::RightBrace, Some(braces)) => *braces -= 1,
            (TokenKind::LeftBrace | TokenKind::HashBrace, Some(braces)) => *braces += 1,
            _ => {}
        }
        if self.source.as_bytes()[start].is_ascii_alphabetic() {
            return self.word(kind, bytes);
        }
        self.push(kind, bytes, Symbol::EMPTY);
    }

    fn push(&mut self, kind: TokenKind, bytes: Range<usize>, symbol: Symbol) {
        use TokenKind::*;
        match kind {
            LeftParen | LeftBracket | LeftBrace | HashBrace | TemplateStart => {
                self.open_brackets += 1;
            }
            RightParen | RightBracket | RightBrace | TemplateEnd => {
                self.open_brackets = self.open_brackets.saturating_sub(1);
            }
            _ => {}
        }
        self.tokens.push(Token {
            kind,
            symbol,
            start: bytes.start as u32,
            end: bytes.end as u32,
            position: self.cursor.advance(self.source, bytes.start),
        });
    }

    /// Skips the rest of the file. The `Invalid` token suppresses errors about its end.
    fn give_up(&mut self) {
        let end = self.source.len();
        self.push(TokenKind::Invalid, self.matcher.span().end..end, Symbol::EMPTY);
        self.seek(end);
    }

    /// Makes the next token start at or after `offset`.
    fn seek(&mut self, offset: usize) {
        self.matcher = TokenKind::lexer(self.source);
        self.matcher.bump(offset);
    }

    fn line_end(&self, offset: usize) -> usize {
        let length = self.source[offset..].find('\n');
        length.map_or(self.source.len(), |length| offset + length)
    }

    /// Where a name ends, given where the matcher, which knows only ASCII, stopped.
    fn name_end(&self, offset: usize) -> usize {
        if self.source.as_bytes().get(offset).is_none_or(u8::is_ascii) {
            return offset;
        }
        let rest = self.source[offset..].trim_start_matches(continues_name);
        self.source.len() - rest.len()
    }

    /// An identifier or a keyword. What looked like a keyword may start a name, as in `forêt`.
    fn word(&mut self, mut kind: TokenKind, bytes: Range<usize>) {
        let end = self.name_end(bytes.end);
        if end > bytes.end {
            kind = TokenKind::Identifier;
            self.seek(end);
        }
        if end - bytes.start > MAX_NAME {
            let message = format!("A name can't be longer than {MAX_NAME} bytes.");
            self.reject(bytes.start..end, message.into());
            return;
        }
        let symbol = self.symbols.intern(self.source[bytes.start..end].into());
        self.push(kind, bytes.start..end, symbol);
    }

    fn string(&mut self, start: usize) {
        let Some((text, _)) = self.source[start + 1..].split_once('"') else {
            return self.unterminated(start..start + 1, "Unterminated string.");
        };
        let end = start + text.len() + 2;
        let symbol = self.symbols.intern(text.into());
        self.push(TokenKind::String, start..end, symbol);
        self.seek(end);
    }

    fn line_comment(&mut self, start: usize) {
        let line = &self.source[start..self.line_end(start)];
        self.comment(CommentKind::Line, start..start + line.trim_end_matches('\r').len());
    }

    fn comment(&mut self, kind: CommentKind, bytes: Range<usize>) {
        let next = TokenId::new(self.tokens.len());
        self.comments.push(Comment {
            kind,
            start: bytes.start as u32,
            end: bytes.end as u32,
            next,
        });
        self.seek(bytes.end);
    }

    fn block_comment(&mut self, start: usize) {
        match self.source[start + 2..].find("*/") {
            Some(length) => self.comment(CommentKind::Block, start..start + length + 4),
            None => self.unterminated(start..start + 2, "Unterminated comment."),
        }
    }

    fn unterminated(&mut self, opening: Range<usize>, message: &'static str) {
        let problem = self.reject(opening.start..self.source.len(), message.into());
        problem.bytes = opening;
        problem.incomplete = true;
    }

    /// Reports an error, and emits an `Invalid` token so that the parser won't repeat it.
    fn reject(&mut self, bytes: Range<usize>, message: Cow<'static, str>) -> &mut Problem {
        let hint =
            escaped_quote_hint(self.source, self.tokens.last(), bytes.start).map(Cow::Borrowed);
        self.push(TokenKind::Invalid, bytes.clone(), Symbol::EMPTY);
        let position = self.cursor.advance(self.source, bytes.start);
        self.seek(bytes.end);
        self.problems.push_mut(Problem { hint, ..Problem::in_text(position, bytes, message) })
    }
}

fn starts_name(character: char) -> bool {
    unicode_ident::is_xid_start(character) && stray::confusing_name(character).is_none()
}

fn continues_name(character: char) -> bool {
    unicode_ident::is_xid_continue(character) && stray::confusing_name(character).is_none()
}
