//! Which of the host's functions machine code calls for an operation.

use std::sync::Arc;

use cheney_gc::raw::Descriptor;
use cheney_jit::{Builtin, Callee, Member, Routine, Tag};
use cheney_slots::{Arithmetic, Operation};

use super::program_view::ProgramView;
use crate::runtime::descriptors::Entry;
use crate::runtime::program::Key;
use crate::runtime::{HostType, Native, Operator, Use};

impl ProgramView<'_> {
    /// The routine for a function of the host's that is given `count` arguments.
    pub fn host_routine(
        &mut self,
        native: Descriptor,
        count: u8,
        is_method: bool,
    ) -> Option<Routine> {
        let machine = self.machine;
        let Native { arity, routine, signature, .. } = machine.realm.descriptors.native(native);
        // An object in the side table can't be made in an attempt, so every call would be deferred.
        let is_inline = |key| {
            let entry = machine.host_type(key).and_then(|of| machine.realm.descriptors.get(of.0));
            matches!(entry, Some(Entry::Host(host)) if host.inline.is_some())
        };
        let suits = (arity.0..=arity.1).contains(&count)
            && signature.as_ref()?.gives.host.is_none_or(is_inline)
            && machine.allows_routines();
        let routine = routine.as_ref().filter(|_| suits)?;
        self.assumptions.descriptors.insert(native);
        Some(routine.describe(native, is_method))
    }

    /// What `name` means in an operation on an object of a host type.
    pub fn host_member(
        &mut self,
        host: &HostType,
        name: &str,
        operation: Operation,
    ) -> Option<Member> {
        let (function, count) = match operation {
            Operation::Invoke { call, .. } => (host.methods.get(name)?, call.count),
            Operation::SetProperty { .. } => (host.setters.get(name)?, 1),
            Operation::GetProperty { .. } if !host.methods.contains_key(name) => {
                (host.getters.get(name)?, 0)
            }
            _ => return None,
        };
        let key = Key::Address(Arc::as_ptr(function).addr());
        let root = *self.machine.realm.roots.builtins.made.get(&key)?;
        let routine =
            self.host_routine(self.machine.root_value(root).descriptor()?, count, true)?;
        Some(match operation.call() {
            Some(_) => Member::Method(Callee::Builtin(Builtin::of(routine))),
            None => Member::Accessor(routine),
        })
    }

    /// The routine that the interpreter would choose for an operator or a construction.
    pub fn host_overload(&mut self, operation: Operation, tags: &[Option<Tag>]) -> Option<Routine> {
        let descriptors = &self.machine.realm.descriptors;
        for &tag in tags {
            // The feedback may name a descriptor that has since been freed.
            if let Some(Tag::Object(header)) = tag {
                descriptors.is_in_use(header.descriptor()).then_some(())?;
            }
        }
        let first = tags[0]?;
        let of_first = |operator| Some((descriptors.host(first)?, Use::Operator(operator)));
        let (host, used_for) = match operation {
            Operation::Arithmetic { operator, .. } => {
                let native =
                    descriptors.arithmetic_overload(overloaded(operator), [first, tags[1]?]);
                return self.assuming(tags, native?, 2, false);
            }
            Operation::Negate { .. } => of_first(Operator::Negate)?,
            Operation::GetIndex { .. } => of_first(Operator::Index)?,
            Operation::SetIndex { .. } => of_first(Operator::SetIndex)?,
            Operation::Call { .. } => descriptors.host_callee(first)?,
            _ => return None,
        };
        let native = host.lone_overload(used_for).or_else(|| {
            let arguments: Vec<Tag> = tags[1..].iter().copied().collect::<Option<_>>()?;
            descriptors.suitable_overload(host, used_for, arguments.into_iter())
        });
        self.assuming(tags, native?, (tags.len() - 1) as u8, used_for.is_method())
    }

    /// Like [`ProgramView::host_routine`], for a function that was chosen by what `tags` mean now.
    fn assuming(
        &mut self,
        tags: &[Option<Tag>],
        native: Descriptor,
        count: u8,
        is_method: bool,
    ) -> Option<Routine> {
        let routine = self.host_routine(native, count, is_method)?;
        for tag in tags {
            if let Some(Tag::Object(header)) = tag {
                self.assumptions.descriptors.insert(header.descriptor());
            }
        }
        Some(routine)
    }
}

fn overloaded(operator: Arithmetic) -> Operator {
    match operator {
        Arithmetic::Add => Operator::Add,
        Arithmetic::Subtract => Operator::Subtract,
        Arithmetic::Multiply => Operator::Multiply,
        Arithmetic::Divide => Operator::Divide,
        Arithmetic::Modulo => Operator::Modulo,
    }
}
