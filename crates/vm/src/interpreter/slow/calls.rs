//! Calls of a value, and returns.
//!
//! A call takes the base of the new frame, which holds the callee or the receiver with the
//! arguments above it. It costs one unit of fuel.

use std::any::Any;

use cheney_gc::raw::{Descriptor, Header};

use crate::interpreter::driver::Control;
use crate::machine::Machine;
use crate::runtime::code::{Cache, Callee, Family, Ip, Thunks};
use crate::runtime::descriptors::Entry;
use crate::runtime::object::bound::Bound;
use crate::runtime::object::{Method, class};
use crate::runtime::program::Function;
use crate::runtime::{Fault, Result, Slot};

impl Machine {
    /// Enters a new frame at `base`, which runs the code at `entry`.
    #[cfg_attr(optimised, inline(always))]
    fn enter(&mut self, base: Slot, entry: Ip) -> Result<Control> {
        self.spend(1)?;
        self.reserve_stack(base, 1)?;
        self.realm.stack.enter(base, entry);
        Ok(Control::Continue)
    }

    /// What runs when a reachable function is given `count` arguments, if it takes so many. `class`
    /// is the class of a method, for the error to name.
    #[inline]
    fn checked_function(
        &mut self,
        function: Descriptor,
        class: Option<Descriptor>,
        count: u8,
    ) -> Result<Descriptor> {
        if self.realm.descriptors.function(function).arity == count {
            return Ok(function);
        }
        self.shorter_function(function, count)?
            .ok_or_else(|| self.wrong_count(function, class, count))
    }

    /// The shorter function of `function` that takes `count` arguments. This chains the callees on
    /// the way to it, so that handlers can find it too.
    #[cold]
    fn shorter_function(
        &mut self,
        mut function: Descriptor,
        count: u8,
    ) -> Result<Option<Descriptor>> {
        loop {
            let descriptors = &self.realm.descriptors;
            let &Function { module, index, arity, .. } = descriptors.function(function);
            let shorter = descriptors.module(module).source().functions[index].shorter;
            let Some(shorter) = shorter.filter(|_| arity > count) else {
                return Ok((arity == count).then_some(function));
            };
            let shorter = self.link_function(module, shorter)?;
            self.realm.descriptors.callees[function.index()].next = shorter;
            function = shorter;
        }
    }

    /// The entry for calling a reachable closure's function with `count` arguments.
    #[inline]
    fn checked_entry(&mut self, function: Descriptor, count: u8) -> Result<Ip> {
        let function = self.checked_function(function, None, count)?;
        self.entry_of(function)
    }

    /// The entry that a cache should hold for calling `method` with `count` arguments. If the
    /// method uses captures, that is a thunk.
    pub(super) fn cached_entry(&mut self, method: Method, count: u8) -> Result<Ip> {
        let function = self.checked_function(method.function, Some(method.owner), count)?;
        let entry = self.entry_of(function)?;
        let descriptors = &self.realm.descriptors;
        let (code, class) =
            (descriptors.function(function).code(), descriptors.class(method.owner));
        let Some(slot) = code.slots.class_slot() else { return Ok(entry) };
        if let Some(thunk) = class.thunks.get(function) {
            return Ok(thunk);
        }
        let thunk = code.thunk(class.object, slot);
        self.charge_to(method.owner, Thunks::COST)?;
        Ok(self.realm.descriptors.class_mut(method.owner).thunks.insert(function, thunk))
    }

    pub(super) fn enter_method(
        &mut self,
        base: Slot,
        method: Method,
        count: u8,
    ) -> Result<Control> {
        let function = self.checked_function(method.function, Some(method.owner), count)?;
        let entry = self.entry_of(function)?;
        self.enter(base, entry)?;
        let descriptors = &self.realm.descriptors;
        if let Some(slot) = descriptors.function(function).code().slots.class_slot() {
            self.root_value(descriptors.class(method.owner).object).store(self.local(slot));
        }
        Ok(Control::Continue)
    }

    /// Like [`Machine::call_value`], but quicker for a function that has been called before.
    #[cfg_attr(optimised, inline(always))]
    pub(in crate::interpreter) fn call_likely_function(
        &mut self,
        base: Slot,
        count: u8,
        state: &mut dyn Any,
    ) -> Result<Control> {
        match self.get(base).entry() {
            Some(Entry::Function(function))
                if function.arity == count && function.code.is_some() =>
            {
                self.enter(base, function.code().entry())
            }
            _ => self.call_value(base, count, state),
        }
    }

    #[inline]
    pub(in crate::interpreter) fn call_value(
        &mut self,
        base: Slot,
        count: u8,
        state: &mut dyn Any,
    ) -> Result<Control> {
        let callee = self.get(base);
        match callee.descriptor().zip(callee.entry()) {
            Some((function, Entry::Function(_))) => {
                let entry = self.checked_entry(function, count)?;
                self.enter(base, entry)
            }
            Some((native, Entry::Native(_))) => self.call_native(native, base, count, state),
            Some((class, Entry::Class(_))) => self.construct(class, base, count),
            _ => self.call_bound(base, count, state),
        }
    }

    fn call_bound(&mut self, base: Slot, count: u8, state: &mut dyn Any) -> Result<Control> {
        let callee = self.get(base);
        let Some(bound) = callee.as_bound() else { return self.call_host(base, count, state) };
        callee.receiver().store(base);
        let method = match bound {
            Bound::Method(method) => method,
            Bound::Prelude(definition) => self.prelude_method(definition, count)?,
            Bound::Native(native) => {
                let native = native.descriptor().expect("it is a native function");
                return self.call_native(native, base, count, state);
            }
        };
        self.enter_method(base, method, count)
    }

    fn construct(&mut self, class: Descriptor, base: Slot, count: u8) -> Result<Control> {
        let init = self.realm.descriptors.class(class).methods.get("init");
        let instance = self.push_instance(class)?;
        self.get(instance).store(base);
        if let Some(init) = init {
            return self.enter_method(base, init, count);
        }
        Fault::check_arity(&self.realm.descriptors.class(class).name, (0, 0), count)?;
        self.spend(1)?;
        self.reserve_stack(base, 1)?;
        self.deliver(base)
    }

    /// Whether `callee` can be called with `count` arguments.
    pub(crate) fn takes_count(&self, callee: Slot, count: u8) -> bool {
        let (callee, descriptors) = (self.get(callee), &self.realm.descriptors);
        let allows = |(least, most)| (least..=most).contains(&count);
        let takes = |function| allows(descriptors.arities(function));
        match (callee.entry(), callee.as_bound()) {
            (Some(Entry::Function(_)), _) => callee.descriptor().is_some_and(takes),
            (Some(Entry::Class(class)), _) => {
                class.methods.get("init").map_or(count == 0, |init| takes(init.function))
            }
            (Some(Entry::Native(native)), _) => allows(native.arity),
            (_, Some(Bound::Method(method))) => takes(method.function),
            (_, Some(Bound::Native(native))) => {
                matches!(native.entry(), Some(Entry::Native(it)) if allows(it.arity))
            }
            (_, Some(Bound::Prelude(it))) => allows(it.arity),
            _ => callee.host_arities().any(allows),
        }
    }

    /// Whether a fiber's first `resume` passes its value to `callee`. If it was given none, that is
    /// `nil`, unless a script's parameter has a default.
    pub(super) fn takes_first_value(&self, callee: Slot, is_given: bool) -> bool {
        let value = self.get(callee);
        let is_scripted = matches!(value.entry(), Some(Entry::Function(_) | Entry::Class(_)))
            || matches!(value.as_bound(), Some(Bound::Method(_)));
        let has_default = is_scripted && self.takes_count(callee, 0);
        self.takes_count(callee, 1) && (is_given || !has_default)
    }

    #[inline]
    pub(super) fn call_operand(&mut self, state: &mut dyn Any) -> Result<Control> {
        let (base, count) = (self.place_callee(), self.operation().count());
        let key = self.cache_key(base);
        if self.operation().family() == Family::CallNative && self.operation().key() == key {
            return self.call_native(key.descriptor(), base, count, state);
        }
        self.cache_call(base, key, count)?;
        self.call_value(base, count, state)
    }

    fn cache_call(&mut self, base: Slot, key: Header, count: u8) -> Result<()> {
        let callee = key.descriptor();
        let cache = match self.get(base).entry() {
            Some(Entry::Function(_)) => Some(Cache::Call(self.checked_entry(callee, count)?)),
            Some(Entry::Class(_)) => self.construction(callee, count)?,
            Some(Entry::Native(native)) => {
                Some(Cache::CallNative(native.intrinsic_family(Family::Call, count)))
            }
            _ => None,
        };
        if let Some(cache) = cache {
            self.remember(key, cache);
        }
        Ok(())
    }

    /// The cache with which a handler can make an instance of a reachable class from `count`
    /// arguments.
    pub(super) fn construction(&mut self, class: Descriptor, count: u8) -> Result<Option<Cache>> {
        self.instance_header(class)?;
        let entry = match self.realm.descriptors.class(class).methods.get("init") {
            Some(init) => {
                let entry = self.cached_entry(init, count)?;
                let mut callee = Callee::class(entry, count);
                // Other counts can go by the callees of `init`, unless they would need a thunk.
                if self.realm.descriptors.function(init.function).captures == 0 {
                    callee.next = init.function;
                }
                self.realm.descriptors.callees[class.index()] = callee;
                Some(entry)
            }
            None if count == 0 => None,
            None => return Ok(None),
        };
        let initializer = &self.realm.descriptors.class(class).initializer;
        // A debugger must be able to stop in `init`.
        let Some(plan) = initializer.plan(count).filter(|_| !self.debugging.is_on()) else {
            return Ok(entry.map(Cache::Construct));
        };
        let header =
            self.class_header(class, class::BUILT_HEADER).expect("the shapes were just made");
        let is_exact = header.short_slots() == usize::from(count)
            && header.short_slots() <= Cache::MOST_BUILT_ARGUMENTS
            && initializer.only_stores_arguments(count);
        Ok(Some(if is_exact {
            Cache::BuildFromArguments(header)
        } else {
            Cache::Build(plan.as_ptr())
        }))
    }

    /// The handler of a return bails out only when the frame below has not run since the last
    /// collection.
    pub(super) fn return_below_watermark(&mut self) -> Result<Control> {
        if self.realm.stack.calls.len() == self.realm.stack.return_stop() {
            self.collect_at_ending(None);
        }
        self.return_with(self.left_operand())
    }

    /// Ends the running frame, and hands `result` to its caller.
    #[inline]
    pub(crate) fn return_with(&mut self, result: Slot) -> Result<Control> {
        let caller = self.realm.stack.frames().nth(1).expect("every frame was called");
        self.realm.stack.return_to(caller);
        self.deliver(result)
    }
}
