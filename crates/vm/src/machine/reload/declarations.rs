//! The declarations at a module's top level, read from its bytecode.
//!
//! A statement ends wherever the frame is empty and no jump passes over. One that ends by defining
//! a global is a declaration.

use std::ops::Range;

use cheney_bytecode::{Function, FunctionKind, Instruction, Module, Verified};

use crate::machine::Name;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Variable,
    /// With the index of the function, class or module.
    Function(usize),
    Class(usize),
    Import(usize),
}

#[derive(Clone, Debug)]
pub(super) struct Declaration {
    pub name: Name,
    /// Its index among the module's strings.
    pub name_index: u32,
    pub kind: Kind,
    /// The instructions that make the value.
    code: Range<usize>,
}

pub(super) fn declarations(program: &Verified, module: usize) -> Vec<Declaration> {
    let (source, depths) = (&program.program().modules[module], program.depths(module, 0));
    let (mut found, mut start, mut furthest_target) = (Vec::new(), 0, 0);
    for (index, &instruction) in source.functions[0].code.iter().enumerate() {
        if depths[index] <= 1 && furthest_target <= index {
            start = index;
        }
        furthest_target = furthest_target.max(instruction.target().unwrap_or(0) as usize);
        if let Instruction::DefineGlobal(name_index) = instruction
            && depths[index] == 2
        {
            let (name, code) = (source.strings[name_index as usize].clone(), start..index);
            found.push(Declaration {
                kind: kind_of(source, &name, code.clone()),
                name,
                name_index,
                code,
            });
            start = index + 1;
        }
    }
    found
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

impl Declaration {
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

    /// Adds a function to its module that makes the value and returns it. Gives its index.
    pub fn extract(&self, module: &mut Module) -> u32 {
        let start = self.code.start as u32;
        // Only hand-written code jumps out of a declaration, and the verifier then refuses this.
        let moved = |instruction: &Instruction| match instruction.target() {
            Some(target) => instruction.with_target(target.wrapping_sub(start)),
            None => *instruction,
        };
        let mut function = Function::default();
        function.kind = FunctionKind::Function;
        function.code = self.instructions(module).iter().map(moved).collect();
        function.code.push(Instruction::Return);
        let positions = module.functions[0].positions.get(self.code.start..=self.code.end);
        function.positions = positions.unwrap_or_default().to_vec();
        function.name = module.strings.len() as u32;
        module.strings.push("<reload>".into());
        module.functions.push(function);
        module.functions.len() as u32 - 1
    }
}
