//! A function's slot code, and what is known at each of its operations.

use std::ops::Range;

use cheney_bytecode::TryKind;

use crate::{Operand, Operation, OperationIndex, Slot};

/// During a call, only this many slots just below its base can have deferred writes.
pub const WINDOW: u32 = 16;

/// A deferred write: the stack code has a value in this slot, but slot code has not written it
/// there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Deferred {
    /// The slot, which is dead: it holds whatever was last left in it.
    pub slot: Slot,
    /// Where the value is. If that is a slot, it is a lower one, and live.
    pub value: Operand,
}

/// The state of the frame just before an operation runs.
///
/// A slot is *live* if it is below `depth` and not deferred. So a variable is live for as long as
/// it is in scope, whether or not it will be read. Nothing reads a dead slot before writing it.
#[derive(Clone, Copy, Debug)]
pub struct Site<'a> {
    /// The index of the bytecode instruction that the operation came from.
    pub offset: u32,
    /// How many of the frame's slots are in use.
    pub depth: u32,
    /// The deferred writes, in rising order of slot. They are the same on every path to the
    /// operation.
    pub deferred: &'a [Deferred],
}

impl Site<'_> {
    /// Where to find the value that the stack code has in `slot`, unless that slot is not in use.
    pub fn value_of(&self, slot: Slot) -> Option<Operand> {
        let deferred = self.deferred.iter().find(|it| it.slot == slot);
        (slot.0 < self.depth).then(|| deferred.map_or(Operand::Slot(slot), |it| it.value))
    }

    /// Whether a slot holds a value that must be kept.
    pub fn is_live(&self, slot: Slot) -> bool {
        self.value_of(slot) == Some(Operand::Slot(slot))
    }

    /// The live slots, in rising order. During a call, only those below its base are this frame's.
    pub fn live(&self) -> impl Iterator<Item = Slot> {
        (0..self.depth).map(Slot).filter(|&slot| self.is_live(slot))
    }
}

/// A [`Site`] as it is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct StoredSite {
    pub offset: u32,
    pub first_deferred: u32,
    pub depth: u16,
    pub deferred: u8,
}

/// Consecutive operations whose errors go to the same `catch` or `finally`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Catch {
    /// The operations that it covers.
    pub covers: Range<OperationIndex>,
    /// The first operation of the `catch` or `finally`. Arriving there costs a unit of fuel.
    pub to: OperationIndex,
    /// The slot that receives what was thrown. All below it are live throughout.
    pub slot: Slot,
    /// What that slot receives.
    pub kind: TryKind,
}

impl Catch {
    fn covering(catches: &[Catch], index: OperationIndex) -> Option<&Catch> {
        let next = catches.partition_point(|catch| catch.covers.end <= index);
        catches.get(next).filter(|catch| catch.covers.contains(&index))
    }
}

/// The slot code of one function. It never runs off its end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Code {
    pub(crate) operations: Box<[Operation]>,
    pub(crate) sites: Box<[StoredSite]>,
    pub(crate) deferred: Box<[Deferred]>,
    pub(crate) catches: Box<[Catch]>,
    /// Like `catches`, but of the `finally` blocks alone.
    pub(crate) finallies: Box<[Catch]>,
    pub(crate) slots: u32,
    pub(crate) class_slot: Option<Slot>,
    pub(crate) first_shifted: u32,
}

impl Code {
    /// The operations. The function starts at the first.
    #[inline]
    pub fn operations(&self) -> &[Operation] {
        &self.operations
    }

    /// The operations, each with its index.
    pub fn iter(&self) -> impl Iterator<Item = (OperationIndex, Operation)> {
        (0..).map(OperationIndex).zip(self.operations.iter().copied())
    }

    /// One operation.
    #[inline]
    pub fn operation(&self, index: OperationIndex) -> Operation {
        self.operations[index.get()]
    }

    /// The state of the frame before an operation.
    #[inline]
    pub fn site(&self, index: OperationIndex) -> Site<'_> {
        let site = self.sites[index.get()];
        let deferred = &self.deferred[site.first_deferred as usize..][..site.deferred.into()];
        Site { offset: site.offset, depth: site.depth.into(), deferred }
    }

    /// The catches, which are in order and don't overlap.
    pub fn catches(&self) -> &[Catch] {
        &self.catches
    }

    /// Where an error in an operation goes, unless it leaves the function.
    pub fn catch_for(&self, index: OperationIndex) -> Option<&Catch> {
        Catch::covering(&self.catches, index)
    }

    /// The innermost `finally` around an operation, to which closing a fiber goes.
    pub fn finally_for(&self, index: OperationIndex) -> Option<&Catch> {
        Catch::covering(&self.finallies, index)
    }

    /// For each operation, whether control can reach it other than from the one before.
    pub fn labels(&self) -> Vec<bool> {
        let mut is_label = vec![false; self.operations.len()];
        let jumps = self.iter().flat_map(|(index, operation)| operation.jumps_from(index));
        let catches = self.catches.iter().chain(&self.finallies).map(|catch| catch.to);
        jumps.chain(catches).for_each(|index| is_label[index.get()] = true);
        is_label[0] = true;
        is_label
    }

    /// How many slots the frame needs. No operation names one beyond them.
    pub fn slots(&self) -> u32 {
        self.slots
    }

    /// For a method that uses captures, the slot in which its caller must put the class that holds
    /// them. It is the slot after the parameters.
    #[inline]
    pub fn class_slot(&self) -> Option<Slot> {
        self.class_slot
    }

    /// The slot that the stack code calls `local`. The class's slot moves those above it up by one.
    pub fn slot_of(&self, local: u32) -> Slot {
        Slot(local + u32::from(local >= self.first_shifted))
    }

    /// How much memory it takes.
    pub fn bytes(&self) -> usize {
        size_of::<Code>()
            + size_of_val(&*self.operations)
            + size_of_val(&*self.sites)
            + size_of_val(&*self.deferred)
            + size_of_val(&*self.catches)
            + size_of_val(&*self.finallies)
    }
}
