//! Saving a VM, and restoring it in another process.

use std::io::{self, Read, Write};

use super::context::on_vm_and_context;
use super::{
    Builder, Context, Error, FromValue, HostObject, IntoValue, Result, Snapshot, Task, Value, Vm,
};
use crate::library::REMAKER;
use crate::runtime::{Cause, Fault, Slot};
use crate::saving::{self, HEADER_BYTES, Header, Lacking, Refusal, is_saved_state};

impl Vm {
    /// Saves everything that can be reached from the globals and the [kept](Self::keep) values.
    /// [`Builder::restore`] reads it back, in this release or any later one.
    ///
    /// If something can't be saved, such as an open file, the error gives its path from a root, and
    /// nothing has been written. Either way the VM is as it was. It flushes `output`, but not what
    /// scripts have printed.
    ///
    /// ```
    /// # #[cfg(feature = "compiler")] {
    /// use cheney_vm::{Value, Vm};
    ///
    /// let mut vm = Vm::new()?;
    /// let next: Value = vm.eval("var count = 0; fun () => count += step()")?;
    /// vm.register("step", || 20)?;
    /// vm.call::<u32>(&next, ())?;
    /// vm.keep("next", &next)?;
    /// let mut state = Vec::new();
    /// vm.save(&mut state)?;
    ///
    /// let mut vm = Vm::builder().restore(&state[..], |vm| vm.register("step", || 22))?;
    /// let next: Value = vm.kept("next")?;
    /// assert_eq!(vm.call::<u32>(&next, ())?, 42);
    /// # }
    /// # Ok::<(), cheney_vm::Error>(())
    /// ```
    pub fn save(&mut self, mut output: impl Write) -> Result<()> {
        self.write_state(&mut output)
    }

    fn write_state(&mut self, output: &mut dyn Write) -> Result<()> {
        let parts = saving::save(&self.machine, self.machine.world.random()).map_err(refused)?;
        let written = parts.iter().try_for_each(|part| output.write_all(part));
        written.and_then(|()| output.flush()).map_err(|why| failed("write", why))
    }

    /// Whether `bytes` start like a [saved](Self::save) state.
    pub fn is_saved_state(bytes: &[u8]) -> bool {
        is_saved_state(bytes)
    }
}

impl Snapshot {
    /// Writes what [`Vm::save`] would have written when the snapshot was taken. It makes a fork to
    /// do so, and may run on any thread while the VM goes on.
    pub fn save(&self, output: impl Write) -> Result<()> {
        Vm::builder().replay_random().fork(self)?.save(output)
    }
}

impl Builder {
    /// Makes a VM with this builder's limits and grants, and reads a [saved](Vm::save) state into it.
    ///
    /// First `prepare` is given the empty VM, to register the functions and types that the state
    /// names. If any are lacking, [`Error::missing_names`] lists them all. What it registers
    /// takes the place of what was registered under that name.
    ///
    /// If the saved VM was seeded, its random numbers go on, unless this builder has another
    /// [`seed`](Self::seed). If neither has a seed, the new VM takes one from the system.
    ///
    /// It reads no further than the state's end. The bytes need not be trusted: they are either
    /// refused, or run within the VM's limits and grants. But a state can reach all that `prepare`
    /// registers or keeps, and any library function that `prepare` hides by registering its name.
    pub fn restore(
        self,
        mut input: impl Read,
        prepare: impl FnOnce(&mut Vm) -> Result<()>,
    ) -> Result<Vm> {
        let mut vm = self.build()?;
        let body = vm.read_body(&mut input)?;
        prepare(&mut vm)?;
        vm.with_state(&body, Lacking::Refuse)
    }
}

impl Vm {
    /// Reads a state's header, and all that follows it.
    pub(crate) fn read_body(&self, input: &mut dyn Read) -> Result<Vec<u8>> {
        let mut read = |length: u64| {
            let mut bytes = Vec::new();
            // A failure to reserve is ignored, since the length may be wrong. Reading will then
            // show that.
            let _ = bytes.try_reserve_exact(usize::try_from(length).unwrap_or(usize::MAX));
            let outcome = (&mut *input).take(length).read_to_end(&mut bytes);
            outcome.map(|_| bytes).map_err(|why| failed("read", why))
        };
        let header = Header::read(&read(HEADER_BYTES as u64)?).map_err(refused)?;
        // Nothing takes more than twice as much in a file as it does in a VM.
        let (length, limit) = (header.length, self.machine.options().heap.max_memory);
        if length / 2 > limit as u64 {
            let message = format!(
                "Out of memory. The saved state has {length} bytes by its header, and the limit \
                 is {limit}."
            );
            return Err(Fault::new(Cause::OutOfMemory, message).into());
        }
        let body = read(length)?;
        header.check(&body).map_err(refused).map(|()| body)
    }

    pub(crate) fn with_state(mut self, body: &[u8], lacking: Lacking) -> Result<Vm> {
        let machine = &mut self.machine;
        machine.flush_host_charges()?;
        saving::restore(machine, body, &REMAKER, lacking).map_err(|refusal| match refusal {
            Refusal::Fault(fault) => refused(fault),
            Refusal::Missing(names) => Error::missing(names),
        })?;
        Ok(self)
    }
}

/// Makes a fault an error of kind `State`. A limit or a panic keeps its own kind.
fn refused(fault: Fault) -> Error {
    Error::from(fault).about_state()
}

fn failed(verb: &str, why: io::Error) -> Error {
    let mut fault = Fault::runtime(format!("Can't {verb} the saved state: {why}."));
    fault.source = Some(std::sync::Arc::new(why));
    refused(fault)
}

impl Context<'_> {
    /// Pushes what is kept under `name`. It must be a task if `is_task`, and otherwise must not be.
    fn push_kept(&mut self, name: &str, is_task: bool) -> Result<Slot> {
        let kept = saving::kept(self.machine, name)?;
        let kept = kept.ok_or_else(|| Error::runtime(format!("Nothing is kept as '{name}'.")))?;
        match (self.machine.get(kept).as_task().is_some(), is_task) {
            (true, false) => Err(Error::runtime(format!("What is kept as '{name}' is a task."))),
            (false, true) => Err(Error::runtime(format!("What is kept as '{name}' is no task."))),
            _ => Ok(kept),
        }
    }
}

on_vm_and_context! {
    impl Both {
        /// Tells the VM of a host type without giving scripts a name for it, so that a saved state
        /// which has its objects can be [restored](Builder::restore). A registered type needs no
        /// declaration.
        pub fn declare_type<T: HostObject>(&mut self) -> Result<()> {
            self.enter(|context| context.host_type::<T>().map(drop))
        }

        /// Keeps a value alive under a name that scripts can't see. It replaces any value of that
        /// name.
        ///
        /// A [`Value`] or a [`Task`] is valid in one VM only. Keeping it by name lets a host find
        /// it again in a VM that has been [restored](Builder::restore) or forked.
        pub fn keep(&mut self, name: &str, value: impl IntoValue) -> Result<()> {
            self.enter(|context| {
                let value = context.push(value)?;
                Ok(saving::keep(context.machine, name, value)?)
            })
        }

        /// Like [`keep`](Self::keep), for a task. One that is not kept is not saved, and the fibers
        /// that it was in the middle of are saved as finished.
        pub fn keep_task(&mut self, name: &str, task: &Task) -> Result<()> {
            self.keep(name, &task.0)
        }

        /// The value that is [kept](Self::keep) under a name. It is an error if there is none.
        pub fn kept<R: FromValue>(&mut self, name: &str) -> Result<R> {
            self.produce(|context| context.push_kept(name, false))
        }

        /// The task that is [kept](Self::keep_task) under a name. It is an error if there is none.
        pub fn kept_task(&mut self, name: &str) -> Result<Task> {
            self.produce::<Value>(|context| context.push_kept(name, true)).map(Task)
        }

        /// The names of the kept values and tasks, in the order in which they were first kept.
        pub fn kept_names(&self) -> Vec<String> {
            saving::all_kept(&self.machine).map(|(name, _)| name.to_owned()).collect()
        }

        /// Lets go of what is kept under a name, and tells whether anything was.
        pub fn stop_keeping(&mut self, name: &str) -> Result<bool> {
            self.enter(|context| Ok(saving::stop_keeping(context.machine, name)?))
        }
    }
}
