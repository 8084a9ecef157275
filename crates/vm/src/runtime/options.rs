//! The settings of a VM.

use cheney_gc::Config;

use crate::jit::JitOptions;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Options {
    pub heap: Config,
    /// The most frames that may be active at once.
    pub max_depth: usize,
    /// Whether to use the `match` back end even where sibling calls work.
    pub match_dispatch: bool,
    /// Whether one handler may run several operations.
    pub fusion: bool,
    /// Whether operations have inline caches.
    pub caches: bool,
    /// Whether host types may be defined. If so, a property or an operator may assign any global.
    pub host_objects: bool,
    /// Whether an interrupt or a failure of the output runs `finally` blocks before it ends a call.
    pub cancels_on_stop: bool,
    /// The clock that measures pauses, if not the system's.
    pub timer: Option<fn() -> std::time::Duration>,
    /// The seed for the hashes of map keys, if not a random one.
    pub hash_seed: Option<u64>,
    pub jit: JitOptions,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            heap: Config::default(),
            max_depth: 200_000,
            match_dispatch: false,
            fusion: true,
            caches: true,
            host_objects: true,
            cancels_on_stop: false,
            timer: None,
            hash_seed: None,
            jit: JitOptions::default(),
        }
    }
}
