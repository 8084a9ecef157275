//! Goes through a saved state by the grammar in `docs/state-format.md`, with none of the VM's code.

use std::collections::{BTreeSet, VecDeque};

use cheney_bytecode::{Verified, decode};

/// Every code of format 1, by what it is a code of.
pub const CODES: [(&str, &[u8]); 10] = [
    ("name", &[0, 1, 2, 3, 4, 5, 6, 7]),
    ("module", &[0, 1, 2]),
    ("scope", &[0, 1, 2]),
    ("class", &[0, 1]),
    ("root", &[0, 1, 2, 3, 4, 5, 6]),
    ("bound", &[0, 1]),
    ("state", &[0, 1, 2, 3, 4]),
    ("held state", &[2, 3, 4]),
    ("phase", &[0, 1, 2]),
    ("tag", b"\x00\x01\x02\x03\x04\x05\x06\x08\x09\x0a\x0b\x0c\x0d\x0f\x10\x11\x12\x13\x14\x15\x16\x17\x18\x19\x1a\x1b\x1c\x1d\x1e\x1f\x20\x30"),
];

/// The codes that format 2 adds.
pub const CODES_OF_FORMAT_2: [(&str, &[u8]); 2] =
    [("root", &[7, 8, 9, 10, 11]), ("tag", &[0x28, 0x29])];

#[derive(Default)]
struct Parser<'a> {
    rest: &'a [u8],
    codes: BTreeSet<(&'static str, u8)>,
    programs: Vec<Verified>,
    /// The program of each module, and its index there.
    modules: Vec<(usize, usize)>,
    /// How many captures each class has, and how many fields each layout has.
    classes: Vec<usize>,
    layouts: Vec<usize>,
    /// The tag of each object whose contents are to come, and its size.
    queue: VecDeque<(u8, usize)>,
}

/// The codes that a file has. Panics unless it follows the grammar.
pub fn codes_in(file: &[u8]) -> BTreeSet<(&'static str, u8)> {
    let mut parser = Parser { rest: &file[20 + 8..], ..Parser::default() };
    for entry in [Parser::program, Parser::name, Parser::module, Parser::class] {
        parser.list(entry);
    }
    parser.list(|it| it.strings(1));
    parser.list(Parser::layout);
    parser.ints(2);
    while parser.root() {
        while let Some((tag, size)) = parser.queue.pop_front() {
            parser.contents(tag, size);
        }
    }
    assert!(parser.rest.is_empty());
    parser.codes
}

impl<'a> Parser<'a> {
    fn take(&mut self, count: usize) -> &'a [u8] {
        self.rest.split_off(..count).unwrap()
    }

    fn code(&mut self, of: &'static str) -> u8 {
        let code = self.take(1)[0];
        self.codes.insert((of, code));
        code
    }

    fn int(&mut self) -> usize {
        let bytes = self.take(1 + self.rest.iter().position(|&byte| byte < 0x80).unwrap());
        bytes.iter().rfold(0, |value, &byte| value << 7 | usize::from(byte & 0x7f))
    }

    fn ints(&mut self, count: usize) {
        (0..count).for_each(|_| _ = self.int());
    }

    fn bytes(&mut self) -> &'a [u8] {
        let length = self.int();
        self.take(length)
    }

    fn strings(&mut self, count: usize) {
        (0..count).for_each(|_| _ = str::from_utf8(self.bytes()).unwrap());
    }

    fn optional_string(&mut self) {
        let count = self.int();
        self.strings(count);
    }

    fn list(&mut self, item: fn(&mut Self)) -> usize {
        (0..self.int()).map(|_| item(self)).count()
    }

    fn program(&mut self) {
        let program = decode(self.bytes()).unwrap();
        program.program().modules.iter().for_each(|_| self.optional_string());
        self.programs.push(program);
    }

    fn name(&mut self) {
        self.code("name");
        self.strings(2);
    }

    fn module(&mut self) {
        let (kind, number) = (self.code("module"), self.int());
        let module = if kind == 1 { (self.modules[number].0, self.int()) } else { (number, 0) };
        self.modules.push(module);
        if kind != 2 {
            let has_home = self.code("scope") == 2;
            self.ints(usize::from(has_home) + 2);
        }
    }

    fn class(&mut self) {
        let mut captures = 0;
        if self.code("class") == 0 {
            self.ints(3);
            captures = self.int();
        }
        self.ints(1);
        self.classes.push(captures);
    }

    fn layout(&mut self) {
        self.ints(1);
        let fields = self.list(|it| it.ints(1));
        self.layouts.push(fields);
    }

    /// Tells whether there was one.
    fn root(&mut self) -> bool {
        let kind = self.code("root");
        match kind {
            0..=6 => self.root_of_format_1(kind),
            7 => {
                self.ints(1);
                self.list(|it| it.values(1));
            }
            8 => {
                self.ints(1);
                self.strings(1);
                self.ints(1);
            }
            9 => self.ints(1),
            10 => {}
            11 => _ = self.take(8),
            _ => panic!("there is no root {kind}"),
        }
        kind != 0
    }

    fn root_of_format_1(&mut self, kind: u8) {
        let number = if kind >= 5 { self.int() } else { 0 };
        self.strings([0, 1, 2, 1, 1, 1, 0][usize::from(kind)]);
        self.ints(matches!(kind, 4 | 5).into());
        self.values(if kind == 6 { self.classes[number] } else { (kind != 0).into() });
    }

    fn values(&mut self, count: usize) {
        (0..count).for_each(|_| _ = self.value());
    }

    /// Gives its tag.
    fn value(&mut self) -> u8 {
        let tag = self.code("tag");
        match tag {
            0x00..=0x02 | 0x30 => {}
            0x03 | 0x04 | 0x06 | 0x08..=0x0c => self.ints(1),
            0x05 => _ = self.take(8),
            0x0d => self.ints(2),
            0x0f => {
                self.ints(2);
                self.strings(1);
            }
            0x10 | 0x28 => self.strings(1),
            0x11..=0x1a => {
                let size = self.shell(tag);
                self.queue.push_back((tag, size));
            }
            0x1b => _ = self.take(24),
            0x1c | 0x29 => _ = self.bytes(),
            0x1d | 0x1f => self.values(1),
            0x1e => {
                self.strings(1);
                self.optional_string();
                self.ints(2);
                self.list(|it| it.ints(4));
            }
            0x20 => {
                self.values(2);
                self.list(|it| it.ints(1));
            }
            _ => panic!("there is no tag {tag}"),
        }
        tag
    }

    /// Gives the size of an object that has contents.
    fn shell(&mut self, tag: u8) -> usize {
        match tag {
            0x11 | 0x12 => self.int(),
            0x13 => {
                let layout = self.int();
                self.layouts[layout]
            }
            0x14 => {
                let (module, function) = (self.int(), self.int());
                let (program, index) = self.modules[module];
                self.programs[program].program().modules[index].functions[function].captures
                    as usize
            }
            0x19 => 2,
            0x1a => (self.int(), self.bytes(), self.int()).2,
            _ => 1,
        }
    }

    fn contents(&mut self, tag: u8, size: usize) {
        match tag {
            0x12 => {
                self.ints(1);
                for _ in 0..size {
                    let is_gap = self.value() == 0x30;
                    self.values((!is_gap).into());
                }
            }
            0x16 => match (self.value(), self.code("bound")) {
                (_, 0) => self.ints(3),
                _ => self.strings(1),
            },
            0x17 | 0x18 => {
                self.code(if self.rest[1] == 1 { "held state" } else { "state" });
                self.ints(1);
                self.list(|it| {
                    it.ints(3);
                    it.code("phase");
                    it.values(1);
                    it.list(|it| it.values(1));
                });
                self.list(|it| it.values(1));
            }
            _ => self.values(size),
        }
    }
}
