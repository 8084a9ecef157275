//! Ending a path, splitting it, and handing it on to another operation.

use std::mem::take;

use cheney_slots::{Jump, OperationIndex, Slot};

use super::Builder;
use super::state::Fact;
use crate::Reason;
use crate::ir::{Constant, End, Op, Type, Value};

impl Builder<'_> {
    /// A jump to the operation that is `distance` after the current one.
    pub fn ahead(&self, distance: u32) -> Jump {
        Jump { to: OperationIndex(self.frame().at.0 + distance), costs_fuel: false }
    }

    /// Ends the path at the next operation.
    pub fn advance(&mut self) {
        self.go_to(self.ahead(1));
    }

    /// Ends the path at the next operation, with a result.
    pub fn produce(&mut self, target: Slot, value: Value) {
        self.set(target, value);
        self.advance();
    }

    pub fn go_to(&mut self, Jump { to, costs_fuel }: Jump) {
        self.state.owed += u32::from(costs_fuel);
        self.drop_dead_slots(to);
        let flow = &self.frame().function.flow;
        if let Some(reason) = self.exit_reason(to) {
            // Repeating a loop's test would have the interpreter stop at the loop's trap again.
            if self.state.snapshot.is_none() || reason == Reason::LoopEnded {
                self.take_snapshot(to);
            }
            self.exit(reason);
        } else if flow.rank(to.0) > flow.rank(self.frame().at.0)
            || self.frame().unopened.contains(&to.0)
        {
            self.wait_at(to);
        } else {
            self.go_back(to);
        }
    }

    pub fn wait_at(&mut self, to: OperationIndex) {
        let rank = self.frame().function.flow.rank(to.0);
        let path = take(&mut self.state);
        self.frame_mut().waiting.entry(rank).or_default().push(path);
    }

    /// Why a jump to an operation must be a side exit, if it must.
    fn exit_reason(&self, to: OperationIndex) -> Option<Reason> {
        let frame = self.frame();
        let (flow, from) = (&frame.function.flow, frame.at.0);
        if frame.region.is_some_and(|head| !flow.is_within(to.0, head)) {
            Some(Reason::LoopEnded)
        } else if self.program.feedback(self.site_of(to)).runs == 0 {
            Some(Reason::NeverRan)
        } else {
            let is_backward = flow.rank(to.0) <= flow.rank(from);
            (is_backward && !flow.is_within(from, to.0)).then_some(Reason::IrreducibleLoop)
        }
    }

    /// Ends the path with an unconditional side exit.
    pub fn exit(&mut self, reason: Reason) {
        self.emit(Op::Exit(reason), Type::None, &[]);
    }

    /// A condition without its negations, and whether it had an even number of them.
    fn positive(&self, condition: Value) -> (Value, bool) {
        let (mut condition, mut is_same) = (condition, true);
        while self.graph[condition].op == Op::Not {
            condition = self.graph[condition].args[0];
            is_same = !is_same;
        }
        (condition, is_same)
    }

    pub fn guard(&mut self, condition: Value, expected: bool, reason: Reason) {
        let (condition, is_same) = self.positive(condition);
        let expected = expected == is_same;
        if self.graph.as_constant(condition) != Some(Constant::Bool(expected)) {
            self.emit(Op::Guard(expected, reason), Type::None, &[condition]);
            self.assume(condition, expected);
        }
    }

    /// Records what a condition turned out to be, if a slot holds it and so it may be tested again.
    fn assume(&mut self, condition: Value, truth: bool) {
        if self.state.slots.contains(&Some(condition))
            && self.graph.as_constant(condition).is_none()
        {
            let refined = self.boolean(truth);
            self.state.facts.push(Fact { about: condition, refined, headers: None });
        }
    }

    /// Branches on a condition. `build` builds and ends the path on which it equals `expected`. The
    /// builder then continues on the other path, or returns `None` if that path is unreachable.
    #[must_use]
    pub fn when(
        &mut self,
        condition: Value,
        expected: bool,
        build: impl FnOnce(&mut Self),
    ) -> Option<()> {
        let (condition, is_same) = self.positive(condition);
        let expected = expected == is_same;
        if let Some(Constant::Bool(truth)) = self.graph.as_constant(condition) {
            if truth != expected {
                return Some(());
            }
            build(self);
            return None;
        }
        let (taken, other) = (self.graph.add_block(), self.graph.add_block());
        let (yes, no) = if expected { (taken, other) } else { (other, taken) };
        let is_cold = self.graph[self.state.block].is_cold;
        self.graph[taken].is_cold = is_cold;
        self.graph[other].is_cold = is_cold;
        self.graph[self.state.block].end = End::Branch { condition, yes, no };
        let mut rest = self.state.clone();
        self.state.block = taken;
        rest.block = other;
        self.assume(condition, expected);
        build(self);
        self.state = rest;
        self.assume(condition, !expected);
        Some(())
    }

    /// Guards a condition. If the operation avoids side exits, a failure makes a runtime call instead.
    #[must_use]
    pub fn require(&mut self, condition: Value, reason: Reason) -> Option<()> {
        if self.feedback().avoids_exits {
            return self.when(condition, false, Builder::call_runtime);
        }
        self.guard(condition, true, reason);
        Some(())
    }

    /// Continues if `condition` equals `expected`, and otherwise takes `jump`.
    #[must_use]
    pub fn continue_or_jump(&mut self, condition: Value, expected: bool, jump: Jump) -> Option<()> {
        match self.exit_reason(jump.to) {
            Some(reason)
                if reason != Reason::LoopEnded && self.graph.as_constant(condition).is_none() =>
            {
                self.guard(condition, expected, reason);
                Some(())
            }
            _ => self.when(condition, !expected, |builder| builder.go_to(jump)),
        }
    }

    /// Ends the path with a jump if a condition is as expected, and otherwise at the next operation.
    pub fn branch(&mut self, condition: Value, expected: bool, jump: Jump) {
        let (expected, first, second) = match self.exit_reason(jump.to) {
            Some(_) => (!expected, self.ahead(1), jump),
            None => (expected, jump, self.ahead(1)),
        };
        if self.continue_or_jump(condition, expected, second).is_some() {
            self.go_to(first);
        }
    }
}
