//! The kinds of node.

/// What a node is. [`View`](crate::View) gives the parts of each kind.
///
/// A node's [main token](crate::Node::token) is its first, unless its kind names another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum NodeKind {
    /// The root.
    File,
    /// A required part that the text lacks. It has no tokens.
    Missing,
    /// A clause of a `for` that is left out. It has no tokens.
    Empty,
    /// Tokens that fit nowhere. Any node may have such children among its parts. Its own children
    /// are the blocks that were found among those tokens.
    Error,

    /// A name that is being declared. Its parent says as what.
    Name,
    /// `[a, [b, c], ...rest]`, where `var` declares names or `=` assigns targets.
    Pattern,
    /// `...rest`, at the end of a pattern.
    Rest,
    /// `var name = value;`. A pattern may stand for the name, as for those of a `for`-`in`.
    Var,
    /// `fun name(a) { ... }`
    Function,
    /// `(a, b)` in a function's heading.
    Parameters,
    /// One of those: `name` or `name = default`.
    Parameter,
    /// `class Name < Superclass { ... }`
    Class,
    /// A class's braces, and the methods between them.
    Methods,
    /// `name(a) { ... }`
    Method,
    /// `import "path" as name;`
    Import,

    /// `{ ... }`, as a statement or as a function's body.
    Block,
    /// `value;`
    ExpressionStatement,
    /// `print value;`
    Print,
    /// `return value;`
    Return,
    /// `throw value;`
    Throw,
    /// `break;`
    Break,
    /// `continue;`
    Continue,
    /// `if (test) then else otherwise`
    If,
    /// `while (test) body`
    While,
    /// `for (initializer; test; increment) body`
    For,
    /// `for (var key, value in sequence) body`. The main token is `in`.
    ForIn,
    /// `try { ... }`, with its clauses.
    Try,
    /// `catch (name: Class) { ... }`
    Catch,
    /// `finally { ... }`
    Finally,

    /// `nil`, `true`, `false`, a number, a string, or a template with no holes.
    Literal,
    /// A name that is read or assigned.
    Variable,
    /// `this`
    This,
    /// `super.name`. The main token is the last.
    Super,
    /// `(value)`
    Group,
    /// `-value` or `!value`
    Unary,
    /// `left + right`, or any other such operator, `and` and `or` too. The main token is the operator.
    Binary,
    /// `test ? then : otherwise`. The main token is `?`.
    Conditional,
    /// `target = value`, or `+=` and its kin. The main token is the operator.
    Assign,
    /// `callee(a, b)`. The main token is `(`.
    Call,
    /// `(a, b)` in a call.
    Arguments,
    /// `collection[index]`. The main token is `[`.
    Index,
    /// `object.name`. The main token is the last.
    Property,
    /// `fun (a) { ... }` or `fun (a) => value`
    Lambda,
    /// `[a, b]`
    List,
    /// `#{key: value}`
    Map,
    /// `key: value`
    Entry,
    /// A bare word as a map's key.
    WordKey,
    /// `[value]` as a map's key.
    ComputedKey,
    /// `` `text ${value}` ``. Each piece of text is one token, with the delimiters on its sides.
    Template,
}

impl NodeKind {
    /// Whether a block can hold such a node: it is a statement or a declaration.
    #[rustfmt::skip]
    pub fn is_statement(self) -> bool {
        use NodeKind::*;
        matches!(
            self,
            Var | Function | Class | Import | Block | ExpressionStatement | Print | Return | Throw
                | Break | Continue | If | While | For | ForIn | Try
        )
    }
}
