//! Unpacks lists.

use super::operator::describe;
use super::value::Value;
use super::{Flow, Scope};
use crate::tree::{Pattern, Place, Target};

impl Scope {
    /// Each place in `pattern`, in order, with its part of `value`.
    pub fn unpack<'a>(&self, pattern: &'a Pattern, value: &Value) -> Flow<Vec<(&'a Place, Value)>> {
        let Value::List(items) = value else {
            return self.fail(format!("Can't unpack {}: a pattern needs a list.", describe(value)));
        };
        let items = items.borrow();
        let (found, wanted) = (items.len(), pattern.targets.len());
        if found < wanted || (found > wanted && pattern.rest.is_none()) {
            let plural = if found == 1 { "" } else { "s" };
            let bound = if pattern.rest.is_some() { "at least " } else { "" };
            return self.fail(format!(
                "The list has {found} item{plural}, but the pattern needs {bound}{wanted}."
            ));
        }
        let mut parts = Vec::new();
        for (target, item) in pattern.targets.iter().zip(items.iter()) {
            match target {
                Target::Place(place) => parts.push((place, item.clone())),
                Target::Pattern(inner) => parts.extend(self.unpack(inner, item)?),
            }
        }
        parts.extend(pattern.rest.iter().map(|rest| (rest, Value::list(items[wanted..].to_vec()))));
        Ok(parts)
    }
}
