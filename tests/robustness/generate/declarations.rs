//! Functions, classes and the script.

use super::{FIELDS, Function, Generator, Kind, METHODS, PLAIN};

/// Gives each plain kind of global a value.
const FIRST_VALUES: [&[&str]; 7] = [
    &["nil"],
    &["number 1"],
    &["string \"text\""],
    &["number 1", "string \"b\"", "true", "new_list 3"],
    &["string \"a\"", "number 1", "string \"b\"", "number 2", "new_map 2"],
    &["get_global range", "number 3", "call 1"],
    &["number 2", "new_cell"],
];

impl Generator<'_> {
    pub(super) fn modules(&mut self) {
        let imports = self.dice.one_in(4);
        self.module(imports, 5);
        if imports {
            self.line(".module \"other\"");
            self.module(false, 1);
        }
    }

    /// Its script makes so many passes. A site needs a few before it gets a table.
    fn module(&mut self, imports: bool, passes: usize) {
        (self.functions, self.classes, self.is_script) = (Vec::new(), Vec::new(), false);
        self.function(false);
        self.function(true);
        for _ in 0..1 + self.dice.below(3) {
            self.class();
        }
        for _ in 0..self.dice.below(3) {
            let yields = self.dice.one_in(3);
            self.function(yields);
        }
        self.script(imports, passes);
    }

    fn begin(&mut self, first: Kind, function: Function, budget: usize) {
        self.stack = [vec![first], vec![Kind::Number; function.arity]].concat();
        (self.current, self.floor, self.budget) = (function, 1, budget);
    }

    fn captures(&mut self) -> Vec<Kind> {
        (0..self.dice.below(4)).map(|_| self.dice.pick(&PLAIN)).collect()
    }

    fn body(&mut self, result: Kind) {
        self.steps(8);
        if self.room() == 0 || result != Kind::Any {
            self.value(result);
        }
        self.emit("return", 1, &[]);
    }

    fn function(&mut self, yields: bool) {
        let (arity, captures) = (self.dice.below(if yields { 2 } else { 4 }), self.captures());
        let (index, count) = (self.functions.len(), captures.len());
        self.line(format_args!(".function f{index} arity {arity} captures {count}"));
        let function = Function { arity, captures, yields };
        self.begin(Kind::Any, function.clone(), 14);
        self.body(Kind::Any);
        self.functions.push(function);
    }

    fn class(&mut self) {
        let index = self.classes.len();
        let mut captures = self.captures();
        if index > 0 {
            captures.push(Kind::Class);
        }
        let mut methods = vec![("init", 2)];
        methods.extend(METHODS.into_iter().filter(|_| index == 0 || !self.dice.one_in(3)));
        methods
            .extend([("toString", 0), ("iterator", 0)].into_iter().filter(|_| self.dice.one_in(2)));
        let mut list = String::new();
        for (name, arity) in methods {
            list += &format!(" C{index}.{name}");
            self.line(format_args!(".method C{index}.{name} arity {arity}"));
            let method = Function { arity, captures: captures.clone(), yields: false };
            self.begin(Kind::Instance, method, 8);
            match name {
                "init" => self.initializer(),
                "toString" => self.body_without_this(Kind::Text),
                "iterator" => self.body_without_this(Kind::List),
                _ => self.body(Kind::Any),
            }
        }
        self.line(format_args!(".class C{index} captures {} methods{list}", captures.len()));
        self.classes.push(captures);
    }

    /// Keeps clear of `this`, which would mostly lead back to the same method.
    fn body_without_this(&mut self, result: Kind) {
        self.nesting += 5;
        self.value(result);
        self.nesting -= 5;
        self.emit("return", 1, &[]);
    }

    /// Mostly one that only stores, which the VM need not call. Its handler never runs.
    fn initializer(&mut self) {
        let [start, end, handler] = [(); 3].map(|()| self.label());
        self.place(&start);
        let stores = self.dice.below(4);
        for field in ["a", "b"].into_iter().chain(FIELDS.repeat(2)).take(stores + 1) {
            let field = if self.dice.one_in(4) { self.dice.pick(&FIELDS) } else { field };
            self.store_field(field);
        }
        if self.dice.one_in(3) {
            self.steps(4);
        }
        self.emit("get_local 0", 0, &[Kind::Instance]);
        self.place(&end);
        self.emit("return", 1, &[]);
        if self.budget == 8 && self.dice.one_in(2) {
            self.line(format_args!(".try from {start} to {end} depth 3 catch {handler}"));
            self.place(&handler);
            self.stack = vec![Kind::Instance, Kind::Number, Kind::Number, Kind::Any];
            self.store_field("c");
            self.emit("return", 1, &[]);
        }
    }

    fn store_field(&mut self, field: &str) {
        self.emit("get_local 0", 0, &[Kind::Instance]);
        match self.dice.below(4) {
            0 => self.constant(),
            slot => self.emit(format_args!("get_local {}", slot % 3), 0, &[Kind::Any]),
        }
        self.emit(format_args!("set_property {field}"), 2, &[Kind::Any]);
        self.emit("pop", 1, &[]);
    }

    fn script(&mut self, imports: bool, passes: usize) {
        self.line(".script");
        self.begin(Kind::Any, Function { arity: 0, captures: Vec::new(), yields: false }, 0);
        self.is_script = true;
        self.define_globals();
        for _ in 0..self.dice.below(6) {
            self.nesting += 5;
            let kind = self.any_kind();
            self.value(kind);
            self.nesting -= 5;
        }
        self.counted(passes, |generator, _| {
            if imports {
                generator.import();
            }
            for _ in 0..8 {
                generator.budget = 12;
                generator.attempt();
            }
        });
        self.budget = 12;
        self.hot_loop();
        self.steps(3);
        self.value(Kind::Any);
        self.emit("return", 1, &[]);
    }

    /// Imports and calls the other module, whose script may fail.
    fn import(&mut self) {
        let (start, end, depth) = (self.label(), self.label(), self.stack.len());
        self.place(&start);
        self.emit("import \"other\"", 0, &[Kind::Any]);
        self.emit("set_global Any1", 0, &[]);
        self.emit("dup", 0, &[Kind::Any]);
        self.emit("get_property Number0", 1, &[Kind::Number]);
        self.emit("dup", 0, &[Kind::Number]);
        let callee = self.dice.pick(&["function0", "class0"]);
        self.emit(format_args!("invoke {callee} 2"), 3, &[Kind::Any]);
        self.place(&end);
        self.line(format_args!(".try from {start} to {end} depth {depth} catch {end}"));
        self.emit("print", 1, &[]);
    }

    fn define(&mut self, code: &[impl AsRef<str>], name: &str) {
        code.iter().for_each(|instruction| self.emit(instruction.as_ref(), 0, &[]));
        self.emit(format_args!("define_global {name}"), 0, &[]);
    }

    /// Nothing here is left to chance, since an error would end the program before it began.
    fn define_globals(&mut self) {
        let read = |kind: &Kind| match kind {
            Kind::Class => "get_global class0".to_owned(),
            _ => format!("get_global {kind:?}0"),
        };
        self.define(&["get_global math", "number 1", "invoke seed 1"], "Any0");
        for (kind, code) in PLAIN.iter().zip(FIRST_VALUES) {
            (0..2).for_each(|copy| self.define(code, &format!("{kind:?}{copy}")));
        }
        for (index, function) in self.functions.clone().iter().enumerate() {
            let code = function.captures.iter().map(read).chain([format!("closure f{index}")]);
            self.define(&code.collect::<Vec<_>>(), &format!("function{index}"));
        }
        for (index, captures) in self.classes.clone().iter().enumerate() {
            let (superclass, verb) =
                if index == 0 { (None, "class") } else { (Some(&Kind::Class), "subclass") };
            let code = superclass.into_iter().chain(captures).map(read);
            let code: Vec<_> = code.chain([format!("{verb} C{index}")]).collect();
            self.define(&code, &format!("class{index}"));
        }
        for copy in 0..2 {
            let fiber = ["get_global Fiber", "get_global function1", "call 1"];
            self.define(&fiber, &format!("Fiber{copy}"));
            self.define(
                &["get_global Error", "string \"e\"", "call 1"],
                &format!("Instance{copy}"),
            );
        }
        for copy in 0..2 {
            let (start, end) = (self.label(), self.label());
            let class = format!("get_global class{}", self.dice.below(self.classes.len()));
            self.place(&start);
            self.define(&[&class, "number 1", "number 2", "call 2"], &format!("Instance{copy}"));
            self.emit("nil", 0, &[]);
            self.place(&end);
            self.line(format_args!(".try from {start} to {end} depth 1 catch {end}"));
            self.emit("pop", 0, &[]);
        }
    }
}
