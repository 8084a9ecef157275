//! What the builder asks the VM about the running program.
//!
//! Unlike feedback, the answers are facts, and need no guard. The VM records what each answer
//! depends on, and drops the compiled code when that changes.

use std::sync::Arc;

use cheney_layout::object::{Descriptor, Header, WordIndex};
pub use cheney_layout::value::Tag;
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
    PushByte,
    Pop,
    Has,
    Get,
    Slice,
    Ord,
    Chr,
    Range,
    ExpectFunction,
    Type,
    IsInstance,
    HasField,
    Resume,
    Yield,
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

/// A function of the VM that machine code calls directly, with its arguments in consecutive slots.
///
/// The call is first made as an *attempt*, during which nothing may collect or fail. If the attempt
/// is declined, a safepoint makes the call again, or finishes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Routine {
    /// The function's address.
    pub body: usize,
    /// For a closure of the host's, the address of its own version of the `attempt` helper.
    pub attempt: Option<usize>,
    /// The descriptor of the builtin, which its errors name.
    pub native: Descriptor,
    /// Whether its first argument is a receiver.
    pub takes_receiver: bool,
    /// Whether it may change a list, a map or bytes.
    pub edits: bool,
}

/// An operation, other than a call, for which the VM has a routine. The routine takes its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Work {
    /// Makes the string of a template.
    Concat,
    /// Adds two strings.
    Join,
    /// Looks up a key in a map.
    GetEntry,
    /// Stores in a map.
    SetEntry,
    /// Makes a map of keys and values.
    NewMap,
}

/// The ways in which machine code can do what a function of the library does, the quickest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each type explains itself")]
pub struct Builtin {
    pub intrinsic: Option<Intrinsic>,
    pub routine: Option<Routine>,
}

impl Builtin {
    /// A function that has only a routine.
    pub fn of(routine: Routine) -> Builtin {
        Builtin { intrinsic: None, routine: Some(routine) }
    }
}

/// What calling an object does.
#[derive(Clone, Debug, PartialEq)]
pub enum Callee {
    /// It runs code.
    Script(Target),
    /// It makes an instance.
    Class(Construction),
    /// It is a function of the library or the host.
    Builtin(Builtin),
    /// It is a bound method, whose slots say what to call.
    Bound,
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
    /// A property of a host object or of a match, which this routine reads or assigns.
    Accessor(Routine),
    /// A method that the operation reads without calling it.
    Unbound {
        /// The method's descriptor.
        function: Descriptor,
        /// The descriptor of the class that defines it.
        owner: Descriptor,
    },
}

/// The running program. Wherever a method returns `None`, the operation becomes a runtime call.
pub trait Program {
    /// A function, if it has been profiled.
    fn function(&mut self, function: Descriptor) -> Option<Function>;

    /// The feedback for an operation of a profiled function.
    fn feedback(&self, site: Site) -> &Feedback;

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

    /// The target of a bound method that has these descriptors, if it takes `count` arguments.
    fn bound(&mut self, function: Descriptor, owner: Descriptor, count: u8) -> Option<Target>;
    /// The method that an operation calls if its receiver is a number.
    fn number_method(&mut self, site: Site) -> Option<Builtin>;
    /// The host's function for an operator or a construction whose operands have these tags, where
    /// they are known.
    fn overload(&mut self, site: Site, tags: &[Option<Tag>]) -> Option<Routine>;
    /// The routine for some work.
    fn routine(&self, work: Work) -> Option<Routine>;
    /// The string that `type()` gives for a value with this tag.
    fn type_name(&mut self, tag: Tag) -> Option<Known>;
    /// Whether a value with this tag is an instance of the class whose header is `class`.
    fn is_instance(&mut self, tag: Tag, class: Header) -> Option<bool>;
    /// Whether an instance with this header has a field, if its shape tells.
    fn has_field(&mut self, header: Header, name: &str) -> Option<bool>;

    /// The capacity and the raw words of a new map's table that has these keys in this order, unless
    /// two keys are equal or there are too many.
    fn table_for(&self, keys: &[String]) -> Option<(usize, [u64; 2])>;

    /// Whether objects with this header are closures.
    fn is_closure(&mut self, header: Header) -> bool;

    /// Whether an object with this header can get another, as an instance does with a new field.
    fn is_shape(&self, header: Header) -> bool;

    /// The key of an operation in the lookup cache. It is never zero.
    fn lookup_key(&mut self, site: Site) -> Option<u32>;

    /// The fuel that it costs to copy `count` values.
    fn fuel_for_values(&self, count: usize) -> u32;
    /// Whether the program could notice a missing allocation, so that no object may be virtual.
    fn allocations_are_visible(&self) -> bool;
}

impl Site {
    /// In a side exit, the frame that starts an inlined fiber. The fiber is in the slot below it.
    pub const LAUNCH: Site = Site { function: Descriptor(0), index: OperationIndex(1) };
    pub(crate) const NOWHERE: Site = Site { function: Descriptor(0), index: OperationIndex(0) };
}
