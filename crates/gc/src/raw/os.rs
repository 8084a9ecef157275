//! Memory from the system. Every call to the operating system is in this file.

use std::alloc::{self, Layout};
use std::ops::Range;
use std::ptr;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::WORD;
use super::pool::{Memory, Pool};

/// Smaller blocks come from the allocator, which is quicker. A process's mappings are also limited.
const SMALLEST_MAPPING: usize = 256 << 10;

/// The size of a huge page where they are used.
pub(super) const HUGE_PAGE: usize = 2 << 20;

/// The granularity at which steps release pages. It is a multiple of every page size.
pub(super) const MIN_RELEASE: usize = 64 << 10;

/// The unit in which pages move between blocks. The system can only move a range that lies in one
/// of its mappings, and each move splits those, so every move is of one aligned chunk.
pub(super) const CHUNK: usize = 2 * HUGE_PAGE;

/// Whether memory costs nothing until it is touched.
pub(super) const HAS_MAPPINGS: bool = pages::AVAILABLE;

/// Whether this is WebAssembly, whose memory never shrinks. All blocks then come from [`pool`].
pub(super) const IS_LINEAR: bool = cfg!(target_arch = "wasm32");

/// A run of memory whose addresses fit in a reference.
#[derive(Debug, Default)]
pub(super) struct Block {
    start: usize,
    bytes: usize,
    mapped: bool,
}

impl Block {
    /// Takes memory whose contents are undefined, or returns `None` if the system refuses.
    pub(super) fn new(bytes: usize, huge_pages: bool) -> Option<Block> {
        if bytes == 0 {
            return Some(Block::default());
        }
        let layout = Layout::from_size_align(bytes, WORD).ok()?;
        let mapped = pages::AVAILABLE && bytes >= SMALLEST_MAPPING;
        let start = if IS_LINEAR {
            pool().take(layout.pad_to_align().size())?
        } else if mapped {
            pages::map(bytes, huge_pages)?
        } else {
            // SAFETY: the layout's size is not zero.
            ptr::NonNull::new(unsafe { alloc::alloc(layout) })?.as_ptr().expose_provenance()
        };
        let block = Block { start, bytes, mapped };
        ((start as u64 + bytes as u64) >> 48 == 0).then_some(block)
    }

    pub(super) fn start(&self) -> usize {
        self.start
    }

    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }

    /// The block's range in the pool.
    fn run(&self) -> Range<usize> {
        self.start..self.start + self.bytes.next_multiple_of(WORD)
    }

    /// Whether a new block reads as zeros.
    pub(super) fn starts_zeroed(&self) -> bool {
        self.mapped
    }

    /// Resizes the block and keeps its contents, or returns false. A growing block may move.
    pub(super) fn resize(&mut self, bytes: usize) -> bool {
        if IS_LINEAR && self.bytes > 0 && bytes > 0 {
            let has_resized = pool().resize(self.run(), bytes.next_multiple_of(WORD));
            self.bytes = if has_resized { bytes } else { self.bytes };
            return has_resized;
        }
        if !self.mapped || bytes == 0 {
            return false;
        }
        asan_unpoison(self.start, self.bytes);
        // SAFETY: the range is this block's mapping.
        let Some(start) = (unsafe { pages::remap(self.start, self.bytes, bytes) }) else {
            return false;
        };
        self.start = start;
        self.bytes = bytes;
        (start as u64 + bytes as u64) >> 48 == 0
    }

    /// Resizes two pool blocks to `bytes` each, and returns whether it could. `loose` may move and
    /// lose its contents. `fixed` stays in place, and so may keep its old size.
    pub(super) fn resize_pair(fixed: &mut Block, loose: &mut Block, bytes: usize) -> bool {
        assert!(IS_LINEAR && fixed.bytes > 0 && loose.bytes > 0 && bytes.is_multiple_of(WORD));
        let Some(runs) = pool().resize_pair([fixed.run(), loose.run()], bytes) else {
            return false;
        };
        for (block, run) in [fixed, loose].into_iter().zip(runs) {
            (block.start, block.bytes) = (run.start, run.len());
        }
        true
    }

    /// Faults in the pages between two offsets at once, which is quicker than one by one.
    pub(super) fn populate(&mut self, offsets: Range<usize>) {
        if self.mapped {
            pages::populate(self.start + offsets.start, self.start + offsets.end.min(self.bytes));
        }
    }

    /// Moves the pages of the chunk at `from` to the chunk at `to` in `other`, and returns whether
    /// it could. Both chunks stay usable. Afterwards neither block can be resized.
    ///
    /// # Safety
    /// Nothing in either chunk is still needed.
    pub(super) unsafe fn move_chunk(&mut self, from: usize, other: &mut Block, to: usize) -> bool {
        assert!(from + CHUNK <= self.bytes && to + CHUNK <= other.bytes);
        // SAFETY: each chunk lies in its block's mapping, and the caller is done with both.
        self.mapped
            && other.mapped
            && unsafe { pages::move_chunk(self.start + from, other.start + to) }
    }

    /// Releases the pages between two offsets, where that can be done. They stay usable.
    ///
    /// # Safety
    /// Nothing there is still needed.
    pub(super) unsafe fn release(&mut self, offsets: Range<usize>) {
        if self.mapped {
            // SAFETY: the range lies in this block's mapping, and the caller is done with it.
            unsafe { pages::release(self.start + offsets.start, self.start + offsets.end) }
        }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        asan_unpoison(self.start, self.bytes);
        if IS_LINEAR {
            pool().give(self.run());
        } else if self.mapped {
            // SAFETY: `new` mapped this range, and nothing else unmaps it.
            unsafe { pages::unmap(self.start, self.bytes) }
        } else if self.bytes > 0 {
            // SAFETY: `new` checked this layout, and allocated with it.
            unsafe {
                let layout = Layout::from_size_align_unchecked(self.bytes, WORD);
                alloc::dealloc(ptr::with_exposed_provenance_mut(self.start), layout);
            }
        }
    }
}

#[cfg(all(any(target_os = "linux", target_os = "android"), not(feature = "portable"), not(miri)))]
mod pages {
    use super::{CHUNK, HUGE_PAGE, ptr};

    pub const AVAILABLE: bool = true;
    const PROTECTION: libc::c_int = libc::PROT_READ | libc::PROT_WRITE;
    const ANONYMOUS: libc::c_int = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;

    fn page_size() -> usize {
        // SAFETY: `sysconf` has no preconditions, and always knows the page size.
        unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
    }

    pub fn map(bytes: usize, huge_pages: bool) -> Option<usize> {
        let bytes = bytes.checked_next_multiple_of(page_size())?;
        // Aligned pages can be huge, and can be moved a whole page table at a time.
        let is_aligned = bytes >= CHUNK;
        let padded = bytes.checked_add(if is_aligned { HUGE_PAGE } else { 0 })?;
        // SAFETY: an anonymous mapping at an address of the system's choice disturbs nothing.
        let mapping = unsafe { libc::mmap(ptr::null_mut(), padded, PROTECTION, ANONYMOUS, -1, 0) };
        if mapping == libc::MAP_FAILED {
            return None;
        }
        let first = mapping.expose_provenance();
        if !is_aligned {
            return Some(first);
        }
        let start = first.next_multiple_of(HUGE_PAGE);
        // SAFETY: the padding on each side is whole pages of the new mapping. The advice changes
        // no contents, and a system without huge pages just refuses it.
        unsafe {
            unmap(first, start - first);
            unmap(start + bytes, first + padded - (start + bytes));
            if huge_pages {
                libc::madvise(ptr::with_exposed_provenance_mut(start), bytes, libc::MADV_HUGEPAGE);
            }
        }
        Some(start)
    }

    pub unsafe fn remap(start: usize, before: usize, after: usize) -> Option<usize> {
        if before.div_ceil(page_size()) == after.div_ceil(page_size()) {
            return Some(start);
        }
        let old = ptr::with_exposed_provenance_mut(start);
        // SAFETY: the caller owns the mapping, and takes the new one in its place.
        let new = unsafe { libc::mremap(old, before, after, libc::MREMAP_MAYMOVE) };
        (new != libc::MAP_FAILED).then(|| new.expose_provenance())
    }

    pub unsafe fn move_chunk(from: usize, to: usize) -> bool {
        /// `MREMAP_DONTUNMAP`, which Linux has had since 5.7. An older system refuses it at once.
        const KEEP_MAPPED: libc::c_int = 4;
        let [from, to] = [from, to].map(ptr::with_exposed_provenance_mut::<libc::c_void>);
        let flags = libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED | KEEP_MAPPED;
        // SAFETY: the caller owns both chunks, and is done with their contents.
        if unsafe { libc::mremap(from, CHUNK, CHUNK, flags, to) } != libc::MAP_FAILED {
            return true;
        }
        if std::io::Error::last_os_error().raw_os_error() != Some(libc::ENOMEM) {
            return false;
        }
        // A system that is out of memory can fail after it has unmapped the target, which `msync`
        // detects. A heap with a hole in it could not go on.
        // SAFETY: neither call disturbs a mapping, as the address is only a hint to `mmap`.
        let is_mapped = unsafe {
            libc::msync(to, CHUNK, libc::MS_ASYNC) == 0
                || libc::mmap(to, CHUNK, PROTECTION, ANONYMOUS, -1, 0) == to
        };
        assert!(is_mapped, "the system has taken back a part of the heap");
        false
    }

    pub unsafe fn unmap(start: usize, bytes: usize) {
        if bytes > 0 {
            // SAFETY: the caller owns every page that the range touches.
            unsafe { libc::munmap(ptr::with_exposed_provenance_mut(start), bytes) };
        }
    }

    pub fn populate(start: usize, end: usize) {
        /// `MADV_POPULATE_WRITE`, which Linux has had since 5.14.
        const POPULATE: libc::c_int = 23;
        let start = start.next_multiple_of(page_size());
        if start < end {
            // SAFETY: it changes no contents, and an older system just refuses it.
            unsafe {
                libc::madvise(ptr::with_exposed_provenance_mut(start), end - start, POPULATE)
            };
        }
    }

    pub unsafe fn release(start: usize, end: usize) {
        let start = start.next_multiple_of(page_size());
        if start < end {
            let address = ptr::with_exposed_provenance_mut(start);
            // SAFETY: the caller owns these pages up to the end of the last, and is done with
            // their contents. If the system refuses, they merely stay resident.
            unsafe { libc::madvise(address, end - start, libc::MADV_DONTNEED) };
        }
    }
}

#[cfg(not(all(
    any(target_os = "linux", target_os = "android"),
    not(feature = "portable"),
    not(miri)
)))]
mod pages {
    pub const AVAILABLE: bool = false;

    pub fn map(_: usize, _: bool) -> Option<usize> {
        None
    }

    pub unsafe fn remap(_: usize, _: usize, _: usize) -> Option<usize> {
        None
    }

    pub unsafe fn move_chunk(_: usize, _: usize) -> bool {
        false
    }

    pub unsafe fn unmap(_: usize, _: usize) {}

    pub fn populate(_: usize, _: usize) {}

    pub unsafe fn release(_: usize, _: usize) {}
}

/// The instance's linear memory. Other targets have none.
pub(super) struct Linear;

#[cfg(target_arch = "wasm32")]
impl Memory for Linear {
    fn end(&self) -> usize {
        std::arch::wasm32::memory_size::<0>().saturating_mul(Linear::PAGE)
    }

    fn grow(&mut self, bytes: usize) -> Option<Range<usize>> {
        // A failure gives `usize::MAX` as the first page.
        let pages = bytes.div_ceil(Linear::PAGE);
        let start = std::arch::wasm32::memory_grow::<0>(pages).checked_mul(Linear::PAGE)?;
        Some(start..start.checked_add(pages * Linear::PAGE)?)
    }
}

#[cfg(not(target_arch = "wasm32"))]
impl Memory for Linear {
    fn end(&self) -> usize {
        0
    }

    fn grow(&mut self, _: usize) -> Option<Range<usize>> {
        None
    }
}

impl Linear {
    const PAGE: usize = 64 << 10;
}

pub(super) fn pool() -> MutexGuard<'static, Pool<Linear>> {
    static POOL: Mutex<Pool<Linear>> = Mutex::new(Pool::new(Linear));
    POOL.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Whether the system would supply `bytes` now. In WebAssembly this asks Rust's allocator, which
/// then keeps the memory. It asks a page at a time, so that the allocator uses its free pages
/// first.
pub(super) fn system_has(bytes: usize) -> bool {
    if !IS_LINEAR {
        return Block::new(bytes, false).is_some();
    }
    let count = bytes.div_ceil(Linear::PAGE);
    let mut pieces = Vec::<Vec<u8>>::new();
    pieces.try_reserve_exact(count).is_ok()
        && (0..count).all(|_| {
            let piece = pieces.push_mut(Vec::new());
            std::hint::black_box(piece).try_reserve_exact(Linear::PAGE).is_ok()
        })
}

/// Has the C library's allocator hand back the free pages that it keeps, where it can.
pub(super) fn trim_allocator() {
    #[cfg(all(target_os = "linux", target_env = "gnu", not(miri)))]
    // SAFETY: it has no preconditions, and touches only memory that is free.
    unsafe {
        libc::malloc_trim(0);
    }
}

/// Has the C library's allocator merge the small blocks that have been freed. It puts that off until
/// a larger request, and then takes tens of milliseconds if a million have built up.
pub(super) fn merge_freed_blocks() {
    let mut request = Vec::<u8>::new();
    let _ = request.try_reserve(4096);
    std::hint::black_box(request);
}

/// Asks the processor to start loading an address, which need not be valid.
#[inline(always)]
pub(super) fn prefetch(_address: usize) {
    #[cfg(all(target_arch = "x86_64", not(miri)))]
    // SAFETY: a prefetch never faults, and every x86-64 processor has the instruction.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(ptr::without_provenance(_address));
    }
}

#[cfg(cheney_asan)]
unsafe extern "C" {
    safe fn __asan_poison_memory_region(start: usize, bytes: usize);
    safe fn __asan_unpoison_memory_region(start: usize, bytes: usize);
}

/// Makes AddressSanitizer report any use of a range, in a build with `--cfg cheney_asan`.
#[inline(always)]
pub(super) fn asan_poison(_start: usize, _bytes: usize) {
    #[cfg(cheney_asan)]
    __asan_poison_memory_region(_start, _bytes);
}

/// Undoes [`asan_poison`].
#[inline(always)]
pub(super) fn asan_unpoison(_start: usize, _bytes: usize) {
    #[cfg(cheney_asan)]
    __asan_unpoison_memory_region(_start, _bytes);
}
