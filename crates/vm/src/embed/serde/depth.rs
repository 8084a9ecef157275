//! How far a conversion has recursed.

use super::failure::Result;
use crate::embed::convert::{MAX_NESTING, deeper};

#[derive(Clone, Copy, Default)]
pub(super) struct Depth {
    containers: usize,
    /// Options and newtypes, which take native stack but add no level to the script's data.
    wrappers: usize,
}

impl Depth {
    pub fn in_container(self) -> Result<Depth> {
        Ok(Depth { containers: deeper(self.containers, MAX_NESTING)?, ..self })
    }

    pub fn in_wrapper(self) -> Result<Depth> {
        Ok(Depth { wrappers: deeper(self.wrappers, 2 * MAX_NESTING)?, ..self })
    }
}
