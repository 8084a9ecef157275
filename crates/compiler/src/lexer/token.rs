//! The kinds of token, and a file's list of them.

use std::borrow::Cow;
use std::ops::{Index, Range};

use cheney_bytecode::Position;
use logos::Logos;

use crate::arena::Id;
use crate::diagnostic::{Problem, Subject};
use crate::symbols::{Symbol, Symbols};

/// The words that Lox lacks, such as `try` and `in`, are not reserved: they are identifiers.
#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n]+")]
#[rustfmt::skip]
pub enum Kind {
    #[token("(")] LeftParen,
    #[token(")")] RightParen,
    #[token("{")] LeftBrace,
    #[token("}")] RightBrace,
    #[token("[")] LeftBracket,
    #[token("]")] RightBracket,
    #[token("#{")] HashBrace,
    #[token(",")] Comma,
    #[token(".")] Dot,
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

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    /// The spelling of an identifier or keyword, or the contents of a string or a piece of a template.
    pub symbol: Symbol,
    pub start: u32,
    pub end: u32,
    pub position: Position,
}

pub type TokenId = Id<Token>;

impl Token {
    pub fn bytes(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn is_word(&self, word: Symbol) -> bool {
        self.kind == Kind::Identifier && self.symbol == word
    }

    pub fn problem(&self, message: impl Into<Cow<'static, str>>) -> Problem {
        let at_end = self.kind == Kind::End;
        Problem {
            subject: if at_end { Subject::End } else { Subject::Token },
            incomplete: at_end,
            ..Problem::in_text(self.position, self.bytes(), message)
        }
    }
}

/// A file's tokens. The last is always [`Kind::End`].
pub struct Tokens<'source> {
    pub source: &'source str,
    pub list: Vec<Token>,
    pub symbols: Symbols<'source>,
}

impl Tokens<'_> {
    pub fn text(&self, token: &Token) -> &str {
        &self.source[token.bytes()]
    }

    pub fn is_name_or_keyword(&self, token: &Token) -> bool {
        token.symbol != Symbol::EMPTY && self.symbols.text(token.symbol) == self.text(token)
    }

    /// The value of a `Decimal` or `Hexadecimal` token.
    pub fn number(&self, token: TokenId) -> f64 {
        let text = self.text(&self[token]);
        if self[token].kind == Kind::Hexadecimal {
            return hexadecimal(&text[2..]);
        }
        let number = text.parse().or_else(|_| text.replace('_', "").parse());
        number.expect("a decimal token is a float but for its underscores")
    }
}

impl Index<TokenId> for Tokens<'_> {
    type Output = Token;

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
