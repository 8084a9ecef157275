//! Ctrl-C and the closing of the console on Windows, which runs the handler on a new thread.
//!
//! The usual crate starts a thread in advance. Wine sometimes fails if a short script ends while
//! that thread is still starting.

#![allow(unsafe_code)]

use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Mutex, Once, PoisonError};
use std::time::Duration;
use std::{process, ptr, thread};

use cheney_vm::Interrupter;
use windows_sys::Win32::System::Console::{
    CTRL_BREAK_EVENT, CTRL_C_EVENT, GetStdHandle, STD_INPUT_HANDLE, SetConsoleCtrlHandler,
};
use windows_sys::Win32::System::IO::CancelIoEx;
use windows_sys::core::BOOL;

use super::{INTERRUPT, RECEIVED};

/// `STATUS_CONTROL_C_EXIT`.
const ENDED_BY_CTRL_C: i32 = 0xC000_013A_u32.cast_signed();

/// The number of SIGTERM, which stands for closing the console, logging off and shutting down.
const TERMINATE: i32 = 15;

static TARGET: Mutex<Option<Interrupter>> = Mutex::new(None);

/// Installs the handler. If that fails, Ctrl-C goes on ending the process at once.
pub fn catch() {
    static CATCH: Once = Once::new();
    CATCH.call_once(|| {
        // SAFETY: the handler is safe code that may run on any thread at any time.
        unsafe { SetConsoleCtrlHandler(Some(on_event), true.into()) };
    });
}

/// Does nothing, since Windows has no `ulimit -f`.
pub fn survive_file_size_limit() {}

/// Windows has no SIGPIPE, so the exit status alone tells of a closed pipe.
pub fn end_by_closed_pipe() {}

pub(super) fn set_target(interrupter: Interrupter) {
    *TARGET.lock().unwrap_or_else(PoisonError::into_inner) = Some(interrupter);
}

/// Runs the line editor, which takes Ctrl-C as a key.
pub fn while_editing<T>(edit: impl FnOnce() -> T) -> T {
    edit()
}

extern "system" fn on_event(event: u32) -> BOOL {
    if event == CTRL_C_EVENT && super::try_to_pause() {
        return true.into();
    }
    if matches!(event, CTRL_C_EVENT | CTRL_BREAK_EVENT) {
        if RECEIVED.swap(INTERRUPT, SeqCst) != 0 {
            end_by(INTERRUPT);
        }
        interrupt();
        return true.into();
    }
    if RECEIVED.swap(TERMINATE, SeqCst) == 0 {
        interrupt();
    }
    // Windows ends the process as soon as this returns. Until then it allows some seconds, in which
    // the main thread saves or cleans up, and ends the process itself.
    loop {
        thread::sleep(Duration::from_millis(100));
        wake_reader();
    }
}

fn interrupt() {
    if let Some(interrupter) = &*TARGET.lock().unwrap_or_else(PoisonError::into_inner) {
        interrupter.interrupt();
    }
    wake_reader();
}

/// Makes a blocked read of standard input fail, which lets the VM see its interrupt.
fn wake_reader() {
    // SAFETY: neither call touches this process's memory, and a bad handle is only an error.
    unsafe { CancelIoEx(GetStdHandle(STD_INPUT_HANDLE), ptr::null()) };
}

pub(super) fn end_by(_: i32) -> ! {
    process::exit(ENDED_BY_CTRL_C)
}
