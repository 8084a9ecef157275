//! From bytes to a verified program.

use super::reader::Reader;
use super::{
    FUNCTION_KINDS, MODULE_SECTION, NAMES_SECTION, POSITIONS_SECTION, SHORTER_SECTION, SKIPPABLE,
    TRY_KINDS, header, version_for,
};
use crate::definition::{Definition, Operand, Operands};
use crate::{
    Class, Error, Function, Instruction, Module, Position, Program, TryRange, Variable, Verified,
    verify,
};

/// Reads a `.bc` file and verifies it, in time and memory proportional to its size.
///
/// # Errors
///
/// If the file is not bytecode, is damaged, has a newer format, or fails [`verify()`].
pub fn decode(bytes: &[u8]) -> Result<Verified, Error> {
    let (version, start) = header::check(bytes)?;
    let mut file = Reader::new(bytes, start);
    let mut modules = Vec::new();
    // The tags of the sections that have described the latest module.
    let mut seen = Vec::new();
    while !file.is_finished() {
        let tag = file.byte()?;
        let mut section = file.part()?;
        match tag {
            MODULE_SECTION => {
                modules.push(module(&mut section)?);
                seen.clear();
            }
            SHORTER_SECTION if version == 1 => {
                return Err(section.error("section 0x02 is unknown in format 1"));
            }
            SHORTER_SECTION | POSITIONS_SECTION | NAMES_SECTION => {
                let Some(module) = modules.last_mut().filter(|_| !seen.contains(&tag)) else {
                    return Err(section.error(format_args!("section {tag:#04x} is out of place")));
                };
                seen.push(tag);
                function_tables(&mut section, tag, module)?;
            }
            SKIPPABLE.. => continue,
            _ => return Err(section.error(format_args!("section {tag:#04x} is unknown"))),
        }
        if !section.is_finished() {
            return Err(section.error("a section's contents stop short of its length"));
        }
    }
    let program = Program { modules };
    // The checksum doesn't cover the version, so this is what notices damage to it.
    let needed = version_for(&program);
    if version != needed {
        let cause = format_args!("its format version is {version}, but its contents need {needed}");
        return Err(file.error(cause));
    }
    verify(program)
}

fn module(reader: &mut Reader) -> Result<Module, Error> {
    Ok(Module {
        name: reader.string()?,
        source: None,
        strings: reader.list(Reader::string)?,
        numbers: reader.list(Reader::number)?,
        functions: reader.list(function)?,
        classes: reader.list(class)?,
    })
}

fn function(reader: &mut Reader) -> Result<Function, Error> {
    Ok(Function {
        name: reader.integer()?,
        kind: reader.kind("function", &FUNCTION_KINDS)?,
        arity: reader.byte()?,
        captures: reader.integer()?,
        code: reader.list(instruction)?,
        tries: reader.list(try_range)?,
        ..Function::default()
    })
}

fn instruction(reader: &mut Reader) -> Result<Instruction, Error> {
    let opcode = reader.byte()?;
    let definition = Definition::from_opcode(opcode)
        .ok_or_else(|| reader.error(format_args!("opcode {opcode:#04x} is unknown")))?;
    let mut values = Operands::default();
    for (value, kind) in values.iter_mut().zip(definition.operands) {
        *value = match kind {
            Operand::Count => reader.byte()?.into(),
            _ => reader.integer()?,
        };
    }
    Ok((definition.build)(values))
}

fn try_range(reader: &mut Reader) -> Result<TryRange, Error> {
    Ok(TryRange {
        start: reader.integer()?,
        end: reader.integer()?,
        handler: reader.integer()?,
        depth: reader.integer()?,
        kind: reader.kind("try range", &TRY_KINDS)?,
    })
}

fn class(reader: &mut Reader) -> Result<Class, Error> {
    Ok(Class {
        name: reader.integer()?,
        captures: reader.integer()?,
        methods: reader.list(Reader::integer)?,
    })
}

fn function_tables(reader: &mut Reader, tag: u8, module: &mut Module) -> Result<(), Error> {
    for function in &mut module.functions {
        if tag == SHORTER_SECTION {
            function.shorter = Some(reader.integer()?).filter(|&index| index != 0);
        } else if tag == POSITIONS_SECTION {
            function.positions = reader.list(position)?;
        } else {
            function.variables = reader.list(variable)?;
            function.capture_names = reader.list(Reader::integer)?;
        }
    }
    Ok(())
}

fn position(reader: &mut Reader) -> Result<Position, Error> {
    Ok(Position { line: reader.integer()?, column: reader.integer()? })
}

fn variable(reader: &mut Reader) -> Result<Variable, Error> {
    Ok(Variable {
        name: reader.integer()?,
        slot: reader.integer()?,
        start: reader.integer()?,
        end: reader.integer()?,
    })
}
