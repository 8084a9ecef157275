//! The text form, which is for people to read.
//!
//! ```text
//!    3  s2 = s1 * @scale            ; at 7, live 0-1, s2 is s1, s3 is @scale
//! ```
//!
//! `s1` is a slot, `@scale` a global and `c0` a capture. After the semicolon come the offset in the
//! bytecode, the live slots, and where the value of each deferred slot is.

use std::collections::HashSet;
use std::fmt::{self, Display, Formatter, Write, from_fn};

use cheney_bytecode::{FunctionKind, Instruction, Module, TryKind, Verified};

use crate::{
    Arithmetic, Call, Code, Comparison, Constant, FunctionIndex, Iteration, Jump, Operand,
    Operation, Place, Row, Site, Slot, StringIndex, translate,
};

/// The slot code of every function of a program.
///
/// The VM translates a function at its first call, when it can see which globals are defined. Here
/// all are assumed to be, except that a module's top level must first define its own.
pub fn disassemble(program: &Verified) -> String {
    let mut text = String::new();
    for (module_index, module) in program.program().modules.iter().enumerate() {
        let own: HashSet<&str> = (module.functions[0].code.iter())
            .filter_map(|instruction| match *instruction {
                Instruction::DefineGlobal(name) => Some(&*module.strings[name as usize]),
                _ => None,
            })
            .collect();
        let separator = if module_index == 0 { "" } else { "\n" };
        text += &format!("{separator}module {module_index} {:?}\n", module.name);
        for (index, function) in module.functions.iter().enumerate() {
            let is_defined =
                |name: StringIndex| index > 0 || !own.contains(&*module.strings[name.get()]);
            let code = translate(program, module_index, index, is_defined);
            let shown = Text { code: &code, module };
            let heading = match function.kind {
                FunctionKind::Script => "script".to_owned(),
                FunctionKind::Method => {
                    format!("method {}", shown.function(FunctionIndex(index as u32)))
                }
                _ => format!("function {}", shown.function(FunctionIndex(index as u32))),
            };
            text += &format!("\n{heading}\n{shown}");
        }
    }
    text
}

/// A function's slot code as text, one operation to a line.
#[derive(Clone, Copy)]
struct Text<'a> {
    code: &'a Code,
    /// The module that it was translated from, which has its names.
    module: &'a Module,
}

impl Display for Text<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        if let Some(slot) = self.code.class_slot() {
            writeln!(out, "      class in {slot}")?;
        }
        for (index, operation) in self.code.iter() {
            let operation = self.operation(operation).to_string();
            writeln!(out, "{:4}  {operation:36} ; {}", index.0, self.site(self.code.site(index)))?;
        }
        for catch in self.code.catches() {
            let kind = match catch.kind {
                TryKind::Catch => "catch",
                TryKind::Finally => "finally",
                TryKind::Match => "match",
            };
            let (first, last) = (catch.covers.start.0, catch.covers.end.0 - 1);
            writeln!(out, "      {kind} {first}-{last} in {} at {}", catch.slot, catch.to.0)?;
        }
        Ok(())
    }
}

impl Text<'_> {
    fn operation(self, operation: Operation) -> impl Display {
        use Operation as O;
        let show = move |operand| self.operand(operand);
        let text = move |name| self.name(name);
        from_fn(move |out| {
            if let Some(target) = operation.target() {
                write!(out, "{target} = ")?;
            }
            match operation {
                O::Move { value, .. } => write!(out, "{}", show(value)),
                O::GetGlobal { name, .. } => write!(out, "get @{}", text(name)),
                O::SetGlobal { name, value } => {
                    write!(out, "set @{} = {}", text(name), show(value))
                }
                O::DefineGlobal { name, value } => {
                    write!(out, "define @{} = {}", text(name), show(value))
                }
                O::NewBox { value, .. } => write!(out, "box {value}"),
                O::GetBox { holder, .. } => write!(out, "*{holder}"),
                O::SetBox { holder, value } => write!(out, "*{holder} = {value}"),
                O::GetCapture { capture, .. } => write!(out, "c{}", capture.0),
                O::GetCapturedBox { capture, .. } => write!(out, "*c{}", capture.0),
                O::SetCapturedBox { capture, value, .. } => {
                    write!(out, "*c{} = {value}", capture.0)
                }

                O::Arithmetic { operator, target, left, right } => {
                    if let Place::Global(global) = target {
                        write!(out, "@{} = ", text(global))?;
                    }
                    write!(out, "{} {operator} {}", show(left), show(right))
                }
                O::Negate { value, .. } => write!(out, "-{value}"),
                O::Not { value, .. } => write!(out, "!{value}"),
                O::Compare { operator, left, right, .. } => {
                    write!(out, "{} {operator} {}", show(left), show(right))
                }

                O::Jump { jump } => write!(out, "{jump}"),
                O::Test { subject, when, jump } => {
                    write!(out, "{jump} {} {}", condition(when), show(subject))
                }
                O::Branch { operator, left, right, when, jump } => {
                    write!(
                        out,
                        "{jump} {} {} {operator} {}",
                        condition(when),
                        show(left),
                        show(right)
                    )
                }

                O::GetProperty { object, name, .. } => {
                    write!(out, "{}.{}", show(object), text(name))
                }
                O::SetProperty { object, name, value } => {
                    write!(out, "{}.{} = {value}", show(object), text(name))
                }
                O::GetSuper { this, superclass, name, .. } => {
                    write!(out, "super {superclass} {this}.{}", text(name))
                }
                O::GetIndex { collection, index, .. } => {
                    write!(out, "{}[{}]", show(collection), show(index))
                }
                O::SetIndex { collection, index, value } => {
                    write!(out, "{}[{}] = {value}", show(collection), show(index))
                }

                O::Call { call, callee } => write!(out, "{}{call}", show(callee)),
                O::Invoke { call, receiver, name } => {
                    write!(out, "{}.{}{call}", show(receiver), text(name))
                }
                O::InvokeSuper { call, capture, name, .. } => {
                    write!(out, "super c{} s0.{}{call}", capture.0, text(name))
                }
                O::InvokeAnySuper { call, name } => {
                    let superclass = call.base + 1 + call.count.into();
                    write!(out, "super {superclass} {}.{}{call}", call.base, text(name))
                }
                O::ToString { call, subject } => {
                    write!(out, "to_string {} in {}", show(subject), call.base)
                }
                O::RunModule { module, .. } => write!(out, "run module {}", module.0),
                O::GetModule { module, .. } => write!(out, "module {}", module.0),
                O::Return { value } => write!(out, "return {}", show(value)),

                O::NewClosureOfOne { function, first, .. } => {
                    write!(out, "closure {} ({first})", self.function(function))
                }
                O::NewClosureOfTwo { function, first, second, .. } => {
                    write!(out, "closure {} ({first}, {second})", self.function(function))
                }
                O::NewClosure { function, captures, .. } => {
                    write!(out, "closure {} ({captures})", self.function(function))
                }
                O::NewClass { class, inherits, parts, .. } => {
                    let kind = if inherits { "subclass" } else { "class" };
                    let class = text(StringIndex(self.module.classes[class.get()].name));
                    write!(out, "{kind} {class} ({parts})")
                }
                O::NewList { items, .. } => write!(out, "list ({items})"),
                O::AppendList { items, .. } => {
                    write!(out, "append_list s{} ({items})", items.first.0 - 1)
                }
                O::NewMap { entries, .. } => write!(out, "map ({entries})"),
                O::AppendMap { entries, .. } => {
                    write!(out, "append_map s{} ({entries})", entries.first.0 - 1)
                }
                O::Concat { parts, .. } => write!(out, "concat ({parts})"),

                O::Iterable { subject, .. } => write!(out, "iterable {}", show(subject)),
                O::StartIteration { state } => write!(out, "start {state}"),
                O::Next { iteration, body } => write!(out, "{body} if next {iteration}"),
                O::ResumeFiber { iteration } => write!(out, "resume {}", iteration.state),
                O::TakeYielded { iteration, body } => write!(out, "{body} if yielded {iteration}"),

                O::Throw { value } => write!(out, "throw {value}"),
                O::Rethrow { pending } => write!(out, "rethrow {pending}"),
                O::Print { value } => write!(out, "print {value}"),
            }
        })
    }

    fn operand(self, operand: Operand) -> impl Display {
        from_fn(move |out| match operand {
            Operand::Slot(slot) => write!(out, "{slot}"),
            Operand::Constant(Constant::Nil) => write!(out, "nil"),
            Operand::Constant(Constant::Boolean(value)) => write!(out, "{value}"),
            Operand::Constant(Constant::Number(number)) => {
                let digits = format!("{number:?}");
                out.write_str(digits.strip_suffix(".0").unwrap_or(&digits))
            }
            Operand::Global(name) => write!(out, "@{}", self.name(name)),
            Operand::String(index) => self.excerpt(index, true).fmt(out),
        })
    }

    fn name(self, name: StringIndex) -> impl Display {
        self.excerpt(name, false)
    }

    /// The start of a string, so that the text stays in proportion to the program. It is in quotes
    /// if `quoted` is set, or if it does not look like a name.
    fn excerpt(self, index: StringIndex, quoted: bool) -> impl Display {
        const LONGEST: usize = 40;
        from_fn(move |out| {
            let whole = &self.module.strings[index.get()];
            let start = &whole[..whole.floor_char_boundary(LONGEST)];
            let is_plain =
                !start.is_empty() && start.chars().all(|it| it.is_alphanumeric() || it == '_');
            if quoted || !is_plain {
                write!(out, "{start:?}")?
            } else {
                out.write_str(start)?
            }
            out.write_str(if start.len() < whole.len() { "..." } else { "" })
        })
    }

    fn function(self, index: FunctionIndex) -> impl Display {
        let name = StringIndex(self.module.functions[index.get()].name);
        from_fn(move |out| write!(out, "{} {}", index.0, self.name(name)))
    }

    fn site(self, site: Site) -> impl Display {
        from_fn(move |out| {
            write!(out, "at {}, live", site.offset)?;
            let mut first = 0;
            for end in site.deferred.iter().map(|it| it.slot.0).chain([site.depth]) {
                match end - first {
                    0 => {}
                    1 => write!(out, " {first}")?,
                    _ => write!(out, " {first}-{}", end - 1)?,
                }
                first = end + 1;
            }
            let mut deferred = site.deferred.iter();
            deferred.try_for_each(|it| write!(out, ", {} is {}", it.slot, self.operand(it.value)))
        })
    }
}

fn condition(when: bool) -> &'static str {
    if when { "if" } else { "unless" }
}

impl Display for Slot {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "s{}", self.0)
    }
}

impl Display for Row {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self.count {
            0 => Ok(()),
            1 => write!(out, "{}", self.first),
            2 => write!(out, "{}, {}", self.first, self.first + 1),
            count => write!(out, "{} to {}", self.first, self.first + (count - 1)),
        }
    }
}

impl Display for Call {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "({}) in {}", self.arguments(), self.base)
    }
}

impl Display for Iteration {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{} of {}", self.items(), self.state)
    }
}

/// A jump that costs fuel is shown as `loop`.
impl Display for Jump {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{} {}", if self.costs_fuel { "loop" } else { "jump" }, self.to.0)
    }
}

impl Display for Arithmetic {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.write_char(match self {
            Arithmetic::Add => '+',
            Arithmetic::Subtract => '-',
            Arithmetic::Multiply => '*',
            Arithmetic::Divide => '/',
            Arithmetic::Modulo => '%',
        })
    }
}

impl Display for Comparison {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.write_str(match self {
            Comparison::Equal => "==",
            Comparison::NotEqual => "!=",
            Comparison::Less => "<",
            Comparison::LessEqual => "<=",
            Comparison::Greater => ">",
            Comparison::GreaterEqual => ">=",
        })
    }
}
