//! Calls by name: of a method, of a superclass's method, or of what a member holds.

use std::any::Any;

use cheney_slots::{self as slots, Operation};

use super::messages::Access;
use crate::interpreter::driver::Control;
use crate::machine::Machine;
use crate::runtime::code::{Cache, Family, Field};
use crate::runtime::descriptors::Entry;
use crate::runtime::object::{Member, class};
use crate::runtime::{Result, Slot};

impl Machine {
    pub(super) fn invoke_member(&mut self, state: &mut dyn Any) -> Result<Control> {
        let name = self.here().name().clone();
        self.invoke_named(self.place_callee(), &name, self.operation().count(), state)
    }

    /// Invokes a member at a site that has cached a module. The handler bails out whenever that
    /// member is a native function.
    pub(super) fn invoke_global(&mut self, state: &mut dyn Any) -> Result<Control> {
        let (base, operation) = (self.place_callee(), self.operation());
        if self.cache_key(base) == operation.key() {
            let callee = self.root_value(operation.found().root_value());
            if let Some((native, Entry::Native(_))) = callee.descriptor().zip(callee.entry()) {
                callee.store(base);
                return self.call_native(native, base, operation.count(), state);
            }
        }
        self.invoke_member(state)
    }

    /// Invokes a member, and caches it if the current operation is a script's invocation.
    pub(in crate::interpreter) fn invoke_named(
        &mut self,
        base: Slot,
        name: &str,
        count: u8,
        state: &mut dyn Any,
    ) -> Result<Control> {
        let member = match self.find_member(base, name, Access::Call)? {
            Member::Getter(root) if self.get(base).as_opaque().is_some() => Member::Native(root),
            member => member,
        };
        let key = self.cache_key(base);
        let method = match member {
            Member::Method(method) => method,
            Member::Prelude(index) => {
                self.runtime.prelude_method(&self.get(base).library_methods()[index], count)?
            }
            Member::Native(root) | Member::Constant(root)
                if matches!(self.root_value(root).entry(), Some(Entry::Native(_))) =>
            {
                let native = self.native_in(root);
                let intrinsic =
                    self.realm.descriptors.native(native).intrinsic_family(Family::Invoke, count);
                self.remember(key, Cache::InvokeNative(native, intrinsic));
                return self.call_native(native, base, count, state);
            }
            _ => return self.invoke_value(base, member, count, state),
        };
        let entry = self.cached_entry(method, count)?;
        // A field of an instance in dictionary mode may shadow a method that a reload has added.
        if self
            .get(base)
            .as_instance()
            .is_none_or(|it| it.shape.number_in_dictionary(name).is_none())
        {
            self.remember(key, Cache::Invoke(entry));
        }
        self.enter_method(base, method, count)
    }

    /// Calls what a field, a module's global or a property holds.
    fn invoke_value(
        &mut self,
        base: Slot,
        member: Member,
        count: u8,
        state: &mut dyn Any,
    ) -> Result<Control> {
        let key = self.cache_key(base);
        match member {
            Member::Field(place) => {
                if let Field::Inline(word) = self.instance_at(base).shape.field_at(place) {
                    self.remember(key, Cache::InvokeField(word));
                }
            }
            Member::Global(root) => self.remember(key, Cache::InvokeMember(root)),
            _ => {}
        }
        let callee = self.push_member(base, member, state)?;
        self.get(callee).store(base);
        if let Some(class) = self.get(base).as_class() {
            self.construction(class.info.descriptor, count)?;
        }
        self.call_value(base, count, state)
    }

    /// For `super.name(...)` on a method's own `this`.
    pub(super) fn invoke_own_super(&mut self) -> Result<Control> {
        let (base, count) = (self.operation_base(), self.operation().count());
        let Operation::InvokeSuper { capture, .. } = self.here().operation() else {
            unreachable!("only that is packed in this family");
        };
        self.get(self.local(slots::Slot(0))).store(base);
        let superclass = self.capture(class::CAPTURES + capture.get()).push();
        let method = self.find_super(base, superclass)?;
        let entry = self.cached_entry(method, count)?;
        // The cache is keyed by the method's class, so it is sound only if every `this` of that
        // class also descends from the superclass.
        let classes = self.get(self.left_operand()).as_class().zip(self.get(superclass).as_class());
        if classes.is_some_and(|(class, superclass)| class.inherits(superclass)) {
            self.remember(self.cache_key(self.left_operand()), Cache::InvokeSuper(entry));
        }
        self.enter_method(base, method, count)
    }

    pub(super) fn invoke_any_super(&mut self) -> Result<Control> {
        let (base, count) = (self.operation_base(), self.operation().count());
        self.enter_method(base, self.find_super(base, base + 1 + count.into())?, count)
    }

    pub(super) fn call_to_string(&mut self, state: &mut dyn Any) -> Result<Control> {
        let base = self.place_callee();
        if !self.has_member(base, "toString") {
            return self.deliver(base);
        }
        let member = self.find_member(base, "toString", Access::Call)?;
        if let Member::Method(method) = member {
            return self.enter_method(base, method, 0);
        }
        let method = self.push_member(base, member, state)?;
        self.call_value(self.collapse(base, method), 0, state)
    }
}
