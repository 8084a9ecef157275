//! The compiler's output: machine code, and side tables for the points at which it calls the VM.

use std::fmt;

use cheney_layout::object::Header;

use crate::abi::Gateways;
use crate::{Routine, Site};

/// A unit: one function or one loop, with all that is inlined in it.
#[derive(Debug, Default)]
pub struct Compiled {
    /// The machine code, which is position-independent.
    pub code: Vec<u8>,
    /// The stubs that it is entered by, and that it calls for a function with no unit.
    pub gateways: Gateways,
    /// The guards.
    pub guards: Vec<Guard>,
    /// The side exits that the guards lead to.
    pub exits: Vec<Exit>,
    /// The safepoints.
    pub safepoints: Vec<Safepoint>,
    /// The calls of other units and of the runtime.
    pub calls: Vec<CallPoint>,
    /// How many slots the unit's frames take. A side exit or a safepoint saves values just above them.
    pub extent: u32,
    /// How many slots the unit needs, including those saved values.
    pub slots: u32,
    /// How many return addresses the unit may push.
    pub depth: u32,
    /// The name of each pass and the text of its result, if they were asked for.
    pub passes: Vec<(&'static str, String)>,
}

impl Compiled {
    /// About how much memory the side tables take.
    pub fn bytes(&self) -> usize {
        let of_exit = |exit: &Exit| {
            let objects = exit.objects.iter().map(|(_, slots)| 48 + size_of_val(&**slots));
            256 + size_of_val(&*exit.frames) + size_of_val(&*exit.slots) + objects.sum::<usize>()
        };
        let exits =
            self.exits.iter().chain(self.safepoints.iter().map(|safepoint| &safepoint.exit));
        2 * size_of_val(&*self.guards)
            + size_of_val(&*self.calls)
            + exits.map(of_exit).sum::<usize>()
    }
}

/// Why machine code took a side exit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs, reason = "`description` describes each")]
pub enum Reason {
    LoopEnded,
    Throw,
    NeverRan,
    TooLarge,
    IrreducibleLoop,
    NewCharacter,
    NotNumber,
    NotInteger,
    Overflow,
    NotCharacter,
    NotAscii,
    WrongHeader,
    OtherSuspension,
    OutOfRange,
    Unusual,
    Forced,
}

impl Reason {
    /// The reason in a few words.
    pub fn description(self) -> &'static str {
        match self {
            Reason::LoopEnded => "the loop ended",
            Reason::Throw => "a throw",
            Reason::NeverRan => "a path that had not run",
            Reason::TooLarge => "the end of what fitted",
            Reason::IrreducibleLoop => "a loop with two ways in",
            Reason::NewCharacter => "the first use of a character",
            Reason::NotNumber => "not a number",
            Reason::NotInteger => "not the integer expected",
            Reason::Overflow => "an integer out of bounds",
            Reason::NotCharacter => "not one character",
            Reason::NotAscii => "a string that is not ASCII",
            Reason::WrongHeader => "another kind of value",
            Reason::OtherSuspension => "a fiber that was elsewhere",
            Reason::OutOfRange => "an index out of range",
            Reason::Unusual => "an unusual case",
            Reason::Forced => "a test",
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.description())
    }
}

/// A check of a speculation, which deoptimises when it fails.
#[derive(Clone, Copy, Debug)]
pub struct Guard {
    /// The operation that the guard was made for.
    pub site: Site,
    /// What a failure means.
    pub reason: Reason,
    /// Whether the guard was hoisted out of a loop, and so may fail where its operation would not run.
    pub is_hoisted: bool,
    /// The index of the guard's side exit.
    pub exit: u32,
}

/// A side exit: the recipe for rebuilding the state that the interpreter would have had.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Exit {
    /// Outermost first: the operation of each frame, and its base among the unit's slots.
    pub frames: Vec<(Site, u32)>,
    /// The representation of each value that the code saves above its extent.
    pub saved: Vec<Representation>,
    /// The header and slots of each virtual object. An object comes after those that it refers to.
    pub objects: Vec<(Header, Vec<Source>)>,
    /// The slots that the code has not written, each with the source of its value.
    pub slots: Vec<(u32, Source)>,
    /// The fuel that the code has used but not yet subtracted.
    pub owed: u32,
}

/// How to box a word that machine code has saved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Representation {
    /// A value.
    Word,
    /// The address of an object.
    Object,
    /// An integer.
    Int,
    /// One or zero.
    Bool,
    /// The code of a character, which is also the number of its string's root handle.
    Char,
}

/// Where an exit finds a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    /// These bits, which are no reference.
    Word(u64),
    /// In a root handle.
    Handle(u32),
    /// In one of the unit's slots, before the exit writes any.
    Slot(u32),
    /// One of the exit's virtual objects.
    Object(u32),
}

/// The most that code can use before its next poll or call. It is checked once, in advance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Reservation {
    /// The most fuel.
    pub fuel: u32,
    /// The most bytes allocated.
    pub bytes: u32,
    /// Whether the code may add to the write barriers' buffers, which must then not be nearly full.
    pub writes: bool,
}

impl Reservation {
    /// Whether making the reservation may take a collection.
    pub fn may_collect(self) -> bool {
        self.bytes > 0 || self.writes
    }
}

/// A point at which machine code may stop for the VM, and then resume.
#[derive(Clone, Debug)]
pub struct Safepoint {
    /// What the code asks for, besides the reservation.
    pub request: Request,
    /// What must be reserved before the code resumes.
    pub reservation: Reservation,
    /// The exit to take if the VM can't grant the request. Every reference that the code holds is
    /// among this exit's saved values, or in one of `live_slots`.
    pub exit: Exit,
    /// The slots of the unit's frames that hold live values, in rising order and each once.
    pub live_slots: Vec<u32>,
}

/// What machine code asks for at a safepoint.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Request {
    /// Room on the stacks, for a unit that has only just started.
    Enter,
    /// Only the reservation.
    Poll,
    /// Room for another item in the list that is in this slot.
    GrowList(u32),
    /// Room for another key in the map that is in this slot.
    GrowMap(u32),
    /// The result of a routine. The last saved value is what the attempt gave, and gets the result.
    Routine {
        /// What to call, if the attempt was declined.
        routine: Routine,
        /// The slot of the receiver, or the one below the arguments.
        base: u32,
        /// The number of arguments.
        count: u8,
    },
}

/// A point at which every frame is on the operand stack, and other code runs.
#[derive(Clone, Copy, Debug)]
pub struct CallPoint {
    /// The operation.
    pub site: Site,
    /// The base of the operation's frame, among the unit's slots.
    pub base: u32,
    /// How many of the unit's frames are below that one.
    pub depth: u32,
    /// What must be reserved before the code resumes.
    pub reservation: Reservation,
    /// The key under which the runtime should cache what the operation looks up, or zero.
    pub lookup: u32,
}
