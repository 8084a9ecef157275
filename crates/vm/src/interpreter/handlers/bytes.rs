//! Reading, writing and adding one byte of `Bytes`.

use cheney_gc::raw::{Object, WORD, Word};

use super::indexes::index;
use super::*;
use crate::runtime::object::array::{FIRST, follow};
use crate::runtime::object::{bytes, kind};
use crate::runtime::value::{Bits, NIL, whole};

/// The byte at an index, as a number.
#[inline(always)]
pub(super) unsafe fn byte_at(source: Object, index: usize) -> Word {
    // SAFETY: the caller has checked that `source` is bytes, and that `index` is below its length.
    let byte = unsafe { *follow(source, bytes::STORE).word(FIRST).cast::<u8>().add(index) };
    Word(f64::from(byte).to_bits())
}

/// Stores `value` at `index` of `store`. Bails out unless it is a byte.
#[inline(always)]
unsafe fn put(registers: &Registers, store: Object, index: usize, value: Word) -> Option<()> {
    let (byte, word) = (u8::try_from(whole(value.float())?).ok()?, FIRST + index / WORD);
    // SAFETY: the caller has checked that the store has room for that index.
    unsafe {
        *registers.heap().try_edit(store, word, 1)?.word(word).cast::<u8>().add(index % WORD) = byte
    };
    Some(())
}

handlers! {
    fn GetByte(r) {
        let source = object_with(r.left::<F>(), kind::BYTES)?;
        r.give(byte_at(source, index::<F>(r, source.get(bytes::LENGTH).count())?))
    }

    fn SetByte(r) {
        let target = object_with(r.left::<F>(), kind::BYTES)?;
        let index = index::<F>(r, target.get(bytes::LENGTH).count())?;
        put(r, follow(target, bytes::STORE), index, *r.slot(r.operation().stored()))?;
        Some(Flow::Next)
    }

    /// Bytes past the length are never read, so it is harmless to bail out after storing the byte.
    fn PushByte(r) {
        let target = object_with(r.left::<F>(), kind::BYTES)?;
        let (store, length) = (follow(target, bytes::STORE), target.get(bytes::LENGTH).count());
        require(length < store.long_layout().raw())?;
        put(r, store, length, *r.base().add(1))?;
        let edit = r.heap().try_edit(target, bytes::LENGTH, 1)?;
        r.spend()?;
        edit.set(bytes::LENGTH, Word::from_count(length + 1));
        r.give(NIL)
    }
}
