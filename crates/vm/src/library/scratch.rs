//! Working memory outside the heap, which counts against the memory limit while it is in use.

use std::mem;

use cheney_gc::OutOfMemory;

use crate::machine::Machine;
use crate::runtime::{Fault, MAX_TEXT, Result, Slot};

/// Working memory up to this size is not charged.
const FREE_BYTES: usize = 4096;

/// The largest text buffer that is kept for the next use.
const MOST_SPARE_BYTES: usize = 1024;

/// Fuel is spent each time that the text has grown by this many bytes.
pub(super) const PAYMENT_BYTES: usize = 1024;

/// The account of one operation's working memory, and a text that it may build.
///
/// Each method that takes a `&mut Machine` may charge memory, and so may collect.
pub(super) struct Scratch {
    /// Make room with [`Scratch::reserve_text`] before adding to it.
    pub text: String,
    taken: usize,
    charged: usize,
    paid_bytes: usize,
}

/// Runs `work` with a scratch, and refunds its memory whether the work succeeds or fails.
#[inline]
pub(super) fn with_scratch<T>(
    machine: &mut Machine,
    work: impl FnOnce(&mut Machine, &mut Scratch) -> Result<T>,
) -> Result<T> {
    let text = mem::take(&mut machine.world.spare_text);
    let mut scratch = Scratch { text, taken: 0, charged: 0, paid_bytes: 0 };
    let result = work(machine, &mut scratch);
    if scratch.charged > 0 {
        machine.refund(scratch.charged);
    }
    if scratch.text.capacity() <= MOST_SPARE_BYTES {
        scratch.text.clear();
        machine.world.spare_text = scratch.text;
    }
    result
}

/// The fault for memory that the system will not give.
#[cold]
pub(super) fn refused(machine: &mut Machine) -> Fault {
    machine.halt(OutOfMemory::System)
}

impl Scratch {
    /// Accounts for memory that is about to be taken.
    pub fn take(&mut self, machine: &mut Machine, bytes: usize) -> Result<()> {
        self.taken = self.taken.saturating_add(bytes);
        if self.taken > FREE_BYTES {
            machine.charge(self.taken - self.charged)?;
            self.charged = self.taken;
        }
        Ok(())
    }

    /// The bytes taken so far. While it stays the same, nothing here has caused a collection.
    pub fn taken(&self) -> usize {
        self.taken
    }

    /// An empty vector with room for `capacity` items.
    pub fn vector<T>(&mut self, machine: &mut Machine, capacity: usize) -> Result<Vec<T>> {
        self.take(machine, capacity.saturating_mul(size_of::<T>()))?;
        let mut vector = Vec::new();
        vector.try_reserve_exact(capacity).map_err(|_| refused(machine))?;
        Ok(vector)
    }

    /// Makes room for `more` bytes of text, and spends fuel on the text so far.
    #[inline]
    pub fn reserve_text(&mut self, machine: &mut Machine, more: usize) -> Result<()> {
        if more > self.text.capacity() - self.text.len() {
            self.grow_text(machine, more)?;
        }
        self.pay_for_text(machine)
    }

    /// Spends fuel on the text. The total depends only on its length, and not on the pieces that it
    /// came in, so that fuel is repeatable.
    #[inline]
    fn pay_for_text(&mut self, machine: &mut Machine) -> Result<()> {
        let due = (self.text.len() - self.paid_bytes) / PAYMENT_BYTES * PAYMENT_BYTES;
        self.paid_bytes += due;
        machine.spend_on_bytes(due)
    }

    #[cold]
    fn grow_text(&mut self, machine: &mut Machine, more: usize) -> Result<()> {
        let (length, before) = (self.text.len(), self.text.capacity());
        let needed = length.saturating_add(more);
        if needed > MAX_TEXT {
            return Err(machine.halt(OutOfMemory::TooLarge));
        }
        let capacity = needed.max(before + before / 2).clamp(128, MAX_TEXT);
        self.take(machine, capacity - before)?;
        self.text.try_reserve_exact(capacity - length).map_err(|_| refused(machine))
    }

    #[inline]
    pub fn write(&mut self, machine: &mut Machine, text: &str) -> Result<()> {
        self.reserve_text(machine, text.len())?;
        // Punctuation is the commonest text, and is too short to be worth a call of `memcpy`.
        match *text.as_bytes() {
            [] => {}
            [byte @ ..0x80] => self.text.push(byte.into()),
            _ => self.text.push_str(text),
        }
        Ok(())
    }

    /// Adds the string that is in a slot.
    #[inline]
    pub fn copy(&mut self, machine: &mut Machine, text: Slot) -> Result<()> {
        self.reserve_text(machine, machine.text_at(text).size().bytes)?;
        self.text.push_str(machine.text_at(text).as_str());
        Ok(())
    }

    /// Adds the digits of the bigint that is in a slot.
    pub fn copy_digits(&mut self, machine: &mut Machine, bigint: Slot) -> Result<()> {
        self.reserve_text(machine, machine.bigint_at(bigint).digits().len())?;
        self.text.push_str(machine.bigint_at(bigint).digits());
        Ok(())
    }

    /// Pushes the text as a string.
    #[inline]
    pub fn finish(&mut self, machine: &mut Machine) -> Result<Slot> {
        self.pay_for_text(machine)?;
        machine.text(&self.text)
    }
}
