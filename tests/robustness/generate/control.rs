//! Branches, loops and `try` ranges, whose bodies may pop what was there before them.

use super::{Generator, Kind};

impl Generator<'_> {
    pub(super) fn control(&mut self) {
        match self.dice.below(16) {
            0..3 => self.branch(),
            3..5 => self.repeat(),
            5..8 => self.iterate(),
            8 => self.detour(),
            9 => self.leave(),
            10 => self.hot_loop(),
            _ => self.attempt(),
        }
    }

    fn block(&mut self, shape: &[Kind]) {
        let count = 1 + self.dice.below(6);
        self.steps(count);
        self.restore(shape);
    }

    /// Jumps to a label on some condition.
    fn test(&mut self, label: &str) {
        if self.room() == 0 || !self.dice.one_in(4) {
            self.comparison();
        }
        let truth = self.dice.pick(&["true", "false"]);
        self.emit(format_args!("jump_if_{truth} {label}"), 1, &[]);
    }

    fn branch(&mut self) {
        let (otherwise, end) = (self.label(), self.label());
        self.test(&otherwise);
        let shape = self.stack.clone();
        self.block(&shape);
        self.emit(format_args!("jump {end}"), 0, &[]);
        self.place(&otherwise);
        self.block(&shape);
        self.place(&end);
    }

    pub(super) fn short_circuit(&mut self) {
        let (end, truth) = (self.label(), self.dice.pick(&["true", "false"]));
        self.value(Kind::Any);
        self.emit(format_args!("jump_if_{truth}_or_pop {end}"), 1, &[]);
        self.value(Kind::Any);
        self.stack.pop();
        self.stack.push(Kind::Any);
        self.place(&end);
    }

    /// Runs two blocks in the opposite order to the one in which they are written.
    fn detour(&mut self) {
        let (first, second, end) = (self.label(), self.label(), self.label());
        let shape = self.stack.clone();
        self.emit(format_args!("jump {first}"), 0, &[]);
        for (label, next) in [(&second, &end), (&first, &second)] {
            self.place(label);
            self.block(&shape);
            self.emit(format_args!("jump {next}"), 0, &[]);
        }
        self.place(&end);
    }

    fn repeat(&mut self) {
        let shape = self.stack.clone();
        self.counted(3, |generator, _| generator.block(&shape));
    }

    /// Counts in a global, since the body may overwrite any slot. The body is given its name.
    pub(super) fn counted(&mut self, passes: usize, body: impl FnOnce(&mut Self, &str)) {
        let (again, number) = (self.label(), &[Kind::Number]);
        self.emit(format_args!("number {passes}"), 0, number);
        self.emit(format_args!("define_global {again}"), 1, &[]);
        self.place(&again);
        body(self, &again);
        self.emit(format_args!("get_global {again}"), 0, number);
        self.emit("number 1", 0, number);
        self.emit("subtract", 2, number);
        self.emit(format_args!("set_global {again}"), 0, &[]);
        self.emit("number 0", 0, number);
        self.emit("greater", 2, number);
        self.emit(format_args!("jump_if_true {again}"), 1, &[]);
    }

    fn iterate(&mut self) {
        use Kind::{Any, Fiber, Instance, List, Map, Range, Text};
        let (body, test, end) = (self.label(), self.label(), self.label());
        let source = match self.any_kind() {
            kind @ (Fiber | Instance) => kind,
            _ => self.dice.pick(&[List, Map, Range, Text]),
        };
        self.value(source);
        if self.dice.one_in(10) {
            self.constant();
            self.constant();
        } else {
            self.emit("iter_start", 1, &[source; 3]);
        }
        let state = self.stack.len() - 3;
        self.stack[state..].fill(Kind::State);
        let shape = self.stack.clone();
        let (next, items) = self.dice.pick(&[("iter_next", 1), ("iter_next_pair", 2)]);
        let is_test_first = self.dice.one_in(3);
        if is_test_first {
            self.place(&test);
            self.emit(format_args!("{next} {body}"), 0, &[]);
        }
        self.emit(format_args!("jump {}", if is_test_first { &end } else { &test }), 0, &[]);
        self.place(&body);
        self.stack.extend(vec![Any; items]);
        let floor = std::mem::replace(&mut self.floor, shape.len());
        self.block(&shape);
        self.floor = floor;
        if self.dice.one_in(4) {
            self.tamper(state, &end);
        }
        if is_test_first {
            self.emit(format_args!("jump {test}"), 0, &[]);
        } else {
            self.place(&test);
            self.emit(format_args!("{next} {body}"), 0, &[]);
        }
        self.place(&end);
        self.stack[state..].fill(Any);
    }

    /// Overwrites part of an iterator's state. That may restart it, so there is another way out.
    fn tamper(&mut self, state: usize, end: &str) {
        let (slot, kind) = (state + self.dice.below(3), self.any_kind());
        if slot > state && self.dice.one_in(2) {
            self.constant();
        } else {
            self.value(kind);
        }
        self.emit(format_args!("set_local {slot}"), 0, &[]);
        self.emit("pop", 1, &[]);
        self.emit("get_global math", 0, &[Kind::Any]);
        self.emit("invoke random 0", 1, &[Kind::Number]);
        self.emit("number 0.3", 0, &[Kind::Number]);
        self.emit("less", 2, &[Kind::Any]);
        self.emit(format_args!("jump_if_true {end}"), 1, &[]);
    }

    fn leave(&mut self) {
        let stay = self.label();
        self.test(&stay);
        if self.dice.one_in(4) {
            self.emit("get_global pending", 0, &[Kind::Any]);
        } else {
            self.value(Kind::Any);
        }
        let ways = ["throw", "rethrow", "return", "return"];
        let way = self.dice.pick(if self.is_script { &ways[..2] } else { &ways });
        self.emit(way, 1, &[]);
        self.place(&stay);
    }

    /// The handler may keep fewer slots than are in use, and may come before what it covers.
    pub(super) fn attempt(&mut self) {
        let [start, finish, handler, end] = [(); 4].map(|()| self.label());
        let shape = self.stack.clone();
        let depth = shape.len() - self.dice.below(self.room().min(3) + 1);
        let is_handler_first = self.dice.one_in(4);
        if is_handler_first {
            self.emit(format_args!("jump {start}"), 0, &[]);
            self.handle(&handler, depth, &shape);
            self.emit(format_args!("jump {end}"), 0, &[]);
        }
        self.place(&start);
        let floor = std::mem::replace(&mut self.floor, depth);
        self.block(&shape);
        self.floor = floor;
        self.emit(format_args!("jump {end}"), 0, &[]);
        self.place(&finish);
        let kind = self.dice.pick(&["catch", "catch", "finally"]);
        self.line(format_args!(".try from {start} to {finish} depth {depth} {kind} {handler}"));
        if !is_handler_first {
            self.handle(&handler, depth, &shape);
        }
        self.place(&end);
    }

    fn handle(&mut self, label: &str, depth: usize, shape: &[Kind]) {
        self.place(label);
        self.stack.truncate(depth);
        self.stack.push(Kind::Any);
        match self.dice.below(4) {
            0 => self.assign(),
            1 if self.dice.one_in(8) => {
                // What `finally` gives can be thrown again at any time, and more than once.
                self.emit("define_global pending", 1, &[]);
            }
            _ => self.emit("print", 1, &[]),
        }
        self.restore(shape);
    }
}
