//! The parts of each kind of node, by name.

use crate::kind::NodeKind;
use crate::lexer::{TokenId, TokenKind};
use crate::node::{Node, Parts};

/// A node's parts. Each variant is the [`NodeKind`] of the same name.
///
/// An `Option` is a part that the grammar lets one leave out, or a token that the text may lack.
/// Any other node may be a [`NodeKind::Missing`], which has no text and no parts.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "`NodeKind` describes each variant, in the words of its fields")]
#[rustfmt::skip]
pub enum View<'tree> {
    File(Parts<'tree>),
    Missing,
    Empty,
    Error,

    Name,
    Pattern(Parts<'tree>),
    Rest(Node<'tree>),
    Var { name: Node<'tree>, value: Option<Node<'tree>> },
    Function(FunctionView<'tree>),
    Parameters(Parts<'tree>),
    Parameter { name: Node<'tree>, default: Option<Node<'tree>> },
    Class { name: Node<'tree>, superclass: Option<Node<'tree>>, methods: Node<'tree> },
    Methods(Parts<'tree>),
    Method(FunctionView<'tree>),
    Import { path: Node<'tree>, name: Node<'tree> },

    Block(Parts<'tree>),
    ExpressionStatement(Node<'tree>),
    Print(Node<'tree>),
    Return(Option<Node<'tree>>),
    Throw(Node<'tree>),
    Break,
    Continue,
    If { test: Node<'tree>, then: Node<'tree>, otherwise: Option<Node<'tree>> },
    While { test: Node<'tree>, body: Node<'tree> },
    /// The initialiser is a statement, and has its own `;`.
    For {
        initializer: Option<Node<'tree>>,
        test: Option<Node<'tree>>,
        increment: Option<Node<'tree>>,
        body: Node<'tree>,
    },
    ForIn { first: Node<'tree>, second: Option<Node<'tree>>, sequence: Node<'tree>, body: Node<'tree> },
    /// The clauses are `Catch` and `Finally` nodes.
    Try { body: Node<'tree>, clauses: Parts<'tree> },
    Catch { name: Option<Node<'tree>>, class: Option<Node<'tree>>, body: Node<'tree> },
    Finally(Node<'tree>),

    Literal(TokenKind),
    Variable,
    This,
    Super { name: Option<TokenId> },
    Group(Node<'tree>),
    Unary { operator: TokenKind, operand: Node<'tree> },
    /// `and` and `or` group from the right, and the other operators from the left.
    Binary { left: Node<'tree>, operator: TokenKind, right: Node<'tree> },
    Conditional { test: Node<'tree>, then: Node<'tree>, otherwise: Node<'tree> },
    Assign { target: Node<'tree>, operator: TokenKind, value: Node<'tree> },
    Call { callee: Node<'tree>, arguments: Node<'tree> },
    Arguments(Parts<'tree>),
    Index { collection: Node<'tree>, index: Node<'tree> },
    Property { object: Node<'tree>, name: Option<TokenId> },
    Lambda(FunctionView<'tree>),
    List(Parts<'tree>),
    Map(Parts<'tree>),
    /// The key is a `WordKey`, a `ComputedKey`, a `Literal`, or a `Unary` that negates one.
    Entry { key: Node<'tree>, value: Node<'tree> },
    WordKey,
    ComputedKey(Node<'tree>),
    /// The expression in each hole.
    Template(Parts<'tree>),
}

/// The parts of a function, a method or a lambda.
#[derive(Clone, Copy, Debug)]
pub struct FunctionView<'tree> {
    /// A lambda has none.
    pub name: Option<Node<'tree>>,
    /// A [`NodeKind::Parameters`].
    pub parameters: Node<'tree>,
    /// A [`NodeKind::Block`], or the expression after a lambda's `=>`.
    pub body: Node<'tree>,
}

impl<'tree> Node<'tree> {
    /// Its parts, by name.
    #[inline]
    pub fn view(self) -> View<'tree> {
        use NodeKind as Kind;
        let mut parts = self.parts();
        let token = self.tree.tokens[self.token()].kind;
        let name_token = (token == TokenKind::Identifier).then_some(self.token());
        match self.kind() {
            Kind::File => View::File(parts),
            Kind::Missing => View::Missing,
            Kind::Empty => View::Empty,
            Kind::Error => View::Error,

            Kind::Name => View::Name,
            Kind::Pattern => View::Pattern(parts),
            Kind::Rest => View::Rest(parts.required()),
            Kind::Var => View::Var { name: parts.required(), value: parts.next() },
            Kind::Function => View::Function(parts.function(true)),
            Kind::Parameters => View::Parameters(parts),
            Kind::Parameter => View::Parameter { name: parts.required(), default: parts.next() },
            Kind::Class => View::Class {
                name: parts.required(),
                superclass: parts.optional_before(1),
                methods: parts.required(),
            },
            Kind::Methods => View::Methods(parts),
            Kind::Method => View::Method(parts.function(true)),
            Kind::Import => View::Import { path: parts.required(), name: parts.required() },

            Kind::Block => View::Block(parts),
            Kind::ExpressionStatement => View::ExpressionStatement(parts.required()),
            Kind::Print => View::Print(parts.required()),
            Kind::Return => View::Return(parts.next()),
            Kind::Throw => View::Throw(parts.required()),
            Kind::Break => View::Break,
            Kind::Continue => View::Continue,
            Kind::If => {
                View::If { test: parts.required(), then: parts.required(), otherwise: parts.next() }
            }
            Kind::While => View::While { test: parts.required(), body: parts.required() },
            Kind::For => View::For {
                initializer: parts.clause(),
                test: parts.clause(),
                increment: parts.clause(),
                body: parts.required(),
            },
            Kind::ForIn => View::ForIn {
                first: parts.required(),
                second: parts.optional_before(2),
                sequence: parts.required(),
                body: parts.required(),
            },
            Kind::Try => View::Try { body: parts.required(), clauses: parts },
            Kind::Catch => View::Catch {
                name: parts.optional_before(1),
                class: parts.optional_before(1),
                body: parts.required(),
            },
            Kind::Finally => View::Finally(parts.required()),

            Kind::Literal => View::Literal(token),
            Kind::Variable => View::Variable,
            Kind::This => View::This,
            Kind::Super => View::Super { name: name_token },
            Kind::Group => View::Group(parts.required()),
            Kind::Unary => View::Unary { operator: token, operand: parts.required() },
            Kind::Binary => {
                View::Binary { left: parts.required(), operator: token, right: parts.required() }
            }
            Kind::Conditional => View::Conditional {
                test: parts.required(),
                then: parts.required(),
                otherwise: parts.required(),
            },
            Kind::Assign => {
                View::Assign { target: parts.required(), operator: token, value: parts.required() }
            }
            Kind::Call => View::Call { callee: parts.required(), arguments: parts.required() },
            Kind::Arguments => View::Arguments(parts),
            Kind::Index => View::Index { collection: parts.required(), index: parts.required() },
            Kind::Property => View::Property { object: parts.required(), name: name_token },
            Kind::Lambda => View::Lambda(parts.function(false)),
            Kind::List => View::List(parts),
            Kind::Map => View::Map(parts),
            Kind::Entry => View::Entry { key: parts.required(), value: parts.required() },
            Kind::WordKey => View::WordKey,
            Kind::ComputedKey => View::ComputedKey(parts.required()),
            Kind::Template => View::Template(parts),
        }
    }

    /// Its parts, if it is a function, a method or a lambda.
    pub fn as_function(self) -> Option<FunctionView<'tree>> {
        match self.view() {
            View::Function(function) | View::Method(function) | View::Lambda(function) => {
                Some(function)
            }
            _ => None,
        }
    }
}

impl<'tree> Parts<'tree> {
    #[inline]
    fn required(&mut self) -> Node<'tree> {
        self.next().expect("the parser adds a `Missing` node for a required part")
    }

    /// An optional part that has `required` more parts after it.
    fn optional_before(&mut self, required: usize) -> Option<Node<'tree>> {
        self.clone().nth(required).and_then(|_| self.next())
    }

    fn clause(&mut self) -> Option<Node<'tree>> {
        self.next().filter(|clause| clause.kind() != NodeKind::Empty)
    }

    fn function(&mut self, is_named: bool) -> FunctionView<'tree> {
        let name = is_named.then(|| self.required());
        FunctionView { name, parameters: self.required(), body: self.required() }
    }
}
