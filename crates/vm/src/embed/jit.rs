//! Turning the JIT on, and following what it does.

use super::guard::{Guarded, catch_panic};
use super::{Builder, Vm};
use crate::jit::JitMode;
pub use crate::jit::{JitEvent, JitStats};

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
    /// The seed picks what is compiled and when it is installed, so compiled and interpreted code
    /// mix even in a short run, and a run repeats exactly. It is for tests.
    Seeded(u64),
}

impl Builder {
    /// Chooses whether to compile to machine code. On processors other than x86-64 and AArch64, and
    /// where the system gives no executable memory, everything is interpreted anyway. A fork that is
    /// given no choice has its snapshot's.
    pub fn jit(mut self, jit: Jit) -> Builder {
        self.jit.get_or_insert_default().mode = match jit {
            Jit::Off => JitMode::Off,
            Jit::On => JitMode::On,
            Jit::Eager => JitMode::Eager,
            Jit::Seeded(seed) => JitMode::Seeded(seed),
        };
        self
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
    pub fn jit_stress(mut self, interval: u32) -> Builder {
        self.jit.get_or_insert_default().exit_interval = interval;
        self
    }

    /// For the `vm` command: keeps the text of the code after each pass, for the listener.
    #[doc(hidden)]
    pub fn jit_passes(mut self, is_on: bool) -> Builder {
        self.jit.get_or_insert_default().shows_passes = is_on;
        self
    }
}

impl Vm {
    /// What the JIT has done so far.
    pub fn jit_stats(&self) -> JitStats {
        self.machine.jit_stats()
    }
}
