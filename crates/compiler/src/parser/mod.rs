//! Tokens to a tree.
//!
//! The parser recurses once for each level of nesting, and must fit a small native stack without
//! the optimiser's help. So the functions on those paths are short, pass indexes instead of nodes,
//! and leave the work before and after their recursive call to other functions.

mod classes;
mod declarations;
mod hints;
mod literals;
mod loops;
mod operands;
mod operators;
mod recovery;
mod statements;

use smallvec::SmallVec;

use self::hints::Expected;
use crate::arena::Id;
use crate::diagnostic::Problem;
use crate::lexer::{Kind, Token, TokenId, Tokens};
use crate::limits::{MAX_ERRORS, MAX_NESTING};
use crate::linker::Mode;
use crate::resolver::Resolver;
use crate::symbols::Symbol;
use crate::tree::{Expression, ExpressionId, FunctionId, Node, Statement, StatementId, Tree};

/// The tree is complete only if there are no problems.
pub fn parse(tokens: &Tokens<'_>, mode: Mode) -> (Tree, Vec<Problem>) {
    // If a file declares `break`, `continue` or `throw` as a variable, however late, that word is a
    // variable throughout the file. Such a file is rare, and is parsed again.
    let mut declared_words = SmallVec::new();
    loop {
        let known = declared_words.len();
        let mut parser = Parser::new(tokens, mode, declared_words);
        parser.top_level();
        if parser.declared_words.len() == known {
            parser.tree.locals = parser.resolver.locals;
            return (parser.tree, parser.problems);
        }
        declared_words = parser.declared_words;
    }
}

/// A syntax error, which has been reported.
struct Failed;

type Parsed<T> = Result<T, Failed>;

struct Parser<'a> {
    tokens: &'a Tokens<'a>,
    mode: Mode,
    /// The index of the next token.
    next: usize,
    nesting: usize,
    tree: Tree,
    resolver: Resolver,
    /// Those of `break`, `continue` and `throw` that the file declares as variables.
    declared_words: SmallVec<[Symbol; 3]>,
    /// The operators that are waiting for their right operands.
    operators: Vec<operators::PendingOperator>,
    // The items of the lists that are open, innermost last.
    expressions: Vec<ExpressionId>,
    statements: Vec<StatementId>,
    methods: Vec<FunctionId>,
    /// The token of the latest call or assignment.
    last_effect: usize,
    problems: Vec<Problem>,
    /// The token of the latest syntax error.
    last_failure: Option<usize>,
}

impl<'a> Parser<'a> {
    fn new(tokens: &'a Tokens<'a>, mode: Mode, declared_words: SmallVec<[Symbol; 3]>) -> Self {
        Self {
            tokens,
            mode,
            next: 0,
            nesting: 0,
            tree: Tree::default(),
            resolver: Resolver::new(tokens.symbols.len()),
            declared_words,
            operators: Vec::new(),
            expressions: Vec::new(),
            statements: Vec::new(),
            methods: Vec::new(),
            last_effect: 0,
            problems: Vec::new(),
            last_failure: None,
        }
    }

    fn top_level(&mut self) {
        while !self.at(Kind::End) {
            self.declaration_or_recover();
        }
        self.tree.top_level = std::mem::take(&mut self.statements);
        if let (Mode::Eval, Some(&last)) = (self.mode, self.tree.top_level.last()) {
            let last = &mut self.tree.statements[last].kind;
            if let Statement::Expression(value) = *last {
                *last = Statement::Return(Some(value));
            }
        }
    }

    fn here(&self) -> TokenId {
        Id::new(self.next)
    }

    fn previous(&self) -> TokenId {
        Id::new(self.next.saturating_sub(1))
    }

    fn current(&self) -> &'a Token {
        &self.tokens.list[self.next]
    }

    fn peek(&self, distance: usize) -> &'a Token {
        let list = &self.tokens.list;
        &list[(self.next + distance).min(list.len() - 1)]
    }

    fn at(&self, kind: Kind) -> bool {
        self.current().kind == kind
    }

    fn advance(&mut self) -> TokenId {
        let token = self.here();
        if !self.at(Kind::End) {
            self.next += 1;
        }
        token
    }

    // Don't shorten this to `next += usize::from(found)`. Rust 1.95.0's optimiser drops a comparison
    // that is both cast and branched on.
    fn take(&mut self, kind: Kind) -> bool {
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

    fn expect(&mut self, kind: Kind, message: &'static str) -> Parsed<TokenId> {
        if self.at(kind) {
            return Ok(self.advance());
        }
        let expected = if kind == Kind::Semicolon { Expected::Semicolon } else { Expected::Other };
        Err(self.fail_expecting(expected, message))
    }

    /// Reports an error after which parsing can simply go on.
    fn report(&mut self, token: TokenId, message: &'static str) {
        self.record(self.tokens[token].problem(message));
    }

    fn record(&mut self, problem: Problem) {
        if self.problems.len() <= MAX_ERRORS {
            self.problems.push(problem);
        }
    }

    fn fail(&mut self, message: &'static str) -> Failed {
        self.fail_expecting(Expected::Other, message)
    }

    /// Reports a syntax error at the next token, unless one has already been reported there.
    fn fail_expecting(&mut self, expected: Expected, message: &'static str) -> Failed {
        let repeated = self.last_failure.replace(self.next) == Some(self.next);
        if !repeated && !self.at(Kind::Invalid) {
            self.record(Problem {
                hint: hints::hint(self.tokens, self.next, expected).map(Into::into),
                ..self.current().problem(message)
            });
        }
        Failed
    }

    /// Enters a level of nesting. After an error, recovery restores the count.
    fn descend(&mut self) -> Parsed<()> {
        self.nesting += 1;
        if self.nesting > MAX_NESTING {
            return Err(self.refuse_nesting());
        }
        Ok(())
    }

    /// Gives up on the file, since what follows would only repeat the error.
    fn refuse_nesting(&mut self) -> Failed {
        let message = format!("Too much nesting: the limit is {MAX_NESTING} levels.");
        self.record(self.tokens[self.previous()].problem(message));
        self.next = self.tokens.list.len() - 1;
        self.last_failure = Some(self.next);
        Failed
    }

    fn add_expression(&mut self, token: TokenId, kind: Expression) -> ExpressionId {
        self.tree.expressions.add(Node { kind, token })
    }

    fn add_statement(&mut self, token: TokenId, kind: Statement) -> StatementId {
        self.tree.statements.add(Node { kind, token })
    }
}
