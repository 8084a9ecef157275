//! `catch` clauses that never run, because an earlier one takes all that they would.

use cheney_syntax::{Node, Parts, View};

use super::Check;
use crate::classes::Base;
use crate::environment::DeclaredId;
use crate::value::Type;

/// How many of a `try`'s clauses are compared with each other, which keeps checking linear.
const MAX_CLAUSES: usize = 100;

impl<'a> Check<'_, 'a> {
    pub(super) fn catch_clauses(&mut self, clauses: Parts<'a>) {
        let class_of = |clause: Node<'a>| match clause.view() {
            View::Catch { class, .. } => class,
            _ => None,
        };
        let classes: Vec<_> = clauses.filter_map(class_of).take(MAX_CLAUSES).collect();
        for (index, &class) in classes.iter().enumerate() {
            let covers =
                |earlier: &&Node| self.inherits(self.sure_type(class), self.sure_type(**earlier));
            let Some(earlier) = classes[..index].iter().find(covers) else { continue };
            self.warn(class.token(), |check| {
                let (name, line) = (earlier.text(), check.line(earlier.token()));
                let hint =
                    format!("The clause for '{name}' on line {line} takes all that this would.");
                ("This clause can't be reached.".to_owned(), Some(hint))
            });
        }
    }

    /// Whether `class` is sure to be `ancestor`, or to descend from it.
    fn inherits(&self, class: Type, ancestor: Type) -> bool {
        let (program, environment) = (self.program, self.program.environment);
        match (class, ancestor) {
            (Type::Class(class), Type::Class(ancestor)) => {
                // Each run of a declaration that is not a global's makes another class.
                let declaration = program[ancestor].site.node;
                declaration.parent() == Some(declaration.tree().root())
                    && program.lineage(class).any(|class| class == ancestor)
            }
            (Type::Class(class), Type::Declared(_)) => match program[class].base {
                Base::Declared(base) => self.inherits(Type::Declared(base), ancestor),
                Base::Nothing | Base::Unknown => false,
            },
            (Type::Declared(class), Type::Declared(ancestor)) => {
                let name = |id: DeclaredId| environment[id].name.as_str();
                class == ancestor
                    || matches!([name(class), name(ancestor)], ["IoError" | "ParseError", "Error"])
            }
            _ => false,
        }
    }
}
