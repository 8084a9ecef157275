//! Calls and returns.

use cheney_gc::raw::{Header, Object, Word, WordIndex};

use super::fields::look_up;
use super::variables::{fill_words, new_record};
use super::*;
use crate::runtime::code::{Callee, Found, Ip};
use crate::runtime::object::{class, kind};
use crate::runtime::value::{Bits, NIL};

/// The base of the new frame, if there is stack, depth and fuel for a call.
#[inline(always)]
unsafe fn room_to_call(registers: &Registers) -> Option<*mut Word> {
    // SAFETY: the contract.
    let (base, bounds) = unsafe { (registers.base(), registers.bounds()) };
    require(base < bounds.frames_end)?;
    require(registers.calls < bounds.calls_end)?;
    registers.require_fuel()?;
    Some(base)
}

/// Enters a frame for which there is room, with `first` in its slot 0.
#[inline(always)]
unsafe fn enter(
    registers: &mut Registers,
    base: *mut Word,
    first: Word,
    entry: Ip,
) -> Option<Flow> {
    // SAFETY: the caller has checked the room.
    unsafe {
        *base = first;
        registers.calls.write(registers.ip);
        registers.calls = registers.calls.add(1);
    }
    (registers.ip, registers.frame) = (entry, base);
    registers.fuel -= 1;
    Some(Flow::Jumped)
}

/// Calls the code that a cache has found.
#[inline(always)]
unsafe fn call_cached(registers: &mut Registers, first: Word, found: Found) -> Option<Flow> {
    // SAFETY: the contract.
    unsafe { enter(registers, room_to_call(registers)?, first, found.entry()) }
}

/// One of the headers that a class keeps for its instances, unless it has yet to be worked out.
#[inline(always)]
unsafe fn instance_header(class: Object, word: WordIndex) -> Option<Header> {
    // SAFETY: the caller has checked that it is a class.
    let header = unsafe { *class.word(word) };
    require(header != NIL)?;
    Some(Header(header.0 as u32))
}

/// Makes an instance with no fields, and enters `init`.
#[inline(always)]
unsafe fn construct(registers: &mut Registers, class: Object, entry: Ip) -> Option<Flow> {
    // SAFETY: the contract, and the caller has checked that it is a class.
    unsafe {
        let (base, header) = (room_to_call(registers)?, instance_header(class, class::NEW_HEADER)?);
        let instance = registers.allocate(header)?;
        fill_words(instance.word(WordIndex(1)), header.short_slots(), NIL);
        enter(registers, base, instance.reference(), entry)
    }
}

/// Calls any function or class that has been called before.
#[inline(always)]
unsafe fn call_any(registers: &mut Registers, value: Word) -> Option<Flow> {
    // SAFETY: the contract. There is a `Callee` for every descriptor.
    unsafe {
        let descriptor = object(value)?.header().descriptor();
        let callee = *registers.callees().get_unchecked(descriptor.index());
        let count = u32::from(registers.operation().count());
        if callee.signature == count {
            return enter(registers, room_to_call(registers)?, value, callee.entry);
        }
        std::hint::cold_path();
        require(callee.signature == Callee::CLASS + count)?;
        construct(registers, object(value)?, callee.entry)
    }
}

/// Building an instance without calling `init` still counts as a call.
#[inline(always)]
unsafe fn room_to_build(registers: &Registers) -> Option<()> {
    // SAFETY: the contract.
    require(registers.calls < unsafe { registers.bounds() }.calls_end)?;
    registers.require_fuel()
}

handlers! {
    fn Call(r) {
        r.cached::<F>()?;
        call_cached(r, r.left::<F>(), r.found())
    }

    fn CallAny(r) {
        call_any(r, r.left::<F>())
    }

    fn Construct(r) {
        construct(r, r.cached::<F>()?, r.found().entry())
    }

    /// For an `init` that only stores. Its plan names only arguments that the site has, and no more
    /// fields than there are slots.
    fn Build(r) {
        let header = instance_header(r.cached::<F>()?, class::BUILT_HEADER)?;
        room_to_build(r)?;
        let instance = r.allocate(header)?;
        let plan = r.found().plan();
        let (arguments, fields) = (r.base(), (*plan).count());
        for field in 1..=fields {
            let source = *plan.add(field);
            *instance.word(WordIndex(field)) = source.object().map_or(source, |slot| *arguments.add(slot.address()));
        }
        fill_words(instance.word(WordIndex(1 + fields)), header.short_slots() - fields, NIL);
        r.fuel -= 1;
        r.give(instance.reference())
    }

    /// For an `init` that only stores its arguments in order, in an instance with no other slots.
    fn BuildFromArguments<const N: usize>(r) {
        let header = r.found().header_word();
        require(*r.cached::<F>()?.word(class::BUILT_HEADER) == header)?;
        room_to_build(r)?;
        // One at a time: a wider load could not be forwarded from the stores just before it.
        let arguments = r.base().add(1);
        let fields: [Word; N] = std::array::from_fn(|index| arguments.add(index).read_volatile());
        let instance = new_record(r, Header(header.0 as u32), fields)?;
        r.fuel -= 1;
        r.give(instance.reference())
    }

    fn Invoke(r) {
        Call::<F>::run(r)
    }

    fn InvokeAny(r) {
        let receiver = r.left::<F>();
        let found = look_up(r, object(receiver)?)?;
        if found.is_invoked_field() {
            std::hint::cold_path();
            return call_any(r, object(receiver)?.get(found.invoked_field()));
        }
        call_cached(r, receiver, found)
    }

    /// Calls what a field holds.
    fn InvokeField(r) {
        call_any(r, *r.cached::<F>()?.word(r.found().invoked_field()))
    }

    /// Calls what a module's global holds.
    fn InvokeMember(r) {
        r.cached::<F>()?;
        call_any(r, *r.cell(r.found().cell()))
    }

    /// The left operand is the running method's class, and the receiver is its `this`.
    fn InvokeSuper(r) {
        r.cached::<F>()?;
        call_cached(r, *r.frame, r.found())
    }

    /// For a method that several classes have, as their declaration is in a function.
    fn InvokeSuperOfAny(r) {
        call_cached(r, *r.frame, look_up(r, object(r.left::<F>())?)?)
    }

    /// A thunk, which gives a method the class that has its captures.
    fn EnterMethod(r) {
        r.give(r.left::<F>());
        r.ip = r.found().entry();
        Some(Flow::Jumped)
    }

    /// Passes on anything but an instance, whose `toString()` the slow path calls.
    fn ToString(r) {
        let value = r.left::<F>();
        require(value.object().is_none_or(|it| it.header().descriptor().index() < kind::COUNT))?;
        r.give(value)
    }

    /// Every frame has a return address. The base of that call is the size of the caller's frame.
    fn Return(r) {
        let result = r.left::<F>();
        require(r.calls != r.bounds().watermark)?;
        r.calls = r.calls.sub(1);
        r.ip = *r.calls;
        r.frame = r.frame.sub(r.operation().base().0 as usize);
        r.give(result);
        Some(Flow::Returned)
    }
}

pub(in crate::interpreter) type Build1<F> = BuildFromArguments<F, 1>;
pub(in crate::interpreter) type Build2<F> = BuildFromArguments<F, 2>;
pub(in crate::interpreter) type Build3<F> = BuildFromArguments<F, 3>;
pub(in crate::interpreter) type Build4<F> = BuildFromArguments<F, 4>;
pub(in crate::interpreter) type Build5<F> = BuildFromArguments<F, 5>;
pub(in crate::interpreter) type Build6<F> = BuildFromArguments<F, 6>;
