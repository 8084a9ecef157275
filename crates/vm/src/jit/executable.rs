//! Memory that holds machine code. It is never writable and executable at once.

use std::io;
use std::ops::Range;

use memmap2::{Mmap, MmapMut};

pub(super) struct Executable(Mmap);

impl Executable {
    /// Maps a copy of `code`. Fails where the system refuses executable memory.
    pub fn new(code: &[u8]) -> io::Result<Executable> {
        let mut memory = MmapMut::map_anon(code.len())?;
        memory.copy_from_slice(code);
        let memory = memory.make_exec()?;
        #[cfg(target_arch = "aarch64")]
        // SAFETY: the range is that of the mapping, which can be read.
        if !unsafe {
            clear_cache::clear_cache(memory.as_ptr_range().start, memory.as_ptr_range().end)
        } {
            return Err(io::Error::other("the instruction cache could not be flushed"));
        }
        Ok(Executable(memory))
    }

    pub fn addresses(&self) -> Range<usize> {
        let start = self.0.as_ptr().expose_provenance();
        start..start + self.0.len()
    }

    /// The memory that the mapping takes, allowing for pages of up to 16 KiB.
    pub fn cost(&self) -> usize {
        self.0.len().next_multiple_of(if cfg!(target_arch = "aarch64") { 16_384 } else { 4096 })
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
