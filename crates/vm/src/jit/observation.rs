//! What one run of an operation shows, and adding that to its feedback.

use cheney_gc::raw::Header;
use cheney_jit::{Feedback, Flow, Kinds, SeenSuspensions, Site};
use cheney_slots::{Arithmetic, Operand, Operation, Slot};

use super::profiling::site_of;
use crate::machine::Machine;
use crate::runtime::code::word_of;
use crate::runtime::object::fiber::{Fiber, State};
use crate::runtime::object::text;
use crate::runtime::program::Located;
use crate::runtime::value::{NIL, modulo};
use crate::runtime::{Val, View};

/// This bounds the memory that the feedback for one operation takes, outside loop heads.
const MAX_SLOTS_AT_JOIN: u32 = 32;
/// Any further operands of an operation are not profiled.
const MAX_OPERANDS: usize = 8;
/// The entries of a map that are searched for a key, to see whether the map serves as a record.
const MAX_ENTRIES: usize = 32;

/// The fields mean what they do in [`Feedback`].
pub(super) struct Observation {
    operands: [Kinds; 3],
    result: Kinds,
    pub header: Option<Header>,
    argument_header: Option<Header>,
    has_removed: bool,
    entry: Option<u8>,
    slots: Vec<Kinds>,
    /// If the operation resumes a fiber, where that is waiting, if it is.
    pub suspension: Option<Option<Vec<Site>>>,
    pub is_invoke: bool,
}

impl Observation {
    /// Returns whether the feedback changed in a way that could change the code.
    pub fn add_to(&self, feedback: &mut Feedback) -> bool {
        if feedback.slots.len() < self.slots.len() {
            feedback.slots = vec![Kinds::default(); self.slots.len()].into();
        }
        let mut has_changed = feedback.result.add(self.result);
        let operands = feedback.operands.iter_mut().zip(&self.operands);
        for (known, &kinds) in operands.chain(feedback.slots.iter_mut().zip(&self.slots)) {
            has_changed |= known.add(kinds);
        }
        has_changed |= self.header.is_some_and(|header| feedback.headers.add(header));
        has_changed |=
            self.argument_header.is_some_and(|header| feedback.argument_headers.add(header));
        has_changed |=
            self.suspension.as_ref().is_some_and(|at| feedback.suspensions.add(at.as_deref()));
        has_changed |= self.has_removed && !std::mem::replace(&mut feedback.has_removed, true);
        feedback.entry = self.entry.filter(|_| feedback.runs == 0 || feedback.entry == self.entry);
        feedback.runs = feedback.runs.saturating_add(1);
        has_changed
    }
}

impl Machine {
    /// Looks at the current operation, which has not run yet. `flow` is that of its function.
    pub(super) fn observe(&self, flow: &Flow) -> Observation {
        let here = self.here();
        let operation = here.operation();
        let (mut values, mut count) = ([self.realm.immediate(NIL); MAX_OPERANDS], 0);
        let mut operands = [Kinds::default(); 3];
        operation.operands().take(MAX_OPERANDS).for_each(|operand| {
            values[count] = self.value_of(here, operand);
            operands[count.min(2)].add(kinds_of(values[count]));
            count += 1;
        });
        let values = &values[..count];
        let subject = usize::from(matches!(operation, Operation::InvokeSuper { .. }));
        let goes_by_argument = match *values {
            [first, second, ..] => {
                matches!(first.view(), View::Native(_) | View::Host(_))
                    || first.as_host_class().or(second.as_host()).is_some()
            }
            _ => false,
        };
        let text = match makes_short_text(operation, values) {
            Some(true) => Kinds::SHORT_TEXT,
            Some(false) => Kinds::LONG_TEXT,
            None => Kinds::default(),
        };
        Observation {
            operands,
            result: results_of(operation, values).or(text),
            header: values.get(subject).and_then(|subject| subject.header()),
            argument_header: goes_by_argument.then(|| values[1].header()).flatten(),
            has_removed: matches!(operation, Operation::Next { .. })
                && values[0].as_map().is_some_and(|map| map.len() < map.positions().len()),
            entry: entry_of(values),
            slots: self.kinds_of_slots(here, flow),
            suspension: self.resumed_fiber(here).map(|fiber| self.suspension_of(fiber)),
            is_invoke: matches!(operation, Operation::Invoke { .. }),
        }
    }

    /// At the head of a loop, or where paths meet in a small frame, the kind in each slot.
    fn kinds_of_slots(&self, here: Located, flow: &Flow) -> Vec<Kinds> {
        let is_wanted = flow.is_head(here.index.0)
            || (flow.is_join(here.index.0) && here.site().depth <= MAX_SLOTS_AT_JOIN);
        if !is_wanted {
            return Vec::new();
        }
        let mut kinds = vec![Kinds::default(); here.site().depth as usize];
        for slot @ Slot(index) in here.site().live() {
            kinds[index as usize] = kinds_of(self.get(self.local(slot)));
        }
        kinds
    }

    /// The fiber that an operation is about to resume.
    fn resumed_fiber(&self, here: Located) -> Option<Fiber<'_>> {
        let operand = match here.operation() {
            Operation::ResumeFiber { iteration } => Operand::Slot(iteration.state),
            Operation::Invoke { receiver, .. } if &**here.name() == "resume" => receiver,
            _ => return None,
        };
        self.value_of(here, operand).as_fiber()
    }

    /// The calls that a waiting fiber's frames are at, outermost first, or the first few of them.
    fn suspension_of(&self, fiber: Fiber) -> Option<Vec<Site>> {
        let addresses =
            (fiber.state() == State::Waiting).then(|| self.return_addresses_of(fiber))?;
        let addresses = addresses.into_iter().skip(1).take(SeenSuspensions::MAX_FRAMES + 1);
        addresses.map(|ip| self.realm.descriptors.locate(ip).map(site_of)).collect()
    }

    pub(super) fn value_of(&self, here: Located, operand: Operand) -> Val<'_> {
        const LINKED: &str = "a function is linked before it runs";
        match operand {
            Operand::Slot(slot) => self.get(self.local(slot)),
            Operand::Constant(constant) => self.realm.immediate(word_of(constant)),
            Operand::Global(name) => self.root_value(here.module.global_root(name).expect(LINKED)),
            Operand::String(index) => {
                self.root_value(here.module.string_root(index).expect(LINKED))
            }
        }
    }
}

fn kinds_of(value: Val) -> Kinds {
    match (value.as_number(), value.as_text().map(|text| text.size())) {
        (Some(number), _) => Kinds::of_number(number),
        (_, Some(size)) if size.bytes == 1 => Kinds::CHARACTER,
        (_, Some(size)) => {
            let length =
                if size.bytes < text::SHORT { Kinds::SHORT_TEXT } else { Kinds::LONG_TEXT };
            if size.is_ascii() { length } else { length.or(Kinds::NOT_ASCII) }
        }
        _ if value.header().is_some() => Kinds::OBJECT,
        _ if value.is_nil() => Kinds::NIL,
        _ => Kinds::BOOLEAN,
    }
}

/// The numbers that an operation will make, as far as they decide whether it can use integers.
fn results_of(operation: Operation, values: &[Val]) -> Kinds {
    let number = |index: usize| values.get(index).and_then(|value| value.as_number());
    match (operation, number(0), number(1)) {
        (Operation::Arithmetic { operator, .. }, Some(left), Some(right)) => {
            Kinds::of_number(match operator {
                Arithmetic::Add => left + right,
                Arithmetic::Subtract => left - right,
                Arithmetic::Multiply => left * right,
                Arithmetic::Divide => left / right,
                Arithmetic::Modulo => modulo(left, right),
            })
        }
        (Operation::Negate { .. }, Some(number), _) => Kinds::of_number(-number),
        (Operation::Next { .. }, ..) => values[0].as_range().map_or_else(Kinds::default, |range| {
            let numbers = [range.start, range.end, range.step, range.length()];
            numbers.map(Kinds::of_number).into_iter().fold(Kinds::default(), Kinds::or)
        }),
        _ => Kinds::default(),
    }
}

/// If an operation may join or slice strings, whether the result is likely to be short.
fn makes_short_text(operation: Operation, values: &[Val]) -> Option<bool> {
    let size = values.first()?.as_text()?.size();
    match (operation, values) {
        (Operation::Arithmetic { .. }, [_, right]) => {
            Some((size + right.as_text()?.size()).bytes < text::SHORT)
        }
        (Operation::Invoke { .. }, [_, start, end]) => {
            let from_start = |at: f64| if at < 0.0 { at + size.bytes as f64 } else { at };
            let length = from_start(end.as_number()?) - from_start(start.as_number()?);
            Some(size.is_ascii() && length.min(size.bytes as f64) < text::SHORT as f64)
        }
        _ => None,
    }
}

/// If the first value is a map, the early entry whose key is identical to the second value.
fn entry_of(values: &[Val]) -> Option<u8> {
    let (map, key) = (values.first()?.as_map()?, values.get(1)?.address()?);
    let key_at = |position| map.entry(position)?.0.address();
    let mut early = 0..MAX_ENTRIES.min(map.positions().end);
    early.find(|&position| key_at(position) == Some(key)).map(|position| position as u8)
}
