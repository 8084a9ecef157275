//! The declarations at a module's top level, read from its bytecode.
//!
//! A statement ends wherever the frame is empty and no jump passes over. One that ends by defining
//! a global is a declaration. One that ends by defining several in a row, as a pattern does, is a
//! declaration of each.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use cheney_bytecode::{Function, FunctionKind, Instruction, Module, Verified};
use foldhash::HashSet;

use crate::runtime::Name;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Variable,
    /// These three hold the index of the function, class or module.
    Function(usize),
    Class(usize),
    Import(usize),
}

#[derive(Clone, Debug)]
pub(crate) struct Declaration {
    pub name: Name,
    /// The name's index among the module's strings.
    pub name_index: u32,
    pub kind: Kind,
    /// The instructions that make the value.
    code: Range<usize>,
    /// How many values that code makes, and which of them is this one.
    values: u8,
    position: u8,
}

pub(crate) fn declarations(program: &Verified, module: usize) -> Vec<Declaration> {
    let (source, depths) = (&program.program().modules[module], program.depths(module, 0));
    let (mut found, mut start, mut furthest_target) = (Vec::new(), 0, 0);
    for (index, &instruction) in source.functions[0].code.iter().enumerate() {
        if depths[index] <= 1 && furthest_target <= index {
            start = index;
        }
        furthest_target = furthest_target.max(instruction.target().unwrap_or(0) as usize);
        if matches!(instruction, Instruction::DefineGlobal(_)) && depths[index] == 2 {
            found.extend(declarations_in(source, start..index + 1));
            start = index + 1;
        }
    }
    found
}

/// The declarations of a statement that ends by defining globals. The last takes the first value.
fn declarations_in(module: &Module, statement: Range<usize>) -> impl Iterator<Item = Declaration> {
    let defined = |instruction: &Instruction| match *instruction {
        Instruction::DefineGlobal(name) => Some(name),
        _ => None,
    };
    let instructions = module.functions[0].code[statement.clone()].iter().rev();
    let names = instructions.map_while(defined).take(u8::MAX.into());
    let values = names.clone().count();
    let code = statement.start..statement.end - values;
    names.zip(0..u8::MAX).map(move |(name_index, position)| {
        let name = module.strings[name_index as usize].clone();
        let kind = if values == 1 { kind_of(module, &name, code.clone()) } else { Kind::Variable };
        Declaration { name, name_index, kind, code: code.clone(), values: values as u8, position }
    })
}

fn kind_of(module: &Module, name: &Name, code: Range<usize>) -> Kind {
    use Instruction::*;
    match module.functions[0].code[code] {
        [Closure(index, 0)]
            if module.strings[module.functions[index as usize].name as usize] == *name =>
        {
            Kind::Function(index as usize)
        }
        [.., Class(index, _) | Subclass(index, _)] => Kind::Class(index as usize),
        [Import(index)] => Kind::Import(index as usize),
        _ => Kind::Variable,
    }
}

/// Splits `instruction` into itself with its constant's index zeroed, the string that it names, and
/// the bits of the number that it names. Code from different modules can then be compared.
pub(crate) fn split(
    module: &Module,
    mut instruction: Instruction,
) -> (Instruction, Option<&str>, u64) {
    use Instruction::*;
    let (mut string, mut number) = (None, 0);
    match &mut instruction {
        String(index)
        | GetGlobal(index)
        | SetGlobal(index)
        | DefineGlobal(index)
        | GetProperty(index)
        | SetProperty(index)
        | GetSuper(index)
        | Invoke(index, _)
        | InvokeSuper(index, _) => string = Some(&*module.strings[std::mem::take(index) as usize]),
        Number(index) => number = module.numbers[std::mem::take(index) as usize].to_bits(),
        Closure(index, _) | Class(index, _) | Subclass(index, _) => *index = 0,
        _ => {}
    }
    (instruction, string, number)
}

impl Declaration {
    /// A checksum of the code that makes the value, with the functions and classes within it. It
    /// tells whether that code has been edited, even when the earlier program has been freed.
    pub fn checksum(&self, module: &Module) -> u32 {
        let mut checksum = Checksum::default();
        let mut pending = vec![(self.instructions(module), self.code.start as u32)];
        let mut seen = HashSet::default();
        while let Some((code, start)) = pending.pop() {
            for &instruction in code {
                let (bare, string, number) = split(module, moved_back(instruction, start));
                (bare, number, string.map(str::len)).hash(&mut checksum);
                checksum.write(string.unwrap_or_default().as_bytes());
                let inner = match instruction {
                    Instruction::Closure(index, _) => &[index],
                    Instruction::Class(index, _) | Instruction::Subclass(index, _) => {
                        &module.classes[index as usize].methods[..]
                    }
                    _ => continue,
                };
                let inner = inner.iter().flat_map(|&index| module.with_shorter(index as usize));
                for index in inner.filter(|&index| seen.insert(index)) {
                    let function = &module.functions[index];
                    checksum.write_u8(function.arity);
                    pending.push((&function.code, 0));
                }
            }
        }
        checksum.finish() as u32
    }

    pub fn instructions<'a>(&self, module: &'a Module) -> &'a [Instruction] {
        &module.functions[0].code[self.code.clone()]
    }

    /// Whether making the value can neither run other code nor change anything.
    pub fn is_inert(&self, module: &Module) -> bool {
        use Instruction::*;
        self.instructions(module).iter().all(|instruction| {
            matches!(
                instruction,
                Nil | True
                    | False
                    | Number(_)
                    | String(_)
                    | GetGlobal(_)
                    | Closure(..)
                    | NewList(_)
                    | NewMap(_)
                    | GetLocal(_)
                    | Class(..)
                    | Subclass(..)
            )
        })
    }

    /// If its code makes several values, which of them it takes.
    pub fn position(&self) -> Option<usize> {
        (self.values > 1).then_some(self.position.into())
    }

    pub fn shares_code_with(&self, other: &Declaration) -> bool {
        self.code == other.code
    }

    /// Adds to `module` a function that computes the declared value and returns it, or a list of the
    /// values if its code makes several. Returns the function's index.
    pub fn extract(&self, module: &mut Module) -> u32 {
        let start = self.code.start as u32;
        // Only hand-written code jumps out of a declaration, and the verifier then refuses this.
        let moved = |&instruction: &Instruction| moved_back(instruction, start);
        let mut function = Function::default();
        function.kind = FunctionKind::Function;
        function.code = self.instructions(module).iter().map(moved).collect();
        function.code.extend(self.position().map(|_| Instruction::NewList(self.values)));
        function.code.push(Instruction::Return);
        let positions = module.functions[0]
            .positions
            .get(self.code.start..self.code.start + function.code.len());
        function.positions = positions.unwrap_or_default().to_vec();
        function.name = module.strings.len() as u32;
        module.strings.push("<reload>".into());
        module.functions.push(function);
        module.functions.len() as u32 - 1
    }
}

/// An instruction as it would be if the code from `start` on were a function of its own.
fn moved_back(instruction: Instruction, start: u32) -> Instruction {
    match instruction.target() {
        Some(target) => instruction.with_target(target.wrapping_sub(start)),
        None => instruction,
    }
}

/// A hasher whose result is saved, so it depends neither on the platform's byte order nor on the
/// size of its words.
#[derive(Default)]
struct Checksum(u64);

impl Hasher for Checksum {
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u64(byte.into()));
    }

    fn write_u32(&mut self, value: u32) {
        self.write_u64(value.into());
    }

    fn write_usize(&mut self, value: usize) {
        self.write_u64(value as u64);
    }

    fn write_u64(&mut self, value: u64) {
        let product = (self.0 ^ value).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        self.0 = product ^ (product >> 32);
    }

    fn finish(&self) -> u64 {
        self.0
    }
}
