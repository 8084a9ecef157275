//! What the compiler gives the VM: machine code, and maps of the points at which that calls back.

use std::fmt;

use cheney_layout::object::Header;

use crate::Site;

/// A unit: one function or one loop, with all that is inlined in it.
#[derive(Debug, Default)]
pub struct Compiled {
    /// The machine code. It can be put at any address.
    pub code: Vec<u8>,
    /// Its guards.
    pub guards: Vec<Guard>,
    /// What those lead to.
    pub exits: Vec<Exit>,
    /// Its services.
    pub services: Vec<Service>,
    /// Its calls of other units and of slow paths.
    pub calls: Vec<CallPoint>,
    /// How many slots its frames take. An exit or a service saves values just above them.
    pub extent: u32,
    /// How many slots it needs, with those.
    pub slots: u32,
    /// How many return addresses it may push.
    pub depth: u32,
    /// The name of each pass and the text of its result, if they were asked for.
    pub passes: Vec<(&'static str, String)>,
}

impl Compiled {
    /// About how much memory its maps take.
    pub fn bytes(&self) -> usize {
        let of_exit = |exit: &Exit| {
            let objects = exit.objects.iter().map(|(_, slots)| 48 + size_of_val(&**slots));
            256 + size_of_val(&*exit.frames) + size_of_val(&*exit.slots) + objects.sum::<usize>()
        };
        let exits = self.exits.iter().chain(self.services.iter().map(|service| &service.exit));
        2 * size_of_val(&*self.guards)
            + size_of_val(&*self.calls)
            + exits.map(of_exit).sum::<usize>()
    }
}

/// Why code left.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs, reason = "each has its words below")]
pub enum Reason {
    LoopEnded,
    Throw,
    NeverRan,
    TooLarge,
    TangledLoop,
    NewCharacter,
    NotNumber,
    NotInteger,
    Overflow,
    NotCharacter,
    NotAscii,
    WrongHeader,
    OutOfRange,
    Unusual,
    Forced,
}

impl Reason {
    /// The reason in a few words.
    pub fn words(self) -> &'static str {
        match self {
            Reason::LoopEnded => "the loop ended",
            Reason::Throw => "a throw",
            Reason::NeverRan => "a path that had not run",
            Reason::TooLarge => "the end of what fitted",
            Reason::TangledLoop => "a loop with two ways in",
            Reason::NewCharacter => "the first use of a character",
            Reason::NotNumber => "not a number",
            Reason::NotInteger => "not the integer expected",
            Reason::Overflow => "an integer out of bounds",
            Reason::NotCharacter => "not one character",
            Reason::NotAscii => "a string that is not ASCII",
            Reason::WrongHeader => "another kind of value",
            Reason::OutOfRange => "an index out of range",
            Reason::Unusual => "an unusual case",
            Reason::Forced => "a test",
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.words())
    }
}

/// A check that leaves to the interpreter when it fails.
#[derive(Clone, Copy, Debug)]
pub struct Guard {
    /// The operation that it was made for.
    pub site: Site,
    /// What its failure means.
    pub reason: Reason,
    /// Whether it was moved out of a loop, and so may fail where its operation would not have run.
    pub is_hoisted: bool,
    /// The index of its exit.
    pub exit: u32,
}

/// How to give the interpreter the state that it would have had.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Exit {
    /// Outermost first: the operation of each frame, and its base among the unit's slots.
    pub frames: Vec<(Site, u32)>,
    /// How the code held each value that it has saved above its extent.
    pub saved: Vec<Held>,
    /// The objects to make, each after those that it names: a header, and the slots.
    pub objects: Vec<(Header, Vec<Source>)>,
    /// The slots that don't have their values yet.
    pub slots: Vec<(u32, Source)>,
    /// The fuel to take.
    pub owed: u32,
}

/// What a saved word is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Held {
    /// A value.
    Word,
    /// The address of an object.
    Object,
    /// An integer.
    Int,
    /// One or zero.
    Bool,
    /// The code of a character, which is the number of its cell.
    Char,
}

/// Where an exit finds a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    /// These bits, which are no reference.
    Word(u64),
    /// In a cell.
    Cell(u32),
    /// In one of the unit's slots, as they were when the code left.
    Slot(u32),
    /// It is one of the exit's objects.
    Object(u32),
}

/// What code will use, without checking, before it next polls or calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Need {
    /// The most fuel.
    pub fuel: u32,
    /// The most that it allocates.
    pub bytes: u32,
    /// Whether it may add to the barriers' buffers, which should then not be nearly full.
    pub writes: bool,
}

impl Need {
    /// Whether meeting it may take a collection.
    pub fn may_collect(self) -> bool {
        self.bytes > 0 || self.writes
    }
}

/// Something that code asks of the VM, and then goes on. If the VM can't do it, it takes the exit.
#[derive(Clone, Debug)]
pub struct Service {
    /// What is wanted, beyond the need.
    pub request: Request,
    /// What must be at hand afterwards.
    pub need: Need,
    /// Every reference that the code holds is among its saved values, or in a kept slot. Those
    /// are in order, each once.
    pub exit: Exit,
    /// The slots of the unit's frames that hold something alive, in rising order.
    pub kept: Vec<u32>,
}

/// The kinds of service.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Request {
    /// Room on the stacks, for a unit that has only just started.
    Enter,
    /// Only the need.
    Poll,
    /// Room for another item in the list that is in this slot.
    GrowList(u32),
    /// Room for another key in the map that is in this slot.
    GrowMap(u32),
}

/// A point at which every frame is on the operand stack, and other code runs.
#[derive(Clone, Copy, Debug)]
pub struct CallPoint {
    /// The operation.
    pub site: Site,
    /// The base of its frame, among the unit's slots.
    pub base: u32,
    /// How many of the unit's frames are below that one.
    pub depth: u32,
    /// What must be at hand afterwards.
    pub need: Need,
    /// The key under which to note what it looks up, or zero.
    pub lookup: u32,
}
