//! From a verified program to bytes.

use super::{
    FUNCTION_KINDS, MODULE_SECTION, NAMES_SECTION, POSITIONS_SECTION, SHORTER_SECTION, TRY_KINDS,
    header, version_for,
};
use crate::definition::Operand;
use crate::{Function, Instruction, Module, Verified};

/// Writes a `.bc` file, in the earliest format that can hold the program. The same program always
/// gives the same bytes. Source text is left out.
pub fn encode(program: &Verified) -> Vec<u8> {
    let mut file = Writer::default();
    for module in &program.program().modules {
        let functions = &module.functions;
        file.section(MODULE_SECTION, [module], Writer::module);
        if functions.iter().any(|function| function.shorter.is_some()) {
            file.section(SHORTER_SECTION, functions, |out, function| {
                out.integer(function.shorter.unwrap_or(0));
            });
        }
        if (functions.iter()).any(|function| !function.positions.is_empty()) {
            file.section(POSITIONS_SECTION, functions, Writer::positions);
        }
        if (functions.iter())
            .any(|function| !function.variables.is_empty() || !function.capture_names.is_empty())
        {
            file.section(NAMES_SECTION, functions, Writer::names);
        }
    }
    header::wrap(version_for(program.program()), &file.bytes)
}

#[derive(Default)]
struct Writer {
    bytes: Vec<u8>,
}

impl Writer {
    fn section<T>(
        &mut self,
        tag: u8,
        items: impl IntoIterator<Item = T>,
        write: fn(&mut Writer, T),
    ) {
        let mut section = Writer::default();
        for item in items {
            write(&mut section, item);
        }
        self.bytes.push(tag);
        self.part(&section.bytes);
    }

    fn module(&mut self, module: &Module) {
        self.part(module.name.as_bytes());
        self.list(&module.strings, |out, string| out.part(string.as_bytes()));
        self.list(&module.numbers, |out, number| {
            out.bytes.extend(number.to_le_bytes());
        });
        self.list(&module.functions, Writer::function);
        self.list(&module.classes, |out, class| {
            out.integers([class.name, class.captures]);
            out.list(&class.methods, |out, &method| out.integer(method));
        });
    }

    fn function(&mut self, function: &Function) {
        self.integer(function.name);
        self.kind(function.kind, &FUNCTION_KINDS);
        self.bytes.push(function.arity);
        self.integer(function.captures);
        self.list(&function.code, Writer::instruction);
        self.list(&function.tries, |out, range| {
            out.integers([range.start, range.end, range.handler, range.depth]);
            out.kind(range.kind, &TRY_KINDS);
        });
    }

    fn instruction(&mut self, instruction: &Instruction) {
        self.bytes.push(instruction.definition().opcode);
        for (kind, value) in instruction.operands() {
            match kind {
                Operand::Count => self.bytes.push(value as u8),
                _ => self.integer(value),
            }
        }
    }

    fn positions(&mut self, function: &Function) {
        self.list(&function.positions, |out, position| {
            out.integers([position.line, position.column]);
        });
    }

    fn names(&mut self, function: &Function) {
        self.list(&function.variables, |out, variable| {
            out.integers([variable.name, variable.slot, variable.start, variable.end]);
        });
        self.list(&function.capture_names, |out, &name| out.integer(name));
    }

    fn kind<T: PartialEq>(&mut self, kind: T, kinds: &[T]) {
        let index = kinds.iter().position(|listed| *listed == kind);
        self.bytes.push(index.expect("every kind is listed") as u8);
    }

    fn list<T>(&mut self, items: &[T], write: impl Fn(&mut Writer, &T)) {
        self.integer(items.len() as u64);
        for item in items {
            write(self, item);
        }
    }

    fn part(&mut self, bytes: &[u8]) {
        self.integer(bytes.len() as u64);
        self.bytes.extend_from_slice(bytes);
    }

    fn integers<const COUNT: usize>(&mut self, values: [u32; COUNT]) {
        for value in values {
            self.integer(value);
        }
    }

    /// Unsigned LEB128: seven bits a byte, lowest first, with the top bit set on all but the last.
    fn integer(&mut self, value: impl Into<u64>) {
        let mut value = value.into();
        while value >= 0x80 {
            self.bytes.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.bytes.push(value as u8);
    }
}
