//! Code that pushes one value of a given kind.

use super::{FIELDS, Generator, Kind, METHODS};

const ODD_NUMBERS: [&str; 10] =
    ["-0", "nan", "inf", "-inf", "0.5", "-1", "5e-324", "1e-323", "1e300", "4294967296"];

const TEXTS: [&str; 7] =
    ["", "a", "b", "ab", "é", "aé😀", "a longer piece of text, of forty letters"];

impl Generator<'_> {
    pub(super) fn value(&mut self, kind: Kind) {
        let actual = if self.is_careless() { self.any_kind() } else { kind };
        self.nesting += 1;
        if self.nesting > 5 || self.dice.one_in(2) {
            self.read(actual);
        } else {
            self.make(actual);
        }
        self.nesting -= 1;
        // An assignment in passing, while the operands below may not have been read yet.
        if self.dice.one_in(10) {
            self.assign();
        }
    }

    pub(super) fn values(&mut self, kinds: &[Kind]) {
        kinds.iter().for_each(|&kind| self.value(kind));
    }

    fn numbers(&mut self, count: usize) {
        self.values(&vec![Kind::Number; count]);
    }

    pub(super) fn constant(&mut self) {
        match self.dice.below(8) {
            0 => self.constant_of(&["nil", "true", "false"], "", Kind::Any),
            1 => self.constant_of(&ODD_NUMBERS, "number ", Kind::Number),
            _ => self.constant_of(&["0", "1", "2", "3"], "number ", Kind::Number),
        }
    }

    fn constant_of(&mut self, choices: &[&str], prefix: &str, kind: Kind) {
        let choice = self.dice.pick(choices);
        self.emit(format_args!("{prefix}{choice}"), 0, &[kind]);
    }

    /// Reads a variable.
    fn read(&mut self, kind: Kind) {
        if self.dice.one_in(3)
            && let Some(capture) = self.capture_for(kind)
        {
            let kind = self.current.captures[capture];
            return self.emit(format_args!("get_capture {capture}"), 0, &[kind]);
        }
        if !self.dice.one_in(4)
            && let Some(slot) = self.slot_for(kind, 0..self.stack.len())
        {
            return self.emit(format_args!("get_local {slot}"), 0, &[self.stack[slot]]);
        }
        let name = self.global_for(kind);
        self.emit(format_args!("get_global {name}"), 0, &[kind]);
    }

    pub(super) fn make(&mut self, kind: Kind) {
        match kind {
            Kind::Any | Kind::State => self.make_anything(),
            Kind::Number => self.make_number(),
            Kind::Text => self.make_text(),
            Kind::List => self.make_collection(kind, "list", 1),
            Kind::Map => self.make_collection(kind, "map", 2),
            Kind::Range => {
                self.emit("get_global range", 0, &[Kind::Any]);
                self.constant_of(&["0", "2", "3", "4"], "number ", Kind::Number);
                self.emit("call 1", 2, &[kind]);
            }
            Kind::Cell => self.operation(&[Kind::Number], "new_cell", kind),
            Kind::Fiber => {
                let index = self.functions.iter().rposition(|it| it.yields);
                self.emit("get_global Fiber", 0, &[Kind::Any]);
                self.value(index.map_or(Kind::Any, Kind::Function));
                self.emit("call 1", 2, &[kind]);
            }
            Kind::Instance => {
                self.operation(&[Kind::Class, Kind::Number, Kind::Number], "call 2", kind);
            }
            Kind::Class if self.classes.is_empty() => self.emit("get_global Error", 0, &[kind]),
            Kind::Class => {
                let (index, inherits) = (self.dice.below(self.classes.len()), self.dice.one_in(2));
                self.make_class(index, inherits);
            }
            Kind::Function(index) => {
                let captures = self.functions[index].captures.clone();
                self.operation(&captures, &format!("closure f{index}"), kind);
            }
        }
    }

    pub(super) fn make_class(&mut self, index: usize, inherits: bool) {
        let captures = self.classes[index].clone();
        if inherits {
            self.value(Kind::Class);
        }
        self.values(&captures);
        let (mnemonic, superclasses) = if inherits { ("subclass", 1) } else { ("class", 0) };
        let pops = captures.len() + superclasses;
        self.emit(format_args!("{mnemonic} C{index}"), pops, &[Kind::Class]);
    }

    pub(super) fn operation(&mut self, operands: &[Kind], instruction: &str, result: Kind) {
        self.values(operands);
        self.emit(instruction, operands.len(), &[result]);
    }

    fn make_number(&mut self) {
        match self.dice.below(13) {
            12 => self.make_integer(),
            0..4 => self.constant_of(&["0", "1", "2", "3", "1", "0.5"], "number ", Kind::Number),
            4 => self.read_cell(),
            5 => {
                let receiver = self.dice.pick(&[Kind::List, Kind::Text, Kind::Map]);
                self.operation(&[receiver], "invoke len 0", Kind::Number);
            }
            6 => self.operation(&[Kind::Number], "negate", Kind::Number),
            7 => {
                let name = self.dice.pick(&["abs", "floor", "sqrt"]);
                self.emit("get_global math", 0, &[Kind::Any]);
                self.numbers(1);
                self.emit(format_args!("invoke {name} 1"), 2, &[Kind::Number]);
            }
            _ => {
                let operator = self.arithmetic_operator();
                self.operation(&[Kind::Number; 2], operator, Kind::Number);
            }
        }
    }

    pub(super) fn arithmetic_operator(&mut self) -> &'static str {
        self.dice.pick(&["add", "add", "subtract", "multiply", "divide", "modulo"])
    }

    fn read_cell(&mut self) {
        if let Some(capture) = self.capture_for(Kind::Cell) {
            self.emit(format_args!("get_capture_cell {capture}"), 0, &[Kind::Number]);
        } else if let Some(slot) = self.slot_for(Kind::Cell, 0..self.stack.len()) {
            self.emit(format_args!("get_cell {slot}"), 0, &[Kind::Number]);
        } else {
            self.constant_of(&ODD_NUMBERS, "number ", Kind::Number);
        }
    }

    fn make_text(&mut self) {
        match self.dice.below(6) {
            0 => self.operation(&[Kind::Text; 2], "add", Kind::Text),
            1 => {
                let count = self.dice.below(4);
                for _ in 0..count {
                    self.operation(&[Kind::Any], "to_string", Kind::Any);
                }
                self.emit(format_args!("concat {count}"), count, &[Kind::Text]);
            }
            _ => {
                let text = self.dice.pick(&TEXTS);
                self.emit(format_args!("string \"{text}\""), 0, &[Kind::Text]);
            }
        }
    }

    fn make_collection(&mut self, kind: Kind, name: &str, width: usize) {
        let count =
            if self.dice.one_in(25) { 18 + self.dice.below(60) } else { self.dice.below(5) };
        let (verb, receivers) = if self.dice.one_in(4) { ("append", 1) } else { ("new", 0) };
        self.values(&vec![kind; receivers]);
        let depth = if count > 5 { 5 } else { 0 };
        self.nesting += depth;
        for index in 0..count * width {
            let is_key = width == 2 && index % 2 == 0;
            let item =
                if is_key { self.dice.pick(&[Kind::Text, Kind::Instance]) } else { Kind::Any };
            self.value(if self.classes.is_empty() && is_key { Kind::Text } else { item });
        }
        self.nesting -= depth;
        self.emit(format_args!("{verb}_{name} {count}"), count * width + receivers, &[kind]);
    }

    /// Pushes a comparison.
    pub(super) fn comparison(&mut self) {
        let (operator, kind) = match self.dice.below(3) {
            0 => (self.dice.pick(&["equal", "not_equal"]), self.any_kind()),
            _ => (
                self.dice.pick(&["less", "less_equal", "greater", "greater_equal"]),
                self.dice.pick(&[Kind::Number, Kind::Number, Kind::Text]),
            ),
        };
        self.operation(&[kind; 2], operator, Kind::Any);
    }

    fn make_anything(&mut self) {
        use Kind::{Any, Fiber, List, Map, Number, Text};
        let has_objects = !self.classes.is_empty() || self.stack[0] == Kind::Instance;
        match self.dice.below(20) {
            0 => self.constant(),
            1 => self.comparison(),
            2 => self.operation(&[Any], "not", Any),
            3 => self.use_index(),
            4 => self.operation(&[List, Any], "invoke push 1", Any),
            5 => match self.dice.below(4) {
                0 => self.operation(&[List], "invoke pop 0", Any),
                1 => self.operation(&[Map, Text], "invoke remove 1", Any),
                2 => self.operation(&[Map, Text], "invoke has 1", Any),
                _ => self.operation(&[Map, Text, Any], "invoke get 2", Any),
            },
            6 | 7 if has_objects => self.use_field(),
            8 | 9 if !self.classes.is_empty() => self.use_method(),
            10..13 if !self.functions.is_empty() => self.call_function(),
            13 if self.functions.iter().any(|it| it.yields) => {
                self.operation(&[Fiber, Number], "invoke resume 1", Any);
            }
            14 => self.short_circuit(),
            15..18 if self.current.yields => self.call_yield(),
            _ => {
                let kind = self.any_kind();
                self.value(kind);
            }
        }
    }

    pub(super) fn call_yield(&mut self) {
        self.emit("get_global yield", 0, &[Kind::Any]);
        self.value(Kind::Any);
        self.emit("call 1", 2, &[Kind::Number]);
    }

    fn use_index(&mut self) {
        let collection = self.dice.pick(&[Kind::List, Kind::Map, Kind::Text]);
        self.value(collection);
        match collection {
            Kind::Map => self.value(Kind::Text),
            _ if self.dice.one_in(4) => self.value(Kind::Number),
            _ => self.emit("number 0", 0, &[Kind::Number]),
        }
        if collection == Kind::Text || self.dice.one_in(2) {
            return self.emit("get_index", 2, &[Kind::Any]);
        }
        self.value(Kind::Any);
        self.emit("set_index", 3, &[Kind::Any]);
    }

    fn use_field(&mut self) {
        let field = self.dice.pick(&FIELDS);
        if self.dice.one_in(2) {
            self.operation(&[Kind::Instance], &format!("get_property {field}"), Kind::Any);
        } else {
            let instruction = format!("set_property {field}");
            self.operation(&[Kind::Instance, Kind::Any], &instruction, Kind::Any);
        }
    }

    /// The receiver and the superclass need have nothing to do with each other.
    pub(super) fn use_method(&mut self) {
        let (name, arity) = self.dice.pick(&METHODS);
        let is_in_method = self.stack[0] == Kind::Instance;
        if is_in_method {
            self.emit("get_local 0", 0, &[Kind::Instance]);
        } else {
            self.value(Kind::Instance);
        }
        // A method that invoked its own `this` would mostly recurse.
        let way = self.dice.below(if is_in_method { 3 } else { 9 });
        match way {
            0 => {
                self.superclass();
                self.emit(format_args!("get_super {name}"), 2, &[Kind::Any]);
            }
            3 => self.emit(format_args!("get_property {name}"), 1, &[Kind::Any]),
            _ => {}
        }
        self.numbers(arity);
        match way {
            0 | 3 => self.emit(format_args!("call {arity}"), arity + 1, &[Kind::Any]),
            1 | 2 => {
                self.superclass();
                self.emit(format_args!("invoke_super {name} {arity}"), arity + 2, &[Kind::Any]);
            }
            _ => self.emit(format_args!("invoke {name} {arity}"), arity + 1, &[Kind::Any]),
        }
    }

    fn superclass(&mut self) {
        match self.capture_for(Kind::Class) {
            Some(capture) => self.emit(format_args!("get_capture {capture}"), 0, &[Kind::Class]),
            None => self.emit("get_global class0", 0, &[Kind::Class]),
        }
    }

    fn call_function(&mut self) {
        let index = self.dice.below(self.functions.len());
        if self.functions[index].yields && !self.current.yields {
            return self.make(Kind::Fiber);
        }
        let count = self.functions[index].arity + usize::from(self.is_careless());
        self.value(Kind::Function(index));
        self.numbers(count);
        self.emit(format_args!("call {count}"), count + 1, &[Kind::Any]);
    }
}
