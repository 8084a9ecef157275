//! Stubs: the small pieces of machine code that all units share.
//!
//! Those that units call preserve every allocated register and take their arguments in the machine, so the
//! code around such a call need not move or spill anything.

use cheney_layout::object::WORD;

use super::calls::call_helper;
use super::values::{WORD_SHIFT, offset};
use crate::Abi;
use crate::abi::{Gateways, STUB_ARGUMENTS};
use crate::backend::Relation::Below;
use crate::backend::{
    Address, Class, Code, Convention, FRAME, FUEL, IntegerOp, Label, MACHINE, Op, Operand,
    Register, Width, Writer,
};
use crate::helpers::Helper;

// An entry of the collector's write log is `object: u64, first: u32, count: u32`.
const LOG_ENTRY_FIRST: i32 = 8;
const LOG_ENTRY_COUNT: i32 = 12;
const LOG_ENTRY_BYTES: usize = 16;

/// The addresses of the stubs that units need.
#[derive(Clone, Copy, Debug)]
pub struct Stubs {
    pub gateways: Gateways,
    pub safepoint: usize,
    pub remember: usize,
    pub log: usize,
}

#[derive(Clone, Copy, Debug)]
pub enum Stub {
    /// See [`Gateways::enter`].
    Enter,
    /// See [`Gateways::interpret`].
    Interpret,
    /// `(calls, point)`: makes a safepoint request, and puts its result in the fuel's register.
    Safepoint,
    /// `(first, second, helper)`: calls a helper with the machine and up to two arguments.
    Preserving,
    /// `(slot)`: adds a slot to the remembered set. This and
    /// the next have the address of [`Stub::Preserving`].
    Remember(usize),
    /// `(object, place)`: logs a write to an object that has a replica.
    Log(usize),
}

fn argument(abi: &Abi, index: usize) -> Address {
    assert!(index < STUB_ARGUMENTS);
    MACHINE.at(abi.machine.stub_arguments + offset(index as u32))
}

/// Calls a stub that preserves the registers, with its arguments from the one numbered `first` on.
pub fn call(out: &mut Writer, abi: &Abi, stub: usize, first: usize, args: &[Operand]) {
    for (index, &arg) in (first..).zip(args) {
        out.store(argument(abi, index), arg);
    }
    out.call(Convention::Preserving, &[(stub as i64).into()], &[]);
}

impl Stub {
    pub fn code(self, abi: &Abi) -> Code {
        let mut out = Writer::new(match self {
            Stub::Enter => Convention::System,
            Stub::Interpret => Convention::Unit,
            _ => Convention::Preserving,
        });
        let start = out.block();
        out.enter(start);
        let mut body = Body { abi, done: out.block(), out };
        match self {
            Stub::Enter => body.enter(start),
            Stub::Interpret => body.interpret(start),
            Stub::Safepoint => body.safepoint(),
            Stub::Preserving => body.preserving(),
            Stub::Remember(preserving) => body.remember(preserving),
            Stub::Log(preserving) => body.log(preserving),
        }
        body.out.finish(None)
    }
}

/// The stub that is being built.
struct Body<'a> {
    abi: &'a Abi,
    out: Writer,
    /// The block that returns, if the stub has no result.
    done: Label,
}

impl Body<'_> {
    fn params<const COUNT: usize>(&mut self, start: Label) -> [Operand; COUNT] {
        std::array::from_fn(|_| self.out.param(start, Class::General).into())
    }

    fn finish(&mut self) {
        self.out.jump(self.done, &[]);
        self.out.enter(self.done);
        self.out.return_with(&[]);
    }

    fn enter(&mut self, start: Label) {
        let [machine, frame, calls, fuel, code] = self.params(start);
        for (register, value) in [(MACHINE, machine), (FRAME, frame), (FUEL, fuel)] {
            self.out.assign(register, Op::MOVE, &[value]);
        }
        let result = self.out.call(Convention::Unit, &[code, calls], &[Class::General]);
        self.out.return_with(&[result.expect("a unit has a result").into(), FUEL.into()]);
    }

    fn interpret(&mut self, start: Label) {
        let [calls, function] = self.params(start);
        let result = self.cross(self.abi.helpers.interpret, calls, function);
        self.out.return_with(&[result]);
    }

    fn safepoint(&mut self) {
        let [calls, point] = [0, 1].map(|index| argument(self.abi, index).into());
        let fuel = self.cross(self.abi.helpers.safepoint, calls, point);
        self.out.assign(FUEL, Op::MOVE, &[fuel]);
        self.finish();
    }

    /// Calls a helper that crosses into the runtime.
    fn cross(&mut self, helper: Helper, calls: Operand, last: Operand) -> Operand {
        let args = [MACHINE.into(), FRAME.into(), calls, FUEL.into(), last];
        call_helper(&mut self.out, helper, &args).expect("the helper has a result").into()
    }

    fn preserving(&mut self) {
        let [first, second, helper] =
            [0, 1, 2].map(|index| self.out.load(argument(self.abi, index)));
        self.out.call(
            Convention::System,
            &[helper, MACHINE, first, second].map(Operand::from),
            &[],
        );
        self.finish();
    }

    fn remember(&mut self, preserving: usize) {
        let fields = &self.abi.machine;
        let buffer = (fields.remembered_next, fields.remembered_end, WORD);
        let entry = self.push(buffer, self.abi.helpers.remember, preserving);
        self.out.store(entry.at(0), argument(self.abi, 0));
        self.finish();
    }

    fn log(&mut self, preserving: usize) {
        let fields = &self.abi.machine;
        let [object, place] = [0, 1].map(|index| argument(self.abi, index));
        let bytes = self.out.subtract(place, object);
        let word = self.out.integer(IntegerOp::ShiftRight, bytes, i64::from(WORD_SHIFT));
        self.out.store(place, word);
        let buffer = (fields.log_next, fields.log_end, LOG_ENTRY_BYTES);
        let entry = self.push(buffer, self.abi.helpers.log, preserving);
        self.out.store(entry.at(0), object);
        self.out.store_of(Width::Half, entry.at(LOG_ENTRY_FIRST), word.into());
        self.out.store_of(Width::Half, entry.at(LOG_ENTRY_COUNT), 1.into());
        self.finish();
    }

    /// Claims the next entry of a buffer. If that is nearly full, passes the stub's arguments on to
    /// `helper` and returns instead.
    fn push(
        &mut self,
        (next, end, bytes): (i32, i32, usize),
        helper: Helper,
        preserving: usize,
    ) -> Register {
        let (roomy, full) = (self.out.block(), self.out.cold_block());
        let entry = self.out.load(MACHINE.at(next));
        self.out.branch(Below.of(entry, MACHINE.at(end)), roomy, full);

        self.out.enter(full);
        call(&mut self.out, self.abi, preserving, 2, &[(helper.address as i64).into()]);
        self.out.jump(self.done, &[]);

        self.out.enter(roomy);
        let after = self.out.add(entry, bytes as i64);
        self.out.store(MACHINE.at(next), after);
        entry
    }
}
