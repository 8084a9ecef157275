//! Calling scripts, and reading and writing their values.

use super::context::on_vm_and_context;
use super::convert::{expected, text_of};
use super::{Context, FromValue, IntoArguments, IntoValue, Program, Result, Value};
use crate::library;
use crate::machine::Machine;
use crate::runtime::{Result as MachineResult, Slot, View};

on_vm_and_context! {
    impl Both {
        /// Runs a program. Its globals stay, for the host and for later programs.
        ///
        /// It gives `nil`, unless the program was compiled to give a value. The modules that it
        /// imports are its own, and run afresh each time.
        pub fn run(&mut self, program: &Program) -> Result<Value> {
            self.enter(|context| context.run_program(program))
        }

        /// Compiles and runs source that imports nothing. If the last statement is an expression,
        /// its `;` is optional and its value is the result.
        #[cfg(feature = "compiler")]
        pub fn eval<R: FromValue>(&mut self, source: &str) -> Result<R> {
            // Compiling costs fuel here, because a native function may have got the source from a
            // script.
            if self.machine.is_running() {
                self.machine.spend(source.len())?;
            }
            let program = Program::compile_eval("<eval>", source)?;
            self.enter(|context| context.run_program(&program))
        }

        /// A program's top level as a function of no arguments, to call or to spawn as a task.
        pub fn load(&mut self, program: &Program) -> Result<Value> {
            self.produce(|context| Ok(context.machine.load(&program.0)?))
        }

        /// Calls a function, a bound method or a class.
        #[inline]
        pub fn call<R: FromValue>(
            &mut self,
            callee: &Value,
            arguments: impl IntoArguments,
        ) -> Result<R> {
            self.produce(|context| {
                let callee = context.push(callee)?;
                let count = arguments.push_arguments(context)?.0;
                Ok(context.machine.call(callee, count, context.state)?)
            })
        }

        /// Does `receiver.name(arguments)`.
        #[inline]
        pub fn call_method<R: FromValue>(
            &mut self,
            receiver: &Value,
            name: &str,
            arguments: impl IntoArguments,
        ) -> Result<R> {
            self.produce(|context| {
                let receiver = context.push(receiver)?;
                let count = arguments.push_arguments(context)?.0;
                Ok(context.machine.invoke(receiver, name, count, context.state)?)
            })
        }

        /// What a name means at a program's top level: a global, or else a builtin.
        pub fn global<R: FromValue>(&mut self, name: &str) -> Result<R> {
            self.produce(|context| Ok(context.machine.global(name)?))
        }

        /// Like [`global`](Self::global), but `None` if the name means nothing.
        pub fn optional_global<R: FromValue>(&mut self, name: &str) -> Result<Option<R>> {
            self.enter(|context| {
                let global = context.machine.optional_global(name)?;
                global.map(|global| context.read(global)).transpose()
            })
        }

        /// Defines a global, or assigns to it. Imported modules have globals of their own, and see
        /// only what is [registered](Self::register_value).
        pub fn set_global(&mut self, name: &str, value: impl IntoValue) -> Result<()> {
            self.enter(|context| {
                let value = context.push(value)?;
                Ok(context.machine.set_global(name, value)?)
            })
        }

        /// The names of the globals and the builtins, sorted.
        pub fn global_names(&self) -> Vec<String> {
            sorted(self.machine.global_names().chain(self.machine.builtin_names()))
        }

        /// Gives `object.name`: a field, a property, a bound method or a module's global.
        pub fn field<R: FromValue>(&mut self, object: &Value, name: &str) -> Result<R> {
            self.produce(|context| {
                let object = context.push(object)?;
                Ok(context.machine.get_property(object, name, context.state)?)
            })
        }

        /// Like [`field`](Self::field), but `None` if the object has no such member. Whatever a
        /// getter or a [fallback](super::Operator::Property) fails with is still an error.
        pub fn optional_field<R: FromValue>(
            &mut self,
            object: &Value,
            name: &str,
        ) -> Result<Option<R>> {
            self.enter(|context| {
                let object = context.push(object)?;
                let field = context.machine.optional_property(object, name, context.state)?;
                field.map(|field| context.read(field)).transpose()
            })
        }

        /// Does `object.name = value`. Unlike a script, it can also define a module's global.
        pub fn set_field(
            &mut self,
            object: &Value,
            name: &str,
            value: impl IntoValue,
        ) -> Result<()> {
            self.enter(|context| {
                let (object, value) = (context.push(object)?, context.push(value)?);
                if context.machine.set_module_global(object, name, value)? {
                    return Ok(());
                }
                Ok(context.machine.set_property(object, &name.into(), value, context.state)?)
            })
        }

        /// The names of a value's fields, properties and methods, sorted. A value of another VM
        /// has none.
        pub fn member_names(&self, value: &Value) -> Vec<String> {
            let Ok(slot) = value.push_on(&self.machine) else { return Vec::new() };
            let names = sorted(self.machine.member_names(slot));
            self.machine.pop_to(slot);
            names
        }

        /// Gives `collection[index]`: a list's item, a map's entry or a string's character.
        pub fn item<R: FromValue>(
            &mut self,
            collection: &Value,
            index: impl IntoValue,
        ) -> Result<R> {
            self.produce(|context| {
                let (collection, index) = (context.push(collection)?, context.push(index)?);
                Ok(context.machine.get_index(collection, index, context.state)?)
            })
        }

        /// Does `collection[index] = value`.
        pub fn set_item(
            &mut self,
            collection: &Value,
            index: impl IntoValue,
            value: impl IntoValue,
        ) -> Result<()> {
            self.enter(|context| {
                let (collection, index) = (context.push(collection)?, context.push(index)?);
                let value = context.push(value)?;
                Ok(context.machine.set_index(collection, index, value, context.state)?)
            })
        }

        /// The count of a list's items, a map's entries or a string's characters.
        pub fn length(&self, collection: &Value) -> Result<usize> {
            let value = collection.look(&self.machine)?;
            match value.view() {
                View::List(list) => Ok(list.len()),
                View::Map(map) => Ok(map.len()),
                View::Text(text) => Ok(text.size().characters),
                _ => Err(expected("a list, a map or a string", value)),
            }
        }

        /// Makes a script's value from a Rust one.
        pub fn value(&mut self, value: impl IntoValue) -> Result<Value> {
            self.produce(|context| context.push(value))
        }

        /// Makes a Rust value from a script's.
        pub fn convert<R: FromValue>(&mut self, value: &Value) -> Result<R> {
            self.produce(|context| context.push(value))
        }

        /// Borrows a string where it lies in the heap.
        ///
        /// ```
        /// # let mut vm = cheney_vm::Vm::new()?;
        /// let name = vm.value("Ada")?;
        /// let borrowed = vm.str(&name)?;
        /// assert_eq!(borrowed, "Ada");
        /// vm.value("Grace")?;
        /// # Ok::<(), cheney_vm::Error>(())
        /// ```
        ///
        /// Any allocation may move it, so holding it across one doesn't compile:
        ///
        /// ```compile_fail,E0502
        /// # let mut vm = cheney_vm::Vm::new()?;
        /// let name = vm.value("Ada")?;
        /// let borrowed = vm.str(&name)?;
        /// vm.value("Grace")?;
        /// assert_eq!(borrowed, "Ada");
        /// # Ok::<(), cheney_vm::Error>(())
        /// ```
        pub fn str(&self, value: &Value) -> Result<&str> {
            text_of(value.look(&self.machine)?)
        }

        /// What a script's `type` gives.
        pub fn type_name(&self, value: &Value) -> Result<&str> {
            Ok(value.look(&self.machine)?.type_name())
        }

        /// A script's `==`.
        pub fn equals(&self, left: &Value, right: &Value) -> Result<bool> {
            let (left, right) = (left.look(&self.machine)?, right.look(&self.machine)?);
            Ok(left.equals(right) || left.equals_as_host(right)?)
        }

        /// A value as `print` shows it.
        pub fn show(&mut self, value: &Value) -> Result<String> {
            self.enter(|context| context.show_by(library::show, value))
        }

        /// A value as a script's `inspect` shows it: with its fields, and cut where it is long.
        pub fn inspect(&mut self, value: &Value) -> Result<String> {
            self.enter(|context| context.show_by(library::inspected, value))
        }

        /// Runs `work` in a context, and then pops every slot that it pushed.
        #[inline]
        pub(super) fn enter<T>(
            &mut self,
            work: impl FnOnce(&mut Context) -> Result<T>,
        ) -> Result<T> {
            self.context().scoped(work)
        }

        /// Runs `work` in a context, and converts the slot that it gives.
        #[inline]
        pub(super) fn produce<R: FromValue>(
            &mut self,
            work: impl FnOnce(&mut Context) -> Result<Slot>,
        ) -> Result<R> {
            self.enter(|context| work(context).and_then(|result| context.read(result)))
        }
    }
}

impl Context<'_> {
    #[inline]
    fn context(&mut self) -> &mut Self {
        self
    }

    fn run_program<R: FromValue>(&mut self, program: &Program) -> Result<R> {
        let script = self.machine.load(&program.0)?;
        let result = self.machine.call(script, 0, self.state)?;
        self.read(result)
    }

    fn show_by(
        &mut self,
        show: fn(&mut Machine, Slot) -> MachineResult<String>,
        value: &Value,
    ) -> Result<String> {
        let value = self.push(value)?;
        Ok(show(self.machine, value)?)
    }
}

fn sorted<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut names: Vec<_> = names.map(str::to_owned).collect();
    names.sort_unstable();
    names.dedup();
    names
}
