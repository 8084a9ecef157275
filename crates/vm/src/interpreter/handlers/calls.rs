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
    // SAFETY: the registers are valid and the operation is a call, so it has a base.
    let (base, bounds) = unsafe { (registers.base(), registers.bounds()) };
    require(base < bounds.frames_end)?;
    require(registers.calls < bounds.calls_end)?;
    registers.require_fuel()?;
    Some(base)
}

/// Enters a frame at `base`, with `first` in its slot 0. [`room_to_call`] must have succeeded.
#[inline(always)]
unsafe fn enter(
    registers: &mut Registers,
    base: *mut Word,
    first: Word,
    entry: Ip,
) -> Option<Flow> {
    // SAFETY: `room_to_call` has checked that both stacks have room.
    unsafe {
        *base = first;
        registers.calls.write(registers.ip);
        registers.calls = registers.calls.add(1);
    }
    registers.ip = entry;
    registers.frame = base;
    registers.fuel -= 1;
    Some(Flow::Jumped)
}

/// Calls the code that the operation's cache holds.
#[inline(always)]
unsafe fn call_cached(registers: &mut Registers, first: Word, found: Found) -> Option<Flow> {
    // SAFETY: the caller's cache holds an entry, and caches are cleared before code is freed. The
    // room is checked here.
    unsafe { enter(registers, room_to_call(registers)?, first, found.entry()) }
}

/// The header for new instances that `class` keeps at `word`. Bails out until a slow path has
/// computed it.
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
    // SAFETY: the caller has checked that `class` is a class, and found its `init`. Every slot of
    // the instance is filled before anything can see it.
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
    // SAFETY: `value` is current, and there is a `Callee` for every descriptor. The signature
    // matches only if the entry is that of live code with this arity.
    unsafe {
        let descriptor = object(value)?.header().descriptor();
        let callee = *registers.callees().get_unchecked(descriptor.index());
        let count = u32::from(registers.operation().count());
        if callee.signature == count {
            return enter(registers, room_to_call(registers)?, value, callee.entry);
        }
        std::hint::cold_path();
        let entry = match callee.signature == Callee::CLASS + count {
            true => callee.entry,
            false => shorter_entry(registers, callee, count)?,
        };
        if callee.is_class() {
            return construct(registers, object(value)?, entry);
        }
        enter(registers, room_to_call(registers)?, value, entry)
    }
}

/// The entry for a call of `callee` that leaves arguments to their defaults, and passes `count`.
#[inline(always)]
unsafe fn shorter_entry(registers: &Registers, mut callee: Callee, count: u32) -> Option<Ip> {
    while callee.signature != count {
        require(callee.next != Callee::NO_NEXT)?;
        // SAFETY: the registers are valid, and there is a `Callee` for every descriptor.
        callee = unsafe { *registers.callees().get_unchecked(callee.next.index()) };
    }
    Some(callee.entry)
}

/// Checks the depth and the fuel, since building an instance without running `init` still counts as
/// a call.
#[inline(always)]
unsafe fn room_to_build(registers: &Registers) -> Option<()> {
    // SAFETY: the registers are valid, so the machine's bounds can be read.
    require(registers.calls < unsafe { registers.bounds() }.calls_end)?;
    registers.require_fuel()
}

/// Goes back to the caller, and gives it `result`.
#[inline(always)]
pub(in crate::interpreter) unsafe fn return_with(registers: &mut Registers, result: Word) {
    // SAFETY: every frame has a return address. It points at the call, whose base is the distance
    // back to the caller's frame.
    unsafe {
        registers.calls = registers.calls.sub(1);
        registers.ip = *registers.calls;
        registers.frame = registers.frame.sub(registers.operation().base().0 as usize);
        registers.give(result);
    }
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

    /// Builds an instance without running an `init` that only stores fields. The class's plan names
    /// only arguments that the site has, and no more fields than the instance has slots.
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

    /// Builds an instance whose `init` only stores its arguments in order, and which has no other
    /// slots.
    fn BuildFromArguments<const N: usize>(r) {
        let header = r.found().header_word();
        require(*r.cached::<F>()?.word(class::BUILT_HEADER) == header)?;
        room_to_build(r)?;
        // The arguments are read one at a time, because a wider load could not be forwarded from
        // the stores just before it.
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
        call_any(r, *r.root_value(r.found().root_value()))
    }

    /// The left operand is the running method's class, and the receiver is its `this`.
    fn InvokeSuper(r) {
        r.cached::<F>()?;
        call_cached(r, *r.frame, r.found())
    }

    /// A `super` call in a method that several classes share, because their declaration is in a
    /// function.
    fn InvokeSuperOfAny(r) {
        call_cached(r, *r.frame, look_up(r, object(r.left::<F>())?)?)
    }

    /// A thunk. It puts the class that holds the method's captures in the frame, and enters the
    /// method.
    fn EnterMethod(r) {
        r.give(r.left::<F>());
        r.ip = r.found().entry();
        Some(Flow::Jumped)
    }

    /// Passes through any built-in kind of value. For the rest, the slow path calls `toString()`.
    fn ToString(r) {
        let value = r.left::<F>();
        require(value.object().is_none_or(|it| it.header().descriptor().index() < kind::COUNT))?;
        r.give(value)
    }

    fn Return(r) {
        require(r.calls != r.bounds().watermark)?;
        return_with(r, r.left::<F>());
        Some(Flow::Returned)
    }
}

pub(in crate::interpreter) type Build1<F> = BuildFromArguments<F, 1>;
pub(in crate::interpreter) type Build2<F> = BuildFromArguments<F, 2>;
pub(in crate::interpreter) type Build3<F> = BuildFromArguments<F, 3>;
pub(in crate::interpreter) type Build4<F> = BuildFromArguments<F, 4>;
pub(in crate::interpreter) type Build5<F> = BuildFromArguments<F, 5>;
pub(in crate::interpreter) type Build6<F> = BuildFromArguments<F, 6>;
