//! Rust types as a script's objects.

use super::context::{Place, on_vm_and_context};
use super::convert::{expected, into_value};
use super::guard::{catch_panic, discard};
use super::parameter::Input;
use super::{Context, Error, FromValue, IntoValue, Members, Result, Value};
use crate::runtime::{self, Cause, Fault, Gives, HostData, HostTypeId, Runtime, Slot, Val};

/// A Rust type whose values scripts can hold, with methods, properties and operators.
///
/// Giving one to a script moves it into the heap. It is dropped once, by the collection after it
/// dies or else with the VM. A panic in its `Drop` goes no further than the panic hook.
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

/// Where an object's Rust value lives.
struct Home<T> {
    /// It is empty while a [`Loan`] has the value.
    value: Option<T>,
}

impl<T> Drop for Home<T> {
    fn drop(&mut self) {
        discard(self.value.take());
    }
}

impl<T: HostObject> HostData for Home<T> {
    fn duplicate(&self) -> runtime::Result<Box<dyn HostData>> {
        let name = T::NAME;
        match catch_panic(|| self.value.as_ref().and_then(T::duplicate)) {
            Ok(Some(copy)) => Ok(Box::new(Home { value: Some(copy) })),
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

#[inline]
pub(super) fn object_in<T: HostObject>(value: Val<'_>) -> Result<&T> {
    let object = value.host_data::<Home<T>>().and_then(|home| home.value.as_ref());
    object.ok_or_else(|| unavailable::<T>(value))
}

#[cold]
fn unavailable<T: HostObject>(value: Val) -> Error {
    match value.host_data::<Home<T>>() {
        Some(_) => Error::runtime(format!("This {} is already mutably borrowed.", T::NAME)),
        None => expected(&format!("an object of type {}", T::NAME), value),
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
    #[inline]
    pub(super) fn of<R>(
        context: &'a mut Context<'vm>,
        input: Input,
        work: impl FnOnce(&mut T, &mut Context) -> Result<R>,
    ) -> Result<R> {
        let object = input.slot(context);
        context.machine.admit_host_change()?;
        let home = context.machine.host_data_mut::<Home<T>>(object);
        let Some(value) = home.and_then(|home| home.value.take()) else {
            return Err(input.blame(context, unavailable::<T>(context.machine.get(object))));
        };
        let mut loan = Loan { context, object, value: None, has_changed: true };
        let value = loan.value.insert(value);
        let owned = value.owned_bytes();
        let result = work(value, loan.context);
        loan.has_changed = value.owned_bytes() != owned;
        drop(loan);
        context.machine.flush_host_charges()?;
        result
    }
}

impl<T: HostObject> Drop for Loan<'_, '_, T> {
    #[inline]
    fn drop(&mut self) {
        if let Some(home) = self.context.machine.host_data_mut::<Home<T>>(self.object) {
            home.value = self.value.take();
        }
        if self.has_changed {
            self.context.machine.note_host_change(self.object);
        }
    }
}

impl Context<'_> {
    /// The Rust value of the host object in a slot, for a change that leaves its size as it is.
    pub(super) fn object_at<T: HostObject>(&mut self, object: Slot) -> Option<&mut T> {
        self.machine.host_data_mut::<Home<T>>(object)?.value.as_mut()
    }

    fn push_object<T: HostObject>(&mut self, value: T) -> Result<Slot> {
        let known = self.host_type::<T>()?;
        Ok(push_as(self.machine, known, value)?)
    }
}

/// Pushes an object of a type that the machine knows.
#[inline]
pub(super) fn push_as<T: HostObject>(
    machine: &mut Runtime,
    known: HostTypeId,
    value: T,
) -> runtime::Result<Slot> {
    let owned = value.owned_bytes();
    machine.push_host(known, Box::new(Home { value: Some(value) }), size_of::<Home<T>>(), owned)
}

into_value!(
    [T: HostObject] T,
    |value, context| context.push_object(value)?,
    const GIVES: Gives = Gives::object(T::NAME, Members::<T>::outline);
);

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
            let home = self.machine.host_data_mut::<Home<T>>(slot);
            Ok(home.and_then(|home| home.value.as_mut()).expect("it was there just now"))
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
