//! The machine, which puts the layers together.

use std::ops::{Deref, DerefMut};

use crate::interpreter::{Interpreter, dispatch_for};
use crate::library::World;
use crate::runtime::{Library, Options, Result, Runtime};

/// One running program. Each part keeps its state private to its own folder.
///
/// A method of [`Runtime`] has no way to reach the other parts. A method of `Machine` is one that can
/// run script code, or that needs the world.
pub(crate) struct Machine {
    pub runtime: Runtime,
    pub interpreter: Interpreter,
    /// What the host has granted to the library.
    pub world: World,
}

impl Machine {
    pub fn new(options: Options, library: &'static Library, world: World) -> Result<Machine> {
        Ok(Machine::around(Runtime::new(options, library, dispatch_for(&options))?, world))
    }

    pub fn around(runtime: Runtime, world: World) -> Machine {
        Machine { runtime, interpreter: Interpreter::default(), world }
    }
}

/// Every layer works on values all the time, so each may call the runtime's methods directly.
/// Code names `machine.runtime` where it borrows two parts at once, which `Deref` can't do.
impl Deref for Machine {
    type Target = Runtime;

    #[inline(always)]
    fn deref(&self) -> &Runtime {
        &self.runtime
    }
}

impl DerefMut for Machine {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Runtime {
        &mut self.runtime
    }
}
