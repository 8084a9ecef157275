//! What instructions do, and what the passes may assume of each.

use cheney_layout::object::{Header, WordIndex};
use cheney_slots::{Arithmetic, Comparison};
use smallvec::{SmallVec, smallvec};

use crate::{BitOperator, Reason, Routine, Site};

/// A value's representation. Wherever the VM's own word is needed, lowering *boxes* the value.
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
    /// Whether a collection may move what the value refers to.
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
    /// The object in a root handle that never changes.
    Handle(u32),
}

impl Constant {
    pub fn of_type(self) -> Type {
        match self {
            Constant::Word(_) | Constant::Handle(_) => Type::Word,
            Constant::Float(_) => Type::Float,
            Constant::Int(_) => Type::Int,
            Constant::Bool(_) => Type::Bool,
            Constant::Char(_) => Type::Char,
        }
    }
}

/// An alias class: a store to one area never changes another.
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
    /// Fibers, and their saved frames.
    Fibers,
    Global(u32),
}

/// One of a graph's sets of headers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Headers {
    pub index: u32,
    /// Whether an object that has one of them may later have another.
    pub may_change: bool,
}

/// The slots that a call preserves: those below `below`, other than `target`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Preserved {
    pub below: u32,
    pub target: Option<u32>,
}

/// What a runtime call asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Service {
    /// Any operation.
    Operation,
    /// An operation, and that what it looks up be cached under this key.
    Lookup(u32),
    Resume,
    /// This and the next end their block, since the unit must then return.
    Yield,
    Throw,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rounding {
    Floor,
    Ceil,
    Trunc,
}

/// An instruction's opcode. A *guard* may take a side exit, which deoptimises to its snapshot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// A constant belongs to no block, and is rematerialised at each use.
    Constant(Constant),
    /// An object that has not been materialised. It belongs to no block, and only snapshots use it.
    Virtual,
    /// A parameter of a block.
    Phi,
    /// Reads a slot of the operand stack, on entry or after a call.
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
    /// The double in a word. It is NaN for any other value, which a later guard rejects.
    AssumeNumber,
    /// A count that the branches leading here have shown to be in bounds.
    AssumeIndex,
    /// Unboxes a count, such as a length, which the VM stores as a plain integer.
    Count,
    /// Boxes a count.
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
    /// Emits no code, but keeps an integer from being removed as dead. It replaces a check that the
    /// number is whole, which the guards of the integer's own arithmetic now make.
    Keep,

    /// On integers it guards that its result is within the instruction's interval and is not `-0`.
    Arithmetic(Arithmetic),
    /// Adds a constant to an integer that the comparisons leading here keep from overflowing.
    Step,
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

    /// Compares two integers, two characters, or else two doubles. A word that is no number reads
    /// as NaN.
    Compare(Comparison),
    /// Whether two values have the same bits.
    Same,
    /// Whether the count in a word is below a length.
    Below,
    Truthy,
    Not,
    Both,
    /// The second argument if the first is true, and otherwise the third.
    Select,
    /// Whether a value is a number other than NaN.
    IsNumber,
    IsObject,
    /// Whether a value is `nil`, `true` or `false`.
    IsImmediate,
    /// Whether a header is in a set.
    IsIn(Headers),
    /// Whether a header is that of objects which are equal only to themselves.
    IsPlain,
    /// Gives zero if two values are equal. For an order, the sign tells which is less. It
    /// declines if that would cost fuel or run code, and for an order unless both are strings.
    CompareObjects {
        is_order: bool,
    },

    Header,
    /// Gives an instance the header that is the second argument.
    SetHeader,
    /// Reads a word of an object.
    Load(WordIndex, Area),
    Store(WordIndex, Area),
    /// Reads an element of the row that starts at this word. The second argument is the index.
    Item(WordIndex, Area),
    SetItem(WordIndex, Area),
    /// Reads one of the bytes that start at a word.
    Byte(WordIndex, Area),
    SetByte(WordIndex),
    /// The offset in bytes of the character at a position of any string. The other arguments can be
    /// hoisted: whether it is ASCII, its storage, the storage's size in milestones, and its last
    /// milestone's position.
    Offset,
    /// The object that has a string's bytes.
    Storage,
    Global(u32),
    SetGlobal(u32),
    /// Reads the constant root handle whose number is the argument.
    Handle,
    /// The address by which a saved frame names an operation.
    ReturnAddress(Site),
    /// Makes an object with this header, whose slots are the arguments.
    New(Header),
    /// Allocates a map's table. The payload counts the trailing arguments that are raw words.
    NewTable(u32),
    /// Concatenates two strings, and guards that they are ASCII and that the result is short.
    Join,
    /// Slices a string between two integers, and guards that it is ASCII and that the result is short.
    Slice,
    /// Makes a string of the character at an offset in bytes, and guards that it is not ASCII.
    WideCharacter,
    /// Concatenates two strings. It gives `ABSENT` if that costs fuel.
    Append,
    /// Looks up a key in a map, and gives the third argument if it is missing. It tries the
    /// predicted entry first, and guards that the key is not NaN and costs no fuel.
    GetEntry(Option<u8>),
    /// Stores in a map, with the same prediction and guard. It may collect, to grow the map.
    SetEntry(Option<u8>),
    /// Moves a cursor over a map past removed entries, if there are no more than this.
    SkipRemoved(u8),
    /// Makes room in a list for one more item. It may collect.
    Grow,
    /// Probes the lookup cache with this key and a header. It gives zero on a miss.
    Lookup(u32),
    /// Whether a descriptor is that of a function with this signature.
    Takes(u16),

    /// A safepoint that pays the fuel that is owed, and reserves what the code uses up to the next
    /// poll or call. It may collect.
    Poll {
        is_entry: bool,
    },
    /// Writes its arguments to the slots from `first` on, and calls a routine. Then it is a poll. Its
    /// snapshot lacks those slots, since a side exit finishes the operation and never repeats it.
    Routine {
        routine: Routine,
        first: u32,
    },
    /// Ends a loop's preheader, and holds the snapshot for the guards that are hoisted there.
    BeforeLoop,
    /// Calls the function whose descriptor is the argument, with its frame at `base`. Gives its result.
    Call {
        base: u32,
        preserved: Preserved,
    },
    /// Has the runtime execute the snapshot's operation, and gives the index of the next operation.
    RuntimeCall {
        preserved: Preserved,
        service: Service,
    },
}

impl Op {
    /// The guard that a value is a number other than NaN.
    pub const NUMBER_NOT_NAN: Op = Op::Number { allows_nan: false };

    /// The memory that the result depends on.
    pub fn reads(self) -> Option<Area> {
        Some(match self {
            Op::Check(Headers { may_change: true, .. }) | Op::Header => Area::Shapes,
            Op::Load(_, area) | Op::Item(_, area) | Op::Byte(_, area) => area,
            Op::Global(handle) => Area::Global(handle),
            Op::GetEntry(_) | Op::SkipRemoved(_) => Area::Maps,
            // Only the runtime changes the tables that `Lookup` and `Takes` read.
            Op::Storage | Op::Offset | Op::Handle | Op::Lookup(_) | Op::Takes(_) => Area::Fixed,
            _ => return None,
        })
    }

    /// The memory that the instruction changes. One that [calls](Op::flushes_frames) may change any.
    pub fn writes(self) -> SmallVec<[Area; 4]> {
        match self {
            Op::SetHeader => smallvec![Area::Shapes],
            Op::Store(_, area) | Op::SetItem(_, area) => smallvec![area],
            Op::SetByte(_) => smallvec![Area::Bytes],
            Op::SetGlobal(handle) => smallvec![Area::Global(handle)],
            Op::SetEntry(_) => smallvec![Area::Maps],
            Op::Grow => smallvec![Area::Lengths],
            Op::Routine { routine, .. } if routine.edits => {
                smallvec![Area::Lengths, Area::Items, Area::Bytes, Area::Maps]
            }
            _ => SmallVec::new(),
        }
    }

    /// Whether the instruction is a call, which first writes every frame to the operand stack.
    pub fn flushes_frames(self) -> bool {
        matches!(self, Op::Call { .. } | Op::RuntimeCall { .. })
    }

    /// Whether the instruction may make a safepoint request, and then resume.
    pub fn is_safepoint(self) -> bool {
        matches!(self, Op::Poll { .. } | Op::Grow | Op::SetEntry(_) | Op::Routine { .. })
    }

    /// Whether the instruction must run even if nothing uses its result.
    pub fn is_required(self) -> bool {
        let checks = matches!(
            self,
            Op::Number { .. }
                | Op::Integer
                | Op::Low32
                | Op::Keep
                | Op::Character
                | Op::Check(_)
                | Op::Guard(..)
                | Op::Index { .. }
                | Op::GetEntry(_)
                | Op::Join
                | Op::Slice
                | Op::WideCharacter
                | Op::Append
        );
        checks || self.has_effect()
    }

    /// Whether the instruction does more than give a value or take a side exit.
    pub fn has_effect(self) -> bool {
        let marks_a_place = matches!(self, Op::BeforeLoop | Op::Exit(_));
        !self.writes().is_empty() || self.flushes_frames() || self.is_safepoint() || marks_a_place
    }

    /// Whether the instruction can be neither hoisted nor merged with an equal one.
    pub fn is_pinned(self) -> bool {
        let is_of_its_place = matches!(
            self,
            Op::Phi
                | Op::Slot(_)
                | Op::New(_)
                | Op::NewTable(_)
                | Op::Join
                | Op::Slice
                | Op::WideCharacter
                | Op::Append
                | Op::AssumeObject
                | Op::AssumeNumber
                | Op::AssumeIndex
                | Op::Step
        );
        is_of_its_place || self.has_effect()
    }

    /// Whether the result is the argument in another representation.
    pub fn is_conversion(self) -> bool {
        matches!(
            self,
            Op::Number { .. }
                | Op::Integer
                | Op::Character
                | Op::Check(_)
                | Op::Address
                | Op::AssumeObject
                | Op::AssumeNumber
                | Op::ToFloat
        )
    }
}
