//! The tree of a generated program.

use std::cell::Cell;
use std::fmt;
use std::rc::Rc;

/// A variable. No two declarations in a program share one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Name(pub u32);

impl Name {
    pub const THIS: Self = Self(0);
    /// Holds the superclass, inside a subclass's methods.
    pub const SUPER: Self = Self(1);
}

impl fmt::Display for Name {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::THIS => write!(formatter, "this"),
            Self::SUPER => write!(formatter, "super"),
            Self(number) => write!(formatter, "v{number}"),
        }
    }
}

/// An operator as it is written, or the name of a property or a builtin function.
pub type Word = &'static str;

#[derive(Clone)]
pub enum Expression {
    Nil,
    Bool(bool),
    Number(f64),
    Text(Word),
    Template(Vec<Expression>),
    List(Vec<Expression>),
    Map(Vec<(Expression, Expression)>),
    /// An arrow function, whose body is one `return`.
    Arrow(Rc<Function>),
    Read(Place),
    /// With an operator, a compound assignment.
    Assign(Place, Option<Word>, Box<Expression>),
    Unpack(Rc<Pattern>, Box<Expression>),
    Unary(Word, Box<Expression>),
    Binary(Box<Expression>, Word, Box<Expression>),
    Conditional(Box<[Expression; 3]>),
    Call(Box<Expression>, Vec<Expression>),
    Invoke(Box<Expression>, Word, Vec<Expression>),
    Super(Word),
    Builtin(Word, Vec<Expression>),
}

/// Something that can be read and assigned.
#[derive(Clone)]
pub enum Place {
    Variable(Name),
    Property(Box<Expression>, Word),
    Item(Box<Expression>, Box<Expression>),
}

pub struct Pattern {
    pub targets: Vec<Target>,
    pub rest: Option<Place>,
}

pub enum Target {
    Place(Place),
    Pattern(Pattern),
}

#[derive(Default)]
pub struct Function {
    /// The line of its heading, which is set when the program is written out as source.
    pub line: Cell<u32>,
    pub parameters: Vec<Name>,
    /// For the last of the parameters.
    pub defaults: Vec<Expression>,
    pub body: Vec<Statement>,
}

pub struct Class {
    pub name: Name,
    pub superclass: Option<Name>,
    pub methods: Vec<(Word, Rc<Function>)>,
}

pub struct Statement {
    /// Set when the program is written out as source.
    pub line: Cell<u32>,
    pub action: Action,
}

pub enum Action {
    Evaluate(Expression),
    Print(Expression),
    Var(Name, Expression),
    /// The pattern's places are all new variables.
    VarPattern(Pattern, Expression),
    Fun(Name, Rc<Function>),
    Class(Rc<Class>),
    Block(Vec<Statement>),
    If(Expression, Vec<Statement>, Vec<Statement>),
    While(Expression, Vec<Statement>),
    /// The counter, then its start, the condition and the step.
    For(Name, Box<[Expression; 3]>, Vec<Statement>),
    ForIn(Option<Name>, Name, Expression, Vec<Statement>),
    /// The body, `catch` and `finally`. A `catch` first prints what it caught.
    Try(Vec<Statement>, Option<Vec<Statement>>, Option<Vec<Statement>>),
    /// A `try` with one clause, which takes only an `Error`.
    CatchError(Vec<Statement>, Vec<Statement>),
    Break,
    Continue,
    Return(Option<Expression>),
    Throw(Expression),
}

impl From<Action> for Statement {
    fn from(action: Action) -> Self {
        Self { line: Cell::new(0), action }
    }
}

impl From<Name> for Expression {
    fn from(name: Name) -> Self {
        Self::Read(Place::Variable(name))
    }
}

impl From<u32> for Expression {
    fn from(number: u32) -> Self {
        Self::Number(number.into())
    }
}

impl Expression {
    pub fn binary(self, operator: Word, right: impl Into<Self>) -> Self {
        Self::Binary(self.into(), operator, Box::new(right.into()))
    }

    pub fn choose(self, then: Self, otherwise: Self) -> Self {
        Self::Conditional([self, then, otherwise].into())
    }

    pub fn call(self, arguments: Vec<Self>) -> Self {
        Self::Call(self.into(), arguments)
    }

    pub fn invoke(self, method: Word, arguments: Vec<Self>) -> Self {
        Self::Invoke(self.into(), method, arguments)
    }

    pub fn property(self, name: Word) -> Place {
        Place::Property(self.into(), name)
    }

    pub fn item(self, index: Self) -> Place {
        Place::Item(self.into(), index.into())
    }

    pub fn arrow(parameters: Vec<Name>, result: Self) -> Self {
        let body = vec![Action::Return(Some(result)).into()];
        Self::Arrow(Rc::new(Function { parameters, body, ..Function::default() }))
    }
}

impl Place {
    pub fn read(self) -> Expression {
        Expression::Read(self)
    }

    pub fn set(self, value: Expression) -> Expression {
        Expression::Assign(self, None, value.into())
    }

    pub fn update(self, operator: Word, value: Expression) -> Expression {
        Expression::Assign(self, Some(operator), value.into())
    }
}
