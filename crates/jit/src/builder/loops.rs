//! Loop heads and back edges.
//!
//! A loop's head is built before its body, so the builder has to guess which slots the body changes
//! and which virtual objects it lets escape. The back edge checks the guesses. If one was wrong,
//! the builder records a correction and builds the unit again.

use std::mem::take;

use cheney_layout::kind;
use cheney_slots::{Operation, OperationIndex, Slot};
use foldhash::HashSet;

use super::Builder;
use super::state::State;
use crate::ir::{End, Op, Type, Value};
use crate::{Kinds, Site};

/// After this many attempts, the builder assumes that every slot changes and every object escapes.
const MAX_ATTEMPTS: u32 = 4;

#[derive(Default)]
pub struct Corrections {
    attempts: u32,
    has_changed: bool,
    /// The head of a loop, and a slot that changes in it.
    changed: HashSet<(Site, u32)>,
    /// The head of a loop, and the allocation site of an object that must be materialised before it.
    escaped: HashSet<(Site, Site)>,
    /// The operations whose fibers make calls, and so can't be inlined.
    calling_fibers: HashSet<Site>,
}

impl Corrections {
    /// Whether the fiber that an operation resumes may be inlined.
    pub fn allows_fiber(&self, resume: Site) -> bool {
        self.attempts < MAX_ATTEMPTS && !self.calling_fibers.contains(&resume)
    }

    pub fn refuse_fiber(&mut self, resume: Site) {
        self.calling_fibers.insert(resume);
        self.has_changed = true;
    }

    /// Ends an attempt, and tells whether another is needed.
    pub fn needs_another_attempt(&mut self) -> bool {
        self.attempts += 1;
        assert!(self.attempts <= MAX_ATTEMPTS + 1, "a guess was made after the last attempt");
        take(&mut self.has_changed)
    }
}

pub struct Loop {
    /// The state at the head, whose block has the phis.
    head: State,
    /// The slot that each phi is for, and the kinds that it was seen to hold.
    carried: Vec<(usize, Kinds)>,
    /// The paths that have come back to the head.
    closing: Vec<State>,
    /// The size of the unit before the loop.
    pub operations_before: usize,
}

impl Builder<'_> {
    /// Starts the loop whose head is the current operation.
    pub fn open_loop(&mut self) {
        // A unit that starts in the middle of an outer loop builds the inner ones twice.
        self.close_loop();
        let (site, base) = (self.site(), self.frame().base as usize);
        let is_last_attempt = self.corrections.attempts == MAX_ATTEMPTS;
        let mut changes = self.assigned_slots();
        for (slot, changes) in changes.iter_mut().enumerate().skip(base) {
            *changes |=
                is_last_attempt || self.corrections.changed.contains(&(site, (slot - base) as u32));
        }
        for object in self.reachable_virtuals(&self.state).iter().map(|object| object.name) {
            let mut holders = self.state.slots.iter().zip(&changes);
            if holders.any(|(&held, &changes)| changes && held == Some(object))
                || is_last_attempt
                || self.corrections.escaped.contains(&(site, self.allocation_sites[&object]))
            {
                self.materialise(object);
            }
        }
        self.take_snapshot(site.index);
        self.emit(Op::BeforeLoop, Type::None, &[]);

        let block = self.graph.add_block();
        let mut args = Vec::new();
        let mut carried = Vec::new();
        for slot in (0..changes.len()).filter(|&slot| changes[slot]) {
            let Some(value) = self.state.slots[slot] else { continue };
            let (of_type, kinds) = self.phi_type(Slot((slot - base) as u32), value);
            args.push(self.convert(value, of_type, kinds));
            carried.push((slot, kinds));
            let phi = self.graph.add(Op::Phi, of_type, &[], site);
            self.graph[block].phis.push(phi);
            self.state.slots[slot] = Some(phi);
        }
        self.graph[self.state.block].end = End::Jump { to: block, args, paid: self.state.owed };
        self.state.block = block;
        self.state.snapshot = None;
        self.state.owed = 0;
        self.state.forget_shapes();
        let head = self.state.clone();
        let operations_before = self.size.operations;
        self.frame_mut()
            .loops
            .insert(site.index, Loop { head, carried, closing: Vec::new(), operations_before });
    }

    /// For each slot of the state, whether an operation of the loop has been seen to write it.
    fn assigned_slots(&self) -> Vec<bool> {
        let (frame, mut is_assigned) = (self.frame(), vec![false; self.state.slots.len()]);
        let body = frame.function.flow.body(frame.at.0).map(OperationIndex);
        for index in body.filter(|&index| self.program.feedback(self.site_of(index)).runs > 0) {
            let assigned = match frame.function.code.operation(index) {
                Operation::Next { iteration, .. } => {
                    [Some(iteration.state + 1), Some(iteration.state + 2)]
                }
                operation => [operation.target(), None],
            };
            for slot in assigned.into_iter().flatten().map(|slot| (frame.base + slot.0) as usize) {
                is_assigned.get_mut(slot).into_iter().for_each(|flag| *flag = true);
            }
        }
        is_assigned
    }

    /// Chooses the representation of a loop-carried slot, whose value on entry is `first`.
    fn phi_type(&self, slot: Slot, first: Value) -> (Type, Kinds) {
        let seen = self.feedback();
        let kinds = seen.slots.get(slot.0 as usize).copied().unwrap_or_default();
        // Only a range's or a fiber's cursor is a number. The rest of a loop's state is raw counts.
        let is_raw = matches!(self.operation(), Operation::Next { iteration, .. } if slot == iteration.state + 2
            || (slot == iteration.state + 1 && !matches!(seen.headers[..], [kind::RANGE | kind::FIBER])));
        let of_type = match self.graph[self.refined(first)].of_type {
            _ if is_raw || seen.avoids_exits => Type::Word,
            Type::Word | Type::Float | Type::Int if kinds.is_only(Kinds::NUMBER) => Type::Float,
            Type::Word | Type::Char if kinds.is_only(Kinds::CHARACTER) => Type::Char,
            _ => Type::Word,
        };
        (of_type, kinds)
    }

    fn convert(&mut self, value: Value, of_type: Type, kinds: Kinds) -> Value {
        match of_type {
            Type::Float => self.number(value, kinds),
            Type::Char => self.character(value),
            _ => self.materialise(value),
        }
    }

    /// Ends the path by going back to the head of a loop that it is in.
    pub fn go_back(&mut self, to: OperationIndex) {
        let path = take(&mut self.state);
        let found = self.frame_mut().loops.get_mut(&to).expect("a head comes before its body");
        found.closing.push(path);
    }

    /// Ends the loop whose head is the current operation, if it has been started. All its paths share
    /// one back edge, whose guards and poll deoptimise to the head.
    pub fn close_loop(&mut self) {
        let site = self.site();
        let found = self.frame_mut().loops.remove(&site.index);
        let Some(mut found) = found.filter(|found| !found.closing.is_empty()) else { return };
        let waiting = take(&mut self.state);
        self.merge(take(&mut found.closing));
        self.state.materialised.clear();
        for &(slot, _) in &found.carried {
            self.materialise(self.state.slots[slot].expect("it is live at the head"));
        }
        self.check_guesses(site, &found);
        self.take_snapshot(site.index);
        let (block, mut args) = (found.head.block, Vec::new());
        for (index, &(slot, kinds)) in found.carried.iter().enumerate() {
            let value = self.state.slots[slot].expect("it is live at the head");
            let phi = self.graph[block].phis[index];
            args.push(self.convert(value, self.graph[phi].of_type, kinds));
        }
        self.emit(Op::Poll { is_entry: false }, Type::None, &[]);
        self.graph[self.state.block].end = End::Jump { to: block, args, paid: 0 };
        self.state = waiting;
    }

    fn check_guesses(&mut self, head: Site, found: &Loop) {
        for object in
            found.head.virtuals.iter().filter(|object| !self.state.virtuals.contains(object))
        {
            self.corrections.escaped.insert((head, self.allocation_sites[&object.name]));
            self.corrections.has_changed = true;
        }
        // Nothing in a loop can assign the slots of the frames below its own.
        let base = self.frame().base as usize;
        for (slot, &before) in found.head.slots.iter().enumerate().skip(base) {
            let is_carried = found.carried.iter().any(|&(carried, _)| carried == slot);
            let has_escaped = before.is_some_and(|before| {
                self.is_virtual(before)
                    && self.state.virtuals.iter().all(|other| other.name != before)
            });
            if before != self.state.slots[slot] && !is_carried && !has_escaped {
                self.corrections.changed.insert((head, (slot - base) as u32));
                self.corrections.has_changed = true;
            }
        }
    }
}
