//! What a host tells the debugger, from any thread.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::{Breakpoint, BreakpointId};

/// Which errors stop a program where they are thrown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorStops {
    /// None.
    Never,
    /// Those that no `catch` awaits, and reaching the limit on depth, fuel or memory.
    #[default]
    Uncaught,
    /// Those too that a script will catch.
    All,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Settings {
    pub breakpoints: BTreeMap<BreakpointId, Arc<Breakpoint>>,
    pub errors: ErrorStops,
    last_id: u32,
}

/// Sets a VM's breakpoints and pauses it, from any thread, whether it is running, stopped or idle.
#[derive(Clone, Debug)]
pub struct Control {
    settings: Arc<Mutex<Settings>>,
    has_changed: Arc<AtomicBool>,
    pub(crate) pause: Arc<AtomicBool>,
}

impl Control {
    pub(super) fn new() -> Control {
        Control { settings: Arc::default(), has_changed: Arc::default(), pause: Arc::default() }
    }

    /// Adds a breakpoint. It also applies to code that is loaded or reloaded later.
    pub fn add(&self, breakpoint: Breakpoint) -> BreakpointId {
        self.change(|settings| {
            settings.last_id += 1;
            let id = BreakpointId(settings.last_id);
            settings.breakpoints.insert(id, Arc::new(breakpoint));
            id
        })
    }

    /// Removes a breakpoint, and tells whether it was there.
    pub fn remove(&self, id: BreakpointId) -> bool {
        self.change(|settings| settings.breakpoints.remove(&id).is_some())
    }

    /// Removes every breakpoint.
    pub fn remove_all(&self) {
        self.change(|settings| settings.breakpoints.clear());
    }

    /// The breakpoints, in the order in which they were added.
    pub fn breakpoints(&self) -> Vec<(BreakpointId, Breakpoint)> {
        let settings = self.settings();
        settings.breakpoints.iter().map(|(&id, found)| (id, Breakpoint::clone(found))).collect()
    }

    /// Chooses which errors stop the program.
    pub fn stop_at_errors(&self, errors: ErrorStops) {
        self.change(|settings| settings.errors = errors);
    }

    /// Stops the program at its next statement. During an evaluation, it cancels that instead.
    pub fn pause(&self) {
        self.pause.store(true, Ordering::Relaxed);
    }

    fn settings(&self) -> MutexGuard<'_, Settings> {
        self.settings.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn change<T>(&self, change: impl FnOnce(&mut Settings) -> T) -> T {
        let result = change(&mut self.settings());
        self.has_changed.store(true, Ordering::Release);
        result
    }

    /// The settings, if they have changed since the last call.
    pub(super) fn take_settings(&self) -> Option<Settings> {
        take(&self.has_changed).then(|| self.settings().clone())
    }

    pub(super) fn take_pause(&self) -> bool {
        take(&self.pause)
    }
}

/// Clears `flag`, and tells whether it was set. It seldom is, and a load is cheaper than a swap.
fn take(flag: &AtomicBool) -> bool {
    flag.load(Ordering::Relaxed) && flag.swap(false, Ordering::Acquire)
}
