//! Crossing from machine code into the runtime.
//!
//! Machine code keeps its position in registers and in its own program counter. While it runs, the
//! machine's `ip`, `base`, `top`, count of calls and fuel are all stale, and a push would overwrite
//! a live slot. So a helper is given an [`OpaqueMachine`], and the only way from that to the
//! [`Machine`] is [`OpaqueMachine::cross`], which sets all five. At a guard, and at a safepoint
//! with saved values, it sets `ip` to idle, and only taking the exit points that at an operation.

use std::panic::{AssertUnwindSafe, catch_unwind};

use cheney_gc::raw::{Descriptor, Object, RawHeap, RootHandle, Word};
use cheney_jit::abi::{DECLINED, DEOPTIMISED};
use cheney_jit::{Compiled, Exit, Representation, Request};

use super::helpers::Gateway;
use crate::interpreter::Switch;
use crate::machine::Machine;
use crate::runtime::Slot;
use crate::runtime::code::Ip;
use crate::runtime::object::Hasher;
use crate::runtime::value::Bits;

/// The machine, as machine code passes it to a helper.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct OpaqueMachine(*mut Machine);

/// The registers in which a unit keeps the machine's state.
#[derive(Clone, Copy)]
pub(super) struct Registers {
    /// The address of the unit's slot 0.
    pub frame: *mut Word,
    /// Where the unit's first return address goes.
    pub calls: *mut Ip,
    pub fuel: i64,
}

/// One of a unit's guards, safepoints or calls. The upper 32 bits are the unit's number, and the
/// lower 32 are the index of the guard, safepoint or call.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct Point(u64);

impl Point {
    pub fn unit(self) -> u32 {
        (self.0 >> 32) as u32
    }

    pub fn index(self) -> usize {
        self.0 as u32 as usize
    }
}

/// Where machine code is when it crosses.
#[derive(Clone, Copy)]
pub(super) enum Position {
    /// At the start of a function, whose frame has only its arguments.
    Entry(Descriptor),
    /// At a call, with all its frames written to the operand stack.
    Call(Point),
    /// At an operation that has not started, with all its frames on the operand stack.
    At(Ip),
    /// At a guard that has failed, with its live values saved.
    Guard(Point),
    /// At a safepoint, with its live values saved.
    Safepoint(Point),
}

/// The outermost frame of the unit that has crossed.
#[derive(Clone, Copy)]
pub(super) struct UnitFrame {
    pub base: Slot,
    /// The number of return addresses below it.
    pub depth: usize,
}

/// Where the program goes on after a crossing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Resume {
    /// In the unit that crossed, which is given this word.
    Unit(u64),
    /// In the interpreter, at the machine's current operation. The unit just returns.
    Interpreter,
}

/// What a unit or a crossing returns: a word or [`DEOPTIMISED`], and the rest of the slice of fuel.
#[repr(C)]
pub(super) struct Reply {
    pub value: u64,
    pub fuel: i64,
}

impl OpaqueMachine {
    pub fn new(machine: &mut Machine) -> OpaqueMachine {
        machine.realm.stack.poison_position();
        OpaqueMachine(machine)
    }

    /// The only parts of the machine that a leaf helper may use. Machine code keeps both current.
    ///
    /// # Safety
    /// The caller is a helper that a unit has called, and drops both references before it returns.
    #[inline(always)]
    pub unsafe fn heap<'a>(self) -> (&'a mut RawHeap, &'a mut Hasher) {
        // SAFETY: the unit has the only use of the machine, and waits for the helper.
        unsafe { (&mut (*self.0).runtime.heap, &mut (*self.0).runtime.hasher) }
    }

    /// The interpreter's registers at a call.
    ///
    /// # Safety
    /// The caller is a helper. Its unit has flushed its frames for that call, and passed `registers`.
    #[inline(always)]
    pub unsafe fn switch_at(self, registers: Registers, point: Point) -> Switch {
        // SAFETY: the unit waits for the helper. The call's frame and its return addresses are
        // within the unit's own, and the unit has kept the bounds current.
        unsafe {
            let call = (*self.0).call_at_point(point);
            let frame = registers.frame.add(call.point.base as usize);
            let calls = registers.calls.add(call.point.depth as usize);
            Switch::new(self.0, call.ip, (frame, calls, registers.fuel))
        }
    }

    /// The address of the unit that starts at an operation.
    ///
    /// # Safety
    /// The caller is a helper that a unit has called.
    #[inline(always)]
    pub unsafe fn code_at(self, ip: Ip) -> Option<usize> {
        // SAFETY: the unit has the only use of the machine, and waits for the helper.
        Some(unsafe { &(*self.0).runtime.tiering.units }.starts.get(&ip.address())?.code)
    }

    /// Runs the unit whose address is `code`.
    ///
    /// # Safety
    /// The unit is installed in this machine, and the contract in `enter.rs` holds. `registers` are
    /// those of a frame that is at the unit's first operation.
    #[inline(always)]
    pub unsafe fn run_unit(self, code: usize, registers: Registers) -> Reply {
        // SAFETY: installing a unit gave the tables the address of the stub, which has this type.
        unsafe {
            let enter = (*self.0).runtime.tiering.units.tables.gateways.enter;
            let enter = std::ptr::with_exposed_provenance(enter);
            let enter = std::mem::transmute::<*const (), Gateway>(enter);
            enter(self, registers.frame, registers.calls, registers.fuel, code)
        }
    }

    /// Runs `routine`, which makes an attempt with the arguments in the slots above `base`. An attempt uses only the
    /// top of the stack and the fuel, so only those are brought up to date.
    ///
    /// # Safety
    /// The caller is a helper. The unit that called it has written the arguments, and keeps nothing
    /// in the slots above them.
    #[inline(always)]
    pub unsafe fn attempt(
        self,
        base: *mut Word,
        count: u8,
        fuel: i64,
        routine: impl FnOnce(&mut Machine, Slot) -> Option<Slot>,
    ) -> Reply {
        // SAFETY: the unit has the only use of the machine, and waits for the helper.
        let machine = unsafe { &mut *self.0 };
        // SAFETY: `base` is a slot of the unit's frames, which are on the stack.
        let base = Slot(unsafe { base.offset_from_unsigned(machine.realm.stack.first_slot()) });
        machine.realm.stack.set_top(base + 1 + count.into());
        machine.fuel.slice = fuel;
        let value = routine(machine, base).map_or(DECLINED, |result| machine.word(result).0);
        machine.realm.stack.poison_position();
        Reply { value, fuel: machine.fuel.slice }
    }

    /// Brings the machine up to date with a unit, and runs `work` on it. A panic is caught, because
    /// it can't unwind through machine code, and `enter_unit` resumes it.
    ///
    /// # Safety
    /// The caller is a helper. `registers` and `position` are those of the innermost frame: as the
    /// unit passed them, or as a switch of fiber has since left them.
    #[inline(always)]
    pub unsafe fn cross(
        self,
        registers: Registers,
        position: Position,
        work: impl FnOnce(&mut Machine, UnitFrame) -> Resume,
    ) -> Reply {
        // SAFETY: the unit has the only use of the machine, and waits for the helper.
        let machine = unsafe { &mut *self.0 };
        run(machine, |machine| {
            // SAFETY: the unit's registers point into the stacks, and it has written all that its
            // position promises.
            let frame = unsafe {
                let frame = locate(machine, registers);
                machine.realm.stack.calls.set_len(frame.depth);
                machine.realm.stack.base = frame.base;
                machine.fuel.slice = registers.fuel;
                go_to(machine, position, frame);
                frame
            };
            machine.assert_position();
            work(machine, frame)
        })
    }

    /// Like [`OpaqueMachine::cross`], for a unit whose callee has gone on in the interpreter. The
    /// callee's own crossing has brought the machine up to date, and the unit's fuel is out of date.
    ///
    /// # Safety
    /// The caller is a helper, whose unit passed `registers`. No machine code has run since that
    /// crossing, but to return [`DEOPTIMISED`].
    #[inline(always)]
    pub unsafe fn follow_callee(
        self,
        registers: Registers,
        work: impl FnOnce(&mut Machine, UnitFrame) -> Resume,
    ) -> Reply {
        // SAFETY: the unit has the only use of the machine, and waits for the helper.
        let machine = unsafe { &mut *self.0 };
        let gone = Reply { value: DEOPTIMISED, fuel: registers.fuel };
        if machine.tiering.running.is_unwinding {
            return gone;
        }
        // SAFETY: the registers still point into the stacks, since moving one sets `is_unwinding`.
        let frame = unsafe { locate(machine, registers) };
        // A throw or a `yield` may have left the unit's own frame.
        if machine.realm.stack.calls.len() < frame.depth {
            return gone;
        }
        run(machine, |machine| {
            machine.assert_position();
            work(machine, frame)
        })
    }
}

#[inline(always)]
fn run(machine: &mut Machine, work: impl FnOnce(&mut Machine) -> Resume) -> Reply {
    let floor = machine.realm.stack.floor;
    let checked = AssertUnwindSafe(|| {
        let resume = work(machine);
        if resume == Resume::Interpreter && machine.tiering.running.stopped.is_none() {
            machine.assert_position();
        }
        resume
    });
    let resume = catch_unwind(checked).unwrap_or_else(|panic| {
        machine.realm.stack.floor = floor;
        machine.tiering.running.panic = Some(panic);
        machine.tiering.running.is_unwinding = true;
        Resume::Interpreter
    });
    let fuel = machine.fuel.slice;
    match resume {
        Resume::Unit(value) => {
            machine.realm.stack.poison_position();
            Reply { value, fuel }
        }
        Resume::Interpreter => Reply { value: DEOPTIMISED, fuel },
    }
}

/// # Safety
/// The registers point into the machine's stacks.
#[inline(always)]
unsafe fn locate(machine: &mut Machine, registers: Registers) -> UnitFrame {
    let stack = &mut machine.realm.stack;
    // SAFETY: each pointer is in the same allocation as its stack's start, and not below it.
    unsafe {
        UnitFrame {
            base: Slot(registers.frame.offset_from_unsigned(stack.first_slot())),
            depth: registers.calls.offset_from_unsigned(stack.calls.as_ptr()),
        }
    }
}

/// Sets `ip` and `top`, and enters the inlined frames of a call.
///
/// # Safety
/// The unit whose frame is the running one is at `position`.
#[inline(always)]
unsafe fn go_to(machine: &mut Machine, position: Position, frame: UnitFrame) {
    let units = &machine.runtime.tiering.units;
    let ip = match position {
        Position::Entry(function) => machine.realm.descriptors.function(function).code().entry(),
        Position::At(ip) => ip,
        Position::Call(point) => {
            let call = &units[point.unit()].calls[point.index()];
            let stack = &mut machine.runtime.realm.stack;
            // SAFETY: the unit checked the room for the return addresses of its inlined frames when
            // it started, and has written them.
            unsafe { stack.calls.set_len(frame.depth + call.point.depth as usize) };
            stack.base = frame.base + call.point.base as usize;
            call.ip
        }
        Position::Guard(point) => {
            let maps = &units[point.unit()].maps;
            let exit = &maps.exits[maps.guards[point.index()].exit as usize];
            // SAFETY: a failed guard saves the values that its exit lists before it calls `deoptimise`.
            unsafe { box_saved_values(machine, maps, exit, frame) };
            machine.realm.stack.ip = Ip::idle();
            return;
        }
        Position::Safepoint(point) => {
            let maps = &units[point.unit()].maps;
            let safepoint = &maps.safepoints[point.index()];
            if safepoint.request != Request::Enter {
                // SAFETY: a unit saves the values that the exit lists before it makes this request.
                unsafe { box_saved_values(machine, maps, &safepoint.exit, frame) };
                machine.realm.stack.ip = Ip::idle();
                return;
            }
            machine.ip_of(safepoint.exit.frames[0].0)
        }
    };
    machine.realm.stack.ip = ip;
    machine.find_top();
}

/// Boxes the words that a unit has saved above its frames, and sets `top` above them so that they
/// are roots. Until the exit is taken, the unit's frames count as one frame that is at no
/// operation.
///
/// # Safety
/// The unit has just saved the values that `exit` lists.
unsafe fn box_saved_values(machine: &Machine, maps: &Compiled, exit: &Exit, frame: UnitFrame) {
    let first = frame.base + maps.extent as usize;
    for (index, held) in exit.saved.iter().enumerate() {
        let Word(bits) = machine.word(first + index);
        let word = match held {
            Representation::Word => Word(bits),
            Representation::Object => Word::reference(Object::at(bits as usize)),
            Representation::Int => Word::number(bits as i64 as f64),
            Representation::Bool => Word::boolean(bits != 0),
            Representation::Char => machine.root_value(RootHandle(bits as u32)).word(),
        };
        // SAFETY: the unit saved a value in this representation, and nothing has collected since.
        unsafe { machine.realm.stack.write(first + index, word) };
    }
    machine.realm.stack.set_top(first + exit.saved.len());
}

impl Machine {
    /// In a debug build, panics unless the stack is in a state that the interpreter and collector
    /// can use.
    #[inline(always)]
    pub(super) fn assert_position(&mut self) {
        if !cfg!(debug_assertions) {
            return;
        }
        let ready = self.realm.stack.slots().len();
        let (stack, top) = (&self.realm.stack, self.top());
        let is_at_operation = stack.ip != Ip::idle();
        assert!(
            !is_at_operation || top == stack.base + self.operation().depth(),
            "the top of the stack is stale"
        );
        assert!(stack.calls.len() >= stack.innermost_boundary().depth, "a segment was overrun");
        assert!(stack.calls.len() <= self.max_calls(), "the limit on depth was passed");
        let caller = stack.frames().nth(1).expect("every frame was called");
        assert!(caller.base <= stack.base, "the frames are out of order");
        for slot in (caller.base.0..top.0.min(ready)).map(Slot) {
            let descriptors = &self.realm.descriptors;
            let is_known = |id| descriptors.is_in_use(id);
            assert!(self.get(slot).descriptor().is_none_or(is_known), "{slot:?} holds no value");
        }
    }
}
