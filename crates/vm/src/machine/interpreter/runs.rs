//! The runs of ops that one handler does in a single dispatch.
//!
//! Any ops may be listed, so this is a matter of speed alone. These are the sequences that ran
//! most often over the programs in `programs/`, each program counting equally. The first that
//! matches is used, so the longer ones come first.

/// Hands a macro its own arguments, followed by the runs.
macro_rules! with_runs {
    ($callback:ident, $($arguments:tt)*) => { $callback! { $($arguments)* runs {
        [AddSK LoopIfLessAK]
        [AddSK LoopIfLessAS]
        [MoveS MoveS]
    } } };
}

pub(super) use with_runs;
