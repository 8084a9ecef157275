//! Forms: where an operation finds its operands and puts its result.
//!
//! A form is named by a letter for the left operand and one for the right, and a third `G` if the
//! result goes to a global. Each is also a type, so that one generic handler serves them all.

// The names are strings of initials, not words.
#![allow(clippy::upper_case_acronyms)]

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    /// `S`: a slot of the frame.
    Slot,
    /// `K`: the operation's constant.
    Constant,
    /// `A`: a slot whose value the last arithmetic operation also left in a floating-point
    /// register. Any slow path resets that register to NaN, so its next reader bails out and reads
    /// the slot.
    Accumulator,
    /// `G`: a root handle, which holds a global or a string constant.
    Global,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Form {
    pub left: Source,
    pub right: Source,
    pub target: Source,
}

impl Form {
    pub const COUNT: usize = 32;

    pub const fn of(left: Source, right: Source) -> Form {
        Form { left, right, target: Source::Slot }
    }

    pub const fn index(self) -> usize {
        self.left as usize
            + 4 * self.right as usize
            + 16 * matches!(self.target, Source::Global) as usize
    }
}

/// A form as a type.
pub(crate) trait Operands {
    const FORM: Form;
}

macro_rules! forms {
    ($($name:ident = $left:ident $right:ident $target:ident;)*) => {$(
        pub(crate) struct $name;

        impl Operands for $name {
            const FORM: Form = Form { left: Source::$left, right: Source::$right, target: Source::$target };
        }
    )*};
}

forms! {
    SS = Slot Slot Slot;
    SK = Slot Constant Slot;
    SA = Slot Accumulator Slot;
    SG = Slot Global Slot;
    KS = Constant Slot Slot;
    KA = Constant Accumulator Slot;
    KG = Constant Global Slot;
    AS = Accumulator Slot Slot;
    AK = Accumulator Constant Slot;
    AG = Accumulator Global Slot;
    GS = Global Slot Slot;
    GK = Global Constant Slot;
    GA = Global Accumulator Slot;
    GG = Global Global Slot;
    SSG = Slot Slot Global;
    SKG = Slot Constant Global;
    SGG = Slot Global Global;
    KSG = Constant Slot Global;
    KGG = Constant Global Global;
    ASG = Accumulator Slot Global;
    AKG = Accumulator Constant Global;
    AGG = Accumulator Global Global;
    SAG = Slot Accumulator Global;
    GSG = Global Slot Global;
    GKG = Global Constant Global;
    GAG = Global Accumulator Global;
    GGG = Global Global Global;
}

// For operations with one operand, or none.
pub(crate) type S = SS;
pub(crate) type K = KS;
pub(crate) type G = GS;
