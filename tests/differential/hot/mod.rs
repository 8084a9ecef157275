//! Writes programs whose loops run until they are compiled, and then meet other types, shapes,
//! globals and callees. They use more of the language than the evaluator knows, so what they must
//! do is what the interpreter does.

mod grammar;

use fastrand::Rng;

use self::grammar::{CHANGES, INITIALIZERS, KINDS, Kind, PRELUDE, STATEMENTS};

/// How many values each loop is fed.
const TRIPS: usize = 36;
const CLASSES: usize = 4;
const VARIABLE_KINDS: [&str; 9] =
    ["number", "whole", "text", "list", "map", "object", "function", "truth", "any"];

struct Variable {
    name: String,
    kind: &'static str,
    is_assignable: bool,
}

struct Generator {
    random: Rng,
    variables: Vec<Variable>,
    /// No pattern that holds one of these suits the code being written.
    banned: Vec<&'static str>,
    names: usize,
    stretch: usize,
}

/// A program with so many hot loops, each of which is fed every value `stretch` times in a row.
pub fn program(seed: u64, loops: usize, stretch: usize) -> String {
    let (random, banned) = (Rng::with_seed(seed), vec!["break;", "continue", "return", "(yield"]);
    let mut generator = Generator { random, variables: Vec::new(), banned, names: 0, stretch };
    let mut text = "var seen = []; var kept; var fixed = 3; var octets = Bytes(3);\n".to_owned();
    generator.reveal("fixed", "number", false);
    text.extend((0..CLASSES).map(|index| generator.class(index)));
    text += PRELUDE;
    text += &generator.declarations(&VARIABLE_KINDS);
    text.extend((0..2).map(|_| generator.function()));
    text.extend((0..loops).map(|_| generator.section()));
    text + &generator.report(0) + "print kept == nil or [kept.x, kept.y];\n"
}

fn kind_named(name: &str) -> &'static Kind {
    KINDS.into_iter().find(|kind| kind.name == name).unwrap_or_else(|| panic!("no kind {name}"))
}

/// Splits off the word that a text starts with.
fn word(text: &str) -> (&str, &str) {
    text.split_at(text.find(|it: char| !it.is_ascii_lowercase()).unwrap_or(text.len()))
}

impl Generator {
    fn class(&mut self, index: usize) -> String {
        let inherits = index > 0 && self.random.bool();
        let (superclass, init) = if inherits {
            (format!(" < C{}", self.random.usize(..index)), "super.init(x, y); this.v = y;")
        } else {
            (String::new(), self.pick(INITIALIZERS))
        };
        let outer = (self.variables.len(), self.banned.len());
        // Whatever could call a method is left out, or else few calls would ever return.
        self.banned.extend([".a", ".b(", ".f(", "$function", "apply("]);
        self.reveal("this", "object", false);
        self.reveal("n", "number", true);
        let (a, b) = (self.expand("$number", 2), self.expand("$number", 1));
        self.variables.truncate(outer.0);
        self.banned.truncate(outer.1);
        let owner = if inherits { "super" } else { "this" };
        format!(
            "class C{index}{superclass} {{\n  init(x, y) {{ {init} }}\n  a(n) {{ return {a}; }}\n  \
             b(n) {{ return {owner}.a(n) + {b}; }}\n  \
             f(n) {{ return n - this.y; }}\n  \
             moved(n) {{ return C{index}(this.x + n, this.y); }}\n}}\n"
        )
    }

    fn function(&mut self) -> String {
        let name = self.fresh_name();
        let text =
            self.expand(&format!("fun {name}($x) {{ $x:number$body return $number; }}\n"), 2);
        self.reveal(&name, "function", false);
        text
    }

    fn declarations(&mut self, kinds: &[&'static str]) -> String {
        let declare = |&kind| {
            let (name, value) = (self.fresh_name(), self.pick(kind_named(kind).families[0]));
            self.reveal(&name, kind, true);
            format!("var {name} = {value};\n")
        };
        kinds.iter().map(declare).collect()
    }

    /// Prints what has been seen, and the variables since the `first`.
    fn report(&self, first: usize) -> String {
        let names = Vec::from_iter(self.variables[first..].iter().map(|it| &*it.name));
        format!("print seen; seen = []; print [{}];\n", names.join(", "))
    }

    /// A hot loop: at the top level, in a function or in a fiber, or around calls of a function.
    fn section(&mut self) -> String {
        let (first, mut text, mut feeding) = (self.variables.len(), String::new(), String::new());
        let kinds = Vec::from_iter((0..3).map(|_| self.pick(&VARIABLE_KINDS)));
        let locals = self.declarations(&kinds) + &self.declarations(&["number", "whole"]);
        let report = self.report(first);
        self.reveal("i", "whole", false);
        let mut fed = vec!["number", "whole", "index"];
        fed.extend((0..3).map(|_| self.pick(&KINDS).name));
        for kind in fed {
            let (feed, name) = (self.fresh_name(), self.fresh_name());
            text += &format!("var {feed} = [{}];\n", self.feed(kind_named(kind)));
            feeding += &format!("var {name} = {feed}[i]; ");
            self.reveal(&name, kind, false);
        }
        let body = format!("{feeding}\n{}", self.hot_statements());
        self.variables.truncate(first);

        let (name, stretch) = (self.fresh_name(), self.stretch);
        let head = match (stretch, self.random.bool()) {
            (1, true) => format!("for (var i in range({TRIPS})) {{"),
            (1, false) => format!("for (var i = 0; i < {TRIPS}; i += 1) {{"),
            _ => format!(
                "for (var t = 0; t < {}; t += 1) {{ var i = math.floor(t / {stretch});
                 if (seen.len() > 200) {{ if (t % 16 == 0) print seen; seen = []; }}",
                TRIPS * stretch
            ),
        };
        let hot = |body: &str| {
            format!("{head} try {{\n{body}}} catch (e) {{ seen.push(told(e)); }} }}\n{report}")
        };
        text + &match self.random.u32(..6) {
            0 => locals + &hot(&body),
            1 => format!("Fiber(fun () {{\n{locals}{}}}).resume();\n", hot(&body)),
            2 => format!("{locals}fun {name}(i) {{\n{body}}}\n{}", hot(&format!("{name}(i);"))),
            3 => format!("{{\n{locals}{}}}\n", hot(&body)),
            _ => format!("fun {name}() {{\n{locals}{}}}\n{name}();\n", hot(&body)),
        }
    }

    fn hot_statements(&mut self) -> String {
        let mut text = String::new();
        for _ in 0..self.random.u32(2..6) {
            let pattern = self.pattern(STATEMENTS);
            text += &match self.random.u32(..8) {
                0 => {
                    let change = self.pick(CHANGES);
                    self.expand(&format!("if (i == $moment) {{ {change} }} {pattern}\n"), 3)
                }
                1 | 2 => self.expand(
                    &format!("try {{ {pattern} }} catch (e) {{ seen.push(told(e)); }}\n"),
                    3,
                ),
                _ => self.expand(pattern, 3) + "\n",
            };
        }
        text
    }

    /// Values that keep to one family for a while, with now and then one of another kind.
    fn feed(&mut self, kind: &Kind) -> String {
        let mut values = Vec::new();
        while values.len() < TRIPS {
            let is_plain = self.random.u32(..4) < if values.is_empty() { 3 } else { 1 };
            let family = if is_plain { kind.families[0] } else { self.pick(kind.families) };
            for _ in 0..self.random.usize(4..16) {
                let is_stray = values.len() > 12 && self.random.u32(..40) == 0;
                let value =
                    self.pick(if is_stray { &["nil", "\"a\"", "1.5", "[2]"] } else { family });
                values.push(self.expand(value, 0));
            }
        }
        values[..TRIPS].join(", ")
    }

    /// Fills in a pattern, with others nested to some depth.
    fn expand(&mut self, pattern: &str, depth: u32) -> String {
        let (mut text, mut rest, outer) = (String::new(), pattern, self.variables.len());
        let names = [(); 3].map(|()| self.fresh_name());
        while let Some((before, after)) = rest.split_once('$') {
            let (is_target, after) =
                after.strip_prefix('=').map_or((false, after), |it| (true, it));
            let (hole, after) = word(after);
            (text, rest) = (text + before, after);
            text += &match hole {
                "" => "$".to_owned(),
                "x" | "y" | "z" => {
                    let name = &names[usize::from(hole.as_bytes()[0] - b'x')];
                    if let Some((kind, after)) = rest.strip_prefix(':').map(word) {
                        self.reveal(name, kind_named(kind).name, true);
                        rest = after;
                        continue;
                    }
                    name.clone()
                }
                "class" => format!("C{}", self.random.usize(..CLASSES)),
                "moment" => self.random.usize(8..TRIPS - 4).to_string(),
                "block" | "loop" | "body" | "fiber" => self.statements(hole, depth),
                kind if is_target => self.variable(kind, true).unwrap_or("fixed".to_owned()),
                kind => self.expression(kind_named(kind), depth),
            };
        }
        self.variables.truncate(outer);
        text + rest
    }

    fn statements(&mut self, owner: &str, depth: u32) -> String {
        let outer = self.banned.clone();
        match owner {
            "loop" => self.banned.retain(|it| !["break;", "continue"].contains(it)),
            "body" => self.banned = vec!["break;", "continue", "(yield"],
            "fiber" => self.banned = Vec::new(),
            _ => {}
        }
        if depth <= 1 {
            self.banned.extend(["$block", "$loop", "$body", "$fiber"]);
        }
        let mut text = String::new();
        for _ in 0..self.random.u32(1..3) {
            let pattern = self.pattern(STATEMENTS);
            text += &format!("\n  {}", self.expand(pattern, depth.max(2) - 1));
        }
        self.banned = outer;
        text
    }

    fn expression(&mut self, kind: &Kind, depth: u32) -> String {
        let is_number = ["number", "whole", "truth"].contains(&kind.name);
        if depth > 0 && self.random.u32(..4) < if is_number { 3 } else { 1 } {
            let pattern = self.pattern(kind.patterns);
            return self.expand(pattern, depth - 1);
        }
        let variable = self.variable(kind.name, false).filter(|_| self.random.u32(..5) > 0);
        variable.unwrap_or_else(|| self.pick(kind.leaves).to_owned())
    }

    /// A pattern that suits the place. A loop with a body of its own may `break` anywhere.
    fn pattern(&mut self, patterns: &[&'static str]) -> &'static str {
        loop {
            let pattern = self.pick(patterns);
            let own = |word: &str| word == "break;" && pattern.contains("$loop");
            if !self.banned.iter().any(|word| pattern.contains(word) && !own(word)) {
                return pattern;
            }
        }
    }

    /// A variable in sight, most likely a recent one.
    fn variable(&mut self, kind: &str, is_target: bool) -> Option<String> {
        let suits = |it: &&Variable| it.kind == kind && (it.is_assignable || !is_target);
        let found = Vec::from_iter(self.variables.iter().filter(suits));
        let recent = if self.random.bool() { found.len().saturating_sub(2) } else { 0 };
        self.random.choice(&found[recent..]).map(|it| it.name.clone())
    }

    fn reveal(&mut self, name: &str, kind: &'static str, is_assignable: bool) {
        self.variables.push(Variable { name: name.to_owned(), kind, is_assignable });
    }

    fn fresh_name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }
}
