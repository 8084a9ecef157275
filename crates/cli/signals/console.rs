//! Ctrl-C on Windows, which runs the handler on a new thread.
//!
//! The usual crate starts a thread in advance. Wine sometimes fails if a short script ends while
//! that thread is still starting.

#![allow(unsafe_code)]

use std::process;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Mutex, Once, PoisonError};

use cheney_vm::Interrupter;
use windows_sys::Win32::System::Console::SetConsoleCtrlHandler;
use windows_sys::core::BOOL;

use super::{INTERRUPT, RECEIVED};

/// `STATUS_CONTROL_C_EXIT`.
const ENDED_BY_CTRL_C: i32 = 0xC000_013A_u32.cast_signed();

static TARGET: Mutex<Option<Interrupter>> = Mutex::new(None);

/// From now on notes Ctrl-C. If it can't be caught, it goes on ending the process at once.
pub fn catch() {
    static CATCH: Once = Once::new();
    CATCH.call_once(|| {
        // SAFETY: the handler is safe code that may run on any thread at any time.
        unsafe { SetConsoleCtrlHandler(Some(on_ctrl_c), true.into()) };
    });
}

pub(super) fn set_target(interrupter: Interrupter) {
    *TARGET.lock().unwrap_or_else(PoisonError::into_inner) = Some(interrupter);
}

/// Runs the line editor, which takes Ctrl-C as a key.
pub fn while_editing<T>(edit: impl FnOnce() -> T) -> T {
    edit()
}

extern "system" fn on_ctrl_c(_event: u32) -> BOOL {
    if RECEIVED.swap(INTERRUPT, SeqCst) != 0 {
        end_by(INTERRUPT);
    }
    if let Some(interrupter) = &*TARGET.lock().unwrap_or_else(PoisonError::into_inner) {
        interrupter.interrupt();
    }
    true.into()
}

pub(super) fn end_by(_: i32) -> ! {
    process::exit(ENDED_BY_CTRL_C)
}
