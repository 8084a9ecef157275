//! The text form, which holds everything that a `.bc` file does.

mod assemble;
mod disassemble;
mod line;
mod outline;
mod pool;
mod references;
mod spelling;

pub use assemble::assemble;
pub use disassemble::disassemble;
