//! Memory that holds machine code. It is never writable and executable at once.

use std::hash::BuildHasher;
use std::io;
use std::ops::Range;

use foldhash::quality::FixedState;
use memmap2::{Mmap, MmapMut};

const PAGE: usize = 4096;
const CACHE_LINE: usize = 64;

pub(super) struct Executable {
    memory: Mmap,
    /// Where the code is in the mapping.
    offsets: Range<usize>,
}

impl Executable {
    /// Maps a copy of `code`. Fails where the system refuses executable memory.
    pub fn new(code: &[u8]) -> io::Result<Executable> {
        let mut memory = MmapMut::map_anon(code.len().next_multiple_of(PAGE))?;
        // If all units started at the start of a page, they would compete for the same few entries of
        // the processor's caches and predictors. So the page's number picks one of the spare lines.
        let choices = (memory.len() - code.len()) / CACHE_LINE + 1;
        let hash = FixedState::default().hash_one(memory.as_ptr().addr() / PAGE);
        let start = hash as usize % choices * CACHE_LINE;
        let offsets = start..start + code.len();
        memory[offsets.clone()].copy_from_slice(code);
        let memory = memory.make_exec()?;
        #[cfg(target_arch = "aarch64")]
        // SAFETY: the range is that of the mapping, which can be read.
        if !unsafe {
            clear_cache::clear_cache(memory.as_ptr_range().start, memory.as_ptr_range().end)
        } {
            return Err(io::Error::other("the instruction cache could not be flushed"));
        }
        Ok(Executable { memory, offsets })
    }

    pub fn addresses(&self) -> Range<usize> {
        let first = self.memory.as_ptr().expose_provenance();
        first + self.offsets.start..first + self.offsets.end
    }

    /// The memory that the mapping takes, allowing for pages of up to 16 KiB.
    pub fn cost(&self) -> usize {
        self.memory.len().next_multiple_of(if cfg!(target_arch = "aarch64") {
            16_384
        } else {
            PAGE
        })
    }
}

/// Makes this thread see code that another has written.
pub(super) fn synchronise() {
    #[cfg(target_arch = "aarch64")]
    // SAFETY: the instruction only empties this processor's pipeline.
    unsafe {
        std::arch::asm!("isb", options(nostack, preserves_flags));
    }
}
