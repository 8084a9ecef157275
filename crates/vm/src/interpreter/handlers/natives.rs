//! Intrinsics: the common cases of the library's busiest functions.
//!
//! Each does exactly what its function would, for the one unit of fuel that a call costs. In any
//! other case it bails out, and the slow path calls the function.

use cheney_gc::raw::Word;

use super::indexes::get_entry;
use super::variables::new_record;
use super::*;
use crate::runtime::object::array::{FIRST, follow};
use crate::runtime::object::{bytes, kind, list, map, text};
use crate::runtime::value::{ABSENT, Bits, FALSE, NIL, whole};

#[inline(always)]
unsafe fn argument(registers: &Registers, index: usize) -> Word {
    // SAFETY: an intrinsic is chosen only for a call with enough arguments, and they are in the
    // slots after the base.
    unsafe { *registers.base().add(1 + index) }
}

/// An argument, or `nil` if the site has too few.
#[inline(always)]
pub(super) unsafe fn optional_argument(registers: &Registers, index: usize) -> Word {
    // SAFETY: the argument is read only if `index` is below the call's count.
    unsafe {
        if index < registers.operation().count().into() { argument(registers, index) } else { NIL }
    }
}

/// Pays for the call, and finishes with its result.
#[inline(always)]
unsafe fn answer(registers: &mut Registers, result: Word) -> Option<Flow> {
    registers.spend()?;
    // SAFETY: the registers are valid and the operation is a call, so it has a target slot.
    unsafe { registers.give(result) }
}

/// Applies `function` to `N` arguments, which must be numbers other than NaN. `function` returns
/// such a number too, or `None` to bail out.
#[inline(always)]
unsafe fn compute<F: Operands, const N: usize>(
    registers: &mut Registers,
    function: impl FnOnce([f64; N]) -> Option<f64>,
) -> Option<Flow> {
    // SAFETY: the intrinsic was chosen for a call with at least `N` arguments.
    unsafe {
        registers.cached::<F>()?;
        let numbers = std::array::from_fn(|index| argument(registers, index).float());
        require(!numbers.iter().any(|number: &f64| number.is_nan()))?;
        answer(registers, Word(function(numbers)?.to_bits()))
    }
}

/// The low 32 bits of an integer, in two's complement.
#[inline(always)]
fn low_bits(number: f64) -> Option<u32> {
    whole(number).map(|integer| integer as u32)
}

/// A function of `bits` on two integers.
#[inline(always)]
unsafe fn compute_bits<F: Operands>(
    registers: &mut Registers,
    function: impl FnOnce(u32, u32) -> u32,
) -> Option<Flow> {
    // SAFETY: these intrinsics are chosen only for calls with two arguments.
    unsafe {
        compute::<F, 2>(registers, |[a, b]| Some(function(low_bits(a)?, low_bits(b)?).into()))
    }
}

/// A shift of `bits`. It is done in 64 bits, so that any distance past 32 can be treated as 32.
#[inline(always)]
unsafe fn shift<F: Operands>(
    registers: &mut Registers,
    function: impl FnOnce(u32, u64) -> f64,
) -> Option<Flow> {
    let distance = |number| u64::try_from(whole(number)?).ok().map(|it| it.min(32));
    // SAFETY: the shifts are chosen only for calls with two arguments.
    unsafe { compute::<F, 2>(registers, |[a, b]| Some(function(low_bits(a)?, distance(b)?))) }
}

/// The first argument that no other beats, if all are numbers other than NaN.
#[inline(always)]
unsafe fn extreme<F: Operands>(
    registers: &mut Registers,
    beats: impl Fn(f64, f64) -> bool,
) -> Option<Flow> {
    let better = |best, number| if beats(number, best) { number } else { best };
    // SAFETY: the call has `count` arguments, and the intrinsic is chosen only if that is at least
    // two.
    unsafe {
        let (arguments, count) = (registers.base().add(1), registers.operation().count());
        compute::<F, 2>(registers, |[first, second]| {
            (2..count.into()).try_fold(better(first, second), |best, index| {
                let number = (*arguments.add(index)).float();
                require(!number.is_nan()).map(|()| better(best, number))
            })
        })
    }
}

/// Rounds down. Not every processor has an instruction for that, so this adds and subtracts 2^52,
/// which rounds to the nearest integer.
#[inline(always)]
fn floor(x: f64) -> f64 {
    const ROUNDER: f64 = (1_u64 << 52) as f64;
    if x.abs() >= ROUNDER {
        std::hint::cold_path();
        return x;
    }
    let nearest = (x.abs() + ROUNDER - ROUNDER).copysign(x);
    nearest - f64::from(nearest > x)
}

fn count(count: usize) -> Word {
    Word((count as i64 as f64).to_bits())
}

handlers! {
    /// The length of a list, a map, a string or bytes.
    fn Length(r) {
        let object = object(r.left::<F>())?;
        let length = match object.header() {
            kind::LIST => (*object.word(list::LENGTH)).count(),
            kind::TEXT | kind::PREFIX => text::size(object).characters,
            kind::BYTES => object.get(bytes::LENGTH).count(),
            kind::MAP => (*object.word(map::LENGTH)).count(),
            _ => return None,
        };
        answer(r, count(length))
    }

    fn ListLength(r) {
        let list = object_with(r.left::<F>(), kind::LIST)?;
        answer(r, count((*list.word(list::LENGTH)).count()))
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

    /// The code of a string that is one character.
    fn Ord(r) {
        r.cached::<F>()?;
        let string = object_with(argument(r, 0), kind::TEXT)?;
        require(text::size(string).characters == 1)?;
        answer(r, count(text::as_str(string).chars().next()? as usize))
    }

    /// A range between small integers, whose difference is exact.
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

    fn Floor(r) {
        compute::<F, 1>(r, |[x]| Some(floor(x)))
    }

    fn Ceil(r) {
        compute::<F, 1>(r, |[x]| Some((-floor(-x)).copysign(x)))
    }

    /// Halves go away from zero.
    fn Round(r) {
        compute::<F, 1>(r, |[x]| {
            let below = floor(x.abs());
            Some((below + f64::from(x.abs() - below >= 0.5)).copysign(x))
        })
    }

    fn Trunc(r) {
        compute::<F, 1>(r, |[x]| Some(floor(x.abs()).copysign(x)))
    }

    fn Abs(r) {
        compute::<F, 1>(r, |[x]| Some(x.abs()))
    }

    fn Min(r) {
        extreme::<F>(r, |x, y| x < y)
    }

    fn Max(r) {
        extreme::<F>(r, |x, y| x > y)
    }

    fn BitAnd(r) {
        compute_bits::<F>(r, |x, y| x & y)
    }

    fn BitOr(r) {
        compute_bits::<F>(r, |x, y| x | y)
    }

    fn BitXor(r) {
        compute_bits::<F>(r, |x, y| x ^ y)
    }

    fn BitNot(r) {
        compute::<F, 1>(r, |[x]| Some((!low_bits(x)?).into()))
    }

    fn BitMultiply(r) {
        compute_bits::<F>(r, u32::wrapping_mul)
    }

    fn ShiftLeft(r) {
        shift::<F>(r, |x, distance| ((u64::from(x) << distance) as u32).into())
    }

    fn ShiftSigned(r) {
        shift::<F>(r, |x, distance| (i64::from(x.cast_signed()) >> distance) as f64)
    }

    fn ShiftRight(r) {
        shift::<F>(r, |x, distance| ((u64::from(x) >> distance) as u32).into())
    }
}
