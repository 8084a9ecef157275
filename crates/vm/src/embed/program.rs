//! Programs, as bytecode.

use std::fmt;
use std::sync::Arc;

use cheney_bytecode::Verified;

use super::{Error, Location, Result};

/// A script and all that it imports, compiled and verified.
///
/// It is cheap to clone, and any number of VMs on any threads can run it at once.
#[derive(Clone)]
pub struct Program(pub(crate) Arc<Verified>);

impl Program {
    /// Reads and verifies the contents of a `.bc` file. They need not be trusted.
    pub fn from_bytes(bytes: &[u8]) -> Result<Program> {
        let verified = cheney_bytecode::decode(bytes);
        Ok(Program(Arc::new(verified.map_err(|error| Error::bytecode(error.message(), None))?)))
    }

    /// The contents of a `.bc` file.
    pub fn to_bytes(&self) -> Vec<u8> {
        cheney_bytecode::encode(&self.0)
    }

    /// Whether `bytes` start like a `.bc` file.
    pub fn is_bytecode(bytes: &[u8]) -> bool {
        cheney_bytecode::is_bytecode(bytes)
    }

    /// Reads and verifies the text form of bytecode. Errors show `name` as its file.
    pub fn assemble(name: &str, text: &str) -> Result<Program> {
        let verified = cheney_bytecode::assemble(text).map_err(|error| {
            let locate = |position| Location::new(name, position, Some(text.into()));
            Error::bytecode(error.message(), error.position().map(locate))
        });
        Ok(Program(Arc::new(verified?)))
    }

    /// The text form of its bytecode.
    pub fn disassemble(&self) -> String {
        cheney_bytecode::disassemble(&self.0)
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.0.program().modules.iter().map(|module| &module.name).collect();
        formatter.debug_tuple("Program").field(&names).finish()
    }
}
