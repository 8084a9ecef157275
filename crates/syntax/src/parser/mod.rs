//! Tokens to a tree.
//!
//! No rule fails. After a syntax error a rule still adds all of its parts, and `recovery` skips
//! what fits nowhere.
//!
//! The parser recurses once for each level of nesting, and must fit a small native stack without
//! the optimiser's help. So the functions on those paths are short, and leave the work before and
//! after their recursive call to other functions.

mod builder;
mod classes;
mod declarations;
mod hints;
mod lists;
mod loops;
mod operands;
mod operators;
mod patterns;
mod recovery;
mod statements;

use self::builder::{Builder, Mark};
use self::hints::Expected;
pub use self::operators::Precedence;
use crate::kind::NodeKind;
use crate::lexer::{Token, TokenId, TokenKind, Tokens, lex};
use crate::problem::Problem;
use crate::symbols::Symbol;
use crate::tree::{NodeId, SyntaxTree};

/// Parses a file.
///
/// Offsets are into `source` as it is given. To read it as the compiler does, with no byte order
/// mark and no CR in its strings, [`normalize`](crate::normalize) it first.
pub fn parse(source: &str) -> SyntaxTree<'_> {
    parse_as(source, false)
}

/// Parses as [`parse`] does, but lets a final expression go without its `;`, as at a prompt.
pub fn parse_snippet(source: &str) -> SyntaxTree<'_> {
    parse_as(source, true)
}

fn parse_as(source: &str, is_snippet: bool) -> SyntaxTree<'_> {
    let (tokens, mut problems) = lex(source);
    // If a file declares `break`, `continue` or `throw` as a variable, however late, that word is a
    // variable throughout the file. Such a file is rare, and is parsed again.
    let mut declared_words = Vec::new();
    loop {
        let known = declared_words.len();
        let mut parser = Parser::new(&tokens, is_snippet, declared_words);
        parser.file();
        if parser.declared_words.len() == known {
            problems.append(&mut parser.problems);
            problems.sort_by_key(|problem| problem.bytes.start);
            let nodes = parser.builder.finish();
            return SyntaxTree { tokens, nodes, problems };
        }
        declared_words = parser.declared_words;
    }
}

type Rule<'a> = fn(&mut Parser<'a>);

struct Parser<'a> {
    tokens: &'a Tokens<'a>,
    is_snippet: bool,
    /// The index of the next token.
    next: usize,
    nesting: usize,
    /// How many blocks and class bodies are open.
    open_braces: usize,
    builder: Builder,
    /// Those of `break`, `continue` and `throw` that the file declares as variables.
    declared_words: Vec<Symbol>,
    /// The operators that are waiting for their right operands.
    operators: Vec<operators::PendingOperator>,
    /// Each `...`, to be checked once it is known which lists are patterns.
    rests: Vec<NodeId>,
    problems: Vec<Problem>,
    /// This statement has had an error. Any more in it would probably follow from that one.
    muted: bool,
    /// The token of the latest syntax error, and what was first expected there.
    last_failure: Option<(TokenId, Expected)>,
    /// The rest of the file was skipped, as it nests too deeply.
    gave_up: bool,
}

impl<'a> Parser<'a> {
    fn new(tokens: &'a Tokens<'a>, is_snippet: bool, declared_words: Vec<Symbol>) -> Self {
        Self {
            tokens,
            is_snippet,
            next: 0,
            nesting: 0,
            open_braces: 0,
            builder: Builder::with_capacity(tokens.list.len()),
            declared_words,
            operators: Vec::new(),
            rests: Vec::new(),
            problems: Vec::new(),
            muted: false,
            last_failure: None,
            gave_up: false,
        }
    }

    fn file(&mut self) {
        let mark = self.mark();
        while !self.at(TokenKind::End) {
            self.declaration();
        }
        self.close(mark, NodeKind::File);
        self.check_rests();
    }

    fn here(&self) -> TokenId {
        TokenId::new(self.next)
    }

    fn previous(&self) -> &'a Token {
        &self.tokens[self.here().previous()]
    }

    fn current(&self) -> &'a Token {
        &self.tokens.list[self.next]
    }

    fn peek(&self, distance: usize) -> &'a Token {
        let list = &self.tokens.list;
        &list[(self.next + distance).min(list.len() - 1)]
    }

    fn at(&self, kind: TokenKind) -> bool {
        self.current().kind == kind
    }

    /// Moves past a token that is known not to be the end.
    fn advance(&mut self) -> TokenId {
        debug_assert!(!self.at(TokenKind::End));
        self.next += 1;
        TokenId::new(self.next - 1)
    }

    // Don't shorten this to `next += usize::from(found)`. Rust 1.95.0's optimiser drops a comparison
    // that is both cast and branched on.
    fn take(&mut self, kind: TokenKind) -> bool {
        let found = self.at(kind);
        if found {
            self.next += 1;
        }
        found
    }

    fn take_word(&mut self, word: Symbol) -> bool {
        let found = self.current().is_word(word);
        if found {
            self.next += 1;
        }
        found
    }

    /// Takes a token of this kind, or else reports a syntax error.
    fn expect(&mut self, kind: TokenKind, message: &'static str) -> bool {
        let found = self.take(kind);
        if !found {
            let is_semicolon = kind == TokenKind::Semicolon;
            self.fail(if is_semicolon { Expected::Semicolon } else { Expected::Other }, message);
        }
        found
    }

    /// Marks where a node starts.
    fn mark(&self) -> Mark {
        self.builder.mark(self.here())
    }

    /// Marks where a node starts, and takes its first token.
    fn open(&mut self) -> Mark {
        let mark = self.mark();
        self.advance();
        mark
    }

    /// Makes a node of all that has been read since `mark`.
    fn close(&mut self, mark: Mark, kind: NodeKind) {
        self.close_at(mark, kind, mark.token);
    }

    /// Makes a node whose main token is not its first.
    fn close_at(&mut self, mark: Mark, kind: NodeKind, token: TokenId) {
        self.builder.close(mark, kind, token, self.here());
    }

    /// Makes a node of the next token.
    fn leaf(&mut self, kind: NodeKind) {
        let mark = self.open();
        self.close(mark, kind);
    }

    /// Makes a node with no tokens.
    fn placeholder(&mut self, kind: NodeKind) {
        self.close(self.mark(), kind);
    }
}
