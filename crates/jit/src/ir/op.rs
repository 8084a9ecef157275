//! What instructions do, and what the passes may assume of each.

use cheney_layout::object::{Header, WordIndex};
use cheney_slots::{Arithmetic, Comparison};

use crate::{BitOperator, Reason};

/// How a value is held. Any of them can be *boxed* into the word that the VM would have for it, and
/// is, wherever a word is needed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// Any value, as the VM holds it.
    Word,
    /// The address of an object.
    Object,
    Float,
    /// A whole number within 2⁵³, and never `-0`.
    Int,
    Bool,
    /// The code of a string that is one ASCII character.
    Char,
    /// No value.
    None,
}

impl Type {
    /// Whether a collection may change it.
    pub fn may_move(self) -> bool {
        matches!(self, Type::Word | Type::Object)
    }

    pub fn is_number(self) -> bool {
        matches!(self, Type::Float | Type::Int)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    /// These bits, which are no reference.
    Word(u64),
    Float(u64),
    Int(i64),
    Bool(bool),
    Char(u8),
    /// The object in a cell that never changes.
    Cell(u32),
}

impl Constant {
    pub fn of_type(self) -> Type {
        match self {
            Constant::Word(_) | Constant::Cell(_) => Type::Word,
            Constant::Float(_) => Type::Float,
            Constant::Int(_) => Type::Int,
            Constant::Bool(_) => Type::Bool,
            Constant::Char(_) => Type::Char,
        }
    }
}

/// A part of memory. A store to one never changes another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Area {
    /// What never changes once its object is made.
    Fixed,
    /// The headers of instances.
    Shapes,
    /// The fields whose names have this number.
    Field(u32),
    /// The lengths of lists and of bytes, and which storage each has.
    Lengths,
    Items,
    Bytes,
    Boxes,
    Maps,
    Global(u32),
}

/// One of a graph's sets of headers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Headers {
    pub index: u32,
    /// Whether an object that has one of them may later have another.
    pub may_change: bool,
}

/// What a call leaves alone: the slots below `below`, other than `target`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Kept {
    pub below: u32,
    pub target: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rounding {
    Floor,
    Ceil,
    Trunc,
}

/// A *guard* is an instruction that may *exit*: leave to the interpreter, at its snapshot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// It is in no block, and is made afresh wherever it is used.
    Constant(Constant),
    /// An object that has not been made. It is in no block, and only snapshots name it.
    Virtual,
    /// A parameter of a block.
    Phi,
    /// What is in a slot of the operand stack, at the start or after a slow path.
    Slot(u32),

    /// Guards that a value is a number, and gives the double.
    Number {
        allows_nan: bool,
    },
    /// Guards that a value is an integer within the instruction's interval.
    Integer,
    /// Guards that a number is whole, and gives an integer that has the same low 32 bits.
    Low32,
    /// Guards that a value is a string of one ASCII character.
    Character,
    /// Guards that a value is an object with one of these headers, and gives its address.
    Check(Headers),
    /// Guards that a condition is as expected.
    Guard(bool, Reason),
    /// Guards that an integer is below a length, and gives it. If it `wraps`, a negative one counts
    /// from the end.
    Index {
        wraps: bool,
    },
    /// Always exits.
    Exit(Reason),

    /// The address in a word that is always a reference.
    Address,
    /// The address in a word that is a reference because of the branches that lead here.
    AssumeObject,
    /// The count in a word, which is below some length because of the branches that lead here.
    AssumeIndex,
    /// The count that the VM keeps in a word.
    Count,
    /// The word for a count.
    Raw,
    /// The low or the high 32 bits of a word.
    Half {
        is_high: bool,
    },
    /// The descriptor in a header.
    Descriptor,
    /// A character's code.
    Ordinal,
    ToFloat,

    /// On integers it guards that its result is within the instruction's interval and is not `-0`.
    Arithmetic(Arithmetic),
    /// A quotient, rounded down. On integers it guards that doubles would give the same.
    Quotient,
    Negate,
    Abs,
    Min,
    Max,
    Sqrt,
    Round(Rounding),
    Bits(BitOperator),
    /// Calls a function of two doubles.
    Numeric(usize),

    /// Of two integers, two characters, or else two doubles. A word that is no number reads as NaN.
    Compare(Comparison),
    /// Whether two values have the same bits.
    Same,
    /// Whether the count in a word is below a length.
    Below,
    Truthy,
    Not,
    Both,
    /// Whether a value is a number other than NaN.
    IsNumber,
    IsObject,
    /// Whether a value is `nil`, `true` or `false`.
    IsImmediate,
    /// Whether a header is in a set.
    IsIn(Headers),
    /// Whether a header is that of objects which are equal only to themselves.
    IsPlain,
    /// Gives zero if two values are equal; for an order, the sign tells which is less. It guards
    /// that this costs no fuel and runs no code, and for an order that both are strings.
    CompareObjects {
        is_order: bool,
    },

    Header,
    SetHeader(Header),
    /// Reads a word of an object.
    Load(WordIndex, Area),
    Store(WordIndex, Area),
    /// Reads the word that is so many past the one that an index names.
    Item(WordIndex, Area),
    SetItem(WordIndex, Area),
    /// Reads one of the bytes that start at a word.
    Byte(WordIndex, Area),
    SetByte(WordIndex),
    /// The object that has a string's bytes.
    Storage,
    Global(u32),
    SetGlobal(u32),
    /// Reads the cell that has a number, and that never changes.
    Cell,
    /// Makes an object with this header, whose slots are the arguments.
    New(Header),
    /// Makes a map's table. So many of its last arguments are raw words, and the rest are its slots.
    NewTable(u32),
    /// Guards that two values are ASCII strings whose sum is short, and makes that.
    Join,
    /// Guards that the part of an ASCII string between two integers is short, and makes that.
    Slice,
    /// The sum of a long string and a short one, if the first has room for the second and it costs no
    /// fuel. Otherwise it gives the absent word.
    Append,
    /// What a map has for a key, or else the third argument. It tries this entry first, and guards
    /// that the key is not NaN and costs no fuel.
    GetEntry(Option<u8>),
    /// Stores in a map, and guards likewise. It may collect, to make the map larger.
    SetEntry(Option<u8>),
    /// Makes room in a list for one more item. It may collect.
    Grow,
    /// What the VM's table of lookups has for a key and a header, or zero.
    Lookup(u32),
    /// Whether a descriptor is that of closures which take so many arguments.
    Takes(u8),

    /// Pays the fuel that is owed, and makes sure of all that is needed up to the next such point.
    /// It may collect.
    Poll {
        is_entry: bool,
    },
    /// Comes last before a loop, and has the snapshot for guards that are hoisted out of it.
    BeforeLoop,
    /// Calls the function that has a descriptor, whose frame starts at a slot. Gives its result.
    Call {
        base: u32,
        kept: Kept,
    },
    /// Has the VM run the snapshot's operation, and gives the index of the one that is next. It may
    /// have a key under which the VM should note what the operation looks up.
    Slow {
        kept: Kept,
        lookup: u32,
    },
}

impl Op {
    /// The memory that its result depends on.
    pub fn reads(self) -> Option<Area> {
        Some(match self {
            Op::Check(Headers { may_change: true, .. }) | Op::Header => Area::Shapes,
            Op::Load(_, area) | Op::Item(_, area) | Op::Byte(_, area) => area,
            Op::Global(cell) => Area::Global(cell),
            Op::GetEntry(_) => Area::Maps,
            // Only slow paths change the tables that the last two read.
            Op::Storage | Op::Cell | Op::Lookup(_) | Op::Takes(_) => Area::Fixed,
            _ => return None,
        })
    }

    /// The memory that it changes. One that [leaves frames](Op::leaves_frames) may change any.
    pub fn writes(self) -> Option<Area> {
        Some(match self {
            Op::SetHeader(_) => Area::Shapes,
            Op::Store(_, area) | Op::SetItem(_, area) => area,
            Op::SetByte(_) => Area::Bytes,
            Op::SetGlobal(cell) => Area::Global(cell),
            Op::SetEntry(_) => Area::Maps,
            Op::Grow => Area::Lengths,
            _ => return None,
        })
    }

    /// Whether it first writes every frame to the operand stack, as the interpreter would have it.
    pub fn leaves_frames(self) -> bool {
        matches!(self, Op::Call { .. } | Op::Slow { .. })
    }

    /// Whether it may ask the VM for a service, and then go on where it was.
    pub fn may_ask(self) -> bool {
        matches!(self, Op::Poll { .. } | Op::Grow | Op::SetEntry(_))
    }

    /// Whether it must run even if nothing uses its result.
    pub fn is_required(self) -> bool {
        let checks = matches!(
            self,
            Op::Number { .. }
                | Op::Integer
                | Op::Low32
                | Op::Character
                | Op::Check(_)
                | Op::Guard(..)
                | Op::Index { .. }
                | Op::CompareObjects { .. }
                | Op::GetEntry(_)
                | Op::Join
                | Op::Slice
                | Op::Append
        );
        checks || self.has_effect()
    }

    /// Whether it does more than give a value or exit.
    pub fn has_effect(self) -> bool {
        let marks_a_place = matches!(self, Op::BeforeLoop | Op::Exit(_));
        self.writes().is_some() || self.leaves_frames() || self.may_ask() || marks_a_place
    }

    /// Whether it must stay where it is, and can't stand in for another like it.
    pub fn is_pinned(self) -> bool {
        let is_of_its_place = matches!(
            self,
            Op::Phi
                | Op::Slot(_)
                | Op::New(_)
                | Op::NewTable(_)
                | Op::Join
                | Op::Slice
                | Op::Append
                | Op::AssumeObject
                | Op::AssumeIndex
        );
        is_of_its_place || self.has_effect()
    }

    /// Whether its result is its argument, held in another way.
    pub fn is_conversion(self) -> bool {
        matches!(
            self,
            Op::Number { .. }
                | Op::Integer
                | Op::Character
                | Op::Check(_)
                | Op::Address
                | Op::AssumeObject
                | Op::ToFloat
        )
    }
}
