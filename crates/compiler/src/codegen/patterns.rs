//! Code for list patterns.
//!
//! Unpacking has two steps. First the list is *spread*: its length is checked, and each item goes
//! into a slot of its own, as do those of the lists in it. Only then does each target get its value.
//! So a list of the wrong shape changes nothing, and a target may be an item of the list itself.

use cheney_bytecode::Instruction;
use cheney_syntax::Symbol;
use smallvec::SmallVec;

use super::Action::{Emit, EmitAt, Value};
use super::{Action, Generator};
use crate::arena::List;
use crate::tree::{Expression, ExpressionId, Node, Variable};

/// The most targets in one statement's patterns.
const MAX_TARGETS: usize = u8::MAX as usize;

/// What becomes of the values that are spread.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// They are the first values of variables, and a local keeps its value's slot.
    Define,
    /// They are stored in the targets, and popped.
    Assign,
}

/// Targets, each with the slot of its value.
type Targets = SmallVec<[(ExpressionId, u32); 4]>;

/// Targets, each with the expression for its value.
type Pairs = SmallVec<[(ExpressionId, ExpressionId); 4]>;

impl Generator<'_> {
    /// Evaluates an expression for its effects alone.
    pub(super) fn effect(&mut self, expression: ExpressionId) {
        match self.tree.expressions[expression].kind {
            Expression::Assign { target, value, .. } if self.parts_of(target).is_some() => {
                self.unpack(target, value, Purpose::Assign);
            }
            _ => self.schedule([Value(expression), Emit(Instruction::Pop)]),
        }
    }

    pub(super) fn define_pattern(&mut self, pattern: ExpressionId, value: ExpressionId) {
        let mut unvisited = vec![pattern];
        while let Some(target) = unvisited.pop() {
            match self.tree.expressions[target].kind {
                Expression::Variable(variable) => self.prepare(variable, false),
                Expression::Pattern { targets, .. } => unvisited.extend(self.items_of(targets)),
                _ => {}
            }
        }
        self.unpack(pattern, value, Purpose::Define);
    }

    fn unpack(&mut self, pattern: ExpressionId, value: ExpressionId, purpose: Purpose) {
        let (targets, _) = self.parts_of(pattern).expect("only a pattern unpacks");
        if self.pair_once(pattern, value).is_some() {
            // The lists are never made, so a swap allocates nothing.
            self.schedule([Action::Paired(pattern, value, purpose)]);
            let pairs = self.pair(pattern, value);
            self.actions.extend(pairs.into_iter().rev().map(|(_, item)| Value(item)));
        } else if let Some(list) = self.own_slot(value) {
            self.push_items(pattern, list, 0..targets.len());
            self.schedule([Action::Targets(targets, purpose)]);
        } else {
            self.schedule([Value(value), Action::Unpack(pattern, purpose)]);
        }
    }

    /// Pairs a pattern's targets with the items of `value`, if that is a literal of the same length.
    fn pair_once(&self, target: ExpressionId, mut value: ExpressionId) -> Option<Pairs> {
        let (targets, has_rest) = self.parts_of(target)?;
        while let Expression::Group(inner) = self.tree.expressions[value].kind {
            value = inner;
        }
        let Expression::List(items) = self.tree.expressions[value].kind else { return None };
        let fits = items.len() == targets.len() && !has_rest;
        fits.then(|| self.items_of(targets).into_iter().zip(self.items_of(items)).collect())
    }

    /// Like [`Generator::pair_once`], but goes on into the patterns and literals inside.
    fn pair(&self, pattern: ExpressionId, literal: ExpressionId) -> Pairs {
        let (mut pairs, mut unvisited) = (Pairs::new(), vec![(pattern, literal)]);
        while let Some((target, value)) = unvisited.pop() {
            match self.pair_once(target, value) {
                Some(inner) => unvisited.extend(inner.into_iter().rev()),
                None => pairs.push((target, value)),
            }
        }
        pairs
    }

    pub(super) fn give_paired(
        &mut self,
        pattern: ExpressionId,
        literal: ExpressionId,
        purpose: Purpose,
    ) {
        let targets: Vec<_> =
            self.pair(pattern, literal).iter().map(|&(target, _)| target).collect();
        self.give(&targets, purpose);
    }

    /// The targets of a pattern, and whether the last takes the rest.
    pub(super) fn parts_of(&self, target: ExpressionId) -> Option<(List<ExpressionId>, bool)> {
        match self.tree.expressions[target].kind {
            Expression::Pattern { targets, has_rest } => Some((targets, has_rest)),
            _ => None,
        }
    }

    pub(super) fn items_of(&self, list: List<ExpressionId>) -> SmallVec<[ExpressionId; 4]> {
        list.ids().map(|item| self.tree.expression_lists[item]).collect()
    }

    /// Gives the values at the top of the stack to `targets`, one each.
    pub(super) fn give(&mut self, targets: &[ExpressionId], purpose: Purpose) {
        self.check_depth();
        let first = self.frame.depth - targets.len() as u32;
        let mut unspread: Targets = targets.iter().copied().zip(first..).collect();
        unspread.reverse();
        let mut plain = Targets::new();
        while let Some((target, slot)) = unspread.pop() {
            if let Some((inner, _)) = self.parts_of(target) {
                unspread.extend(self.spread(target, inner, slot).into_iter().rev());
            } else {
                plain.push((target, slot));
            }
        }
        if let Some(&(extra, _)) = plain.get(MAX_TARGETS) {
            self.token = self.tree.expressions[extra].token;
            let message = "Can't have more than 255 targets in a pattern.";
            return self.report_limit(message, "Index the list instead.");
        }
        match purpose {
            Purpose::Define => self.define_targets(plain),
            Purpose::Assign if self.can_store_in_any_order(&plain) => {
                // Storing from the top down leaves no copies behind.
                plain.sort_unstable_by_key(|&(_, slot)| slot);
                for &(target, _) in plain.iter().rev() {
                    self.token = self.tree.expressions[target].token;
                    self.store(self.own_slot(target).expect("each target is a local"));
                }
            }
            Purpose::Assign => {
                self.schedule([Action::EndScope(first)]);
                let stores = plain.into_iter().map(|(target, slot)| Action::Store(target, slot));
                self.actions.extend(stores.rev());
            }
        }
    }

    /// Whether the targets are all different locals, so that no script can tell which is stored first.
    fn can_store_in_any_order(&self, targets: &Targets) -> bool {
        let mut seen = SmallVec::<[u32; 4]>::new();
        for &(target, _) in targets {
            match self.own_slot(target) {
                Some(slot) if !seen.contains(&slot) => seen.push(slot),
                _ => return false,
            }
        }
        true
    }

    /// Replaces the list in `slot` with its first item, and pushes the others.
    fn spread(&mut self, pattern: ExpressionId, targets: List<ExpressionId>, slot: u32) -> Targets {
        let slots = std::iter::once(slot).chain(self.frame.depth..);
        let spread = self.items_of(targets).into_iter().zip(slots).collect();
        self.push_items(pattern, slot, (1..targets.len()).chain([0]));
        self.store(slot);
        spread
    }

    /// Checks that the list in `slot` fits `pattern`, and pushes the values for the targets at `indexes`.
    fn push_items(
        &mut self,
        pattern: ExpressionId,
        slot: u32,
        indexes: impl Iterator<Item = usize>,
    ) {
        let (targets, has_rest) = self.parts_of(pattern).expect("only a pattern is spread");
        let count = if has_rest { targets.len() - 1 } else { targets.len() };
        self.token = self.tree.expressions[pattern].token;
        self.check_length(slot, count, has_rest);
        for index in indexes {
            self.emit(Instruction::GetLocal(slot));
            self.emit_number(index as f64);
            if index < count {
                self.emit(Instruction::GetIndex);
            } else {
                self.invoke(Symbol::SLICE, 1);
            }
        }
    }

    /// Only lists have the two methods that this calls, and no script can name them.
    fn check_length(&mut self, slot: u32, count: usize, has_rest: bool) {
        let fits = self.frame.label(0);
        self.emit(Instruction::GetLocal(slot));
        self.invoke(Symbol::LENGTH, 0);
        self.emit_number(count as f64);
        self.emit(if has_rest { Instruction::GreaterEqual } else { Instruction::Equal });
        self.emit(Instruction::JumpIfTrue(fits));
        self.emit(Instruction::GetLocal(slot));
        self.emit_number(count as f64);
        self.emit(if has_rest { Instruction::True } else { Instruction::False });
        self.invoke(Symbol::MISMATCH, 2);
        // The call has thrown already. This only ends the path.
        self.emit(Instruction::Throw);
        self.frame.bind(fits);
    }

    fn invoke(&mut self, method: Symbol, count: u8) {
        let name = self.constants.string(method);
        self.emit(Instruction::Invoke(name, count));
    }

    fn define_targets(&mut self, mut targets: Targets) {
        targets.sort_unstable_by_key(|&(_, slot)| slot);
        for &(target, slot) in &targets {
            if let Expression::Variable(Variable::Local(local)) = self.tree.expressions[target].kind
            {
                self.define_from_slot(local, slot);
            }
        }
        // Reloading knows the globals of one pattern by their being defined in a row.
        for &(target, _) in targets.iter().rev() {
            let Node { kind, token } = self.tree.expressions[target];
            if let Expression::Variable(global @ Variable::Global(_)) = kind {
                self.define(global, token);
            }
        }
    }

    pub(super) fn store_target(&mut self, target: ExpressionId, slot: u32) {
        let token = self.tree.expressions[target].token;
        self.schedule([Emit(Instruction::Pop)]);
        self.assign(target, None, EmitAt(Instruction::GetLocal(slot), token));
    }
}
