//! Modules: the host's own, and programs that are run as one.

use super::context::on_vm_and_context;
use super::{HostObject, IntoValue, NativeFunction, Program, Result, Value};
use crate::saving::register_data;

on_vm_and_context! {
    impl Both {
        /// Adds `module.name`, a function of a builtin module, which every script sees.
        ///
        /// The module is created when it is first named. `module` may also be a part of the
        /// library, such as `math`, or a [registered type](Self::register_type), which then gets a
        /// static member.
        ///
        /// ```
        /// let mut vm = cheney_vm::Vm::new()?;
        /// vm.register_in("world", "area", |side: f64| side * side)?;
        /// vm.register_value_in("world", "SIDE", 3)?;
        /// # #[cfg(feature = "compiler")]
        /// assert_eq!(vm.eval::<u32>("world.area(world.SIDE)")?, 9);
        /// # Ok::<(), cheney_vm::Error>(())
        /// ```
        pub fn register_in<Form>(
            &mut self,
            module: &str,
            name: &str,
            function: impl NativeFunction<Form>,
        ) -> Result<()> {
            self.enter(|context| {
                let function = context.push_function(&format!("{module}.{name}"), function)?;
                Ok(context.machine.register_in(module, name, function)?)
            })
        }

        /// Like [`register_in`](Self::register_in), for a value. Scripts can't assign to it.
        pub fn register_value_in(
            &mut self,
            module: &str,
            name: &str,
            value: impl IntoValue,
        ) -> Result<()> {
            self.enter(|context| {
                let value = context.push(value)?;
                Ok(register_data(context.machine, Some(module), name, value)?)
            })
        }

        /// Adds a host type as a builtin class, by its [name](HostObject::NAME). Scripts can call
        /// it, if it has a [constructor](super::Members::constructor), and give it to `isInstance`.
        pub fn register_type<T: HostObject>(&mut self) -> Result<()> {
            self.enter(|context| {
                let known = context.host_type::<T>()?;
                Ok(context.machine.register_type(T::NAME, known)?)
            })
        }

        /// Runs a program with globals of its own, and gives it as a module.
        ///
        /// Like an imported module, it sees what is registered, and neither sees nor changes the
        /// VM's globals. Reach its globals by [`field`](Self::field),
        /// [`set_field`](Self::set_field) and [`call_method`](Self::call_method). It is collected
        /// once nothing refers to it.
        pub fn run_module(&mut self, program: &Program) -> Result<Value> {
            self.produce(|context| {
                let (module, script) = context.machine.load_as_module(&program.0)?;
                context.machine.call(script, 0, context.state)?;
                Ok(module)
            })
        }
    }
}
