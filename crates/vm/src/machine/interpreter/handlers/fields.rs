//! Fields.
//!
//! A cache's constant has two halves. The low one is the word of the instance to use. The high one
//! is zero; or the word of the overflow array, doubled; or the header that adding the field gives
//! the instance, which is odd.

use cheney_gc::raw::{Header, Object, Word, WordIndex};

use super::*;
use crate::machine::interpreter::Operation;
use crate::machine::interpreter::code::Way;
use crate::machine::object::array::follow;

/// What the operation's table holds for an object.
#[inline(always)]
pub(super) unsafe fn look_up(registers: &Registers, object: Object) -> Option<Word> {
    let operation = registers.operation();
    let table = std::ptr::with_exposed_provenance::<Way>(operation.constant.0 as usize);
    // SAFETY: the contract. The mask is less than the table's length.
    unsafe {
        let way = &*table.add(Way::index(object.header(), operation.key, operation.extra));
        require(way.key == object.header().0)?;
        Some(way.constant)
    }
}

/// The array and the word of a field in the overflow.
#[inline(always)]
unsafe fn overflow_place(instance: Object, constant: Word) -> (Object, WordIndex) {
    let (word, doubled) = Operation::halves(constant);
    // SAFETY: the contract. An instance of this shape has an array there.
    (unsafe { follow(instance, WordIndex(word)) }, WordIndex(doubled as usize / 2))
}

#[inline(always)]
unsafe fn get_overflow(instance: Object, constant: Word) -> Word {
    // SAFETY: the contract. The array has that word.
    unsafe {
        let (array, index) = overflow_place(instance, constant);
        array.get(index)
    }
}

#[inline(always)]
unsafe fn add_field(
    registers: &mut Registers,
    instance: Object,
    constant: Word,
    value: Word,
) -> Option<Flow> {
    let (word, header) = Operation::halves(constant);
    // SAFETY: the contract. A shape has the same capacity as its parent.
    unsafe {
        let edit = registers.heap().try_edit(instance, WordIndex::HEADER, word + 1)?;
        require(registers.heap().try_store_in(edit, WordIndex(word), value))?;
        edit.set_header(Header(header));
    }
    Some(Flow::Next)
}

handlers! {
    fn GetField(r) {
        r.give(r.cached::<F>()?.get(WordIndex(r.operation().constant.0 as usize)))
    }

    fn GetOverflow(r) {
        r.give(get_overflow(r.cached::<F>()?, r.operation().constant))
    }

    /// Of a module. The constant is a cell.
    fn GetMember(r) {
        r.cached::<F>()?;
        r.give(*r.cell(r.operation().constant.0 as u32))
    }

    fn GetAnyField(r) {
        let instance = object(r.left::<F>())?;
        let constant = look_up(r, instance)?;
        if u32::try_from(constant.0).is_ok() {
            return r.give(instance.get(WordIndex(constant.0 as usize)));
        }
        std::hint::cold_path();
        r.give(get_overflow(instance, constant))
    }

    fn SetField(r) {
        r.store(r.cached::<F>()?, WordIndex(r.operation().constant.0 as usize), r.right::<F>())
    }

    fn SetOverflow(r) {
        let (array, index) = overflow_place(r.cached::<F>()?, r.operation().constant);
        r.store(array, index, r.right::<F>())
    }

    fn AddField(r) {
        add_field(r, r.cached::<F>()?, r.operation().constant, r.right::<F>())
    }

    fn SetAnyField(r) {
        let (instance, value) = (object(r.left::<F>())?, r.right::<F>());
        let constant = look_up(r, instance)?;
        let (word, high) = Operation::halves(constant);
        if high % 2 == 1 {
            return add_field(r, instance, constant, value);
        }
        let mut place = (instance, WordIndex(word));
        if high != 0 {
            std::hint::cold_path();
            place = overflow_place(instance, constant);
        }
        r.store(place.0, place.1, value)
    }
}
