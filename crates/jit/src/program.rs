//! What the builder asks the VM about the running program.
//!
//! Unlike feedback, the answers are facts, and need no guard. The VM records what each answer
//! depends on, and drops the compiled code when that changes.

use std::sync::Arc;

use cheney_layout::object::{Descriptor, Header, WordIndex};
use cheney_slots::{Code, FunctionIndex, OperationIndex, StringIndex};

use crate::{Feedback, Flow};

/// An operation of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the names say it all")]
pub struct Site {
    pub function: Descriptor,
    pub index: OperationIndex,
}

/// A function that has been profiled.
#[derive(Clone)]
pub struct Function {
    /// Its slot code.
    pub code: Arc<Code>,
    /// The flow of that code.
    pub flow: Arc<Flow>,
    /// The word of its closure, or of its class, that holds the first capture.
    pub first_capture: WordIndex,
}

/// A value that will not change.
#[derive(Clone, Debug, PartialEq)]
pub enum Known {
    /// `nil`.
    Nil,
    /// `true` or `false`.
    Boolean(bool),
    /// A number.
    Number(f64),
    /// A short string, and the root handle that holds it.
    ShortText(u32, Arc<str>),
    /// Any other object: the root handle that holds it, and its header unless that can change.
    Object(u32, Option<Header>),
}

/// A global, or a member of a module.
#[derive(Clone, Debug, PartialEq)]
pub enum Global {
    /// No code assigns the global.
    Constant(Known),
    /// The global's value is in this root handle.
    Variable(u32),
}

/// Where an instance has a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    /// The word of the instance that holds the field, or the array with the field.
    pub word: WordIndex,
    /// The word of the overflow array, if the field is in one.
    pub overflow: Option<WordIndex>,
    /// The header that the instance gets, if a store adds the field.
    pub next_header: Option<Header>,
}

/// A function or method whose arity matches the call.
#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    /// The function's descriptor.
    pub function: Descriptor,
    /// The class that a method needs for its captures.
    pub class: Option<Known>,
}

/// How the instances of a class start.
#[derive(Clone, Debug, PartialEq)]
pub enum Construction {
    /// With this header and no fields, and then by a call of `init`.
    Call(Header, Target),
    /// With this header and these fields, since `init` does nothing else.
    Store(Header, Vec<Stored>),
}

/// What an `init` stores in a field.
#[derive(Clone, Debug, PartialEq)]
pub enum Stored {
    /// The argument in this slot of `init`'s frame.
    Argument(u32),
    /// This value.
    Constant(Known),
}

/// A function of the library that machine code does itself, for one unit of fuel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "each is named for its function")]
pub enum Intrinsic {
    Length,
    Push,
    Pop,
    Has,
    Get,
    Slice,
    Ord,
    Range,
    ExpectFunction,
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    Abs,
    Min,
    Max,
    Bits(BitOperator),
    BitNot,
    /// A function of one or two doubles, as the helper for those knows it.
    Numeric(usize),
}

/// A function of `bits` with two arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum BitOperator {
    And,
    Or,
    Xor,
    Multiply,
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
}

/// What calling an object does.
#[derive(Clone, Debug, PartialEq)]
pub enum Callee {
    /// It runs code.
    Script(Target),
    /// It makes an instance.
    Class(Construction),
    /// It is a function of the library.
    Intrinsic(Intrinsic),
}

/// What a name means for an object.
#[derive(Clone, Debug, PartialEq)]
pub enum Member {
    /// A field of an instance.
    Field(Field),
    /// A member of a module, or of a part of the library.
    Global(Global),
    /// A method, which takes as many arguments as the operation has.
    Method(Callee),
}

/// The running program. Wherever a method returns `None`, the operation becomes a runtime call.
pub trait Program {
    /// A function, if it has been profiled.
    fn function(&mut self, function: Descriptor) -> Option<Function>;

    /// The feedback for an operation of a profiled function.
    fn feedback(&self, site: Site) -> &Feedback;

    /// The return address of a call.
    fn address(&self, site: Site) -> u64;

    /// A global that a function names, if it is defined.
    fn global(&mut self, function: Descriptor, name: StringIndex) -> Option<Global>;

    /// A string constant of a function.
    fn string(&mut self, function: Descriptor, index: StringIndex) -> Known;

    /// A number that is the same for any two operations that name the same field.
    fn field_name(&self, site: Site) -> u32;

    /// The header of the closures that a function makes of another, if they are short objects.
    fn closure(&mut self, function: Descriptor, index: FunctionIndex) -> Option<Header>;

    /// What the name in an operation means for an object with this header. For `super.name(...)`
    /// the object is the running method's class.
    fn member(&mut self, site: Site, header: Header) -> Option<Member>;

    /// What an object with this header does when it is called with `count` arguments.
    fn callee(&mut self, header: Header, count: u8) -> Option<Callee>;

    /// The buckets of a new map that has these keys in this order, unless two keys are equal.
    fn buckets(&self, keys: &[String]) -> Option<Vec<u64>>;

    /// Whether objects with this header are closures.
    fn is_closure(&mut self, header: Header) -> bool;

    /// Whether an object with this header can get another, as an instance does with a new field.
    fn is_shape(&self, header: Header) -> bool;

    /// The key of an operation in the lookup cache. It is never zero.
    fn lookup_key(&mut self, site: Site) -> Option<u32>;

    /// Whether the program could notice a missing allocation, so that no object may be virtual.
    fn allocations_are_visible(&self) -> bool;
}

impl Site {
    pub(crate) const NOWHERE: Site = Site { function: Descriptor(0), index: OperationIndex(0) };
}
