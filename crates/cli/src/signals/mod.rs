//! Signals that ask the process to end: SIGINT, SIGTERM and SIGHUP.
//!
//! Once [`catch`] or [`interrupt_on_signal`] has been called, the handler only records such a
//! signal and interrupts the VM, which runs the program's `finally` blocks. The command then ends
//! as it would after an error, and `main` calls [`pass_on`]. A command that has handled the signal
//! in its own way calls [`forget`] first.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "console.rs")]
mod system;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering};

use cheney_vm::{Interrupter, Vm};

pub use system::{catch, end_by_closed_pipe, survive_file_size_limit, while_editing};

/// The number of SIGINT, on every system.
const INTERRUPT: i32 = 2;

/// The number of the pending signal, or 0.
static RECEIVED: AtomicI32 = AtomicI32::new(0);

/// What Ctrl-C triggers instead of asking the process to end, for as long as `IS_PAUSING` is set.
static PAUSER: OnceLock<Interrupter> = OnceLock::new();
static IS_PAUSING: AtomicBool = AtomicBool::new(false);

/// What has been asked of the process.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Signal {
    /// Ctrl-C.
    Interrupt,
    /// Any other request to end.
    Terminate,
}

/// Catches signals, and makes them interrupt `vm` instead of any earlier VM.
pub fn interrupt_on_signal(vm: &Vm) {
    direct_to(&vm.interrupter());
}

/// Catches signals, and makes them trigger `interrupter`. A pending signal triggers it at once.
pub fn direct_to(interrupter: &Interrupter) {
    catch();
    system::set_target(interrupter.clone());
    if received().is_some() {
        interrupter.interrupt();
    }
}

/// Makes Ctrl-C trigger `pauser` and do nothing else, until [`stop_pausing`]. A process has one pauser.
pub fn pause_on_interrupt(pauser: Interrupter) {
    PAUSER.get_or_init(|| pauser);
    IS_PAUSING.store(true, Ordering::SeqCst);
}

/// Makes Ctrl-C ask the process to end again.
pub fn stop_pausing() {
    IS_PAUSING.store(false, Ordering::SeqCst);
}

/// For the handler of Ctrl-C: triggers the pauser, and tells whether there was one. It only reads and
/// writes atomics.
fn try_to_pause() -> bool {
    let pauser = PAUSER.get().filter(|_| IS_PAUSING.load(Ordering::SeqCst));
    pauser.inspect(|pauser| pauser.interrupt()).is_some()
}

/// The pending signal, if one has arrived and has not been forgotten.
pub fn received() -> Option<Signal> {
    match RECEIVED.load(Ordering::SeqCst) {
        0 => None,
        INTERRUPT => Some(Signal::Interrupt),
        _ => Some(Signal::Terminate),
    }
}

/// Clears `signal` if it is pending, so that the next one doesn't count as a second signal.
pub fn forget(signal: Signal) {
    let is_meant = |number| (number == INTERRUPT) == (signal == Signal::Interrupt);
    let _ =
        RECEIVED.fetch_update(Ordering::SeqCst, Ordering::SeqCst, |it| is_meant(it).then_some(0));
}

/// Ends the process by the pending signal, if there is one. A shell stops its own script only if
/// the child died by the signal, and not if it merely exited with status 130.
pub fn pass_on() {
    match RECEIVED.load(Ordering::SeqCst) {
        0 => {}
        signal => system::end_by(signal),
    }
}
