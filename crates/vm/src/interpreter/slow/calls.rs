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

    /// The entry of a reachable function, if it takes `count` arguments. `class` is the class of a
    /// method, for the error to name.
    #[inline]
    fn checked_entry(
        &mut self,
        function: Descriptor,
        class: Option<Descriptor>,
        count: u8,
    ) -> Result<Ip> {
        if self.realm.descriptors.function(function).arity != count {
            return Err(self.wrong_count(function, class, count));
        }
        self.entry_of(function)
    }

    /// The entry that a cache should hold for calling `method` with `count` arguments. If the
    /// method uses captures, that is a thunk.
    pub(super) fn cached_entry(&mut self, method: Method, count: u8) -> Result<Ip> {
        let entry = self.checked_entry(method.function, Some(method.owner), count)?;
        let descriptors = &self.realm.descriptors;
        let (code, class) =
            (descriptors.function(method.function).code(), descriptors.class(method.owner));
        let Some(slot) = code.slots.class_slot() else { return Ok(entry) };
        if let Some(thunk) = class.thunks.get(method.function) {
            return Ok(thunk);
        }
        let thunk = code.thunk(class.object, slot);
        self.charge_to(method.owner, Thunks::COST)?;
        Ok(self.realm.descriptors.class_mut(method.owner).thunks.insert(method.function, thunk))
    }

    pub(super) fn enter_method(
        &mut self,
        base: Slot,
        method: Method,
        count: u8,
    ) -> Result<Control> {
        let entry = self.checked_entry(method.function, Some(method.owner), count)?;
        self.enter(base, entry)?;
        let descriptors = &self.realm.descriptors;
        if let Some(slot) = descriptors.function(method.function).code().slots.class_slot() {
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
                let entry = self.checked_entry(function, None, count)?;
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

    /// Whether `callee` can be called with one argument.
    pub(super) fn takes_one_argument(&self, callee: Slot) -> bool {
        let (callee, descriptors) = (self.get(callee), &self.realm.descriptors);
        let takes_one = |function| descriptors.function(function).arity == 1;
        let allows_one = |(least, most)| (least..=most).contains(&1);
        match (callee.entry(), callee.as_bound()) {
            (Some(Entry::Function(function)), _) => function.arity == 1,
            (Some(Entry::Class(class)), _) => {
                class.methods.get("init").is_some_and(|init| takes_one(init.function))
            }
            (Some(Entry::Native(native)), _) => allows_one(native.arity),
            (_, Some(Bound::Method(method))) => takes_one(method.function),
            (_, Some(Bound::Native(native))) => {
                matches!(native.entry(), Some(Entry::Native(it)) if allows_one(it.arity))
            }
            (_, Some(Bound::Prelude(it))) => allows_one(it.arity),
            _ => callee.host_arities().any(allows_one),
        }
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
            Some(Entry::Function(_)) => Some(Cache::Call(self.checked_entry(callee, None, count)?)),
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
                self.realm.descriptors.callees[class.index()] = Callee::class(entry, count);
                Some(entry)
            }
            None if count == 0 => None,
            None => return Ok(None),
        };
        let initializer = &self.realm.descriptors.class(class).initializer;
        // A debugger must be able to stop in `init`.
        let Some(plan) = initializer.plan.as_ref().filter(|_| !self.debugging.is_on()) else {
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
