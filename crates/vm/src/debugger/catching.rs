//! Foreseeing whether a script will catch an error, while the frames that raised it are still there.

use std::any::Any;

use cheney_bytecode::{Instruction, TryKind, TryRange};

use super::Activation;
use crate::machine::Machine;
use crate::runtime::program::Located;
use crate::runtime::{ErrorClass, Result, Slot};

/// What is about to be thrown.
#[derive(Clone, Copy)]
pub(super) enum Thrown {
    Value(Slot),
    /// An error of the VM or the library, whose instance has not been made.
    Error(ErrorClass),
}

impl Machine {
    /// Whether any frame is in a `try` with a clause that takes `thrown`. A `finally` on the way
    /// doesn't count, and a native function is expected to pass an error on.
    pub(super) fn will_be_caught(&mut self, thrown: Thrown, state: &mut dyn Any) -> bool {
        let mut clauses = Vec::new();
        for frame in self.realm.stack.frames() {
            let at = self.realm.descriptors.locate(frame.ip);
            let Some(at) = at.filter(|at| at.module.host_catcher != Some(at.function.index)) else {
                continue;
            };
            let covers = |range: &&TryRange| (range.start..range.end).contains(&at.site().offset);
            for range in at.source().tries.iter().filter(covers) {
                match range.kind {
                    TryKind::Catch => return true,
                    TryKind::Match => {
                        let classes = classes_tested(at, range.handler);
                        clauses.extend(classes.map(|class| (Activation::on_stack(frame), class)));
                    }
                    TryKind::Finally => {}
                }
            }
        }
        clauses.into_iter().any(|(frame, class)| {
            let takes = |machine: &mut Machine| machine.clause_takes(frame, &class, thrown, state);
            self.with_program_aside(takes).unwrap_or(false)
        })
    }

    fn clause_takes(
        &mut self,
        frame: Activation,
        class: &str,
        thrown: Thrown,
        state: &mut dyn Any,
    ) -> Result<bool> {
        let class = self.evaluate(frame, class, state)?;
        let value = match thrown {
            Thrown::Value(value) => value,
            Thrown::Error(class) => self.push_blank_error(class)?,
        };
        Ok(self.is_instance_of_any_class(value, class)? == Some(true))
    }
}

/// The source of each clause's class, such as `files.NotFound`, read from the code at `handler`.
fn classes_tested(at: Located<'_>, handler: u32) -> impl Iterator<Item = String> {
    let first = clause_at(at, handler);
    let clauses = std::iter::successors(first, move |&(_, next)| clause_at(at, next));
    clauses.map(|(class, _)| class)
}

/// The class of the clause whose code is at `start`, and where the code of the next would be.
fn clause_at(at: Located<'_>, start: u32) -> Option<(String, u32)> {
    use Instruction::*;
    let function = at.source();
    let (&first, mut code) = function.code.get(start as usize..)?.split_first()?;
    let name = match first {
        GetGlobal(name) => name,
        GetCapture(index) | GetCaptureCell(index) => *function.capture_names.get(index as usize)?,
        GetLocal(slot) | GetCell(slot) => {
            let mut locals = function.variables.iter();
            locals.find(|it| it.slot == slot && (it.start..it.end).contains(&start))?.name
        }
        _ => return None,
    };
    let mut class = at.module.string(name).to_string();
    while let [GetProperty(name), rest @ ..] = code {
        class.push('.');
        class.push_str(at.module.string(*name));
        code = rest;
    }
    match *code {
        // The jump leads to a `Pop` of the test's result.
        [GetLocal(_), Invoke(..), Dup, JumpIfFalse(other), ..] if other > start => {
            Some((class, other + 1))
        }
        _ => None,
    }
}
