//! Signals that ask the process to end: SIGINT, SIGTERM and SIGHUP.
//!
//! Once [`catch`] or [`watch`] has been called, such a signal is only noted, and interrupts the
//! watched VM, which runs the program's `finally` blocks. The command then ends as it would after an
//! error, and `main` calls [`pass_on`]. A command that has dealt with the signal in its own way calls
//! [`forget`] first.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "console.rs")]
mod system;

use std::sync::atomic::{AtomicI32, Ordering};

use cheney_vm::{Interrupter, Vm};

pub use system::{catch, end_by_closed_pipe, survive_file_size_limit, while_editing};

/// The number of SIGINT, on every system.
const INTERRUPT: i32 = 2;

/// The signal that has been noted, or 0.
static RECEIVED: AtomicI32 = AtomicI32::new(0);

/// What has been asked of the process.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Signal {
    /// Ctrl-C.
    Interrupt,
    /// Any other request to end.
    Terminate,
}

/// Catches signals, and has them interrupt this VM instead of any that was watched before.
pub fn watch(vm: &Vm) {
    direct_to(&vm.interrupter());
}

/// The same, for any way of stopping a VM.
pub fn direct_to(interrupter: &Interrupter) {
    catch();
    system::set_target(interrupter.clone());
    if received().is_some() {
        interrupter.interrupt();
    }
}

/// The signal that has come and has not been dealt with.
pub fn received() -> Option<Signal> {
    match RECEIVED.load(Ordering::SeqCst) {
        0 => None,
        INTERRUPT => Some(Signal::Interrupt),
        _ => Some(Signal::Terminate),
    }
}

/// Takes note that this signal, if it has come, has been dealt with. The next is a first one again.
pub fn forget(signal: Signal) {
    let is_meant = |number| (number == INTERRUPT) == (signal == Signal::Interrupt);
    let _ =
        RECEIVED.fetch_update(Ordering::SeqCst, Ordering::SeqCst, |it| is_meant(it).then_some(0));
}

/// If a signal has come, ends the process by it. Only that tells a shell to stop its own script.
pub fn pass_on() {
    match RECEIVED.load(Ordering::SeqCst) {
        0 => {}
        signal => system::end_by(signal),
    }
}
