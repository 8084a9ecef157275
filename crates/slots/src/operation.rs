//! The operations.
//!
//! # Which operands are in slots
//!
//! A field of type [`Slot`] names a slot. A field of type [`Operand`] may be of any kind, with two
//! exceptions that let an interpreter hold each operation in one record of a fixed size:
//!
//! - Of `left` and `right`, at most one is a constant.
//! - A `callee`, `receiver`, `object`, `collection` or `subject` is never a constant.
//!
//! # Calls
//!
//! An operation with a [`Call`] may run other code, in a frame that starts at [`Call::base`]. The
//! arguments are already in the slots after the base. The operation itself puts the callee or the
//! receiver in the base, unless it says otherwise. Afterwards every slot from the base up is dead,
//! but for the target.

use crate::{
    CaptureIndex, ClassIndex, FunctionIndex, ModuleIndex, Operand, OperationIndex, Place, Row,
    Slot, StringIndex,
};

/// An operator that makes a number of two numbers. `Add` also joins two strings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
}

/// An operator that makes `true` or `false`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
}

/// Where an operation may go instead of to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Jump {
    /// The operation that it goes to.
    pub to: OperationIndex,
    /// Whether taking it costs a unit of fuel, as each backward jump and each iteration of a `for
    /// ... in` does.
    pub costs_fuel: bool,
}

/// What all the operations that may run other code have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    /// The slot for the result: the base, or a variable below it.
    pub target: Slot,
    /// The slot that becomes slot 0 of the new frame.
    pub base: Slot,
    /// The number of arguments.
    pub count: u8,
}

impl Call {
    /// The slots of the arguments.
    pub fn arguments(self) -> Row {
        Row { first: self.base + 1, count: self.count.into() }
    }
}

/// What the three operations that advance a `for ... in` have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Iteration {
    /// The first of three slots: what is iterated over, and two that say how far the loop is.
    /// Hand-written bytecode may have put anything in them.
    pub state: Slot,
    /// Whether the loop takes a key and an item, rather than an item alone.
    pub is_pair: bool,
}

impl Iteration {
    /// The three slots of the state.
    pub fn state(self) -> Row {
        Row { first: self.state, count: 3 }
    }

    /// The slots that receive the item, or the key and the item.
    pub fn items(self) -> Row {
        Row { first: self.state + 3, count: 1 + u32::from(self.is_pair) }
    }
}

/// One operation. It reads all its operands before it writes its `target`.
///
/// A *box* is the object that holds a variable which is both captured and assigned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "each variant's line explains its fields")]
pub enum Operation {
    /// `target = value`
    Move { target: Slot, value: Operand },
    /// Reads a global that may not be defined.
    GetGlobal { target: Slot, name: StringIndex },
    /// Assigns a global, which must be defined.
    SetGlobal { name: StringIndex, value: Operand },
    /// Defines a global, or assigns it if it is defined.
    DefineGlobal { name: StringIndex, value: Operand },
    /// Makes a box that holds `value`.
    NewBox { target: Slot, value: Slot },
    /// Reads the box in `holder`.
    GetBox { target: Slot, holder: Slot },
    /// Assigns the box in `holder`.
    SetBox { holder: Slot, value: Slot },
    /// Reads a capture as it is, whether a value or a box. `owner` holds the closure or the class.
    GetCapture { target: Slot, owner: Slot, capture: CaptureIndex },
    /// Reads the box in a capture.
    GetCapturedBox { target: Slot, owner: Slot, capture: CaptureIndex },
    /// Assigns the box in a capture.
    SetCapturedBox { owner: Slot, capture: CaptureIndex, value: Slot },

    /// `target = left operator right`
    Arithmetic { operator: Arithmetic, target: Place, left: Operand, right: Operand },
    /// `target = -value`
    Negate { target: Slot, value: Slot },
    /// `target = !value`
    Not { target: Slot, value: Slot },
    /// `target = left operator right`
    Compare { operator: Comparison, target: Slot, left: Operand, right: Operand },

    /// Always jumps.
    Jump { jump: Jump },
    /// Jumps if the truth of `subject` is `when`.
    Test { subject: Operand, when: bool, jump: Jump },
    /// Jumps if the result of `left operator right` is `when`.
    Branch { operator: Comparison, left: Operand, right: Operand, when: bool, jump: Jump },

    /// `target = object.name`: a field, a bound method or a module's member.
    GetProperty { target: Slot, object: Operand, name: StringIndex },
    /// `object.name = value`
    SetProperty { object: Operand, name: StringIndex, value: Slot },
    /// Binds a method of `superclass` to `this`.
    GetSuper { target: Slot, this: Slot, superclass: Slot, name: StringIndex },
    /// `target = collection[index]`
    GetIndex { target: Slot, collection: Operand, index: Operand },
    /// `collection[index] = value`
    SetIndex { collection: Operand, index: Operand, value: Slot },

    /// `callee(arguments)`
    Call { call: Call, callee: Operand },
    /// `receiver.name(arguments)`
    Invoke { call: Call, receiver: Operand, name: StringIndex },
    /// `super.name(arguments)` on slot 0, where the superclass is a capture.
    InvokeSuper { call: Call, owner: Slot, capture: CaptureIndex, name: StringIndex },
    /// `super.name(arguments)`, with the receiver already in the base, and the superclass in the
    /// slot after the arguments.
    InvokeAnySuper { call: Call, name: StringIndex },
    /// Calls `toString()` on an instance that has it. Any other subject is the result.
    ToString { call: Call, subject: Operand },
    /// Runs a module's top level, unless it has been started. The target is dead afterwards.
    RunModule { call: Call, module: ModuleIndex },
    /// Gives the module that the operation before has run.
    GetModule { target: Slot, module: ModuleIndex },
    /// Leaves the function.
    Return { value: Operand },

    /// Makes a closure of a function that has one capture.
    NewClosureOfOne { target: Slot, function: FunctionIndex, first: Slot },
    /// Makes a closure of a function that has two.
    NewClosureOfTwo { target: Slot, function: FunctionIndex, first: Slot, second: Slot },
    /// Makes a closure of a function that has any other number.
    NewClosure { target: Slot, function: FunctionIndex, captures: Row },
    /// Makes a class. `parts` has the superclass if it `inherits`, and then the captures.
    NewClass { target: Slot, class: ClassIndex, inherits: bool, parts: Row },
    /// Makes a list.
    NewList { target: Slot, items: Row },
    /// Adds to the list that is in the slot just below `items`, and gives it.
    AppendList { target: Slot, items: Row },
    /// Makes a map. `entries` has keys and values by turns.
    NewMap { target: Slot, entries: Row },
    /// Adds to the map that is in the slot just below `entries`, and gives it.
    AppendMap { target: Slot, entries: Row },
    /// Joins values into a string, each as `print` shows it.
    Concat { target: Slot, parts: Row },

    /// Calls `iterator()` on an instance. Any other subject is the result.
    Iterable { call: Call, subject: Operand },
    /// Checks that `state` can be iterated over, and fills the two slots after it.
    StartIteration { state: Slot },
    /// Takes the next item, writes it and the state, and jumps to the loop's body. At the end of
    /// the loop it skips the next two operations, which are always [`Operation::ResumeFiber`] and
    /// [`Operation::TakeYielded`]. It falls through to those only if the loop is over a fiber.
    Next { iteration: Iteration, body: Jump },
    /// Resumes the loop's fiber. It is a call whose base and target are the first item's slot.
    ResumeFiber { iteration: Iteration },
    /// Unless the fiber has finished, takes what it yielded as the item and jumps to the body.
    TakeYielded { iteration: Iteration, body: Jump },

    /// Throws a value.
    Throw { value: Slot },
    /// Throws again what a `finally` range caught.
    Rethrow { pending: Slot },
    /// Prints a value.
    Print { value: Slot },
}

impl Operation {
    /// The operation that begins each statement in code for a debugger, so that the statement can be
    /// trapped. It does nothing, and no slot is deferred at it. No instruction translates to it.
    pub const MARKER: Operation =
        Operation::Move { target: Slot(0), value: Operand::Slot(Slot(0)) };
}
