//! `for ... in`. `handlers/iteration.rs` describes a loop's state.

use std::any::Any;

use cheney_gc::raw::Word;

use crate::interpreter::driver::Control;
use crate::machine::Machine;
use crate::runtime::code::Family;
use crate::runtime::value::Bits;
use crate::runtime::{Fault, Result, Slot, View};

/// The result of one iteration: the next cursor, the key or position, and the item.
type Found = Option<[Slot; 3]>;

impl Machine {
    /// The handler that starts a loop bails out only for a value that is not iterable.
    pub(super) fn refuse_iteration(&self) -> Result<Control> {
        Err(self.not_iterable(self.left_operand()))
    }

    /// Calls `iterator()` through the prelude, which loops because the result may have an
    /// `iterator()` too.
    pub(super) fn call_iterator(&mut self, state: &mut dyn Any) -> Result<Control> {
        let base = self.place_callee();
        if !self.has_member(base, "iterator") {
            return Err(self.not_iterable(base));
        }
        let (iterable, function) = (self.get(base).push(), self.prelude_item("_iterable")?);
        debug_assert_eq!(iterable, base + 1);
        self.get(function).store(base);
        self.call_value(base, 1, state)
    }

    pub(super) fn next_item(&mut self) -> Result<Control> {
        let source = self.left_operand();
        let cursor = self.word(source + 1);
        let index = usize::try_from(cursor.0).unwrap_or(usize::MAX);
        let counted = |machine: &Machine, item| {
            [machine.counted(index + 1), machine.number(index as f64), item]
        };
        let (family, found) = match self.get(source).view() {
            View::List(list) => {
                (Family::NextInList, list.get(index).map(|item| counted(self, item.push())))
            }
            View::Bytes(bytes) => {
                let item = bytes.get(index).map(|&byte| self.number(byte.into()));
                (Family::NextInBytes, item.map(|item| counted(self, item)))
            }
            View::Text(_) => {
                let item = self.next_character(source, index)?;
                (Family::NextInText, item.map(|item| counted(self, item)))
            }
            View::Range(range) => {
                let steps = cursor.float();
                let found = [steps + 1.0, steps, range.start + steps * range.step];
                (
                    Family::NextInRange,
                    (steps < range.length()).then(|| found.map(|it| self.number(it))),
                )
            }
            View::Map(_) => (Family::NextInMap, self.next_entry(source, index)?),
            View::Fiber => {
                self.specialise(Family::NextIsFiber);
                return self.advance();
            }
            _ => return Err(self.not_iterable(source)),
        };
        self.specialise(family);
        match found {
            Some(found) => self.take_item(found),
            // The loop has ended, so this skips the two operations that are for fibers as well.
            None => self.advance().and(self.advance()).and(self.advance()),
        }
    }

    fn counted(&self, count: usize) -> Slot {
        self.immediate(Word::from_count(count))
    }

    fn next_character(&mut self, source: Slot, cursor: usize) -> Result<Option<Slot>> {
        let text = self.text_at(source);
        if cursor >= text.size().characters {
            return Ok(None);
        }
        if text.size().is_ascii() {
            return self.character_at(source, cursor).map(Some);
        }
        let start = usize::try_from(self.word(source + 2).0).unwrap_or(usize::MAX);
        let character = text.as_str().get(start..).and_then(|rest| rest.chars().next());
        let Some(end) = character.map(|it| start + it.len_utf8()) else { return Ok(None) };
        let item = self.substring(source, start..end)?;
        self.get(self.counted(end)).store(source + 2);
        Ok(Some(item))
    }

    fn next_entry(&mut self, source: Slot, cursor: usize) -> Result<Found> {
        let map = self.map_at(source);
        if map.additions() != self.word(source + 2) {
            return Err(Fault::runtime("Can't add a key to a map while iterating over it."));
        }
        let end = map.positions().end;
        let next = (cursor..end).find_map(|position| Some((position, map.entry(position)?)));
        let found = next.map(|(position, (key, value))| {
            let item = if self.operation().count() == 2 { value } else { key };
            [self.counted(position + 1), key.push(), item.push()]
        });
        self.runtime
            .spend_on_values(next.map_or(end, |(position, _)| position).saturating_sub(cursor))?;
        Ok(found)
    }

    fn take_item(&mut self, [cursor, key, item]: [Slot; 3]) -> Result<Control> {
        let (source, count) = (self.left_operand(), usize::from(self.operation().count()));
        self.jump(true)?;
        // The three values may be in the slots that are about to be written, so all are read first.
        let [cursor, key, item] = [cursor, key, item].map(|slot| self.get(slot));
        cursor.store(source + 1);
        key.store(source + 3);
        item.store(source + 2 + count);
        Ok(Control::Continue)
    }

    /// Resumes the loop's fiber. The previous operation falls through to this one only for a fiber.
    pub(super) fn next_in_fiber(&mut self, state: &mut dyn Any) -> Result<Control> {
        let source = self.left_operand();
        let base = self.get(source).push();
        if self.is_fiber_done(source) {
            return self.advance();
        }
        self.spend(1)?;
        self.resume_fiber(base, None, state)
    }

    /// The handler bails out only when it has an item, and lacks the fuel to jump.
    pub(super) fn take_yielded(&mut self) -> Result<Control> {
        let steps = self.word(self.left_operand() + 1).float();
        self.take_item([self.number(steps + 1.0), self.number(steps), self.operation_base()])
    }
}
