//! The text form of low-level code.
//!
//! ```text
//! b2(r40):
//!   r41 = Integer(Add, Word) r40, 1
//!   Guard(Less, 3) r41, [r15+96], r40
//!   Jump(b2) r41
//! ```
//!
//! Registers up to `r31` and `f31` are the processor's, by their numbers in its instructions.

use std::fmt::{self, Debug, Display, Formatter};

use super::code::Test;
use super::{Class, Code, Label, Operand, Register, Width};

impl Debug for Register {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let letter = if self.class() == Class::General { 'r' } else { 'f' };
        write!(out, "{letter}{}", self.number())
    }
}

impl Debug for Label {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "b{}", self.0)
    }
}

impl Debug for Test {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let negation = if self.holds { "" } else { "!" };
        let width = if self.width == Width::Half { "32" } else { "" };
        write!(out, "{negation}{:?}{width}", self.relation)
    }
}

impl Display for Operand {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match *self {
            Operand::Register(register) => write!(out, "{register:?}"),
            Operand::Constant(number) if i16::try_from(number).is_ok() => write!(out, "{number}"),
            Operand::Constant(bits) => write!(out, "{bits:#x}"),
            Operand::Memory(address) => {
                write!(out, "[{:?}", address.base)?;
                if let Some(index) = address.index {
                    write!(out, "+{index:?}*{}", 1 << address.shift)?;
                }
                write!(out, "{:+}]", address.offset)
            }
        }
    }
}

impl Display for Code {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        for &label in &self.written {
            let params = self[label].params.iter().map(|param| format!("{param:?}"));
            let temperature = if self[label].is_cold { " cold" } else { "" };
            writeln!(out, "{label:?}({}):{temperature}", params.collect::<Vec<_>>().join(", "))?;
            for instruction in self.body(label) {
                let result = instruction.result.map(|result| format!("{result:?} = "));
                let operands = instruction.operands.iter().map(|operand| format!(" {operand}"));
                let operands = operands.collect::<Vec<_>>().join(",");
                writeln!(out, "  {}{:?}{operands}", result.unwrap_or_default(), instruction.op)?;
            }
        }
        Ok(())
    }
}
