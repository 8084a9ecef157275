//! The list of operations. Everything that must know them all is made from it.
//!
//! A *family* is a handler, generic over its operands. An *op* is a family in one form, such as
//! `AddSK`, or a run of those that one handler does in a single dispatch.

use super::code::LONGEST_RUN;
use super::dispatch::step;
use super::form::*;
use super::handlers::*;
use super::registers::{Registers, Then};
use super::runs::with_runs;

/// The handler that runs some ops in turn.
macro_rules! run_of {
    ($last:ident) => { $last };
    ($first:ident $($rest:ident)+) => { Then<$first, run_of!($($rest)+)> };
}

macro_rules! operations {
    (families { $([$($family:ident)+] $forms:tt)+ } runs $runs:tt) => {
        operations! { @each { $($($family $forms)+)+ } $runs }
    };
    (@each { $($family:ident [$($form:ident)+])+ } { $([$first:ident $($rest:ident)+])* }) => { pastey::paste! {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(in crate::machine) enum Family { $($family,)+ }

        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u16)]
        pub(in crate::machine) enum Op { $($([<$family $form>],)+)+ $([<$first $($rest)+>],)* }

        $($(type [<$family $form>] = $family<$form>;)+)+

        const FAMILIES: usize = [$(Family::$family),+].len();

        /// What each op is, other than the runs.
        const SINGLES: &[(Op, Family, Form)] =
            &[$($((Op::[<$family $form>], Family::$family, $form::FORM),)+)+];

        /// The handler of each op, as a function that ends by calling the next.
        #[cfg(sibling_calls)]
        pub(super) const ENTRIES: &[super::dispatch::Function] = &[
            $($(super::dispatch::threaded::<[<$family $form>]>,)+)+
            $(super::dispatch::threaded::<run_of!($first $($rest)+)>,)*
        ];

        impl Op {
            /// The first listed run that some ops start with, or else the first op alone.
            pub(super) fn fuse(ops: [Op; LONGEST_RUN]) -> Op {
                match ops {
                    $([Op::$first, $(Op::$rest,)+ ..] => Op::[<$first $($rest)+>],)*
                    [alone, ..] => alone,
                }
            }
        }

        /// Runs the handler of the current op, and tells whether it finished.
        #[inline(always)]
        pub(super) unsafe fn step_by_match(registers: &mut Registers) -> bool {
            // SAFETY: each op gets its own handler, and the caller answers for the registers.
            unsafe {
                match registers.operation().fused {
                    $($(Op::[<$family $form>] => step::<[<$family $form>]>(registers),)+)+
                    $(Op::[<$first $($rest)+>] => step::<run_of!($first $($rest)+)>(registers),)*
                }
            }
        }
    }};
}

with_runs! {
    operations,
    families {
        [Move] [S K G]
        [GetGlobal NewCell GetCell SetCell GetCapture GetCaptureCell SetCaptureCell] [S]
        [SetGlobal] [S K]

        [Add Subtract Multiply Divide Modulo]
            [SS SK SA SG KS KA KG AS AK AG GS GK GA GG ASG AKG AGG SAG GSG GKG GAG GGG]
        [Negate Not] [S]
        [Less LessEqual Equal NotEqual] [SS SK]

        [Jump Loop] [S]
        [JumpIfTrue JumpIfFalse LoopIfTrue LoopIfFalse] [S G]
        [JumpIfLess JumpIfLessEqual LoopIfLess LoopIfLessEqual]
            [SS SK SA SG KS KA KG AS AK AG GS GK GA GG]
        [JumpIfBefore JumpIfNotAfter LoopIfBefore LoopIfNotAfter] [SS SG GS]
        [JumpIfEqual JumpIfNotEqual LoopIfEqual LoopIfNotEqual] [SS SK SG AK GS GK GG]
        [JumpIfSame JumpIfNotSame LoopIfSame LoopIfNotSame] [SS SK GK]
        [JumpIfText JumpIfNotText LoopIfText LoopIfNotText] [SS SG GG]
        [StartIteration NextInList NextInRange NextInMap NextInText NextIsFiber NextInFiber TakeYielded] [S]
        [Iterable ToString] [S G]

        [GetField GetOverflow GetMember GetAnyField] [S G]
        [SetField SetOverflow AddField SetAnyField] [S G]
        [GetItem GetEntry GetCharacter GetAnyIndex SetItem SetEntry SetAnyIndex]
            [SS SK SA SG GS GK GA GG]

        [Call CallAny CallNative Construct Build Build1 Build2 Build3 Build4 Build5 Build6] [S G]
        [Ord NewRange Yield] [S G]
        [Invoke InvokeAny InvokeField InvokeMember InvokeNative] [S G]
        [Length Push Pop Has Get Resume] [S G]
        [Sqrt Floor Abs Min Max BitAnd BitOr BitXor ShiftLeft ShiftRight] [S G]
        [InvokeSuper EnterMethod] [S]
        [Return] [S K]

        [NewClosure NewClosureOfOne NewClosureOfTwo NewList] [S]

        // These have only a slow path.
        [DefineGlobal GetSuper InvokeAnySuper NewClass AppendList NewMap AppendMap Concat] [S]
        [Throw Rethrow Print RunModule GetModule Finish] [S]
    }
}

const BY_FORM: [[Option<Op>; Form::COUNT]; FAMILIES] = {
    let mut table = [[None; Form::COUNT]; FAMILIES];
    let mut index = 0;
    while index < SINGLES.len() {
        let (op, family, form) = SINGLES[index];
        table[family as usize][form.index()] = Some(op);
        index += 1;
    }
    table
};

impl Op {
    /// The op of a family in a form, if it has that form.
    pub const fn new(family: Family, form: Form) -> Option<Op> {
        let table: &[_] = &BY_FORM;
        table[family as usize][form.index()]
    }

    #[inline(always)]
    pub fn family(self) -> Family {
        SINGLES[self as usize].1
    }

    #[inline(always)]
    pub fn form(self) -> Form {
        SINGLES[self as usize].2
    }
}

impl Family {
    /// The jump that goes backward, and so costs fuel.
    pub fn backward(self) -> Family {
        use Family::*;
        match self {
            Jump => Loop,
            JumpIfTrue => LoopIfTrue,
            JumpIfFalse => LoopIfFalse,
            JumpIfLess => LoopIfLess,
            JumpIfLessEqual => LoopIfLessEqual,
            JumpIfEqual => LoopIfEqual,
            JumpIfNotEqual => LoopIfNotEqual,
            JumpIfSame => LoopIfSame,
            JumpIfText => LoopIfText,
            JumpIfNotText => LoopIfNotText,
            JumpIfNotSame => LoopIfNotSame,
            _ => unreachable!("only a jump has a direction"),
        }
    }

    /// For a jump on an order, its family for numbers and its family for strings.
    pub fn by_operand_type(self) -> Option<[Family; 2]> {
        use Family::*;
        let pairs = [
            [JumpIfLess, JumpIfBefore],
            [JumpIfLessEqual, JumpIfNotAfter],
            [LoopIfLess, LoopIfBefore],
            [LoopIfLessEqual, LoopIfNotAfter],
        ];
        pairs.into_iter().find(|pair| pair.contains(&self))
    }

    /// Whether it is worth reading the accumulator after it: it seldom takes its slow path, and
    /// writes no slot but its target.
    pub fn keeps_accumulator(self) -> bool {
        use Family::*;
        matches!(self, Move | GetGlobal | SetGlobal | GetCell | GetCapture | GetCaptureCell)
            || matches!(self, GetField | SetField | GetItem | SetItem | Negate)
            || matches!(self, JumpIfLess | JumpIfLessEqual | JumpIfSame | JumpIfNotSame)
    }

    /// For a family that caches descriptors, the one that the translator emits in its place.
    pub fn uncached(self) -> Option<Family> {
        use Family::*;
        Some(match self {
            GetField | GetOverflow | GetMember | GetAnyField => GetField,
            SetField | SetOverflow | AddField | SetAnyField => SetField,
            Call | CallAny | CallNative | Construct | Ord | NewRange | Yield => Call,
            Build | Build1 | Build2 | Build3 | Build4 | Build5 | Build6 => Call,
            Invoke | InvokeAny | InvokeField | InvokeMember => Invoke,
            InvokeSuper => InvokeSuper,
            _ if self.invokes_native() => Invoke,
            _ => return None,
        })
    }

    /// Whether its cache holds a native method, whose common case it may do itself.
    pub fn invokes_native(self) -> bool {
        (Family::InvokeNative as u8..=Family::ShiftRight as u8).contains(&(self as u8))
    }

    /// The family that stands in for a function of the library.
    pub fn for_native(name: &str) -> Option<Family> {
        use Family::*;
        Some(match name {
            "list.len" | "string.len" | "map.len" => Length,
            "list.push" => Push,
            "list.pop" => Pop,
            "map.has" => Has,
            "map.get" => Get,
            "fiber.resume" => Resume,
            "yield" => Yield,
            "math.sqrt" => Sqrt,
            "math.floor" => Floor,
            "math.abs" => Abs,
            "math.min" => Min,
            "math.max" => Max,
            "bits.band" => BitAnd,
            "bits.bor" => BitOr,
            "bits.bxor" => BitXor,
            "bits.shl" => ShiftLeft,
            "bits.shr" => ShiftRight,
            "ord" => Ord,
            "range" => NewRange,
            _ => return None,
        })
    }

    /// The numbers of arguments for which the stand-in for a function of the library is made.
    pub fn native_arity(self) -> std::ops::RangeInclusive<u8> {
        use Family::*;
        match self {
            Length | Pop => 0..=0,
            Resume | Yield => 0..=1,
            Push | Has | Sqrt | Floor | Abs | Ord => 1..=1,
            Get | NewRange => 1..=2,
            _ => 2..=2,
        }
    }
}
