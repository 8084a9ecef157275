//! Giving a running VM edited source.

use super::context::on_vm_and_context;
use super::{Program, Result, Value};
use crate::reload::{Changes, reload};

/// What a [reload](super::Vm::reload) found to be different.
///
/// It names globals, as in `update`, and their methods, as in `Enemy.hit`. Those of an imported
/// module follow its file's name, as in `rules.lox: limit`.
#[derive(Clone, Debug)]
pub struct Reload(Changes);

impl Reload {
    /// The variables, functions, classes, methods and imports that are new.
    pub fn added(&self) -> &[String] {
        &self.0.added
    }

    /// The functions and methods that have other code, the classes that have another superclass,
    /// and the names that are now declared as another kind of thing.
    pub fn changed(&self) -> &[String] {
        &self.0.changed
    }

    /// What is no longer declared. A method has gone, but a global stays as it was.
    pub fn removed(&self) -> &[String] {
        &self.0.removed
    }

    /// The variables whose initialisers have been edited. A reload runs none of those, so each
    /// variable still has its value. Every reload lists it, until the edit is undone.
    pub fn not_applied(&self) -> &[String] {
        &self.0.not_applied
    }
}

on_vm_and_context! {
    impl Both {
        /// Takes the edited source of a program that has been [run](Self::run), and of its imports.
        ///
        /// Variables keep their values, and new ones are initialised. Named functions and classes
        /// stay the same objects, and get their new code. Calls that are under way finish in the
        /// old. No other statement of a top level is run. If it fails, the VM is as it was.
        ///
        /// A program is known by its name. If none of that name has run in the VM's globals, the
        /// reload is refused.
        ///
        /// ```
        /// # #[cfg(feature = "compiler")] {
        /// use cheney_vm::{Program, Value, Vm};
        ///
        /// let game = |points| format!("var score = 0; fun hit() {{ return score += {points}; }}");
        /// let mut vm = Vm::new()?;
        /// vm.run(&Program::compile("game.lox", &game(1))?)?;
        /// let hit: Value = vm.global("hit")?;
        /// assert_eq!(vm.call::<u32>(&hit, ())?, 1);
        ///
        /// let reload = vm.reload(&Program::compile("game.lox", &game(10))?)?;
        /// assert_eq!(reload.changed(), ["hit"]);
        /// assert_eq!(vm.call::<u32>(&hit, ())?, 11);
        /// # }
        /// # Ok::<(), cheney_vm::Error>(())
        /// ```
        pub fn reload(&mut self, program: &Program) -> Result<Reload> {
            self.enter(|context| Ok(Reload(reload(context.machine, None, &program.0, context.state)?)))
        }

        /// Like [`reload`](Self::reload), for a module that [`run_module`](Self::run_module)
        /// returned. The program must have the module's name.
        pub fn reload_module(&mut self, module: &Value, program: &Program) -> Result<Reload> {
            self.enter(|context| {
                let module = context.push(module)?;
                Ok(Reload(reload(context.machine, Some(module), &program.0, context.state)?))
            })
        }
    }
}
