//! Signal handlers. They use only atomics, and the calls that POSIX allows in a handler.
//!
//! The usual signal crates don't fit: they restart a blocked read, and they catch a signal that the
//! parent process has set to be ignored.

#![allow(unsafe_code)]

use std::ffi::c_int;
use std::sync::Once;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32};
use std::{mem, ptr};

use cheney_vm::Interrupter;
use libc::{SIG_DFL, SIG_IGN, SIGALRM, SIGHUP, SIGINT, SIGPIPE, SIGTERM, SIGXFSZ, sighandler_t};

use super::RECEIVED;

const CAUGHT: [c_int; 3] = [SIGINT, SIGTERM, SIGHUP];

/// A repeat within this many milliseconds doesn't count as a second signal. `timeout` signals its
/// child and then the child's process group, so one request can arrive twice.
const ECHO_MILLISECONDS: u32 = 100;

/// When the pending signal arrived, by [`milliseconds`].
static RECEIVED_AT: AtomicU32 = AtomicU32::new(0);
/// The interrupter that the handler triggers, or null. It is leaked, since a handler may be using
/// it at any moment.
static TARGET: AtomicPtr<Interrupter> = AtomicPtr::new(ptr::null_mut());
static IS_EDITING: AtomicBool = AtomicBool::new(false);

/// Installs the handlers, except for signals that the process was started to ignore.
pub fn catch() {
    static CATCH: Once = Once::new();
    CATCH.call_once(|| {
        for signal in CAUGHT.into_iter().filter(|&signal| !is_ignored(signal)) {
            set_action(signal, Some(on_signal));
        }
    });
}

/// Makes a write past `ulimit -f` fail like any other, instead of killing the process.
pub fn survive_file_size_limit() {
    // SAFETY: ignoring a signal installs no code.
    unsafe { libc::signal(SIGXFSZ, SIG_IGN) };
}

/// Ends the process by SIGPIPE, as is usual for a command whose reader has gone.
pub fn end_by_closed_pipe() {
    end_by(SIGPIPE)
}

pub(super) fn set_target(interrupter: Interrupter) {
    TARGET.store(Box::into_raw(Box::new(interrupter)), SeqCst);
}

/// Runs the line editor. The editor takes Ctrl-C as a key and keeps reading through other signals,
/// so the handler must know when it is active.
pub fn while_editing<T>(edit: impl FnOnce() -> T) -> T {
    IS_EDITING.store(true, SeqCst);
    let result = edit();
    IS_EDITING.store(false, SeqCst);
    result
}

extern "C" fn on_signal(signal: c_int) {
    let is_editing = IS_EDITING.load(SeqCst);
    if signal == SIGINT && (is_editing || super::try_to_pause()) {
        return;
    }
    if RECEIVED.load(SeqCst) == 0 {
        RECEIVED_AT.store(milliseconds(), SeqCst);
    } else if milliseconds().wrapping_sub(RECEIVED_AT.load(SeqCst)) > ECHO_MILLISECONDS {
        end_by(signal);
    }
    RECEIVED.store(signal, SeqCst);
    // SAFETY: the pointer is null, or points to a box that is never freed or changed.
    if let Some(interrupter) = unsafe { TARGET.load(SeqCst).as_ref() } {
        interrupter.interrupt();
    }
    set_action(SIGALRM, Some(on_alarm));
    set_alarm();
    if is_editing {
        // The editor has its own SIGINT handler, which makes it restore the terminal and return.
        raise(SIGINT);
    }
}

/// Fires each second while a signal is pending. It wakes a read that began just after the signal
/// arrived, or whose signal went to another thread.
extern "C" fn on_alarm(_: c_int) {
    match RECEIVED.load(SeqCst) {
        0 => {}
        // The editor didn't return. Ending now loses nothing, since output was flushed before it
        // started.
        signal if IS_EDITING.load(SeqCst) => end_by(signal),
        _ => set_alarm(),
    }
}

pub(super) fn end_by(signal: c_int) -> ! {
    set_action(signal, None);
    // SAFETY: all zeros is a valid set, and each call is given only a pointer to that local.
    unsafe {
        let mut blocked: libc::sigset_t = mem::zeroed();
        libc::sigemptyset(&raw mut blocked);
        libc::pthread_sigmask(libc::SIG_SETMASK, &raw const blocked, ptr::null_mut());
    }
    raise(signal);
    // The first process of a container can't be ended by a default action.
    // SAFETY: `_exit` takes no pointers and runs no destructors, and a handler may call it.
    unsafe { libc::_exit(128 + signal) }
}

fn is_ignored(signal: c_int) -> bool {
    // SAFETY: all zeros is a valid action, and with no new one the call only fills in the old.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &raw mut action);
        action.sa_sigaction == SIG_IGN
    }
}

/// Sets a handler, or the default action. Without `SA_RESTART`, a blocked read fails when the
/// handler returns, which lets the VM see its interrupt.
fn set_action(signal: c_int, handler: Option<extern "C" fn(c_int)>) {
    // SAFETY: all zeros is a valid action with no flags. The handlers are this module's, which are
    // safe to run at any moment, and the mask keeps one from interrupting another.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = handler.map_or(SIG_DFL, |handler| handler as sighandler_t);
        libc::sigfillset(&raw mut action.sa_mask);
        libc::sigaction(signal, &raw const action, ptr::null_mut());
    }
}

fn set_alarm() {
    // SAFETY: `alarm` takes no pointers, and a handler may call it.
    unsafe { libc::alarm(1) };
}

fn raise(signal: c_int) {
    // SAFETY: `raise` takes no pointers, and a handler may call it.
    unsafe { libc::raise(signal) };
}

/// Reads a monotonic clock, in a way that a handler may. The result wraps round.
fn milliseconds() -> u32 {
    // SAFETY: all zeros is a valid time, and the call writes only to that local.
    let now = unsafe {
        let mut now: libc::timespec = mem::zeroed();
        libc::clock_gettime(libc::CLOCK_MONOTONIC, &raw mut now);
        now
    };
    (now.tv_sec as u32).wrapping_mul(1000).wrapping_add(now.tv_nsec as u32 / 1_000_000)
}
