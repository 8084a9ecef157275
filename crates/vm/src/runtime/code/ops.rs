//! The list of ops. The enums and the dispatchers' tables are all generated from it.
//!
//! A *family* is a handler, generic over its operands. An *op* is a family in one form, such as
//! `AddSK`, or a fusion of several of those, which one handler runs in a single dispatch.

use super::form::*;
use super::function::LONGEST_FUSION;
use crate::runtime::Intrinsic;

/// Hands a macro each family with its forms, and then the fusions.
macro_rules! with_ops {
    (@spread $callback:ident { $([$($family:ident)+] $forms:tt)+ } fusions $fusions:tt) => {
        $callback! { { $($($family $forms)+)+ } $fusions }
    };
    ($callback:ident) => { $crate::runtime::code::with_fusions! { with_ops, @spread $callback {
        [Move] [S K G]
        [GetGlobal] [G]
        [NewBox GetBox SetBox GetCapture GetCapturedBox SetCapturedBox] [S]
        [SetGlobal] [S K G]

        [Add Subtract Multiply Divide Modulo]
            [SS SK SA SG KS KA KG AS AK AG GS GK GA GG
                SSG SKG SGG KSG KGG ASG AKG AGG SAG GSG GKG GAG GGG]
        [Negate Not] [S]
        [Less LessEqual] [SS SK SG KS KG GS GK GG]
        [Equal NotEqual] [SS SK SG GS GK GG]

        [Jump Loop] [S]
        [JumpIfTrue JumpIfFalse LoopIfTrue LoopIfFalse] [S G]
        [JumpIfLess JumpIfLessEqual LoopIfLess LoopIfLessEqual]
            [SS SK SA SG KS KA KG AS AK AG GS GK GA GG]
        [JumpIfBefore JumpIfNotAfter LoopIfBefore LoopIfNotAfter] [SS SG GS]
        [JumpIfEqual JumpIfNotEqual LoopIfEqual LoopIfNotEqual] [SS SK SG AK GS GK GG]
        [JumpIfSame JumpIfNotSame LoopIfSame LoopIfNotSame] [SK GK]
        [JumpIfText JumpIfNotText LoopIfText LoopIfNotText] [SG GG]
        [StartIteration NextInList NextInRange NextInMap NextInText NextInBytes] [S]
        [NextIsFiber NextInFiber TakeYielded] [S]
        [Iterable ToString] [S G]

        [GetField GetOverflow GetMember GetAnyField Getter] [S G]
        [SetField SetOverflow AddField SetAnyField Setter] [S G]
        [GetItem GetEntry GetCharacter GetWideCharacter GetByte GetAnyIndex]
            [SS SK SA SG GS GK GA GG]
        [SetItem SetEntry SetByte SetAnyIndex]
            [SS SK SA SG GS GK GA GG]

        [Call CallAny CallNative Construct Build Build1 Build2 Build3 Build4 Build5 Build6] [S G]
        [Ord NewRange Yield] [S G]
        [Invoke InvokeAny InvokeField InvokeMember InvokeNative] [S G]
        [Length ListLength Push PushByte Pop Has Get Resume] [S G]
        [Sqrt Floor Ceil Round Trunc Abs Min Max] [S G]
        [BitAnd BitOr BitXor BitNot BitMultiply ShiftLeft ShiftSigned ShiftRight] [S G]
        [InvokeSuper InvokeSuperOfAny] [S]
        [EnterMethod] [G]
        [Return] [S K G]

        [NewClosure NewClosureOfOne NewClosureOfTwo NewList] [S]

        // These have only a slow path.
        [DefineGlobal] [S K G]
        [GetSuper InvokeAnySuper NewClass AppendList NewMap AppendMap Concat] [S]
        [Throw Rethrow Print RunModule GetModule Finish] [S]
        // No operation has this family. Its handler replaces the handler of a trapped operation.
        [Trap] [S]
    } } };
}

pub(crate) use with_ops;

macro_rules! declare_ops {
    ({ $($family:ident [$($form:ident)+])+ } { $([$first:ident $($rest:ident)+])* }) => { pastey::paste! {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Family { $($family,)+ }

        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u16)]
        pub(crate) enum Op { $($([<$family $form>],)+)+ $([<$first $($rest)+>],)* }

        const FAMILIES: usize = [$(Family::$family),+].len();

        /// The family and the form of each op that is not a fusion.
        const SINGLES: &[(Op, Family, Form)] =
            &[$($((Op::[<$family $form>], Family::$family, $form::FORM),)+)+];

        impl Op {
            /// The first listed fusion that `ops` start with, or else the first op alone.
            pub(super) fn fuse(ops: [Op; LONGEST_FUSION]) -> Op {
                match ops {
                    $([Op::$first, $(Op::$rest,)+ ..] => Op::[<$first $($rest)+>],)*
                    [alone, ..] => alone,
                }
            }
        }
    }};
}

with_ops!(declare_ops);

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
    /// Whether the handler is known to bail out always, so that running it can be skipped. Only the
    /// busiest such families are listed.
    pub fn has_no_handler(self) -> bool {
        use Family::*;
        matches!(self, InvokeNative | CallNative | Getter | Setter | Concat | NewMap)
    }

    /// The backward version of a jump, which costs fuel.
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

    /// For a jump on `<` or `<=`, its family for numbers and its family for strings.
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

    /// Whether the accumulator is worth reading after an operation of this family: it seldom takes
    /// its slow path, and writes no slot but its target.
    pub fn keeps_accumulator(self) -> bool {
        use Family::*;
        matches!(self, Move | GetGlobal | SetGlobal | GetBox | GetCapture | GetCapturedBox)
            || matches!(self, GetField | SetField | GetItem | SetItem | Negate)
            || matches!(self, JumpIfLess | JumpIfLessEqual | JumpIfSame | JumpIfNotSame)
    }

    /// For a family that has a cache, the family that an operation has while its cache is empty.
    pub fn uncached(self) -> Option<Family> {
        use Family::*;
        Some(match self {
            GetField | GetOverflow | GetMember | GetAnyField | Getter => GetField,
            SetField | SetOverflow | AddField | SetAnyField | Setter => SetField,
            Call | CallAny | CallNative | Construct | Ord | NewRange | Yield => Call,
            Build | Build1 | Build2 | Build3 | Build4 | Build5 | Build6 => Call,
            Invoke | InvokeAny | InvokeField | InvokeMember => Invoke,
            InvokeSuper | InvokeSuperOfAny => InvokeSuper,
            _ if self.invokes_native() => Invoke,
            _ => return None,
        })
    }

    /// Whether its cache holds a native method, whose common case it may do itself.
    fn invokes_native(self) -> bool {
        (Family::InvokeNative as u8..=Family::ShiftRight as u8).contains(&(self as u8))
    }

    /// The family that does an intrinsic's common case, for a call with `count` arguments.
    pub fn for_intrinsic(intrinsic: Intrinsic, count: u8) -> Option<Family> {
        Some(match intrinsic {
            Intrinsic::Length => Family::Length,
            Intrinsic::ListLength => Family::ListLength,
            Intrinsic::Push => Family::Push,
            Intrinsic::PushByte => Family::PushByte,
            Intrinsic::Pop => Family::Pop,
            Intrinsic::Has => Family::Has,
            Intrinsic::Get => Family::Get,
            Intrinsic::Ord => Family::Ord,
            Intrinsic::Resume => Family::Resume,
            Intrinsic::Yield => Family::Yield,
            Intrinsic::Sqrt => Family::Sqrt,
            Intrinsic::Floor => Family::Floor,
            Intrinsic::Ceil => Family::Ceil,
            Intrinsic::Round => Family::Round,
            Intrinsic::Trunc => Family::Trunc,
            Intrinsic::Abs => Family::Abs,
            Intrinsic::Min => Family::Min,
            Intrinsic::Max => Family::Max,
            Intrinsic::BitAnd => Family::BitAnd,
            Intrinsic::BitOr => Family::BitOr,
            Intrinsic::BitXor => Family::BitXor,
            Intrinsic::BitNot => Family::BitNot,
            Intrinsic::BitMultiply => Family::BitMultiply,
            Intrinsic::ShiftLeft => Family::ShiftLeft,
            Intrinsic::ShiftRight => Family::ShiftRight,
            Intrinsic::ShiftSigned => Family::ShiftSigned,
            Intrinsic::Range if count <= 2 => Family::NewRange,
            Intrinsic::Range | Intrinsic::Slice | Intrinsic::ExpectFunction => return None,
            Intrinsic::Chr | Intrinsic::Type | Intrinsic::IsInstance | Intrinsic::HasField => {
                return None;
            }
        })
    }
}
