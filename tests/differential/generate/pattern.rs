//! Builds list patterns, with values that nearly always fit them.

use super::{Generator, Kind};
use crate::tree::{Action, Expression, Name, Pattern, Place, Target};

/// Gives the place for a number, or for the list that `...` takes.
type Places<'a, 'b> = &'a mut dyn FnMut(&mut Generator<'b>, Kind) -> Option<Place>;

impl<'b> Generator<'b> {
    pub fn pattern_declaration(&mut self) -> Action {
        let mut names: Vec<(Name, Kind)> = Vec::new();
        let (pattern, value) = self.pattern(1, &mut |generator, kind| {
            // The rest may be too short to count as a list.
            names.push((generator.fresh_name(), if kind == Kind::List { Kind::Any } else { kind }));
            names.last().map(|&(name, _)| Place::Variable(name))
        });
        names.into_iter().for_each(|(name, kind)| self.reveal(name, kind));
        Action::VarPattern(pattern, value)
    }

    pub fn pattern_assignment(&mut self) -> Action {
        let (pattern, value) = self.pattern(1, &mut |generator, kind| match kind {
            Kind::List => generator.assignable(Kind::Any).map(Place::Variable),
            _ => Some(generator.number_place(1)),
        });
        let assignment = Expression::Unpack(pattern.into(), value.into());
        if self.one_in(4) { Action::Print(assignment) } else { Action::Evaluate(assignment) }
    }

    fn pattern(&mut self, depth: u32, places: Places<'_, 'b>) -> (Pattern, Expression) {
        let (mut targets, mut items) = (Vec::new(), Vec::new());
        for _ in 0..self.random.u32(1..4) {
            if depth > 0 && self.one_in(4) {
                let (inner, item) = self.pattern(depth - 1, places);
                targets.push(Target::Pattern(inner));
                items.push(item);
            } else {
                targets.extend(places(self, Kind::Number).map(Target::Place));
                items.push(self.bounded_number(1));
            }
        }
        let rest = if self.one_in(3) { places(self, Kind::List) } else { None };
        let is_flat = targets.iter().all(|target| matches!(target, Target::Place(_)));
        let value = match self.random.u32(..4) {
            _ if self.one_in(self.fault_odds / 4) => self.operand(Kind::List, 0),
            0 | 1 if rest.is_some() && is_flat => self.operand(Kind::List, 1),
            // This hides the literal from the compiler.
            2 => Expression::Nil.binary("or", Expression::List(items)),
            _ => Expression::List(items),
        };
        (Pattern { targets, rest }, value)
    }
}
