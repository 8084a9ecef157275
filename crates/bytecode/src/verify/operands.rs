//! Checks the operands of every instruction, whether or not it can be reached.

use std::ops::Range;

use super::fault::{Fault, Part, check_name, in_range, require};
use crate::definition::Operand;
use crate::{Function, FunctionKind, Instruction, MAX_STACK, Module};

pub(super) fn check(
    module: &Module,
    function: &Function,
    later_modules: &Range<usize>,
) -> Result<(), Fault> {
    for (index, instruction) in function.code.iter().enumerate() {
        check_instruction(instruction, module, function, later_modules)
            .map_err(|cause| Part::Instruction(index).blame(cause))?;
    }
    Ok(())
}

fn check_instruction(
    instruction: &Instruction,
    module: &Module,
    function: &Function,
    later_modules: &Range<usize>,
) -> Result<(), String> {
    let mut declared_captures = 0;
    for (kind, value) in instruction.operands() {
        match kind {
            Operand::Count => {}
            Operand::Number => in_range("number", value, module.numbers.len())?,
            Operand::String => in_range("string", value, module.strings.len())?,
            Operand::Name => check_name(module, value)?,
            Operand::Capture => in_range("capture", value, function.captures as usize)?,
            Operand::Target => in_range("instruction", value, function.code.len())?,
            Operand::Slot | Operand::AssignedSlot => {
                in_range("slot", value, MAX_STACK as usize)?;
                require!(kind == Operand::Slot || value > 0, "slot 0 can't be assigned");
            }
            Operand::Function => {
                in_range("function", value, module.functions.len())?;
                let enclosed = &module.functions[value as usize];
                require!(
                    enclosed.kind == FunctionKind::Function,
                    "function {value} is a script or a method"
                );
                declared_captures = enclosed.captures;
            }
            Operand::Class => {
                in_range("class", value, module.classes.len())?;
                declared_captures = module.classes[value as usize].captures;
            }
            Operand::Captures => require!(
                value == declared_captures,
                "it passes {value} captures, but {declared_captures} are declared"
            ),
            Operand::Module => {
                in_range("module", value, later_modules.end)?;
                require!(
                    value as usize >= later_modules.start,
                    "module {value} doesn't come after this one"
                );
                require!(function.kind == FunctionKind::Script, "only a script can import");
            }
        }
    }
    Ok(())
}
