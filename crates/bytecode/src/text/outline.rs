//! The assembler's first pass: sorts lines into modules and functions, and numbers whatever has
//! an identifier, so that it can be used before it is declared.

use std::collections::HashMap;

use super::line::{Line, Token};
use crate::error::excerpt;
use crate::verify::{Fault, Part};
use crate::{Error, FunctionKind, Position};

const START: Position = Position { line: 1, column: 1 };

/// A module's lines. Each starts after its directive, if it has one.
#[derive(Default)]
pub(super) struct ModuleText<'a> {
    pub(super) position: Position,
    pub(super) name: Option<String>,
    pub(super) strings: Vec<Line<'a>>,
    pub(super) numbers: Vec<Line<'a>>,
    pub(super) classes: Vec<Declaration<'a>>,
    pub(super) class_indexes: Indexes<'a>,
    script: Option<FunctionText<'a>>,
    /// All but the script, which is function 0 wherever it is written.
    functions: Vec<FunctionText<'a>>,
    pub(super) function_indexes: Indexes<'a>,
    in_script: bool,
}

/// The line that starts a function or class.
pub(super) struct Declaration<'a> {
    pub(super) position: Position,
    pub(super) identifier: &'a str,
    pub(super) attributes: Line<'a>,
}

/// A function's lines.
pub(super) struct FunctionText<'a> {
    pub(super) kind: FunctionKind,
    pub(super) declaration: Declaration<'a>,
    pub(super) labels: Indexes<'a>,
    pub(super) code: Vec<Line<'a>>,
    pub(super) tries: Vec<Line<'a>>,
    pub(super) variables: Vec<Line<'a>>,
    pub(super) capture_names: Vec<Line<'a>>,
}

/// The index that each label, function or class stands for.
#[derive(Default)]
pub(super) struct Indexes<'a>(HashMap<&'a str, usize>);

impl<'a> Indexes<'a> {
    fn declare(&mut self, what: &str, token: Token<'a>, index: usize) -> Result<(), Error> {
        if token.text.is_empty() || token.text.starts_with(['"', '@', '#']) {
            return Err(token.unexpected(&format!("an unquoted identifier for the {what}")));
        }
        if self.0.insert(token.text, index).is_some() {
            let identifier = excerpt(token.text);
            return Err(token.error(format!("There is already a {what} {identifier}.")));
        }
        Ok(())
    }

    /// Reads an identifier from the line, and returns its index.
    pub(super) fn read(&self, what: &str, line: &mut Line) -> Result<u32, Error> {
        let token = line.expect(&format!("a {what}"))?;
        (self.0.get(token.text))
            .and_then(|&index| u32::try_from(index).ok())
            .ok_or_else(|| token.error(format!("Unknown {what} {}.", excerpt(token.text))))
    }
}

pub(super) fn outline(text: &str) -> Result<Vec<ModuleText<'_>>, Error> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let mut modules: Vec<ModuleText> = Vec::new();
    // As in source, a bare CR ends a line only in a text that has no LF.
    let line_end = if text.contains('\n') { '\n' } else { '\r' };
    for (text, number) in text.split(line_end).zip(1_u64..) {
        let text = text.strip_suffix('\r').unwrap_or(text);
        let mut line = Line::new(text, number.try_into().unwrap_or(u32::MAX));
        let position = line.position;
        let declares_module = line.take_if(|word| word == ".module").is_some();
        if declares_module || (modules.is_empty() && !line.is_empty()) {
            modules.push(ModuleText { position, ..ModuleText::default() });
        }
        match modules.last_mut() {
            Some(module) if declares_module => {
                module.name = Some(line.expect("the module's name")?.string()?);
                line.finish()?;
            }
            Some(module) => module.add(line)?,
            None => {}
        }
    }
    if modules.is_empty() {
        return Err(Error::new("The text has no instructions.").at(START));
    }
    match modules.iter().find(|module| module.script.is_none()) {
        Some(module) => Err(Error::new("This module has no .script.").at(module.position)),
        None => Ok(modules),
    }
}

impl<'a> ModuleText<'a> {
    /// The functions, in the order of their indexes.
    pub(super) fn functions(&self) -> impl Iterator<Item = &FunctionText<'a>> {
        self.script.iter().chain(&self.functions)
    }

    /// Where the thing that the verifier refused was written.
    pub(super) fn locate(&self, fault: &Fault) -> Position {
        let function = fault.function.and_then(|index| self.functions().nth(index));
        match (fault.part, function) {
            (Part::Class(index), _) => self.classes[index].position,
            (_, None) => self.position,
            (Part::Whole, Some(function)) => function.declaration.position,
            (Part::Instruction(index), Some(function)) => function.code[index].position,
            (Part::Try(index), Some(function)) => function.tries[index].position,
            (Part::Variable(index), Some(function)) => function.variables[index].position,
        }
    }

    fn add(&mut self, mut line: Line<'a>) -> Result<(), Error> {
        while let Some(mut label) = line.take_if(|word| word.ends_with(':')) {
            label.text = &label.text[..label.text.len() - 1];
            let function = self.current(label.position);
            (function.labels).declare("label", label, function.code.len())?;
        }
        let position = line.position;
        let Some(directive) = line.take_if(|word| word.starts_with('.')) else {
            if !line.is_empty() {
                self.current(position).code.push(line);
            }
            return Ok(());
        };
        match directive.text {
            ".strings" => self.strings.push(line),
            ".numbers" => self.numbers.push(line),
            ".class" => {
                let identifier = line.expect("the class's identifier")?;
                (self.class_indexes).declare("class", identifier, self.classes.len())?;
                (self.classes).push(Declaration::new(position, identifier.text, line));
            }
            ".script" if self.script.is_some() => {
                return Err(directive.error("This module already has a script."));
            }
            ".script" => {
                self.script = Some(FunctionText::script(position, line));
                self.in_script = true;
            }
            ".function" => self.begin(FunctionKind::Function, position, line)?,
            ".method" => self.begin(FunctionKind::Method, position, line)?,
            ".try" => self.current(position).tries.push(line),
            ".variable" => self.current(position).variables.push(line),
            ".capture_names" => self.current(position).capture_names.push(line),
            ".module" => return Err(directive.error("A .module can't have a label.")),
            other => return Err(directive.error(format!("Unknown directive {}.", excerpt(other)))),
        }
        Ok(())
    }

    fn begin(
        &mut self,
        kind: FunctionKind,
        position: Position,
        mut line: Line<'a>,
    ) -> Result<(), Error> {
        let identifier = line.expect("the function's identifier")?;
        (self.function_indexes).declare("function", identifier, self.functions.len() + 1)?;
        let declaration = Declaration::new(position, identifier.text, line);
        self.functions.push(FunctionText::new(kind, declaration));
        self.in_script = false;
        Ok(())
    }

    /// The function being written. Code before any function starts the script.
    fn current(&mut self, position: Position) -> &mut FunctionText<'a> {
        match self.functions.last_mut() {
            Some(function) if !self.in_script => function,
            _ => (self.script).get_or_insert_with(|| {
                FunctionText::script(position, Line::new("", position.line))
            }),
        }
    }
}

impl<'a> Declaration<'a> {
    fn new(position: Position, identifier: &'a str, attributes: Line<'a>) -> Declaration<'a> {
        Declaration { position, identifier, attributes }
    }
}

impl<'a> FunctionText<'a> {
    fn script(position: Position, attributes: Line<'a>) -> FunctionText<'a> {
        let declaration = Declaration::new(position, "", attributes);
        FunctionText::new(FunctionKind::Script, declaration)
    }

    fn new(kind: FunctionKind, declaration: Declaration<'a>) -> FunctionText<'a> {
        FunctionText {
            kind,
            declaration,
            labels: Indexes::default(),
            code: Vec::new(),
            tries: Vec::new(),
            variables: Vec::new(),
            capture_names: Vec::new(),
        }
    }
}
