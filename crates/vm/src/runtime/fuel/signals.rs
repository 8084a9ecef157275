//! The flags by which other threads interrupt a program or pause its task.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

#[derive(Debug, Default)]
pub(crate) struct Signals {
    interrupt: Arc<AtomicBool>,
    /// Made only when the host asks for it.
    pause: Option<Arc<AtomicBool>>,
}

impl Signals {
    /// The flag that another thread sets to stop the program.
    pub fn interrupt_flag(&self) -> &Arc<AtomicBool> {
        &self.interrupt
    }

    /// The flag that another thread sets to pause the running task.
    pub fn pause_flag(&mut self) -> Arc<AtomicBool> {
        self.pause.get_or_insert_default().clone()
    }

    /// Whether either flag is set.
    #[inline(always)]
    pub fn is_raised(&self) -> bool {
        self.interrupt.load(Ordering::Relaxed)
            || self.pause.as_ref().is_some_and(|flag| flag.load(Ordering::Relaxed))
    }

    pub(super) fn take_interrupt(&self) -> bool {
        self.interrupt.swap(false, Ordering::Relaxed)
    }

    pub(super) fn take_pause(&self) -> bool {
        self.pause.as_ref().is_some_and(|flag| flag.swap(false, Ordering::Relaxed))
    }
}
