//! Writing fibers and tasks. Frames are stored in terms of bytecode, since slot code may differ
//! between releases.

use cheney_bytecode::FunctionKind;
use cheney_slots::{Operand, Stopped};

use super::{Hop, Writer};
use crate::runtime::code::word_of;
use crate::runtime::object::fiber::{Fiber, State};
use crate::runtime::program::Located;
use crate::runtime::{Result, Val};
use crate::saving::format::{FiberKind, Tag};

impl<'m> Writer<'m> {
    pub(super) fn fiber(&mut self, object: Val<'m>) -> Result<()> {
        let fiber = object.as_fiber().or_else(|| object.as_task()).expect("nothing else is queued");
        let has_task = |address| self.held_fibers.contains(&address);
        if fiber.state().is_held() && !object.address().is_some_and(has_task) {
            // The fiber's task is left out of the state, so nothing could ever resume the fiber.
            self.out.code(FiberKind::Done).code(false).integer(0).integer(0);
            return Ok(());
        }
        let (kind, is_held) = match fiber.state() {
            State::New => (FiberKind::New, false),
            State::Done => (FiberKind::Done, false),
            State::Waiting => (FiberKind::Waiting, false),
            State::Paused => (FiberKind::Paused, false),
            State::Resuming => (FiberKind::Resuming, false),
            State::HeldWaiting => (FiberKind::Waiting, true),
            State::HeldPaused => (FiberKind::Paused, true),
            State::HeldResuming => (FiberKind::Resuming, true),
            State::Running => return Err(self.refuse(&object.described(), "it is running")),
        };
        self.out.code(kind).code(is_held);

        // The first return address is in no function: it stands for whoever started the fiber.
        let addresses = self.runtime.return_addresses_of(fiber);
        let (frames, mut base) = (addresses.get(1..).unwrap_or_default(), 0);
        self.out.integer(frames.len());
        for (index, &ip) in frames.iter().enumerate() {
            let at = self.runtime.realm.descriptors.locate(ip).expect("a frame is in a function");
            let code = at.slot_code();
            if kind == FiberKind::Paused && index + 1 == frames.len() {
                self.frame(fiber, base, at, code.stopped_before(at.index))?;
                base = fiber.saved_slots();
            } else {
                let stopped = code.stopped_in_call(at.index).expect("the frame is at a call");
                let size = stopped.values.len() + usize::from(stopped.class.is_some());
                self.frame(fiber, base, at, stopped)?;
                base += size;
            }
        }
        // Above the frames: a callee and its arguments, a result, or the fiber that it is resuming.
        self.out.integer(fiber.saved_slots() - base);
        let hop = match kind {
            FiberKind::Resuming => Hop::Part("the fiber that it is resuming"),
            FiberKind::New => Hop::Part("its call"),
            _ => Hop::Part("its result"),
        };
        (base..fiber.saved_slots()).try_for_each(|slot| self.value(fiber.slot(slot), || hop))
    }

    fn frame(
        &mut self,
        fiber: Fiber<'m>,
        base: usize,
        at: Located<'m>,
        Stopped { stop, values, class }: Stopped,
    ) -> Result<()> {
        let runtime = self.runtime;
        let value_of = |operand| match operand {
            Operand::Slot(slot) => fiber.slot(base + slot.0 as usize),
            Operand::Global(name) => runtime.root_value(at.module.global_root(name).expect(LINKED)),
            Operand::String(index) => {
                runtime.root_value(at.module.string_root(index).expect(LINKED))
            }
            Operand::Constant(constant) => {
                let slot = runtime.immediate(word_of(constant));
                let value = runtime.get(slot);
                runtime.pop_to(slot);
                value
            }
        };
        let module = self.tables.module(at.function.module);
        self.out
            .integer(module)
            .integer(at.function.index)
            .wide(stop.offset.into())
            .code(stop.phase);
        self.runnable.add_function(at.function, stop.offset);
        match class {
            Some(class) => self.frames_own(value_of(class), Hop::Unseen)?,
            None => _ = self.out.code(Tag::Nil),
        }
        self.out.integer(values.len());
        (0..).zip(values).try_for_each(|(slot, operand)| {
            let hop = || local(at, stop.offset, slot);
            match (slot, at.source().kind) {
                (0, FunctionKind::Script) => self.frames_own(value_of(operand), hop()),
                _ => self.value(value_of(operand), hop),
            }
        })
    }

    /// Writes a value that a frame holds and no script can reach: the class with a method's
    /// captures, or the closure of a top level. Nothing can call that code again, so it is not
    /// counted as runnable.
    fn frames_own(&mut self, value: Val<'m>, hop: Hop<'m>) -> Result<()> {
        let runnable = std::mem::take(&mut self.runnable);
        let outcome = self.value(value, || hop);
        self.runnable = runnable;
        outcome
    }
}

const LINKED: &str = "a function is linked before it runs";

fn local(at: Located<'_>, offset: u32, slot: u32) -> Hop<'_> {
    if at.module.is_library {
        return Hop::Unseen;
    }
    let source = at.source();
    let mut variables = source.variables.iter();
    let variable = variables.find(|it| it.slot == slot && (it.start..it.end).contains(&offset));
    let name = match (slot, source.kind) {
        (0, FunctionKind::Method) => Some("this"),
        (0, _) => Some("the closure"),
        _ => variable.map(|variable| &**at.module.string(variable.name)),
    };
    let function = match (source.kind, &**at.module.string(source.name)) {
        (FunctionKind::Script, _) => "script",
        (_, "") => "<fn>",
        (_, name) => name,
    };
    Hop::Local { name, function }
}
