//! Turning the JIT on, and following what it does.

use super::guard::{Guarded, catch_panic};
use super::{Builder, Vm};
use crate::machine::JitMode;
pub use crate::machine::{JitEvent, JitStats};

/// Whether a VM compiles hot code to machine code. Scripts can't tell: their output, errors and use
/// of fuel are the same either way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Jit {
    /// Everything is interpreted.
    #[default]
    Off,
    /// What has run for a while is compiled, on one thread that all VMs share.
    On,
    /// Whatever runs twice is compiled, and the VM waits for that. It is for tests.
    Eager,
}

impl Builder {
    /// Chooses whether to compile to machine code. On processors other than x86-64 and AArch64, and
    /// where the system gives no executable memory, everything is interpreted anyway.
    pub fn jit(self, jit: Jit) -> Builder {
        self.configure(|options| {
            options.jit.mode = match jit {
                Jit::Off => JitMode::Off,
                Jit::On => JitMode::On,
                Jit::Eager => JitMode::Eager,
            }
        })
    }

    /// Calls a closure when code is compiled or dropped, and when one of its checks first fails. If
    /// it panics, the VM carries on.
    pub fn on_jit_event(mut self, listener: impl FnMut(&JitEvent) + Send + 'static) -> Builder {
        let mut listener = Guarded::new(listener);
        // The panic hook has reported it, and there is no caller to whom it could belong.
        self.jit_listener = Some(Box::new(move |event| _ = catch_panic(|| listener(event))));
        self
    }

    /// For tests: makes every Nth check in machine code fail. Zero turns it off.
    #[doc(hidden)]
    pub fn jit_stress(self, interval: u32) -> Builder {
        self.configure(|options| options.jit.exit_interval = interval)
    }

    /// For the `vm` command: keeps the text of the code after each pass, for the listener.
    #[doc(hidden)]
    pub fn jit_passes(self, is_on: bool) -> Builder {
        self.configure(|options| options.jit.shows_passes = is_on)
    }
}

impl Vm {
    /// What the JIT has done so far.
    pub fn jit_stats(&self) -> JitStats {
        self.machine.jit_stats()
    }
}
