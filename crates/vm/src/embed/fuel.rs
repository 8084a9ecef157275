//! A budget of fuel for one piece of work.

use super::context::on_vm_and_context;
use super::{Context, Result};
use crate::runtime::Budget;

/// Ends a budget when it is dropped, even by a panic.
struct Budgeted<'a, 'vm> {
    context: &'a mut Context<'vm>,
    budget: Budget,
}

impl Drop for Budgeted<'_, '_> {
    fn drop(&mut self) {
        self.context.machine.end_budget(self.budget);
    }
}

on_vm_and_context! {
    impl Both {
        /// Runs `work` on a budget. A call within it fails with
        /// [`ErrorKind::OutOfFuel`](super::ErrorKind::OutOfFuel) once more than `fuel` has been
        /// used.
        ///
        /// What it uses counts against the VM's own limit too. If only this budget runs out, a
        /// native function may discard the error, and the script that called it carries on.
        ///
        /// ```
        /// use cheney_vm::{ErrorKind, Value, Vm};
        ///
        /// # #[cfg(feature = "compiler")] {
        /// let mut vm = Vm::new()?;
        /// let spin: Value = vm.eval("fun () { while (true) {} }")?;
        /// let error = vm.with_fuel(1000, |vm| vm.call::<()>(&spin, ())).unwrap_err();
        /// assert_eq!((error.kind(), vm.fuel_left()), (ErrorKind::OutOfFuel, None));
        /// # }
        /// # Ok::<(), cheney_vm::Error>(())
        /// ```
        pub fn with_fuel<T>(
            &mut self,
            fuel: u64,
            work: impl FnOnce(&mut Context) -> Result<T>,
        ) -> Result<T> {
            self.enter(|context| {
                let budgeted = Budgeted { budget: context.machine.fuel.begin_budget(fuel), context };
                budgeted.context.hand_over(work)
            })
        }
    }
}
