//! Parses Lox source, whole or half written, to a lossless tree.
//!
//! [`parse`] never fails. It gives a [`SyntaxTree`], which has three parts:
//!
//! - The [`Tokens`], with the [`Comment`]s on the side. Only white space lies between them.
//! - The [`Node`]s. Each covers a run of tokens, and [`Node::view`] names its parts.
//! - The [`Problem`]s, which are the syntax errors. Errors that depend on what names mean, such as
//!   a `return` outside a function, are the compiler's.
//!
//! ```
//! use cheney_syntax::{NodeKind, View, parse};
//!
//! let tree = parse("fun area(shape) { return scale(shape, ");
//! let call = tree.nodes().find(|node| node.kind() == NodeKind::Call).unwrap();
//! let View::Call { callee, arguments } = call.view() else { unreachable!() };
//! assert_eq!(callee.text(), "scale");
//!
//! let kinds: Vec<NodeKind> = arguments.parts().map(|argument| argument.kind()).collect();
//! assert_eq!(kinds, [NodeKind::Variable, NodeKind::Missing]);
//! assert!(call.ancestors().any(|node| node.kind() == NodeKind::Function));
//! ```
//!
//! A required part that the text lacks is a [`NodeKind::Missing`], and tokens that fit nowhere are
//! a [`NodeKind::Error`]. So a node has the same parts whether or not it has errors.
//!
//! A chain of operators, calls or `else if` makes a tree as deep as the chain is long. Go over a
//! tree with [`Node::walk`] or [`SyntaxTree::nodes`], or recurse only into brackets and bodies,
//! which nest at most [`MAX_NESTING`] deep.

#![forbid(unsafe_code)]

mod kind;
mod lexer;
mod limits;
mod node;
mod parser;
mod problem;
mod symbols;
mod text;
mod tree;
mod view;

pub use cheney_bytecode::Position;
pub use kind::NodeKind;
pub use lexer::{Comment, CommentKind, KEYWORDS, Token, TokenId, TokenKind, Tokens, lex};
pub use limits::{MAX_ERRORS, MAX_NESTING, MAX_SOURCE_BYTES};
pub use node::{Children, Event, Node, Parts, Walk};
pub use parser::{Precedence, parse, parse_snippet};
pub use problem::{Problem, Subject};
pub use symbols::{Symbol, Symbols};
pub use text::{normalize, position_at};
pub use tree::{NodeId, SyntaxTree};
pub use view::{FunctionView, View};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
