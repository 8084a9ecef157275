//! Ctrl-C where there are no signals, as on Windows. The handler runs on a thread of its own.

use std::process;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Mutex, Once, PoisonError};

use cheney_vm::Interrupter;

use super::{INTERRUPT, RECEIVED};

/// `STATUS_CONTROL_C_EXIT`.
const ENDED_BY_CTRL_C: i32 = 0xC000_013A_u32.cast_signed();

static TARGET: Mutex<Option<Interrupter>> = Mutex::new(None);

/// From now on notes Ctrl-C. If it can't be caught, it goes on ending the process at once.
pub fn catch() {
    static CATCH: Once = Once::new();
    CATCH.call_once(|| drop(ctrlc::set_handler(on_ctrl_c)));
}

pub(super) fn set_target(interrupter: Interrupter) {
    *TARGET.lock().unwrap_or_else(PoisonError::into_inner) = Some(interrupter);
}

/// Runs the line editor, which takes Ctrl-C as a key.
pub fn while_editing<T>(edit: impl FnOnce() -> T) -> T {
    edit()
}

fn on_ctrl_c() {
    if RECEIVED.swap(INTERRUPT, SeqCst) != 0 {
        end_by(INTERRUPT);
    }
    if let Some(interrupter) = &*TARGET.lock().unwrap_or_else(PoisonError::into_inner) {
        interrupter.interrupt();
    }
}

pub(super) fn end_by(_: i32) -> ! {
    process::exit(ENDED_BY_CTRL_C)
}
