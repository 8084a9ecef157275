//! The lowered tree: what a file does, with its names resolved.

use cheney_bytecode::Instruction;
use cheney_syntax::{Symbol, TokenId};

use crate::arena::{Arena, Id, List};

pub type ExpressionId = Id<Node<Expression>>;
pub type StatementId = Id<Node<Statement>>;
pub type FunctionId = Id<Function>;
pub type ClassId = Id<Class>;
pub type LocalId = Id<Local>;

#[derive(Default)]
pub struct Tree {
    pub expressions: Arena<Node<Expression>>,
    pub expression_lists: Arena<ExpressionId>,
    pub statements: Arena<Node<Statement>>,
    pub statement_lists: Arena<StatementId>,
    pub functions: Arena<Function>,
    pub function_lists: Arena<FunctionId>,
    pub parameters: Arena<Parameter>,
    pub classes: Arena<Class>,
    pub clauses: Arena<Clause>,
    pub locals: Arena<Local>,
    /// The path of each `import`.
    pub imports: Vec<TokenId>,
    pub top_level: Vec<StatementId>,
}

#[derive(Clone, Copy)]
pub struct Node<T> {
    pub kind: T,
    /// The token that a runtime error points at.
    pub token: TokenId,
}

/// A local variable, and all that the file does with it.
#[derive(Clone, Copy)]
pub struct Local {
    pub name: Symbol,
    pub token: TokenId,
    pub assigned: bool,
    /// An inner function uses the variable.
    pub captured: bool,
    /// A function in the variable's own initialiser uses it, before it has a value to copy.
    pub captured_early: bool,
}

#[derive(Clone, Copy)]
pub enum Variable {
    Global(Symbol),
    Local(LocalId),
}

#[derive(Clone, Copy)]
pub enum Expression {
    Nil,
    Bool(bool),
    /// The node's token has the digits.
    Number {
        negated: bool,
    },
    String(Symbol),
    Variable(Variable),
    Group(ExpressionId),
    Negate(ExpressionId),
    Not(ExpressionId),
    Binary(Instruction, ExpressionId, ExpressionId),
    /// `or` if `decider` is true, and `and` if false: the truthiness that short-circuits.
    Logical {
        decider: bool,
        left: ExpressionId,
        right: ExpressionId,
    },
    Conditional {
        test: ExpressionId,
        then: ExpressionId,
        otherwise: ExpressionId,
    },
    /// The target is a `Variable`, a `Property`, an `Index` or a `Pattern`.
    Assign {
        target: ExpressionId,
        operator: Option<Instruction>,
        value: ExpressionId,
    },
    Property(ExpressionId, Symbol),
    Index(ExpressionId, ExpressionId),
    Call(ExpressionId, List<ExpressionId>),
    Super {
        this: Variable,
        superclass: Variable,
        method: Symbol,
    },
    Function(FunctionId),
    List(List<ExpressionId>),
    /// The targets that take a list's items. With `has_rest`, the last takes a list of the rest.
    Pattern {
        targets: List<ExpressionId>,
        has_rest: bool,
    },
    /// Keys and values, in turn.
    Map(List<ExpressionId>),
    /// Strings and holes.
    Template(List<ExpressionId>),
    /// A template's `${value}`. With `at_once`, the value is converted to text before later holes
    /// run, as they might change it.
    Hole {
        value: ExpressionId,
        at_once: bool,
    },
}

#[derive(Clone, Copy)]
pub enum Statement {
    Expression(ExpressionId),
    Print(ExpressionId),
    /// A `var` or `fun` declaration.
    Define(Variable, ExpressionId),
    /// A `var` with a pattern, and its value.
    DefinePattern(ExpressionId, ExpressionId),
    Class(ClassId),
    /// An index into the tree's imports, and the global that it defines.
    Import(u32, Symbol),
    Block(List<StatementId>),
    If {
        test: ExpressionId,
        then: StatementId,
        otherwise: Option<StatementId>,
    },
    Loop(Loop),
    /// There are one or two targets, each a `Variable` or a `Pattern` of them.
    ForIn {
        targets: List<ExpressionId>,
        iterable: ExpressionId,
        body: StatementId,
    },
    Break,
    Continue,
    Return(Option<ExpressionId>),
    Throw(ExpressionId),
    Catch {
        body: StatementId,
        clauses: List<Clause>,
    },
    Finally {
        body: StatementId,
        cleanup: StatementId,
    },
}

/// A `catch` clause. One with no class takes everything, and is the last.
#[derive(Clone, Copy)]
pub struct Clause {
    pub class: Option<ExpressionId>,
    pub variable: Option<LocalId>,
    pub handler: StatementId,
}

#[derive(Clone, Copy)]
pub struct Parameter {
    pub local: LocalId,
    pub default: Option<ExpressionId>,
}

/// A `while` loop, or a `for` loop without its initialiser.
#[derive(Clone, Copy)]
pub struct Loop {
    pub test: ExpressionId,
    /// The test is short and holds no function, so its code can be written twice.
    pub repeat_test: bool,
    pub increment: Option<ExpressionId>,
    pub body: StatementId,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Function,
    Method,
    Initializer,
}

#[derive(Clone, Copy)]
pub struct Function {
    pub name: Symbol,
    pub role: Role,
    /// A method's `this`.
    pub this: Option<LocalId>,
    /// Those with defaults come last.
    pub parameters: List<Parameter>,
    pub body: List<StatementId>,
    /// Its last token.
    pub end: TokenId,
}

#[derive(Clone, Copy)]
pub struct Class {
    pub name: Symbol,
    pub variable: Variable,
    /// The superclass, and the variable that `super` names.
    pub superclass: Option<(ExpressionId, LocalId)>,
    pub methods: List<FunctionId>,
}
