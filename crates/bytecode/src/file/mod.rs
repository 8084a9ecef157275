//! The `.bc` file: a header, then sections.

mod decode;
mod encode;
mod header;
mod reader;

pub use decode::decode;
pub use encode::encode;
pub use header::{MAGIC, is_bytecode};

use crate::{Function, FunctionKind, Program, TryKind};

/// Set in the tag of a section that a program can run without. Tags from `0xc0` are left to other
/// tools, and must never be given a meaning here.
const SKIPPABLE: u8 = 0x80;

const MODULE_SECTION: u8 = 0x01;
const SHORTER_SECTION: u8 = 0x02;
const POSITIONS_SECTION: u8 = SKIPPABLE | 0x01;
const NAMES_SECTION: u8 = SKIPPABLE | 0x02;

/// A file holds a kind as its index here.
const FUNCTION_KINDS: [FunctionKind; 3] =
    [FunctionKind::Script, FunctionKind::Function, FunctionKind::Method];

/// A file holds a kind as its index here.
const TRY_KINDS: [TryKind; 3] = [TryKind::Catch, TryKind::Finally, TryKind::Match];

/// The earliest format that can hold `program`.
fn version_for(program: &Program) -> u32 {
    let mut functions = program.modules.iter().flat_map(|module| &module.functions);
    let has_match =
        |function: &Function| function.tries.iter().any(|range| range.kind == TryKind::Match);
    if functions.any(|function| function.shorter.is_some() || has_match(function)) { 2 } else { 1 }
}
