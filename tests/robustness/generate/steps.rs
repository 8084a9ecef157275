//! Steps that work on whatever is on the stack, with no regard for statements or scopes.

use super::{FIELDS, Generator, Kind};

impl Generator<'_> {
    pub(super) fn steps(&mut self, count: usize) {
        for _ in 0..count {
            let Some(budget) = self.budget.checked_sub(1) else { return };
            self.budget = budget;
            self.step();
        }
    }

    fn step(&mut self) {
        let room = self.room();
        let top = self.stack[self.stack.len() - 1];
        match self.dice.below(32) {
            0 if room > 0 => self.emit("pop", 1, &[]),
            1..4 if room > 0 => self.emit("print", 1, &[]),
            4 if room > 0 => self.emit("dup", 0, &[top]),
            5 if room > 1 => self.emit("dup2", 0, &[self.stack[self.stack.len() - 2], top]),
            6..9 if room > 0 => self.assign(),
            9..13 if room > 0 => self.combine(),
            13 if room > 0 => {
                let name = self.global_for(top);
                self.emit(format_args!("define_global {name}"), 1, &[]);
            }
            14 if self.dice.one_in(4) => self.pile_up(),
            15 => self.constant(),
            16..24 => self.control(),
            24 => {
                let kind = self.any_kind();
                self.value(kind);
            }
            25 if self.stack[0] == Kind::Instance && !self.classes.is_empty() => self.use_method(),
            25 | 26 if self.current.yields => self.call_yield(),
            _ => self.make(Kind::Any),
        }
    }

    /// Stores the top value in a variable, and leaves it there.
    pub(super) fn assign(&mut self) {
        let top = self.stack.len() - 1;
        let kind = Some(self.stack[top]).filter(|&it| it != Kind::State).unwrap_or(Kind::Any);
        let way = self.dice.below(4);
        if way == 0 && kind == Kind::Number {
            if let Some(capture) = self.capture_for(Kind::Cell) {
                return self.emit(format_args!("set_capture_cell {capture}"), 0, &[]);
            }
            if let Some(slot) = self.slot_for(Kind::Cell, 0..top) {
                return self.emit(format_args!("set_cell {slot}"), 0, &[]);
            }
        }
        let suits = |slot: &usize| self.stack[*slot] == kind || self.stack[*slot] == Kind::Any;
        let slots: Vec<_> = (1..top).filter(suits).collect();
        if way > 1 && !slots.is_empty() {
            let slot = self.dice.pick(&slots);
            return self.emit(format_args!("set_local {slot}"), 0, &[]);
        }
        let name = self.global_for(if kind == Kind::Class { Kind::Any } else { kind });
        self.emit(format_args!("set_global {name}"), 0, &[]);
    }

    /// Uses up values that earlier steps left, which may be parameters or copies of each other.
    fn combine(&mut self) {
        use Kind::{Any, Instance, List, Map, Number, Text};
        let field = self.dice.pick(&FIELDS);
        let operands = self.stack[self.floor..].to_vec();
        match operands[..] {
            [.., Number, Number] => {
                let operator = self.arithmetic_operator();
                self.emit(operator, 2, &[Number]);
            }
            [.., Text, Text] => self.emit("add", 2, &[Text]),
            [.., Instance, kind] => self.emit(format_args!("set_property {field}"), 2, &[kind]),
            [.., Map, _, kind] | [.., List, Number, kind] => self.emit("set_index", 3, &[kind]),
            [.., List, _] => self.emit("append_list 1", 2, &[List]),
            [.., Instance] => self.emit(format_args!("get_property {field}"), 1, &[Any]),
            [.., Map] => {
                self.emit("dup", 0, &[Map]);
                self.emit("dup2", 0, &[Map, Map]);
                self.emit("set_index", 3, &[Map]);
            }
            [.., Any] if self.dice.one_in(4) => {
                let verb = self.dice.pick(&["get_property \"<origin>\"", "call 0", "to_string"]);
                self.emit(verb, 1, &[Any]);
            }
            [.., _, _] if self.dice.one_in(2) => self.emit("equal", 2, &[Any]),
            _ => {
                let count = self.dice.below(operands.len().min(40) + 1);
                self.emit(format_args!("new_list {count}"), count, &[List]);
            }
        }
    }

    /// Leaves more operands unread than the translator keeps track of.
    fn pile_up(&mut self) {
        self.nesting += 5;
        for _ in 0..28 + self.dice.below(12) {
            let kind = self.any_kind();
            self.value(kind);
        }
        self.nesting -= 5;
    }

    /// Brings the stack back to a shape, so that paths can meet.
    pub(super) fn restore(&mut self, shape: &[Kind]) {
        let kept = self.stack.iter().zip(shape).take_while(|(now, then)| now == then).count();
        while self.stack.len() > kept.max(self.floor) {
            let verb = self.dice.pick(&["pop", "print"]);
            self.emit(verb, 1, &[]);
        }
        self.nesting += 5;
        self.values(&shape[self.stack.len()..]);
        self.nesting -= 5;
        self.stack = shape.to_vec();
    }
}
