//! Evaluating text in a frame.
//!
//! The text becomes the body of a closure, inside a function that declares the frame's variables. So
//! in a method that has the local `total`, `this.count + total` is compiled as:
//!
//! ```text
//! class _ { _() { var total; total = nil; return fun () { return (this.count + total); }; } }
//! ```
//!
//! Only the closure is ever run, with the frame's values as its captures. Each variable is assigned
//! in the outer function, so the closure expects it in a box. A variable that has no box of its own is
//! lent one, and is assigned afterwards if the text has changed it.

use std::any::Any;
use std::sync::Arc;

use cheney_bytecode::Verified;
use cheney_compiler::{Diagnostic, Mode, NoImports, compile};
use cheney_gc::raw::Descriptor;
use foldhash::HashMap;

use super::{Activation, Binding};
use crate::library;
use crate::machine::Machine;
use crate::runtime::{Fault, Handle, Name, Result, Slot};

/// An evaluation that never ends must not hang the debugger.
const EVALUATION_FUEL: u64 = 100_000_000;

/// The index of the closure in its module, after the top level and the outer function.
const CLOSURE: usize = 2;

/// Text that has been compiled since the last stop, so that a condition is compiled only once. It is
/// found by the module whose globals it uses, the outer function's heading, and the text itself.
pub(super) type Expressions = HashMap<(Option<Descriptor>, String, String), Compiled>;

#[derive(Clone)]
pub(super) struct Compiled {
    /// Keeps the function alive, and the module whose globals it uses.
    _module: Handle,
    function: Descriptor,
    captures: Arc<[Name]>,
}

impl Machine {
    /// Evaluates an expression, or runs statements, in `frame`, and pushes the result.
    pub(crate) fn evaluate(
        &mut self,
        frame: Activation,
        text: &str,
        state: &mut dyn Any,
    ) -> Result<Slot> {
        let mut bindings = self.push_captures(frame);
        bindings.extend(self.push_locals(frame));
        let home = self.home_of(self.locate_activation(frame).function.module);
        let compiled = self.compiled(home, heading(&bindings, text), text)?;

        // A local comes after a capture of the same name, and shadows it.
        let find = |name: &Name| bindings.iter().rfind(|binding| binding.name == *name);
        let (captures, mut lent) = (self.top(), Vec::new());
        for name in compiled.captures.iter() {
            match find(name) {
                Some(binding) if !is_keyword(name) && !self.get(binding.held).is_box() => {
                    lent.push((binding, self.push_box(binding.held)?));
                }
                Some(binding) => _ = self.get(binding.held).push(),
                None => _ = self.nil(),
            }
        }
        let closure = self.push_closure(compiled.function, captures)?;
        let result = self.call_on_budget(closure, state);
        for (binding, lent) in lent {
            let value = self.get(lent).unboxed().push();
            if self.word(value) != self.word(binding.held) {
                self.assign_binding(binding, value)?;
            }
        }
        result
    }

    /// `message`, with each `{expression}` replaced by its value, or by its error.
    pub(super) fn interpolate(
        &mut self,
        frame: Activation,
        mut message: &str,
        state: &mut dyn Any,
    ) -> String {
        let mut text = String::new();
        while let Some((before, expression, after)) = split_at_braces(message) {
            let value = self.evaluate(frame, expression, state);
            let shown = value.and_then(|value| match self.get(value).as_text() {
                Some(text) => Ok(text.as_str().to_owned()),
                None => library::inspected(self, value),
            });
            text.push_str(before);
            text.push_str(&shown.unwrap_or_else(|fault| format!("<{}>", fault.message)));
            message = after;
        }
        text + message
    }

    /// A limit that the call reaches, or its `exit`, ends that call alone.
    fn call_on_budget(&mut self, closure: Slot, state: &mut dyn Any) -> Result<Slot> {
        self.halted = None;
        let budget = self.fuel.begin_budget(EVALUATION_FUEL);
        let result = self.call(closure, 0, state);
        self.end_budget(budget);
        self.halted = None;
        self.flush_for_debugger();
        result
    }

    fn compiled(
        &mut self,
        home: Option<Descriptor>,
        heading: String,
        text: &str,
    ) -> Result<Compiled> {
        let key = (home, heading, text.to_owned());
        if let Some(compiled) = self.session().expressions.get(&key) {
            return Ok(compiled.clone());
        }
        let program = Arc::new(compile_closure(&key.1, text)?);
        let source = &program.program().modules[0];
        let names = source.functions[CLOSURE].capture_names.iter();
        let captures = names.map(|&name| source.strings[name as usize].clone()).collect();

        let (object, module) = self.push_entry_module(&program)?;
        self.realm.descriptors.module_mut(module).home = home;
        let loaded = self.runtime.realm.descriptors.module(module);
        self.runtime.debugging.session_mut().modules.exclude(loaded);
        let function = self.link_function(module, CLOSURE as u32)?;
        let compiled = Compiled { _module: self.hold(object)?, function, captures };
        self.pop_to(object);
        self.session_mut().expressions.insert(key, compiled.clone());
        Ok(compiled)
    }
}

fn is_keyword(name: &str) -> bool {
    matches!(name, "this" | "super")
}

/// The source of the outer function as far as the closure. It declares the variables that `text`
/// may name.
fn heading(bindings: &[Binding], text: &str) -> String {
    let has = |name: &str| bindings.iter().any(|binding| *binding.name == *name);
    let mut heading = String::from(match (has("this"), has("super")) {
        (true, true) => "class _ < __ { _() {",
        (true, false) => "class _ { _() {",
        (false, _) => "{ fun __debugger() {",
    });
    let is_in_word = |character: char| character.is_alphanumeric() || character == '_';
    let mut words = Vec::from_iter(text.split(|character| !is_in_word(character)));
    words.sort_unstable();
    words.dedup();
    for word in words.into_iter().filter(|word| !word.is_empty() && !is_keyword(word) && has(word))
    {
        heading.push_str(&format!(" var {word}; {word} = nil;"));
    }
    heading
}

/// Compiles `text` as an expression, or else as statements, whose last `;` is optional.
fn compile_closure(heading: &str, text: &str) -> Result<Verified> {
    let expression = text.trim_end().trim_end_matches(';');
    let bodies = [("return (", expression, ");"), ("", text, ""), ("", text, ";")];
    let mut furthest = None::<Diagnostic>;
    for (before, text, after) in bodies {
        // The text has lines of its own, so a comment ends with it, and the errors' positions compare.
        let source = format!("{heading} return fun () {{ {before}\n{text}\n{after} }}; }} }}");
        match compile("<evaluated>", &source, Mode::Script, &mut NoImports) {
            Ok(program) => return Ok(program),
            Err(errors)
                if furthest
                    .as_ref()
                    .is_some_and(|best| best.position() >= errors[0].position()) => {}
            Err(errors) => furthest = Some(errors[0].clone()),
        }
    }
    Err(Fault::runtime(furthest.as_ref().map_or("", Diagnostic::message)))
}

/// The text before, inside and after the first pair of matching braces.
fn split_at_braces(text: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = text.split_once('{')?;
    let mut depth = 0_usize;
    for (index, brace) in rest.match_indices(['{', '}']) {
        match (brace, depth) {
            ("{", _) => depth += 1,
            (_, 0) => return Some((before, &rest[..index], &rest[index + 1..])),
            _ => depth -= 1,
        }
    }
    None
}
