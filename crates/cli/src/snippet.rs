//! Code that is typed at the prompt or given with `-e`, whose last `;` is optional.

use cheney_vm::{Error, ModuleLoader, Program};

/// Compiles a snippet. If it ends with an expression, running it gives that value.
pub fn compile(name: &str, text: &str, loader: &mut dyn ModuleLoader) -> Result<Program, Error> {
    match Program::compile_eval_with(name, text, loader) {
        Err(error) if is_incomplete(&error) && error.message().starts_with("Expect ';'") => {
            // The semicolon goes on a line of its own, since the last line may end in a comment.
            let ended = Program::compile_eval_with(name, &format!("{text}\n;"), loader);
            ended.map_err(|other| if is_incomplete(&other) { error } else { other })
        }
        compiled => compiled,
    }
}

/// Whether more lines could mend an error.
pub fn is_incomplete(error: &Error) -> bool {
    error.diagnostics().first().is_some_and(|diagnostic| diagnostic.is_incomplete())
}
