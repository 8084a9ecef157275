//! Completion of globals, members and keywords.

use std::sync::{Mutex, Weak};

use cheney_syntax::KEYWORDS;
use cheney_vm::{Program, Vm};
use rustyline::completion::Completer;
use rustyline::highlight::Highlighter;
use rustyline::hint::Hinter;
use rustyline::validate::Validator;
use rustyline::{Context, Helper};

/// Completes from what a VM holds now.
pub struct Names(pub Weak<Mutex<Vm>>);

impl Names {
    /// Where the word at the end of `text` starts, and the names that it may become.
    fn candidates(&self, text: &str) -> (usize, Vec<String>) {
        let before = text.trim_end_matches(is_name_character);
        let mut names = self.after(before).unwrap_or_default();
        names.retain(|name| name.starts_with(&text[before.len()..]));
        names.sort_unstable();
        names.dedup();
        (before.len(), names)
    }

    /// The names that may follow `text`. There are none while the VM is running, since the line is
    /// then a script's input.
    fn after(&self, text: &str) -> Option<Vec<String>> {
        let vm = self.0.upgrade()?;
        let vm = &mut *vm.try_lock().ok()?;
        match text.strip_suffix('.') {
            Some(receiver) => members(vm, receiver),
            None => {
                let keywords = KEYWORDS.iter().map(|&word| word.to_owned());
                Some(vm.global_names().into_iter().chain(keywords).collect())
            }
        }
    }
}

/// The members of the value that a path such as `a.b` names, at the end of `text`. The path is
/// evaluated, which is safe because it contains no calls.
fn members(vm: &mut Vm, text: &str) -> Option<Vec<String>> {
    let start = text.trim_end_matches(|c| is_name_character(c) || c == '.').len();
    let receiver = vm.run(&Program::compile_eval(super::NAME, &text[start..]).ok()?).ok()?;
    Some(vm.member_names(&receiver))
}

fn is_name_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

impl Completer for Names {
    type Candidate = String;

    fn complete(
        &self,
        line: &str,
        cursor: usize,
        _: &Context<'_>,
    ) -> rustyline::Result<(usize, Vec<String>)> {
        Ok(self.candidates(&line[..cursor]))
    }
}

impl Hinter for Names {
    type Hint = String;
}

impl Highlighter for Names {}
impl Validator for Names {}
impl Helper for Names {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn completes_globals_keywords_and_members() {
        let source = "class Tree { grow() {} } var willow = Tree();
                      willow.graft = Tree(); willow.graft.girth = 1;";
        let mut vm = Vm::builder().build().unwrap();
        vm.run(&Program::compile("test", source).unwrap()).unwrap();
        let vm = std::sync::Arc::new(Mutex::new(vm));
        let names = Names(std::sync::Arc::downgrade(&vm));
        let complete = |text| {
            let (start, candidates) = names.candidates(text);
            (start, candidates.join(" "))
        };
        assert_eq!(complete("1 + w"), (4, "while willow".into()));
        assert_eq!(complete("f(willow.g"), (9, "graft grow".into()));
        assert_eq!(complete("willow.graft.gi"), (13, "girth".into()));
        assert_eq!(complete("math.sq"), (5, "sqrt".into()));
        assert_eq!(complete("missing."), (8, String::new()));
    }
}
