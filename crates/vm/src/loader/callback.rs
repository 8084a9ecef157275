//! Tail calls from native functions.

use std::ops::Range;

use crate::runtime::code::Family;
use crate::runtime::descriptors::Entry;
use crate::runtime::{Arguments, Fault, Result, Runtime, Slot, Val};

impl Slot {
    /// What a native function returns in place of a result, once it has replaced its own frame by a
    /// callee and the callee's arguments.
    pub(crate) const CALL_INSTEAD: Slot = Slot(usize::MAX);
}

impl Runtime {
    /// Ends the native function whose frame is at `base` with a tail call of `callee`. The slots
    /// above `callee` are the arguments.
    pub fn call_instead(&mut self, base: Slot, mut callee: Slot) -> Result<Slot> {
        // A native callee could make a tail call of its own, and such calls would nest without
        // limit on the native stack. A frame of the prelude in between makes that an ordinary
        // recursion.
        if !matches!(self.get(callee).entry(), Some(Entry::Function(_))) {
            let call = self.list_of_slots(callee)?;
            callee = self.prelude_item("_call")?;
            self.get(call).push();
        }
        let count = self.top().0 - callee.0;
        (0..count).for_each(|index| self.get(callee + index).store(base + index));
        self.pop_to(base + count);
        Ok(Slot::CALL_INSTEAD)
    }

    /// Ends a library function with a tail call of itself, so that a task can pause between the two
    /// calls. The second has one `argument`, or none.
    pub fn call_again(&mut self, arguments: Arguments, argument: Option<f64>) -> Result<Slot> {
        let mut made = self.realm.roots.builtins.made.values().map(|&root| self.root_value(root));
        let itself = made.find(|value| value.descriptor() == Some(arguments.native()));
        let callee = itself.expect("the builtins keep it").push();
        if let Some(argument) = argument {
            self.number(argument);
        }
        self.call_instead(arguments.this(), callee)
    }

    /// The prelude's `_apply(call)`, for a list of a callee and its arguments.
    pub fn apply(&mut self, arguments: Arguments) -> Result<Slot> {
        // If `_apply` could call itself, or start a fiber, it could nest on the native stack.
        let is_itself = |callee: Val| callee.descriptor() == Some(arguments.native());
        let call = self.get(arguments.at(0)).as_list().filter(|call| {
            call.len() <= 1 + usize::from(u8::MAX) && call.get(0).is_some_and(|it| !is_itself(it))
        });
        let call = call.filter(|_| self.operation().family() != Family::Finish);
        let length = call.ok_or_else(|| Fault::runtime("_apply() is misused."))?.len();
        self.reserve_slots(length)?;
        let call = self.list_at(arguments.at(0));
        self.pop_to(arguments.this());
        for value in call.iter() {
            value.push();
        }
        Ok(Slot::CALL_INSTEAD)
    }

    /// Pushes a list of the values in `first` and all the slots above it.
    pub fn list_of_slots(&mut self, first: Slot) -> Result<Slot> {
        let list = self.list(self.top().0 - first.0)?;
        self.push_slots_onto(list, first..list).map(|()| list)
    }

    pub fn push_slots_onto(&mut self, list: Slot, slots: Range<Slot>) -> Result<()> {
        (slots.start.0..slots.end.0).try_for_each(|slot| self.list_push(list, Slot(slot)))
    }
}
