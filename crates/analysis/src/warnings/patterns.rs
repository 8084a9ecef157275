//! Patterns that their values can't fit.

use cheney_syntax::{Node, NodeKind, View};

use super::{Check, capitalised, ungrouped};
use crate::value::Type;

impl<'a> Check<'_, 'a> {
    /// Checks `target = value`, if the target is a pattern.
    pub(super) fn unpacking(&mut self, target: Node<'a>, value: Node<'a>) {
        let View::Pattern(targets) = target.view() else { return };
        let found = self.sure_type(value);
        let message = match ungrouped(value).view() {
            _ if self.may_expect_error(target) => return,
            View::List(items) => {
                let has_rest = targets.clone().any(|part| part.kind() == NodeKind::Rest);
                let (count, wanted) = (items.count(), targets.count() - usize::from(has_rest));
                if count == wanted || (has_rest && count > wanted) {
                    return;
                }
                let noun = if count == 1 { "item" } else { "items" };
                let bound = if has_rest { "at least " } else { "" };
                format!("The list has {count} {noun}, but the pattern needs {bound}{wanted}.")
            }
            _ if matches!(found, Type::Object(_)) && found != self.types.list => {
                format!(
                    "{} can't be unpacked: a pattern needs a list.",
                    capitalised(&self.described(found))
                )
            }
            _ => return,
        };
        self.warn(target.token(), |_| (message, None));
    }
}
