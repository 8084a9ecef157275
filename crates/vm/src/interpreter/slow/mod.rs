//! The slow paths. Each does the whole of an operation whose handler has bailed out.
//!
//! They work on slots, so they may collect at any point. On success the machine is at the next
//! operation to run. On failure it is still at the same operation, so that the error points there.

mod caches;
mod calls;
mod errors;
mod fibers;
mod fields;
mod hosts;
mod indexes;
mod invocations;
mod iteration;
mod members;
pub(super) mod messages;
mod natives;
mod operators;
mod origins;
mod properties;
mod site;
mod variables;

use std::any::Any;

use super::driver::Control;
use crate::machine::Machine;
use crate::runtime::code::Family;
use crate::runtime::{Operator, Result};

impl Machine {
    /// Does the whole of the current operation.
    #[inline(always)]
    pub(super) fn slow_path(&mut self, state: &mut dyn Any) -> Result<Control> {
        match self.interpreter.sampler {
            None => self.unsampled_slow_path(state),
            Some(_) => self.sampled_slow_path(state),
        }
    }

    /// Each arm is one call, to keep this frame small: it stays on the native stack while the
    /// host's functions call back into script.
    #[inline(always)]
    pub(super) fn unsampled_slow_path(&mut self, state: &mut dyn Any) -> Result<Control> {
        use Family::*;
        let family = self.operation().family();
        match family {
            InvokeNative | Length | ListLength | Push | PushByte | Pop | Has | Get | Resume
            | Sqrt | Floor | Ceil | Round | Trunc | Abs | Min | Max | BitAnd | BitOr | BitXor
            | BitNot | BitMultiply | ShiftLeft | ShiftSigned | ShiftRight => {
                self.invoke_native(state)
            }
            Invoke | InvokeAny | InvokeField => self.invoke_member(state),
            InvokeMember => self.invoke_global(state),
            Call | CallAny | CallNative | Construct | Ord | NewRange | Yield | Build | Build1
            | Build2 | Build3 | Build4 | Build5 | Build6 => self.call_operand(state),
            InvokeSuper | InvokeSuperOfAny => self.invoke_own_super(),
            InvokeAnySuper => self.invoke_any_super(),
            ToString => self.call_to_string(state),
            Return => self.return_below_watermark(),
            Finish => self.finish_segment(),

            Add => self.add(state),
            Subtract => self.arithmetic(Operator::Subtract, state),
            Multiply => self.arithmetic(Operator::Multiply, state),
            Divide => self.arithmetic(Operator::Divide, state),
            Modulo => self.arithmetic(Operator::Modulo, state),
            Negate => self.negate(state),
            Less | LessEqual | Equal | NotEqual => self.compare(family),
            JumpIfLess | JumpIfLessEqual | JumpIfBefore | JumpIfNotAfter | JumpIfEqual
            | JumpIfNotEqual => self.branch(family, false),
            LoopIfLess | LoopIfLessEqual | LoopIfBefore | LoopIfNotAfter | LoopIfEqual
            | LoopIfNotEqual => self.branch(family, true),
            // These handlers bail out only when they have decided to jump, and lack the fuel.
            Loop | LoopIfTrue | LoopIfFalse | LoopIfSame | LoopIfNotSame | LoopIfText
            | LoopIfNotText => self.jump(true),

            GetGlobal | SetGlobal | DefineGlobal => self.use_global(family),
            NewBox => self.new_box(),
            GetBox | SetBox | GetCapturedBox | SetCapturedBox => self.use_box(family),
            NewClosure | NewClosureOfOne | NewClosureOfTwo => self.new_closure(family),
            NewClass => self.new_class(),
            RunModule => self.run_module(state),
            GetModule => self.get_module(),

            GetField | GetOverflow | GetMember | GetAnyField => self.get_member(state),
            SetField | SetOverflow | AddField | SetAnyField => self.set_member(state),
            Getter => self.call_getter(state),
            Setter => self.call_setter(state),
            GetSuper => self.get_super(),
            GetItem | GetEntry | GetCharacter | GetWideCharacter | GetByte | GetAnyIndex => {
                self.get_indexed(state)
            }
            SetItem | SetEntry | SetByte | SetAnyIndex => self.set_indexed(state),
            NewList | AppendList => self.fill_list(family == NewList),
            NewMap | AppendMap => self.fill_map(family == NewMap),

            Iterable => self.call_iterator(state),
            StartIteration => self.refuse_iteration(),
            NextInList | NextInRange | NextInMap | NextInText | NextInBytes | NextIsFiber => {
                self.next_item()
            }
            NextInFiber => self.next_in_fiber(state),
            TakeYielded => self.take_yielded(),

            Concat => self.concat(),
            Print => self.print(),
            Throw => self.throw_operand(),
            Rethrow => self.rethrow(),

            Move | GetCapture | Not | EnterMethod | Jump | JumpIfTrue | JumpIfFalse
            | JumpIfSame | JumpIfNotSame | JumpIfText | JumpIfNotText | Trap => {
                unreachable!("this handler always finishes")
            }
        }
    }
}
