//! Fields, and the members of modules.

use cheney_gc::raw::{Header, Object, Word, WordIndex};

use super::*;
use crate::runtime::code::{Field, Found};
use crate::runtime::object::array::follow;
use crate::runtime::object::dictionary::search;
use crate::runtime::value::Bits;

/// What the operation's table holds for the header of `object`.
#[inline(always)]
pub(super) unsafe fn look_up(registers: &Registers, object: Object) -> Option<Found> {
    // SAFETY: the object is current, and the operation's code owns the table and is live.
    unsafe { registers.operation().table().get(object.header()) }
}

#[inline(always)]
unsafe fn add_field(
    registers: &mut Registers,
    instance: Object,
    (word, header): (WordIndex, Header),
    value: Word,
) -> Option<Flow> {
    // SAFETY: the cache matched the instance's shape. The child shape has the same capacity, so the
    // instance has `word`, and the new header describes the same size.
    unsafe {
        let edit = registers.heap().try_edit(instance, WordIndex::HEADER, word.0 + 1)?;
        require(registers.heap().try_store_in(edit, word, value))?;
        edit.set_header(header);
    }
    Some(Flow::Next)
}

handlers! {
    fn GetField(r) {
        r.give(r.cached::<F>()?.get(r.found().word()))
    }

    fn GetOverflow(r) {
        let (array, item) = r.found().overflow();
        r.give(follow(r.cached::<F>()?, array).get(item))
    }

    fn GetMember(r) {
        r.cached::<F>()?;
        r.give(*r.root_value(r.found().root_value()))
    }

    fn GetAnyField(r) {
        let instance = object(r.left::<F>())?;
        let field = look_up(r, instance)?.field();
        if let Field::Inline(word) = field {
            return r.give(instance.get(word));
        }
        std::hint::cold_path();
        match field {
            Field::Overflow { array, item } => r.give(follow(instance, array).get(item)),
            Field::InDictionary { dictionary, number } => {
                let dictionary = follow(instance, dictionary);
                let (word, _) = search(dictionary, number).filter(|&(_, is_there)| is_there)?;
                r.give(dictionary.get(word + 1))
            }
            Field::Inline(_) | Field::Added { .. } => None,
        }
    }

    fn SetField(r) {
        r.store(r.cached::<F>()?, r.found().word(), r.right::<F>())
    }

    fn SetOverflow(r) {
        let (array, item) = r.found().overflow();
        r.store(follow(r.cached::<F>()?, array), item, r.right::<F>())
    }

    fn AddField(r) {
        add_field(r, r.cached::<F>()?, r.found().added(), r.right::<F>())
    }

    fn SetAnyField(r) {
        let (instance, value) = (object(r.left::<F>())?, r.right::<F>());
        match look_up(r, instance)?.field() {
            Field::Inline(word) => r.store(instance, word, value),
            Field::Added { word, header } => add_field(r, instance, (word, header), value),
            Field::Overflow { array, item } => {
                std::hint::cold_path();
                r.store(follow(instance, array), item, value)
            }
            Field::InDictionary { dictionary, number } => {
                std::hint::cold_path();
                let dictionary = follow(instance, dictionary);
                let (word, _) = search(dictionary, number)?;
                let edit = r.heap().try_edit(dictionary, word, 2)?;
                require(r.heap().try_store_in(edit, word + 1, value))?;
                edit.set(word, Word::from_count(number));
                Some(Flow::Next)
            }
        }
    }
}
