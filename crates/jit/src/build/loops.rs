//! Entering a loop, and going round it.
//!
//! A loop's head is built before its body, so the builder has to guess which slots the body will
//! change and which virtual objects it will leave alone. A wrong guess is noticed on the way back to
//! the head. It becomes a *lesson*, and the unit is built again.

use cheney_layout::kind;
use cheney_slots::{Operation, OperationIndex, Slot};
use foldhash::HashSet;

use super::Builder;
use super::state::State;
use crate::ir::{End, Op, Type, Value};
use crate::{Kinds, Site};

/// After so many attempts the builder guesses nothing.
const MOST_ATTEMPTS: u32 = 4;

#[derive(Default)]
pub struct Lessons {
    attempts: u32,
    has_news: bool,
    /// The head of a loop, and a slot that changes in it.
    changed: HashSet<(Site, u32)>,
    /// The head of a loop, and the birthplace of an object that must be made before it.
    escaped: HashSet<(Site, Site)>,
}

impl Lessons {
    /// Ends an attempt, and tells whether another is needed.
    pub fn start_again(&mut self) -> bool {
        self.attempts += 1;
        assert!(self.attempts <= MOST_ATTEMPTS + 1, "a guess was made after the last attempt");
        std::mem::take(&mut self.has_news)
    }
}

pub struct Loop {
    /// The state at the head, whose block has the phis.
    head: State,
    /// The slot that each phi is for, and the kinds that it was seen to hold.
    carried: Vec<(usize, Kinds)>,
}

impl Builder<'_> {
    /// Starts the loop whose head is the operation in hand.
    pub fn open_loop(&mut self) {
        let (site, base) = (self.site(), self.frame().base as usize);
        let is_last_attempt = self.lessons.attempts == MOST_ATTEMPTS;
        let mut changes = self.assigned_slots();
        for (slot, changes) in changes.iter_mut().enumerate().skip(base) {
            *changes |=
                is_last_attempt || self.lessons.changed.contains(&(site, (slot - base) as u32));
        }
        for object in self.reachable_virtuals(&self.state).iter().map(|object| object.name) {
            let mut holders = self.state.slots.iter().zip(&changes);
            if holders.any(|(&held, &changes)| changes && held == Some(object))
                || is_last_attempt
                || self.lessons.escaped.contains(&(site, self.births[&object]))
            {
                self.real(object);
            }
        }
        self.take_snapshot(site.index);
        self.emit(Op::BeforeLoop, Type::None, &[]);

        let (block, mut args, mut carried) = (self.graph.add_block(), Vec::new(), Vec::new());
        for slot in (0..changes.len()).filter(|&slot| changes[slot]) {
            let Some(value) = self.state.slots[slot] else { continue };
            let (of_type, kinds) = self.carrier(Slot((slot - base) as u32), value);
            args.push(self.convert(value, of_type, kinds));
            carried.push((slot, kinds));
            let phi = self.graph.add(Op::Phi, of_type, &[], site);
            self.graph[block].phis.push(phi);
            self.state.slots[slot] = Some(phi);
        }
        self.graph[self.state.block].end = End::Jump { to: block, args, paid: self.state.owed };
        (self.state.block, self.state.snapshot, self.state.owed) = (block, None, 0);
        self.state.forget_shapes();
        let head = self.state.clone();
        self.frame_mut().loops.insert(site.index, Loop { head, carried });
    }

    /// For each slot of the state, whether an operation of the loop has been seen to write it.
    fn assigned_slots(&self) -> Vec<bool> {
        let (frame, mut is_assigned) = (self.frame(), vec![false; self.state.slots.len()]);
        let body = frame.function.flow.body(frame.at.0).map(OperationIndex);
        for index in body.filter(|&index| self.program.observed(self.site_of(index)).runs > 0) {
            let assigned = match frame.function.code.operation(index) {
                Operation::Next { step, .. } => [Some(step.state + 1), Some(step.state + 2)],
                operation => [operation.target(), None],
            };
            for slot in assigned.into_iter().flatten().map(|slot| (frame.base + slot.0) as usize) {
                is_assigned.get_mut(slot).into_iter().for_each(|flag| *flag = true);
            }
        }
        is_assigned
    }

    /// How to hold a slot that changes from one pass to the next.
    fn carrier(&self, slot: Slot, first: Value) -> (Type, Kinds) {
        let seen = self.seen();
        let kinds = seen.slots.get(slot.0 as usize).copied().unwrap_or_default();
        // Only a range's cursor is a number. The rest of a loop's state is raw counts.
        let is_raw = matches!(self.operation(), Operation::Next { step, .. } if slot == step.state + 2
            || (slot == step.state + 1 && seen.headers[..] != [kind::RANGE]));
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
            _ => self.real(value),
        }
    }

    /// Ends the path by going back to the head of a loop that it is in.
    pub fn close_loop(&mut self, to: OperationIndex) {
        // The guards and the poll belong to the head, since that is where they exit to.
        let (at, site) = (self.frame().at, self.site_of(to));
        let seen = self.program.observed(site).clone();
        let seen = std::mem::replace(&mut self.frame_mut().seen, seen);
        self.frame_mut().at = to;
        let found = self.frame_mut().loops.remove(&to).expect("a head comes before its body");

        for &(slot, _) in &found.carried {
            self.real(self.state.slots[slot].expect("it is live at the head"));
        }
        self.check_guesses(site, &found);
        self.take_snapshot(to);
        let (block, mut args) = (found.head.block, Vec::new());
        for (index, &(slot, kinds)) in found.carried.iter().enumerate() {
            let value = self.state.slots[slot].expect("it is live at the head");
            args.push(self.convert(
                value,
                self.graph[self.graph[block].phis[index]].of_type,
                kinds,
            ));
        }
        self.emit(Op::Poll { is_entry: false }, Type::None, &[]);
        self.graph[self.state.block].end = End::Jump { to: block, args, paid: 0 };

        let frame = self.frame_mut();
        (frame.at, frame.seen) = (at, seen);
        frame.loops.insert(to, found);
    }

    fn check_guesses(&mut self, head: Site, found: &Loop) {
        for object in found.head.virtuals.iter().filter(|it| !self.state.virtuals.contains(it)) {
            self.lessons.escaped.insert((head, self.births[&object.name]));
            self.lessons.has_news = true;
        }
        // Nothing in a loop can assign the slots of the frames below its own.
        let base = self.frame().base as usize;
        for (slot, &before) in found.head.slots.iter().enumerate().skip(base) {
            let is_carried = found.carried.iter().any(|&(carried, _)| carried == slot);
            let was_made = before.is_some_and(|before| {
                self.is_virtual(before) && self.state.virtuals.iter().all(|it| it.name != before)
            });
            if before != self.state.slots[slot] && !is_carried && !was_made {
                self.lessons.changed.insert((head, (slot - base) as u32));
                self.lessons.has_news = true;
            }
        }
    }
}
