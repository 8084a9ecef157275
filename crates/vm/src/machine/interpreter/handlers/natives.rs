//! The common cases of the library's busiest functions.
//!
//! Each does just what its function would, for the one unit of fuel that a call costs, and leaves
//! anything else to that function.

use cheney_gc::raw::Word;

use super::indexes::get_entry;
use super::variables::new_record;
use super::*;
use crate::machine::object::array::{FIRST, follow};
use crate::machine::object::{kind, list, map, text};
use crate::machine::value::{ABSENT, Bits, FALSE, NIL, whole};

#[inline(always)]
unsafe fn argument(registers: &Registers, index: usize) -> Word {
    // SAFETY: the contract. The op was chosen for a site with that many arguments.
    unsafe { *registers.base().add(1 + index) }
}

/// An argument, or `nil` if the site has too few.
#[inline(always)]
pub(super) unsafe fn optional_argument(registers: &Registers, index: usize) -> Word {
    // SAFETY: the contract, and the count is checked.
    unsafe {
        if index < registers.operation().count().into() { argument(registers, index) } else { NIL }
    }
}

/// Pays for the call, and finishes with its result.
#[inline(always)]
unsafe fn answer(registers: &mut Registers, result: Word) -> Option<Flow> {
    registers.spend()?;
    // SAFETY: the contract.
    unsafe { registers.give(result) }
}

/// A function of `math` or `bits` on numbers other than NaN, which gives such a number or nothing.
#[inline(always)]
unsafe fn compute<F: Operands, const N: usize>(
    registers: &mut Registers,
    function: impl FnOnce([f64; N]) -> Option<f64>,
) -> Option<Flow> {
    // SAFETY: the contract.
    unsafe {
        registers.cached::<F>()?;
        let numbers = std::array::from_fn(|index| argument(registers, index).float());
        require(!numbers.iter().any(|number: &f64| number.is_nan()))?;
        answer(registers, Word(function(numbers)?.to_bits()))
    }
}

/// A function of `bits` on integers that are in range.
#[inline(always)]
unsafe fn compute_bits<F: Operands>(
    registers: &mut Registers,
    function: impl FnOnce(u32, u32) -> Option<u32>,
) -> Option<Flow> {
    let unsigned = |number| u32::try_from(whole(number)?).ok();
    // SAFETY: the contract.
    unsafe {
        compute::<F, 2>(registers, |[a, b]| function(unsigned(a)?, unsigned(b)?).map(f64::from))
    }
}

fn count(count: usize) -> Word {
    Word((count as i64 as f64).to_bits())
}

handlers! {
    /// Of a list, a map or a string, whichever the cache is for.
    fn Length(r) {
        let object = object(r.left::<F>())?;
        let length = match object.header() {
            kind::LIST => (*object.word(list::LENGTH)).count(),
            kind::TEXT | kind::PREFIX => text::size(object).characters,
            kind::MAP => (*object.word(map::LENGTH)).count(),
            _ => return None,
        };
        answer(r, count(length))
    }

    fn Push(r) {
        let list = object_with(r.left::<F>(), kind::LIST)?;
        let (array, length) = (follow(list, list::ARRAY), (*list.word(list::LENGTH)).count());
        require(length < array.long_layout().slots())?;
        r.require_fuel()?;
        let edit = r.heap().try_edit(list, list::LENGTH, 1)?;
        r.store(array, FIRST + length, argument(r, 0))?;
        edit.set(list::LENGTH, Word::from_count(length + 1));
        answer(r, NIL)
    }

    fn Pop(r) {
        let list = object_with(r.left::<F>(), kind::LIST)?;
        let last = (*list.word(list::LENGTH)).count().checked_sub(1)?;
        r.require_fuel()?;
        let items = r.heap().try_edit(follow(list, list::ARRAY), FIRST + last, 1)?;
        r.heap().try_edit(list, list::LENGTH, 1)?.set(list::LENGTH, Word::from_count(last));
        answer(r, items.word(FIRST + last).replace(NIL))
    }

    fn Has(r) {
        // No value has these bits, as they are a NaN that is not the canonical one.
        const MISSING: Word = Word(FALSE.0 - 8);
        let value = get_entry(r.machine, object_with(r.left::<F>(), kind::MAP)?, argument(r, 0), MISSING);
        require(value != ABSENT)?;
        answer(r, Word::boolean(value != MISSING))
    }

    fn Get(r) {
        let map = object_with(r.left::<F>(), kind::MAP)?;
        let value = get_entry(r.machine, map, argument(r, 0), optional_argument(r, 1));
        require(value != ABSENT)?;
        answer(r, value)
    }

    /// Of a string that is one ASCII character.
    fn Ord(r) {
        r.cached::<F>()?;
        let string = object_with(argument(r, 0), kind::TEXT)?;
        let &[code] = text::bytes(string) else { return None };
        answer(r, count(code.into()))
    }

    /// Between small integers, whose difference is exact.
    fn NewRange(r) {
        r.cached::<F>()?;
        let last = usize::from(r.operation().count()) - 1;
        let (start, end) = (if last == 0 { Word(0) } else { argument(r, 0) }, argument(r, last));
        let small = |bound: Word| i32::try_from(whole(bound.float())?).ok().map(i64::from);
        let length = (small(end)? - small(start)?).max(0) as f64;
        r.require_fuel()?;
        let range = new_record(r, kind::RANGE, [start, end, count(1), Word(length.to_bits())])?;
        answer(r, range.reference())
    }

    fn Sqrt(r) {
        compute::<F, 1>(r, |[x]| (x >= 0.0).then(|| x.sqrt()))
    }

    /// Not every processor has an instruction for it, so it adds and takes away 2^52, which rounds.
    fn Floor(r) {
        const ROUNDER: f64 = (1_u64 << 52) as f64;
        compute::<F, 1>(r, |[x]| {
            let nearest = (x.abs() + ROUNDER - ROUNDER).copysign(x);
            (x.abs() < ROUNDER).then_some(nearest - f64::from(nearest > x))
        })
    }

    fn Abs(r) {
        compute::<F, 1>(r, |[x]| Some(x.abs()))
    }

    fn Min(r) {
        compute::<F, 2>(r, |[x, y]| Some(if y < x { y } else { x }))
    }

    fn Max(r) {
        compute::<F, 2>(r, |[x, y]| Some(if y > x { y } else { x }))
    }

    fn BitAnd(r) {
        compute_bits::<F>(r, |x, y| Some(x & y))
    }

    fn BitOr(r) {
        compute_bits::<F>(r, |x, y| Some(x | y))
    }

    fn BitXor(r) {
        compute_bits::<F>(r, |x, y| Some(x ^ y))
    }

    fn ShiftLeft(r) {
        compute_bits::<F>(r, u32::checked_shl)
    }

    fn ShiftRight(r) {
        compute_bits::<F>(r, u32::checked_shr)
    }
}
