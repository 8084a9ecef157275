//! Host objects whose Rust values are `Copy`, and so can live in the heap itself.
//!
//! ```text
//! header | extent | the Rust value, as raw bytes
//! ```
//!
//! Such an object needs no entry in the side table and no destructor, and a fork copies it with the
//! heap. A `Copy` type has no interior mutability, so each change goes through the write barrier.

use std::any::TypeId;
use std::ops::Range;

use cheney_gc::raw::{Fresh, Layout, Object, WORD, WordIndex};

use super::HostTypeId;
use crate::runtime::descriptors::Entry;
use crate::runtime::value::NIL;
use crate::runtime::{Result, Runtime, Slot, Val};

const VALUE: WordIndex = WordIndex::FIRST_LONG_SLOT;

/// The type of the values that a host type's objects hold. It is `Copy`, and a word is aligned
/// enough for it.
#[derive(Clone, Copy)]
pub(crate) struct Inline(TypeId);

impl Inline {
    pub fn of<T: Copy + Send + 'static>() -> Inline {
        const { assert!(align_of::<T>() <= WORD, "an inline type's alignment must be at most 8") };
        Inline(TypeId::of::<T>())
    }
}

/// Whether `entry` is that of a host type whose objects each hold a `T`.
#[inline(always)]
fn holds<T: 'static>(entry: Option<&Entry>) -> bool {
    // A type with a destructor is not `Copy`, so for those this is a constant.
    !std::mem::needs_drop::<T>()
        && matches!(entry, Some(Entry::Host(host)) if host.inline.is_some_and(|it| it.0 == TypeId::of::<T>()))
}

fn bytes_of<T>() -> Range<usize> {
    VALUE.0 * WORD..VALUE.0 * WORD + size_of::<T>()
}

impl<'m> Val<'m> {
    #[inline(always)]
    fn inline_object<T: 'static>(self) -> Option<Object> {
        self.word().object().filter(|_| holds::<T>(self.entry()))
    }

    /// The Rust value in the object, if its type is `T`.
    #[inline(always)]
    pub fn inline_data<T: 'static>(self) -> Option<&'m T> {
        // SAFETY: `fill` wrote an aligned `T` there. Nothing can move or change it while the
        // runtime is borrowed.
        self.inline_object::<T>().map(|object| unsafe { &*object.word(VALUE).cast() })
    }

    /// A copy of [`Val::inline_data`].
    pub fn inline_copy<T: 'static>(self) -> Option<T> {
        // SAFETY: there is an `Inline` for `T`, so it is `Copy`.
        self.inline_data().map(|data| unsafe { std::ptr::read(data) })
    }
}

impl Runtime {
    /// The Rust value in an object, if its type is `T`.
    #[inline(always)]
    pub fn inline_data_mut<T: 'static>(&mut self, object: Slot) -> Option<&mut T> {
        let object = self.get(object).inline_object::<T>()?;
        // SAFETY: the object is current and has an aligned `T` in those bytes. The write is logged,
        // and nothing can collect while the heap is borrowed.
        Some(unsafe { &mut *self.heap.bytes_mut(object, bytes_of::<T>()).as_mut_ptr().cast() })
    }

    /// Whether the objects of a host type each hold a `T`.
    #[inline(always)]
    pub fn is_inline<T: 'static>(&self, of: HostTypeId) -> bool {
        holds::<T>(self.realm.descriptors.get(of.0))
    }

    /// Pushes an object that holds `data`. Panics unless its type [is inline](Runtime::is_inline).
    #[inline(always)]
    pub fn push_inline<T: 'static>(&mut self, of: HostTypeId, data: T) -> Result<Slot> {
        assert!(self.is_inline::<T>(of));
        let fresh = self.allocate_sized(Layout::long(of.0, 0, size_of::<T>()))?;
        // SAFETY: the object was just made, for a `T`.
        Ok(unsafe { self.fill(fresh, data) })
    }

    /// Like [`Runtime::push_inline`], but it gives `data` back rather than collect or panic.
    #[inline(always)]
    pub fn try_push_inline<T: 'static>(
        &mut self,
        of: HostTypeId,
        data: T,
    ) -> std::result::Result<Slot, T> {
        let layout = Layout::long(of.0, 0, size_of::<T>()).filter(|_| self.is_inline::<T>(of));
        match layout.and_then(|layout| self.heap.try_allocate(layout, NIL)) {
            // SAFETY: the object was just made, for a `T`.
            Some(fresh) => Ok(unsafe { self.fill(fresh, data) }),
            None => Err(data),
        }
    }

    /// # Safety
    /// `fresh` is still fresh, and its type is one whose objects hold a `T`.
    #[inline(always)]
    unsafe fn fill<T>(&self, fresh: Fresh, data: T) -> Slot {
        // SAFETY: the raw bytes have the size of a `T`, and start at a word.
        unsafe {
            fresh.word(VALUE).cast::<T>().write(data);
            self.realm.stack.push(fresh.reference())
        }
    }
}
