//! Rust types as a script's objects.

use std::any::TypeId;
use std::rc::Rc;

use super::context::{Place, on_vm_and_context};
use super::convert::{direct_parameter, expected, from_value, into_value};
use super::direct::{Direct, Erased, erase};
use super::guard::{catch_panic, discard};
use super::parameter::Input;
use super::{Context, Error, FromValue, IntoValue, Members, Result, Value};
use crate::runtime::{
    self, Cause, Fault, Gives, HostData, HostTypeId, HostValue, Runtime, Slot, Val, Wanted,
};

/// A Rust type whose values scripts can hold, with methods, properties and operators.
///
/// Giving one to a script moves it into the heap. It is dropped once, by the collection after it
/// dies or else with the VM. A panic in its `Drop` goes no further than the panic hook. The `derive`
/// feature can write this trait's implementation.
///
/// ```
/// use cheney_vm::{HostObject, Members, Vm};
///
/// struct Counter(u32);
///
/// impl HostObject for Counter {
///     const NAME: &str = "Counter";
///
///     fn define(members: &mut Members<Self>) {
///         members.method("add", |counter: &mut Counter, step: u32| counter.0 += step);
///         members.getter("count", |counter: &Counter| counter.0);
///     }
/// }
///
/// let mut vm = Vm::new()?;
/// vm.register("Counter", Counter)?;
/// # #[cfg(feature = "compiler")]
/// assert_eq!(vm.eval::<u32>("var c = Counter(40); c.add(2); c.count")?, 42);
/// # Ok::<(), cheney_vm::Error>(())
/// ```
pub trait HostObject: Sized + Send + 'static {
    /// What `type` gives, and error messages show.
    const NAME: &str;

    /// How many script values each object can keep, by [`Context::set_slot`]. The collector traces
    /// these, so a cycle through them is freed. A [`Value`] in a field would be a root instead.
    const SLOTS: usize = 0;

    /// Lists the methods, properties and operators. A VM calls it when it first meets the type.
    fn define(_members: &mut Members<Self>) {}

    /// A copy for a snapshot or a fork. By default there is none, and the snapshot fails.
    fn duplicate(&self) -> Option<Self> {
        None
    }

    /// The bytes that it owns beyond its own size. They count against the memory limit.
    ///
    /// The VM calls this when it is given the value, after each native function that takes it as
    /// `&T` or `&mut T`, and at its next use after [`Context::object_mut`]. So it should be quick.
    fn owned_bytes(&self) -> usize {
        0
    }
}

/// Where an object's Rust value lives in the side table. An inline object has just the `Option`.
pub struct Home<T> {
    /// It is empty while a [`Loan`] has the value.
    value: Option<T>,
}

impl<T> Drop for Home<T> {
    fn drop(&mut self) {
        discard(self.value.take());
    }
}

impl<T: HostObject> HostData for Home<T> {
    fn duplicate(&self) -> runtime::Result<HostValue> {
        let name = T::NAME;
        match catch_panic(|| self.value.as_ref().and_then(T::duplicate)) {
            Ok(Some(copy)) => Ok(HostValue::new(Home { value: Some(copy) })),
            Ok(None) => Err(Fault::runtime(format!(
                "Can't copy the VM, since it holds an object of type {name}, which can't be cloned."
            ))),
            Err(why) => Err(Fault::new(Cause::Panic, format!("Cloning {name} panicked: {why}"))),
        }
    }

    fn owned_bytes(&self) -> Option<usize> {
        self.value.as_ref().map(T::owned_bytes)
    }
}

/// Where a host object of type `T` keeps its value.
#[inline(always)]
fn place_in<T: HostObject>(object: Val<'_>) -> Option<&Option<T>> {
    object.inline_data().or_else(|| Some(&object.host_data::<Home<T>>()?.value))
}

/// Like [`place_in`], to change the value. There is none while the value is [`Shared`].
#[inline(always)]
fn place_at<T: HostObject>(machine: &mut Runtime, object: Slot) -> Option<&mut Option<T>> {
    match machine.get(object).inline_data::<Option<T>>() {
        Some(_) => machine.inline_data_mut(object),
        None => Some(&mut machine.host_data_mut::<Home<T>>(object)?.value),
    }
}

#[inline(always)]
pub(super) fn value_in<T: HostObject>(object: Val<'_>) -> Option<&T> {
    place_in(object)?.as_ref()
}

#[inline(always)]
pub(super) fn object_in<T: HostObject>(value: Val<'_>) -> Result<&T> {
    value_in(value).ok_or_else(|| unavailable::<T>(value))
}

#[cold]
fn unavailable<T: HostObject>(value: Val) -> Error {
    match place_in::<T>(value) {
        Some(Some(_)) => borrowed::<T>(),
        Some(None) => Error::runtime(format!("This {} is already mutably borrowed.", T::NAME)),
        None => expected(&format!("an object of type {}", T::NAME), value),
    }
}

#[cold]
fn borrowed<T: HostObject>() -> Error {
    Error::runtime(format!("Can't change this {} while it is borrowed.", T::NAME))
}

/// An object's value, for a function that reads it while it also has the VM.
pub enum Shared<T> {
    /// An inline object may move, so its value is copied.
    Copied(Option<T>),
    /// The value can't be changed or dropped meanwhile.
    Counted(Rc<Home<T>>),
}

impl<T: HostObject> Shared<T> {
    pub(super) fn of(object: Val) -> Result<Shared<T>> {
        object_in::<T>(object)?;
        let copy = object.inline_copy().map(Shared::Copied);
        let shared = copy.or_else(|| object.share_host_data().map(Shared::Counted));
        Ok(shared.expect("the value was there just now"))
    }

    pub(super) fn get(&self) -> &T {
        let place = match self {
            Shared::Copied(copy) => copy,
            Shared::Counted(home) => &home.value,
        };
        place.as_ref().expect("a value that is lent can't be shared")
    }
}

/// A Rust value that has been moved out of its object, so that a function can borrow both it and
/// the VM. Any other use of the object fails meanwhile. Dropping the loan puts the value back, even
/// in a panic.
pub(super) struct Loan<'a, 'vm, T: HostObject> {
    context: &'a mut Context<'vm>,
    object: Slot,
    value: Option<T>,
    /// Whether the value's [`HostObject::owned_bytes`] may have changed.
    has_changed: bool,
}

impl<'a, 'vm, T: HostObject> Loan<'a, 'vm, T> {
    #[inline(always)]
    pub(super) fn of<R>(
        context: &'a mut Context<'vm>,
        input: Input,
        work: impl FnOnce(&mut T, &mut Context) -> Result<R>,
    ) -> Result<R> {
        let object = input.slot(context);
        context.machine.admit_host_change()?;
        let Some(value) = place_at::<T>(context.machine, object).and_then(Option::take) else {
            return Err(input.blame(context, unavailable::<T>(context.machine.get(object))));
        };
        let result = {
            let mut loan = Loan { context, object, value: None, has_changed: true };
            let value = loan.value.insert(value);
            let owned = value.owned_bytes();
            let result = work(value, loan.context);
            loan.has_changed = value.owned_bytes() != owned;
            result
        };
        context.machine.flush_host_charges()?;
        result
    }

    /// Like [`Loan::of`], for work that can't reach the VM, so that the value need not move.
    #[inline(always)]
    pub(super) fn in_place<R>(
        context: &'a mut Context<'vm>,
        input: Input,
        work: impl FnOnce(&mut T) -> R,
    ) -> Result<R> {
        let object = input.slot(context);
        context.machine.admit_host_change()?;
        let result = {
            let mut loan = Loan::<T> { context, object, value: None, has_changed: false };
            let Some(Some(value)) = place_at::<T>(loan.context.machine, object) else {
                return Err(
                    input.blame(loan.context, unavailable::<T>(loan.context.machine.get(object)))
                );
            };
            loan.has_changed = true;
            let owned = value.owned_bytes();
            let result = work(value);
            loan.has_changed = value.owned_bytes() != owned;
            result
        };
        context.machine.flush_host_charges()?;
        Ok(result)
    }
}

impl<T: HostObject> Drop for Loan<'_, '_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        if self.value.is_some()
            && let Some(place) = place_at(self.context.machine, self.object)
        {
            *place = self.value.take();
        }
        if self.has_changed {
            self.context.machine.note_host_change(self.object);
        }
    }
}

impl Context<'_> {
    /// The Rust value of the host object in a slot, for a change that leaves its size as it is.
    pub(super) fn object_at<T: HostObject>(&mut self, object: Slot) -> Option<&mut T> {
        place_at(self.machine, object)?.as_mut()
    }

    #[inline]
    fn push_object<T: HostObject>(&mut self, value: T) -> Result<Slot> {
        let known = self.host_type::<T>()?;
        Ok(push_as(self.machine, known, value)?)
    }
}

/// Pushes an object of a type that the machine knows.
#[inline(always)]
pub(super) fn push_as<T: HostObject>(
    machine: &mut Runtime,
    known: HostTypeId,
    value: T,
) -> runtime::Result<Slot> {
    if machine.is_inline::<Option<T>>(known) {
        return machine.push_inline(known, Some(value));
    }
    let owned = value.owned_bytes();
    let home = HostValue::new(Home { value: Some(value) });
    machine.push_host(known, home, size_of::<Home<T>>(), owned)
}

into_value!(
    [T: HostObject] T,
    |value, context| context.push_object(value)?,
    const GIVES: Gives = Gives::object(T::NAME, TypeId::of::<T>(), Members::<T>::outline);,
    const DIRECT: Direct = Direct(!std::mem::needs_drop::<T>());,
    #[inline(always)]
    fn try_push(this: Self, context: &mut Context) -> Result<Place, T> {
        let Some(known) = context.machine.host_type(TypeId::of::<T>()) else { return Err(this) };
        let pushed = context.machine.try_push_inline(known, Some(this));
        pushed.map(Place).map_err(|refused| refused.expect("it is given back as it was"))
    },
    fn erase(this: Self) -> Erased {
        erase(this)
    }
);

direct_parameter!([T: HostObject + Copy] T, Wanted::Host(TypeId::of::<T>()), |value| {
    object_in(value).copied()
});

#[cold]
fn no_slot(object: Val, index: usize) -> Error {
    Error::runtime(format!("There is no slot {index} in {}.", object.described()))
}

on_vm_and_context! {
    impl Both {
        /// The Rust value of a host object.
        pub fn object<T: HostObject>(&self, object: &Value) -> Result<&T> {
            object_in(object.look(&self.machine)?)
        }

        /// The Rust value of a host object, to change.
        ///
        /// What it then [owns](HostObject::owned_bytes) is charged at the VM's next use, which
        /// fails if that passes the memory limit.
        pub fn object_mut<T: HostObject>(&mut self, object: &Value) -> Result<&mut T> {
            self.object::<T>(object)?;
            self.machine.flush_host_charges()?;
            if self.machine.is_running() {
                self.machine.admit_host_change()?;
            }
            let slot = object.push_on(&self.machine)?;
            self.machine.note_host_change(slot);
            self.machine.pop_to(slot);
            // Nothing has been pushed since, so the slot still holds the object.
            place_at(&mut self.machine, slot).and_then(Option::as_mut).ok_or_else(borrowed::<T>)
        }

        /// The value in one of a host object's [traced slots](HostObject::SLOTS).
        pub fn slot<R: FromValue>(&mut self, object: &Value, index: usize) -> Result<R> {
            self.produce(|context| {
                let object = object.look(context.machine)?;
                Ok(object.host_slot(index).ok_or_else(|| no_slot(object, index))?.push())
            })
        }

        /// Keeps a value in one of a host object's [traced slots](HostObject::SLOTS).
        pub fn set_slot(
            &mut self,
            object: &Value,
            index: usize,
            value: impl IntoValue,
        ) -> Result<()> {
            self.enter(|context| {
                let (object, value) = (context.push(object)?, context.push(value)?);
                match context.machine.set_host_slot(object, index, value) {
                    true => Ok(()),
                    false => Err(no_slot(context.machine.get(object), index)),
                }
            })
        }
    }
}
