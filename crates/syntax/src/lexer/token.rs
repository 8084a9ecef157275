//! The kinds of token, and a file's list of them.

use std::borrow::Cow;
use std::ops::{Index, Range};

use cheney_bytecode::Position;
use logos::Logos;

use crate::problem::{Problem, Subject};
use crate::symbols::{Symbol, Symbols};

/// Every word that has a meaning in the grammar, whether or not it is reserved.
pub const KEYWORDS: &[&str] = &[
    "and", "as", "break", "catch", "class", "continue", "else", "false", "finally", "for", "fun",
    "if", "import", "in", "nil", "or", "print", "return", "super", "this", "throw", "true", "try",
    "var", "while",
];

/// What a token is.
///
/// The words that Lox lacks, such as `try` and `in`, are not reserved: they are identifiers.
#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n]+")]
#[expect(missing_docs, reason = "the spelling says it")]
#[rustfmt::skip]
pub enum TokenKind {
    #[token("(")] LeftParen,
    #[token(")")] RightParen,
    #[token("{")] LeftBrace,
    #[token("}")] RightBrace,
    #[token("[")] LeftBracket,
    #[token("]")] RightBracket,
    #[token("#{")] HashBrace,
    #[token(",")] Comma,
    #[token(".")] Dot,
    #[token("...")] Ellipsis,
    #[token(";")] Semicolon,
    #[token(":")] Colon,
    #[token("?")] Question,
    #[token("=>")] Arrow,

    #[token("+")] Plus,
    #[token("-")] Minus,
    #[token("*")] Star,
    #[token("/")] Slash,
    #[token("%")] Percent,
    #[token("!")] Bang,
    #[token("==")] EqualEqual,
    #[token("!=")] BangEqual,
    #[token("<")] Less,
    #[token("<=")] LessEqual,
    #[token(">")] Greater,
    #[token(">=")] GreaterEqual,
    #[token("=")] Equal,
    #[token("+=")] PlusEqual,
    #[token("-=")] MinusEqual,
    #[token("*=")] StarEqual,
    #[token("/=")] SlashEqual,
    #[token("%=")] PercentEqual,

    #[token("and")] And,
    #[token("class")] Class,
    #[token("else")] Else,
    #[token("false")] False,
    #[token("for")] For,
    #[token("fun")] Fun,
    #[token("if")] If,
    #[token("nil")] Nil,
    #[token("or")] Or,
    #[token("print")] Print,
    #[token("return")] Return,
    #[token("super")] Super,
    #[token("this")] This,
    #[token("true")] True,
    #[token("var")] Var,
    #[token("while")] While,

    /// The lexer extends it over any letters outside ASCII.
    #[regex("[a-zA-Z_][a-zA-Z0-9_]*")] Identifier,
    #[regex(r"[0-9]+(_[0-9]+)*(\.[0-9]+(_[0-9]+)*)?([eE][+-]?[0-9]+)?")] Decimal,
    #[regex("0[xX][0-9a-fA-F]+(_[0-9a-fA-F]+)*")] Hexadecimal,

    // These match only the opening, and the lexer looks for the end.
    #[token("\"")] String,
    /// It never reaches the list of tokens, and nor does `BlockComment`.
    #[token("//")] LineComment,
    #[token("/*")] BlockComment,
    /// A template's text as far as its first hole. A template with no holes is a `String`.
    #[token("`")] TemplateStart,

    /// The text between two holes.
    TemplateMiddle,
    /// The text after the last hole.
    TemplateEnd,
    /// Something that the lexer has already reported.
    Invalid,
    End,
}

impl TokenKind {
    /// Whether it is an identifier or a reserved word.
    pub fn is_word(self) -> bool {
        (Self::And as u8..=Self::Identifier as u8).contains(&(self as u8))
    }
}

/// A piece of the text that the parser reads as a unit.
#[derive(Clone, Copy, Debug)]
pub struct Token {
    /// What it is.
    pub kind: TokenKind,
    /// The spelling of an identifier or keyword, or the contents of a string or a piece of a template.
    pub symbol: Symbol,
    /// The offset of its first byte.
    pub start: u32,
    /// The offset after its last byte.
    pub end: u32,
    /// The line and column of its start.
    pub position: Position,
}

/// A token's place in its file's list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TokenId(u32);

impl TokenId {
    /// The token at `index`. The limit on a file's size keeps every index within 32 bits.
    #[inline]
    pub const fn new(index: usize) -> Self {
        Self(index as u32)
    }

    /// Its index in [`Tokens::list`].
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    /// The token before it. For the first token, that is itself.
    #[inline]
    pub const fn previous(self) -> Self {
        Self(self.0.saturating_sub(1))
    }

    /// The token after it. The end of the file has none, so don't ask for that.
    #[inline]
    pub const fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

impl Token {
    /// Its range in the text.
    #[inline]
    pub fn bytes(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// Whether it is the identifier `word`.
    #[inline]
    pub fn is_word(&self, word: Symbol) -> bool {
        self.kind == TokenKind::Identifier && self.symbol == word
    }

    /// An error at this token.
    pub fn problem(&self, message: impl Into<Cow<'static, str>>) -> Problem {
        let at_end = self.kind == TokenKind::End;
        // An error at a hole's end should quote the brace, not the text that follows it.
        let ends_hole = matches!(self.kind, TokenKind::TemplateMiddle | TokenKind::TemplateEnd);
        let end = if ends_hole { self.start + 1 } else { self.end };
        Problem {
            subject: if at_end { Subject::End } else { Subject::Token },
            incomplete: at_end,
            ..Problem::in_text(self.position, self.start as usize..end as usize, message)
        }
    }
}

/// How a comment is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CommentKind {
    /// `// ...`, or a first line that starts with `#!`. It doesn't include its line's ending.
    Line,
    /// `/* ... */`
    Block,
}

/// A comment, with its delimiters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Comment {
    /// How it is written.
    pub kind: CommentKind,
    /// The offset of its first byte.
    pub start: u32,
    /// The offset after its last byte.
    pub end: u32,
    /// The first token after it.
    pub next: TokenId,
}

impl Comment {
    /// Its range in the text.
    pub fn bytes(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// A file's tokens and comments. None overlap, and only white space lies between them.
pub struct Tokens<'source> {
    /// The file's text.
    pub source: &'source str,
    /// The tokens in order. The last is always [`TokenKind::End`].
    pub list: Vec<Token>,
    /// The comments in order.
    pub comments: Vec<Comment>,
    /// The names and strings that the tokens have.
    pub symbols: Symbols<'source>,
}

impl<'source> Tokens<'source> {
    /// A token as it is written.
    pub fn text(&self, token: &Token) -> &'source str {
        &self.source[token.bytes()]
    }

    /// The token that covers the byte at `offset`.
    pub fn at(&self, offset: usize) -> Option<TokenId> {
        self.before(offset + 1).filter(|&token| self[token].bytes().contains(&offset))
    }

    /// The last token that starts before `offset`. For a cursor, that is the one being typed.
    pub fn before(&self, offset: usize) -> Option<TokenId> {
        let real = &self.list[..self.list.len() - 1];
        let count = real.partition_point(|token| (token.start as usize) < offset);
        count.checked_sub(1).map(TokenId::new)
    }

    /// The comments between `token` and the token before it.
    pub fn comments_before(&self, token: TokenId) -> &[Comment] {
        let start = self.comments.partition_point(|comment| comment.next < token);
        let end = self.comments.partition_point(|comment| comment.next <= token);
        &self.comments[start..end]
    }

    /// The value of a `Decimal` or `Hexadecimal` token.
    pub fn number(&self, token: TokenId) -> f64 {
        let text = self.text(&self[token]);
        if self[token].kind == TokenKind::Hexadecimal {
            return hexadecimal(&text[2..]);
        }
        let number = text.parse().or_else(|_| text.replace('_', "").parse());
        number.expect("a decimal token is a float but for its underscores")
    }
}

impl Index<TokenId> for Tokens<'_> {
    type Output = Token;

    #[inline]
    fn index(&self, id: TokenId) -> &Token {
        &self.list[id.index()]
    }
}

/// Converts hex digits with a single rounding. Digits that don't fit are kept as a sticky bit.
fn hexadecimal(digits: &str) -> f64 {
    let mut mantissa = 0_u64;
    let mut scale = 1.0;
    for digit in digits.chars().filter_map(|digit| digit.to_digit(16)) {
        if mantissa.leading_zeros() >= 4 {
            mantissa = mantissa << 4 | u64::from(digit);
        } else {
            mantissa |= u64::from(digit != 0);
            scale *= 16.0;
        }
    }
    mantissa as f64 * scale
}
