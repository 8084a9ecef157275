//! What a row of the instruction table says, and the macro that reads the table.

use crate::Instruction;

/// What an operand means, and so how it is checked, stored and written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operand {
    /// An index into the module's numbers.
    Number,
    /// An index into the module's strings, for a value.
    String,
    /// An index into the module's strings, for a global, field or method.
    Name,
    /// A slot of the frame that is read.
    Slot,
    /// A slot of the frame that is overwritten.
    AssignedSlot,
    /// An index into the function's captures.
    Capture,
    /// An index into the function's code.
    Target,
    /// A count of values on the stack, up to 255.
    Count,
    /// An index into the module's functions.
    Function,
    /// An index into the module's classes.
    Class,
    /// The count of captures of the function or class that the operand before it names.
    Captures,
    /// An index into the program's modules.
    Module,
}

impl Operand {
    /// The largest value that [`Instruction`] can hold for an operand of this kind.
    pub(crate) fn largest(self) -> u32 {
        match self {
            Operand::Count => u8::MAX.into(),
            _ => u32::MAX,
        }
    }
}

/// The values of an instruction's operands, padded with zeros.
pub(crate) type Operands = [u32; 2];

/// Where control goes after an instruction, errors aside.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flow {
    /// To the next instruction.
    Next,
    /// To the target.
    Jump,
    /// To the next instruction, or to the target with this many more values on the stack.
    Branch(u32),
    /// Out of the function, or to a handler.
    Exit,
}

/// One row of the table.
#[derive(Debug)]
pub(crate) struct Definition {
    pub(crate) opcode: u8,
    pub(crate) mnemonic: &'static str,
    pub(crate) operands: &'static [Operand],
    pub(crate) flow: Flow,
    #[cfg(test)]
    pub(crate) description: &'static str,
    /// Makes the instruction from values no larger than [`Operand::largest`].
    pub(crate) build: fn(Operands) -> Instruction,
}

macro_rules! operand_type {
    (Count) => {
        u8
    };
    ($other:ident) => {
        u32
    };
}

/// Makes [`Instruction`], and the few methods that have a case for each variant.
macro_rules! instructions {
    ($(
        #[doc = $doc:literal]
        $opcode:literal $mnemonic:literal $variant:ident $(($($operand:ident: $kind:ident),+))?
        [$pops:expr => $pushes:literal] $flow:ident $(($extra:literal))?;
    )+) => {
        /// One instruction of stack code. Stack pictures have the top at the right.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Instruction {
            $(#[doc = $doc] $variant $(($(operand_type!($kind)),+))?,)+
        }

        /// Numbers the rows of [`DEFINITIONS`].
        enum Row {
            $($variant,)+
        }

        /// Every row of the table.
        pub(crate) static DEFINITIONS: &[Definition] = &[$(Definition {
            opcode: $opcode,
            mnemonic: $mnemonic,
            operands: &[$($(Operand::$kind),+)?],
            flow: Flow::$flow $(($extra))?,
            #[cfg(test)]
            description: $doc,
            build: |[$($($operand,)+)? ..]| Instruction::$variant $(($($operand as _),+))?,
        },)+];

        // An opcode or mnemonic that is used twice fails to compile.
        #[deny(unreachable_patterns)]
        impl Definition {
            pub(crate) fn from_opcode(opcode: u8) -> Option<&'static Definition> {
                match opcode {
                    $($opcode => Some(&DEFINITIONS[Row::$variant as usize]),)+
                    _ => None,
                }
            }

            pub(crate) fn from_mnemonic(mnemonic: &str) -> Option<&'static Definition> {
                match mnemonic {
                    $($mnemonic => Definition::from_opcode($opcode),)+
                    _ => None,
                }
            }
        }

        impl Instruction {
            #[inline]
            pub(crate) fn definition(&self) -> &'static Definition {
                let row = match self {
                    $(Instruction::$variant { .. } => Row::$variant,)+
                };
                &DEFINITIONS[row as usize]
            }

            #[inline]
            fn values(&self) -> Operands {
                match *self {
                    $(Instruction::$variant $(($($operand),+))? => {
                        let [first, second, ..] = [$($(u32::from($operand),)+)? 0, 0];
                        [first, second]
                    })+
                }
            }

            /// The pops, worked out in 64 bits so that no operand overflows them, and the pushes.
            #[inline]
            #[allow(unused_variables, reason = "only some operands are counts")]
            fn effect(&self) -> (u64, u32) {
                match *self {
                    $(Instruction::$variant $(($($operand),+))? => {
                        $($(let $operand = u64::from($operand);)+)?
                        ($pops, $pushes)
                    })+
                }
            }
        }
    };
}

pub(crate) use {instructions, operand_type};
