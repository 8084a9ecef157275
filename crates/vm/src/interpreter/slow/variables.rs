//! Globals and boxes, and the making of closures, classes and modules.

use std::any::Any;

use cheney_gc::raw::{Descriptor, WordIndex};
use cheney_slots::Operation;

use crate::interpreter::driver::Control;
use crate::machine::Machine;
use crate::runtime::code::Family;
use crate::runtime::object::{closure, kind};
use crate::runtime::program::Located;
use crate::runtime::suggestion::MAX_CANDIDATES;
use crate::runtime::{Result, Slot, Val};

/// The locals and captures that an operation can see, as far as the program knows them.
fn names_in_scope<'m>(at: Located<'m>) -> impl Iterator<Item = &'m str> {
    let (source, offset) = (at.source(), at.site().offset);
    let locals = source.variables.iter().take(MAX_CANDIDATES);
    let locals = locals.filter(move |it| (it.start..it.end).contains(&offset)).map(|it| it.name);
    locals.chain(source.capture_names.iter().copied()).map(move |name| &**at.module.string(name))
}

impl Machine {
    pub(super) fn use_global(&mut self, family: Family) -> Result<Control> {
        let at = self.here();
        let (module, name) = (at.function.module, at.name().clone());
        if family == Family::DefineGlobal {
            self.runtime.declare(Some(module), &name, self.left_operand())?;
            return self.advance();
        }
        let root = at.operation().name().and_then(|name| at.module.global_root(name));
        let root = root.expect("the function is linked");
        if !self.fall_back_on_builtin(module, &name, root)? {
            return Err(self.undefined_variable(Some(module), &name, names_in_scope(self.here())));
        }
        if family == Family::GetGlobal {
            return self.deliver(self.root_value(root).push());
        }
        self.runtime.assign_global(root, self.left_operand());
        self.advance()
    }

    pub(super) fn new_box(&mut self) -> Result<Control> {
        let holder = self.runtime.push_box(self.left_operand())?;
        self.deliver(holder)
    }

    /// The capture at `word` of the closure or class that is the left operand.
    pub(super) fn capture(&self, word: WordIndex) -> Val<'_> {
        self.get(self.left_operand()).part_at(word)
    }

    pub(super) fn use_box(&mut self, family: Family) -> Result<Control> {
        let holder = match family {
            Family::GetBox | Family::SetBox => self.left_operand(),
            _ => self.capture(self.operation().capture()).push(),
        };
        if self.get(holder).object_with(kind::BOX).is_none() {
            return Err(self.expected("a box", holder));
        }
        if matches!(family, Family::GetBox | Family::GetCapturedBox) {
            return self.deliver(self.get(holder).part_at(closure::VALUE).push());
        }
        self.runtime.set_box(holder, self.right_operand());
        self.advance()
    }

    pub(super) fn new_closure(&mut self, family: Family) -> Result<Control> {
        let captures = match family {
            Family::NewClosureOfOne => self.left_operand(),
            Family::NewClosureOfTwo => {
                let first = self.get(self.left_operand()).push();
                self.get(self.right_operand()).push();
                first
            }
            _ => self.operation_base(),
        };
        let closure =
            self.runtime.push_closure(self.operation().closure_header().descriptor(), captures)?;
        self.deliver(closure)
    }

    pub(super) fn superclass_in(&self, slot: Slot) -> Result<Descriptor> {
        let class = self.get(slot).as_class().ok_or_else(|| self.not_a_superclass(slot))?;
        Ok(class.info.descriptor)
    }

    pub(super) fn new_class(&mut self) -> Result<Control> {
        let at = self.here();
        let Operation::NewClass { class, inherits, parts, .. } = at.operation() else {
            unreachable!("only that makes a class");
        };
        let first = self.local(parts.first);
        let (superclass, captures) = match inherits {
            true => (Some(self.superclass_in(first)?), first + 1),
            false => (None, first),
        };
        let class = self.runtime.load_class(at.function.module, class, superclass, captures)?;
        let methods = self.get(class).as_class().map_or(0, |class| class.info.methods.len());
        self.spend(1 + methods)?;
        self.deliver(class)
    }

    fn imported(&mut self) -> Result<(Descriptor, bool)> {
        let at = self.here();
        let (Operation::RunModule { module, .. } | Operation::GetModule { module, .. }) =
            at.operation()
        else {
            unreachable!("only an import names a module");
        };
        self.runtime.import(at.function.module, module.get())
    }

    pub(super) fn run_module(&mut self, state: &mut dyn Any) -> Result<Control> {
        let (module, is_new) = self.imported()?;
        if !is_new {
            return self.advance();
        }
        let (base, script) = (self.operation_base(), self.push_script(module)?);
        self.call_value(self.collapse(base, script), 0, state)
    }

    pub(super) fn get_module(&mut self) -> Result<Control> {
        let (module, _) = self.imported()?;
        let module = self.home_of(module).unwrap_or(module);
        self.deliver(self.root_value(self.realm.descriptors.module(module).object).push())
    }
}
