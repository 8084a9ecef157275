//! A broken rule, and where in a module it was found.

use std::fmt::Write;

use crate::error::excerpt;
use crate::{Error, MAX_NAME, Module, Program};

/// The part of a function, or else of a module, in which a fault was found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    Whole,
    Class(usize),
    Instruction(usize),
    Try(usize),
    Variable(usize),
}

/// A broken rule.
#[derive(Debug)]
pub(crate) struct Fault {
    pub(crate) function: Option<usize>,
    pub(crate) part: Part,
    cause: String,
}

impl Part {
    /// Makes a fault in this part.
    pub(super) fn blame(self, cause: impl Into<String>) -> Fault {
        Fault { function: None, part: self, cause: cause.into() }
    }
}

impl Fault {
    pub(super) fn in_function(mut self, function: usize) -> Fault {
        self.function = Some(function);
        self
    }

    pub(super) fn to_error(&self, program: &Program, index: usize) -> Error {
        let module = &program.modules[index];
        // The name may be the very thing that is out of range.
        let name = |name: u32| match module.strings.get(name as usize) {
            Some(name) if !name.is_empty() => format!(" {}", excerpt(name)),
            _ => String::new(),
        };
        let mut place = format!("module {index} {}", excerpt(&module.name));
        let mut code = &[][..];
        if let Some(index) = self.function {
            let function = &module.functions[index];
            code = &function.code;
            _ = write!(place, ", function {index}{}", name(function.name));
        }
        place += &match self.part {
            Part::Whole => String::new(),
            Part::Class(index) => format!(", class {index}{}", name(module.classes[index].name)),
            Part::Instruction(index) => {
                let mnemonic = code[index].definition().mnemonic;
                format!(", instruction {index} ({mnemonic})")
            }
            Part::Try(index) => format!(", try range {index}"),
            Part::Variable(index) => format!(", variable {index}"),
        };
        Error::new(format!("Invalid bytecode in {place}: {}.", self.cause))
    }
}

/// Returns the formatted cause as an error unless the condition holds.
macro_rules! require {
    ($condition:expr, $($cause:tt)+) => {
        if !$condition {
            return Err(format!($($cause)+));
        }
    };
}
pub(super) use require;

/// Checks an index into a table of `count` things.
#[inline]
pub(super) fn in_range(what: &str, index: u32, count: usize) -> Result<(), String> {
    require!((index as usize) < count, "{what} {index} is out of range (there are {count})");
    Ok(())
}

/// Checks the index of a string that serves as a name.
#[inline]
pub(super) fn check_name(module: &Module, index: u32) -> Result<(), String> {
    in_range("string", index, module.strings.len())?;
    require!(
        module.strings[index as usize].len() <= MAX_NAME,
        "string {index} is a name, and is over the limit of {MAX_NAME} bytes"
    );
    Ok(())
}
