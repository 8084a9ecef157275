//! Where statements start, for a debugger.

use cheney_bytecode::StatementStart;

use crate::codegen::find_starts;
use crate::linker::Mode;
use crate::lower::{Lowered, lower};

/// For `cheney-vm`: the statements of each function of the module whose `source` this is, in the
/// order of their instructions. It gives `None` if the source does not compile.
///
/// It compiles the source again, so that a program which is never debugged pays nothing for them.
pub fn statement_starts(source: &str) -> Option<Vec<Vec<StatementStart>>> {
    // This mode accepts every script, and changes no code before the end of the last statement.
    let Lowered { tokens, tree, problems } = lower(source, Mode::Eval);
    if !problems.is_empty() {
        return None;
    }
    find_starts(&tokens, &tree)
}
