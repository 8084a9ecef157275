//! The runtime's state.

use std::sync::Arc;

use cheney_gc::raw::{RawHeap, RootHandle};
use foldhash::HashSet;

use super::cleanup::Cancellation;
use super::client::Dead;
use super::code::Dispatch;
use super::fuel::Fuel;
use super::listeners::Listeners;
use super::object::Hasher;
use super::realm::Realm;
use super::{Fault, Library, Options, Result};
use crate::debugger::Debugging;
use crate::jit::Tiering;

/// The name of a variable, field or method. Caches keep names off the hot paths, so they are not
/// interned, and there is no table of them to leak.
pub(crate) type Name = Arc<str>;

/// A heap, an operand stack and the descriptors, with the limits on them. It runs no script code.
pub(crate) struct Runtime {
    pub heap: RawHeap,
    pub realm: Realm,
    pub fuel: Fuel,
    pub hasher: Hasher,
    pub options: Options,
    pub listeners: Listeners,
    /// The handlers that packed code is given.
    pub dispatch: &'static Dispatch,
    /// The JIT's state, which is private to it. The runtime holds it only to call its hooks, because
    /// a collection or a store to a global can invalidate machine code at once.
    pub tiering: Tiering,
    /// The debugger's state, which is private to it. The runtime holds it only to call its hooks.
    pub debugging: Debugging,
    /// A fault that no script may catch. It is kept until the outermost call ends, so that a
    /// native function can't swallow it either.
    pub halted: Option<Fault>,
    pub cancellation: Option<Box<Cancellation>>,
    /// While a reload is under way, the globals that will lose their values if it fails.
    pub provisional: Option<HashSet<RootHandle>>,
    /// How many requests to the heap have left its fast path. Each resets the allocation limit.
    pub(super) slow_requests: u64,
    pub(super) dead: Dead,
    /// Where [`Runtime::has_task`] last found a task, which is where it starts its next search.
    pub(super) last_task_found: usize,
}

impl Runtime {
    pub fn new(
        options: Options,
        library: &'static Library,
        dispatch: &'static Dispatch,
    ) -> Result<Runtime> {
        let heap = RawHeap::new(options.heap)?;
        let hasher = Hasher::new(options.hash_seed);
        let mut runtime = Runtime::from_parts(heap, Realm::new(library), hasher, options, dispatch);
        runtime.reserve_characters()?;
        Ok(runtime)
    }

    pub fn from_parts(
        mut heap: RawHeap,
        realm: Realm,
        hasher: Hasher,
        options: Options,
        dispatch: &'static Dispatch,
    ) -> Runtime {
        if let Some(timer) = options.timer {
            heap.set_timer(timer);
        }
        let mut fuel = Fuel::default();
        let tiering = Tiering::new(options.jit, &mut fuel);
        Runtime {
            heap,
            realm,
            fuel,
            hasher,
            options,
            listeners: Listeners::default(),
            dispatch,
            tiering,
            debugging: Debugging::default(),
            halted: None,
            cancellation: None,
            provisional: None,
            slow_requests: 0,
            dead: Dead::new(),
            last_task_found: 0,
        }
    }

    pub fn options(&self) -> &Options {
        &self.options
    }
}
