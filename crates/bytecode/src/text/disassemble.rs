//! From a verified program to text.

use std::collections::{HashMap, HashSet};

use super::references::{Reference, References, Strings};
use super::spelling;
use crate::definition::Operand;
use crate::{Function, FunctionKind, Module, TryKind, Variable, Verified};

const POSITION_COLUMN: usize = 36;
const COMMENT_COLUMN: usize = 46;
const LINE_WIDTH: usize = 100;

/// Lists a program as text, from which [`assemble`](crate::assemble) makes the same program
/// again, but for its source. The listing's size is proportional to the program's.
pub fn disassemble(program: &Verified) -> String {
    let modules = &program.program().modules;
    let module_names = Strings::new(modules.iter().map(|module| &module.name));
    let listings = modules.iter().map(|module| {
        let mut listing = Listing {
            module_names: &module_names,
            references: &References::new(module),
            text: String::new(),
        };
        listing.module(module);
        listing.text
    });
    listings.collect::<Vec<_>>().join("\n")
}

/// The text of one module.
struct Listing<'a> {
    module_names: &'a Strings<'a>,
    references: &'a References<'a>,
    text: String,
}

impl Listing<'_> {
    fn line(&mut self, line: &str) {
        self.text += line;
        self.text.push('\n');
    }

    fn module(&mut self, module: &Module) {
        let references = self.references;
        self.line(&format!(".module {}", spelling::quote(&module.name)));
        if !module.classes.is_empty() {
            self.line("");
        }
        for (class, identifier) in module.classes.iter().zip(&references.classes) {
            let mut line = self.declaration(".class", identifier, class.name);
            line += &attribute("captures", class.captures);
            if !class.methods.is_empty() {
                line += " methods";
            }
            for &method in &class.methods {
                line += &format!(" {}", references.functions[method as usize]);
            }
            self.line(&line);
        }
        for (function, identifier) in module.functions.iter().zip(&references.functions) {
            self.line("");
            self.function(function, identifier);
        }

        // These fix the order of the constants. They come last because nobody needs to read them.
        self.line("");
        let strings = module.strings.iter().map(|string| spelling::quote(string));
        self.wrapped(".strings", strings);
        let numbers = module.numbers.iter().copied().map(spelling::number);
        self.wrapped(".numbers", numbers);
    }

    fn declaration(&self, directive: &str, identifier: &str, name: u32) -> String {
        let strings = &self.references.strings;
        let mut line = format!("{directive} {identifier}").trim_end().to_owned();
        if !strings.is_implied(name, identifier) {
            line += &format!(" name {}", strings.string(name).text);
        }
        line
    }

    /// Lists the items on as many lines of the directive as they need.
    fn wrapped(&mut self, directive: &str, items: impl Iterator<Item = String>) {
        let mut line = String::new();
        for item in items {
            if !line.is_empty() && line.len() + item.len() >= LINE_WIDTH {
                self.line(&std::mem::take(&mut line));
            }
            if line.is_empty() {
                line += directive;
            }
            line.push(' ');
            line += &item;
        }
        if !line.is_empty() {
            self.line(&line);
        }
    }

    fn function(&mut self, function: &Function, identifier: &str) {
        // A method's captures are declared by its class.
        let (directive, captures) = match function.kind {
            FunctionKind::Script => (".script", 0),
            FunctionKind::Function => (".function", function.captures),
            FunctionKind::Method => (".method", 0),
        };
        let mut line = self.declaration(directive, identifier, function.name)
            + &attribute("arity", function.arity.into())
            + &attribute("captures", captures);
        if let Some(shorter) = function.shorter {
            line += &format!(" shorter {}", self.references.functions[shorter as usize]);
        }
        self.line(&line);
        self.tables(function);
        self.code(function);
    }

    fn tables(&mut self, function: &Function) {
        let strings = &self.references.strings;
        let names = function.capture_names.iter();
        self.wrapped("    .capture_names", names.map(|&name| strings.name(name).text));
        for variable in &function.variables {
            let (name, slot) = (strings.name(variable.name).text, variable.slot);
            let span = span(variable.start, variable.end);
            self.line(&format!("    .variable {name} slot {slot} {span}"));
        }
        for range in &function.tries {
            let kind = match range.kind {
                TryKind::Catch => "catch",
                TryKind::Finally => "finally",
                TryKind::Match => "match",
            };
            let (span, handler) = (span(range.start, range.end), label(range.handler));
            let depth = range.depth;
            self.line(&format!("    .try {span} depth {depth} {kind} {handler}"));
        }
    }

    fn code(&mut self, function: &Function) {
        let labelled = labelled(function);
        let mut scope = Scope::new(function);
        for index in 0..=function.code.len() as u32 {
            if labelled.contains(&index) {
                self.line(&format!("{}:", label(index)));
            }
            if (index as usize) < function.code.len() {
                scope.advance(index);
                self.line(&self.instruction(function, index as usize, &scope));
            }
        }
    }

    fn instruction(&self, function: &Function, index: usize, scope: &Scope) -> String {
        let instruction = function.code[index];
        let mut line = format!("    {}", instruction.definition().mnemonic);
        let mut comment = None;
        for (kind, value) in instruction.operands() {
            let reference = self.operand(kind, value, function, scope);
            line.push(' ');
            line += &reference.text;
            comment = comment.or(reference.comment);
        }
        if let Some(position) = function.positions.get(index)
            && (index == 0 || function.positions[index - 1] != *position)
        {
            let (row, column) = (position.line, position.column);
            line = format!("{line:POSITION_COLUMN$} @{row}:{column}");
        }
        match comment {
            Some(comment) => format!("{line:COMMENT_COLUMN$} ; {comment}"),
            None => line,
        }
    }

    fn operand(&self, kind: Operand, value: u32, function: &Function, scope: &Scope) -> Reference {
        let references = self.references;
        let with_hint = |name: Option<u32>| Reference {
            text: value.to_string(),
            comment: name.map(|name| references.strings.hint(name)),
        };
        match kind {
            Operand::Number => references.number(value),
            Operand::String => references.strings.string(value),
            Operand::Name => references.strings.name(value),
            Operand::Module => self.module_names.string(value),
            Operand::Function => Reference::new(&references.functions[value as usize]),
            Operand::Class => Reference::new(&references.classes[value as usize]),
            Operand::Target => Reference::new(label(value)),
            Operand::Count | Operand::Captures => Reference::new(value),
            Operand::Slot | Operand::AssignedSlot => with_hint(scope.name_of(value)),
            Operand::Capture => with_hint(function.capture_names.get(value as usize).copied()),
        }
    }
}

/// An attribute of a declaration, unless it has its default value.
fn attribute(key: &str, value: u32) -> String {
    match value {
        0 => String::new(),
        _ => format!(" {key} {value}"),
    }
}

/// A label contains its instruction's index, which is how the verifier's errors name it.
fn label(index: u32) -> String {
    format!("L{index}")
}

fn span(start: u32, end: u32) -> String {
    format!("from {} to {}", label(start), label(end))
}

/// The indexes that something in the function refers to.
fn labelled(function: &Function) -> HashSet<u32> {
    let jumps = (function.code.iter()).filter_map(|instruction| instruction.target());
    let tries = (function.tries.iter()).flat_map(|range| [range.start, range.end, range.handler]);
    let variables = (function.variables.iter()).flat_map(|variable| [variable.start, variable.end]);
    jumps.chain(tries).chain(variables).collect()
}

/// The variable in each slot, as the listing moves through a function.
struct Scope<'a> {
    index: u32,
    /// The variables that have not started, the next one last.
    ahead: Vec<&'a Variable>,
    latest_by_slot: HashMap<u32, &'a Variable>,
}

impl<'a> Scope<'a> {
    fn new(function: &'a Function) -> Scope<'a> {
        let mut ahead: Vec<_> = function.variables.iter().collect();
        ahead.sort_by_key(|variable| std::cmp::Reverse((variable.start, variable.end)));
        Scope { index: 0, ahead, latest_by_slot: HashMap::new() }
    }

    fn advance(&mut self, index: u32) {
        self.index = index;
        while let Some(variable) = self.ahead.pop_if(|variable| variable.start <= index) {
            self.latest_by_slot.insert(variable.slot, variable);
        }
    }

    fn name_of(&self, slot: u32) -> Option<u32> {
        let variable = self.latest_by_slot.get(&slot)?;
        (self.index < variable.end).then_some(variable.name)
    }
}
