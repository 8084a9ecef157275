//! A VM, together with the state that the host has lent it.

use std::any::{Any, type_name};
use std::fmt;

use super::convert::{MAX_NESTING, deeper};
use super::{Error, FromValue, IntoValue, Result, Value};
use crate::machine::Machine;
use crate::runtime::Slot;

/// A VM as a native function sees it, or as [`Vm::lend`](super::Vm::lend) gives it.
///
/// It works with values, calls and tasks just as a [`Vm`](super::Vm) does, and passes the lent
/// state on to every call that it makes.
pub struct Context<'a> {
    pub(super) machine: &'a mut Machine,
    pub(super) state: &'a mut dyn Any,
    /// The receiver, while a method runs.
    pub(super) this: Option<Slot>,
    /// The bytes that the conversion under way has copied out of the heap.
    pub(super) copied: usize,
    /// How many of the host's own conversions are under way.
    nesting: usize,
}

impl<'a> Context<'a> {
    #[inline]
    pub(super) fn new(machine: &'a mut Machine, state: &'a mut dyn Any) -> Context<'a> {
        Context { machine, state, this: None, copied: 0, nesting: 0 }
    }

    /// The state that the host lent to this call. It is an error if that has another type.
    pub fn state<S: Any>(&mut self) -> Result<&mut S> {
        self.state.downcast_mut().ok_or_else(|| {
            Error::runtime(format!("The host has lent no {} to this call.", type_name::<S>()))
        })
    }

    /// The object whose method, getter or setter is running.
    pub fn this(&mut self) -> Result<Value> {
        let this = self.this.ok_or_else(|| Error::runtime("No method is running."))?;
        Value::hold(self.machine, this)
    }

    /// Charges fuel for a native function's own work. This is also where an interrupt stops it.
    pub fn spend_fuel(&mut self, units: u64) -> Result<()> {
        Ok(self.machine.spend_any(units)?)
    }

    /// Runs `work`, and then pops every slot that it pushed.
    #[inline]
    pub(super) fn scoped<T>(&mut self, work: impl FnOnce(&mut Context) -> Result<T>) -> Result<T> {
        // The nested parts of a host's conversion share one allowance for copying.
        if self.nesting == 0 {
            self.copied = 0;
        }
        self.machine.flush_host_charges()?;
        let scope = Scope { top: self.machine.top(), context: self };
        work(scope.context).map_err(|error| error.with_thrown_value(scope.context.machine))
    }

    /// Runs the host's code with a context of its own. Safe code could swap a `&mut Context` for
    /// another VM's, and the slots that the caller holds would mean nothing there.
    #[inline(always)]
    pub(super) fn hand_over<T>(&mut self, work: impl FnOnce(&mut Context) -> T) -> T {
        let mut own = Context { machine: self.machine, state: self.state, ..*self };
        let result = work(&mut own);
        self.copied = own.copied;
        result
    }

    /// Runs a host's conversion one level deeper. The depth is limited, because the conversion may
    /// recurse over data that a script has shaped.
    #[inline]
    pub(super) fn nested<T>(&mut self, work: impl FnOnce(&mut Context) -> Result<T>) -> Result<T> {
        let nesting = deeper(self.nesting, MAX_NESTING)?;
        self.hand_over(|own| {
            own.nesting = nesting;
            work(own)
        })
    }

    /// Pushes exactly one slot.
    #[inline]
    pub(super) fn push(&mut self, value: impl IntoValue) -> Result<Slot> {
        Ok(value.push_value(self)?.0)
    }

    #[inline(always)]
    pub(super) fn read<T: FromValue>(&mut self, slot: Slot) -> Result<T> {
        T::read_value(self, Place(slot))
    }
}

/// Pops the slots above `top` when it is dropped, even by a panic in a host's conversion.
struct Scope<'a, 'vm> {
    context: &'a mut Context<'vm>,
    top: Slot,
}

impl Drop for Scope<'_, '_> {
    #[inline]
    fn drop(&mut self) {
        self.context.machine.pop_to(self.top);
    }
}

impl fmt::Debug for Context<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Context").finish_non_exhaustive()
    }
}

/// A slot, as the hidden methods of public traits take it. Hosts can neither name nor make one, so
/// they can't call or override those methods. The methods pass a value to and from a script without
/// making a handle.
#[derive(Clone, Copy, Debug)]
pub struct Place(pub(super) Slot);

/// Gives the same methods to [`Vm`](super::Vm) and [`Context`]. A trait would have to be imported
/// by every host, and `Deref` can't give a `Context`, which is made for each use.
macro_rules! on_vm_and_context {
    (impl Both { $($method:item)* }) => {
        impl $crate::Vm { $($method)* }
        #[allow(clippy::needless_borrow, reason = "a `Vm` owns what a `Context` borrows")]
        impl $crate::Context<'_> { $($method)* }
    };
}
pub(super) use on_vm_and_context;
