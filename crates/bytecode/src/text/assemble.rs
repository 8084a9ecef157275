//! The assembler's second pass: from an outline to a verified program.

use std::sync::Arc;

use super::line::{Line, Token};
use super::outline::{Declaration, FunctionText, ModuleText, outline};
use super::pool::Pool;
use super::spelling::implied_name;
use crate::definition::{Definition, Operand, Operands};
use crate::error::excerpt;
use crate::verify::verify_and_locate;
use crate::{
    Class, Error, Function, FunctionKind, Instruction, Module, Position, Program, TryKind,
    TryRange, Variable, Verified,
};

/// The name of a module that has no `.module` line.
const DEFAULT_MODULE_NAME: &str = "main";

/// Assembles the text form of a program, and verifies it.
///
/// # Errors
///
/// The first mistake in the text, or the first rule of [`crate::verify()`] that the program
/// breaks. Either has a [`position`](Error::position).
pub fn assemble(text: &str) -> Result<Verified, Error> {
    let texts = outline(text)?;
    let mut names = Pool::default();
    for text in &texts {
        names.push(text.name.as_deref().unwrap_or(DEFAULT_MODULE_NAME).into());
    }
    let modules = (texts.iter().zip(&names.entries))
        .map(|(text, name)| Assembler::new(text, &names).module(name))
        .collect::<Result<_, _>>()?;
    verify_and_locate(Program { modules }).map_err(|(error, place)| match place {
        Some((module, fault)) => error.at(texts[module].locate(&fault)),
        None => error,
    })
}

/// Assembles one module.
struct Assembler<'a> {
    text: &'a ModuleText<'a>,
    module_names: &'a Pool<Arc<str>>,
    strings: Pool<Arc<str>>,
    /// As bits, which keeps `0` and `-0` apart.
    numbers: Pool<u64>,
    functions: Vec<Function>,
    classes: Vec<Class>,
}

#[derive(Default)]
struct Attributes {
    name: u32,
    arity: u8,
    shorter: Option<u32>,
    captures: u32,
    methods: Vec<u32>,
}

impl<'a> Assembler<'a> {
    fn new(text: &'a ModuleText, module_names: &'a Pool<Arc<str>>) -> Assembler<'a> {
        Assembler {
            text,
            module_names,
            strings: Pool::default(),
            numbers: Pool::default(),
            functions: Vec::new(),
            classes: Vec::new(),
        }
    }

    fn module(mut self, name: &Arc<str>) -> Result<Module, Error> {
        let text = self.text;
        for token in tokens(&text.strings) {
            self.strings.push(token.string()?.into());
        }
        for token in tokens(&text.numbers) {
            self.numbers.push(token.number()?.to_bits());
        }
        for function in text.functions() {
            self.declare_function(function)?;
        }
        for class in &text.classes {
            self.declare_class(class)?;
        }
        for (index, function) in text.functions().enumerate() {
            self.code(index, function)?;
            self.tables(index, function)?;
        }
        let numbers = self.numbers.entries.into_iter().map(f64::from_bits);
        Ok(Module {
            name: name.clone(),
            source: None,
            strings: self.strings.entries,
            numbers: numbers.collect(),
            functions: self.functions,
            classes: self.classes,
        })
    }

    fn declare_function(&mut self, text: &FunctionText) -> Result<(), Error> {
        let allowed: &[&str] = match text.kind {
            FunctionKind::Script => &["name"],
            FunctionKind::Function => &["name", "arity", "captures", "shorter"],
            FunctionKind::Method => &["name", "arity", "shorter"],
        };
        let attributes = self.attributes(&text.declaration, allowed)?;
        self.functions.push(Function {
            name: attributes.name,
            kind: text.kind,
            arity: attributes.arity,
            shorter: attributes.shorter,
            captures: attributes.captures,
            ..Function::default()
        });
        Ok(())
    }

    fn declare_class(&mut self, declaration: &Declaration) -> Result<(), Error> {
        let attributes = self.attributes(declaration, &["name", "captures", "methods"])?;
        for &method in &attributes.methods {
            // The verifier will refuse a chain that is longer than any count of parameters.
            let mut next = Some(method);
            for _ in 0..=u8::MAX {
                let Some(index) = next else { break };
                self.functions[index as usize].captures = attributes.captures;
                next = self.functions[index as usize].shorter;
            }
        }
        self.classes.push(Class {
            name: attributes.name,
            captures: attributes.captures,
            methods: attributes.methods,
        });
        Ok(())
    }

    fn attributes(
        &mut self,
        declaration: &Declaration,
        allowed: &[&str],
    ) -> Result<Attributes, Error> {
        let mut line = declaration.attributes;
        let mut attributes = Attributes::default();
        let mut seen = Vec::new();
        while let Some(key) = line.take() {
            if !allowed.contains(&key.text) {
                return Err(key.unexpected(&format!("'{}'", allowed.join("' or '"))));
            }
            if seen.contains(&key.text) {
                return Err(key.error(format!("'{}' is given twice.", key.text)));
            }
            seen.push(key.text);
            match key.text {
                "name" => attributes.name = self.name(line.expect("a name")?)?,
                "arity" => attributes.arity = line.integer(u8::MAX.into())? as u8,
                "shorter" => {
                    attributes.shorter =
                        Some(self.text.function_indexes.read("function", &mut line)?);
                }
                "captures" => attributes.captures = line.integer(u32::MAX)?,
                _ => {
                    while !line.is_empty() {
                        let method = self.text.function_indexes.read("method", &mut line)?;
                        attributes.methods.push(method);
                    }
                }
            }
        }
        if !seen.contains(&"name") {
            let name = implied_name(declaration.identifier);
            attributes.name = self.strings.intern(name.into());
        }
        Ok(attributes)
    }

    fn code(&mut self, index: usize, text: &FunctionText) -> Result<(), Error> {
        let mut positions: Vec<Position> = Vec::new();
        for (mut line, count) in text.code.iter().copied().zip(1..) {
            let instruction = self.instruction(&mut line, text)?;
            self.functions[index].code.push(instruction);
            // A position lasts until the next, and the first also covers whatever came before it.
            let position = match line.take_if(is_position) {
                Some(token) => Some(token.source_position()?),
                None => positions.last().copied(),
            };
            if let Some(position) = position {
                positions.resize(count, position);
            }
            line.finish()?;
        }
        self.functions[index].positions = positions;
        Ok(())
    }

    fn instruction(&mut self, line: &mut Line, text: &FunctionText) -> Result<Instruction, Error> {
        let mnemonic = line.expect("an instruction")?;
        let definition = Definition::from_mnemonic(mnemonic.text).ok_or_else(|| {
            mnemonic.error(format!("Unknown instruction {}.", excerpt(mnemonic.text)))
        })?;
        let mut values = Operands::default();
        let mut declared_captures = 0;
        for (value, &kind) in values.iter_mut().zip(definition.operands) {
            *value = match kind {
                Operand::Number => self.number(line.expect("a number")?)?,
                Operand::String => self.string(line.expect("a string")?)?,
                Operand::Name => self.name(line.expect("a name")?)?,
                Operand::Module => self.import(line.expect("a module's name")?)?,
                Operand::Target => text.labels.read("label", line)?,
                Operand::Function => {
                    let index = self.text.function_indexes.read("function", line)?;
                    declared_captures = self.functions[index as usize].captures;
                    index
                }
                Operand::Class => {
                    let index = self.text.class_indexes.read("class", line)?;
                    declared_captures = self.classes[index as usize].captures;
                    index
                }
                Operand::Captures if lacks_operand(*line) => declared_captures,
                Operand::Captures
                | Operand::Slot
                | Operand::AssignedSlot
                | Operand::Capture
                | Operand::Count => line.integer(kind.largest())?,
            };
        }
        Ok((definition.build)(values))
    }

    fn tables(&mut self, index: usize, text: &FunctionText) -> Result<(), Error> {
        for &line in &text.tries {
            self.functions[index].tries.push(try_range(line, text)?);
        }
        for &line in &text.variables {
            let variable = self.variable(line, text)?;
            self.functions[index].variables.push(variable);
        }
        for token in tokens(&text.capture_names) {
            let name = self.name(token)?;
            self.functions[index].capture_names.push(name);
        }
        Ok(())
    }

    /// `.variable NAME slot SLOT from LABEL to LABEL`
    fn variable(&mut self, mut line: Line, text: &FunctionText) -> Result<Variable, Error> {
        let name = self.name(line.expect("a name")?)?;
        line.keyword("slot")?;
        let slot = line.integer(u32::MAX)?;
        let (start, end) = span(&mut line, text)?;
        line.finish()?;
        Ok(Variable { name, slot, start, end })
    }

    fn number(&mut self, token: Token) -> Result<u32, Error> {
        index_or(token, || Ok(self.numbers.intern(token.number()?.to_bits())))
    }

    fn string(&mut self, token: Token) -> Result<u32, Error> {
        index_or(token, || Ok(self.strings.intern(token.string()?.into())))
    }

    fn name(&mut self, token: Token) -> Result<u32, Error> {
        index_or(token, || Ok(self.strings.intern(token.name()?.into())))
    }

    fn import(&self, token: Token) -> Result<u32, Error> {
        index_or(token, || {
            let name = token.string()?.into();
            (self.module_names.find(&name))
                .ok_or_else(|| token.error(format!("Unknown module {}.", excerpt(&name))))
        })
    }
}

/// `.try from LABEL to LABEL depth DEPTH catch|finally|match LABEL`
fn try_range(mut line: Line, text: &FunctionText) -> Result<TryRange, Error> {
    const KINDS: &str = "'catch', 'finally' or 'match'";
    let (start, end) = span(&mut line, text)?;
    line.keyword("depth")?;
    let depth = line.integer(u32::MAX)?;
    let word = line.expect(KINDS)?;
    let kind = match word.text {
        "catch" => TryKind::Catch,
        "finally" => TryKind::Finally,
        "match" => TryKind::Match,
        _ => return Err(word.unexpected(KINDS)),
    };
    let handler = text.labels.read("label", &mut line)?;
    line.finish()?;
    Ok(TryRange { start, end, handler, depth, kind })
}

/// `from LABEL to LABEL`
fn span(line: &mut Line, text: &FunctionText) -> Result<(u32, u32), Error> {
    line.keyword("from")?;
    let start = text.labels.read("label", line)?;
    line.keyword("to")?;
    Ok((start, text.labels.read("label", line)?))
}

/// The index in a token such as `#12`, or else the result of looking the token up `by_value`.
fn index_or(token: Token, by_value: impl FnOnce() -> Result<u32, Error>) -> Result<u32, Error> {
    token.index().map_or_else(by_value, Ok)
}

fn is_position(word: &str) -> bool {
    word.starts_with('@')
}

fn lacks_operand(mut line: Line) -> bool {
    line.take().is_none_or(|token| is_position(token.text))
}

fn tokens<'a>(lines: &[Line<'a>]) -> impl Iterator<Item = Token<'a>> {
    (lines.iter().copied()).flat_map(|mut line| std::iter::from_fn(move || line.take()))
}
