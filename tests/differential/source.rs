//! Writes a tree as source text: one statement to a line, and no more parentheses than it needs.

use crate::tree::{Action, Class, Expression, Function, Pattern, Place, Statement, Target, Word};

/// Prints an error's message and line, or any other thrown value as it is.
const REPORT_CAUGHT: &str =
    r#"print isInstance(e, Error) ? e.trace.split("]")[0] + "] " + e.message : e;"#;

// Precedences, loosest first. The binary operators lie between CONDITIONAL and UNARY.
const ASSIGNMENT: u8 = 0;
const CONDITIONAL: u8 = 1;
const UNARY: u8 = 8;
const POSTFIX: u8 = 9;

/// The program's text. Each statement learns its line.
pub fn write(program: &[Statement]) -> String {
    let mut writer = Writer { text: String::new(), line: 1, indent: 0 };
    program.iter().for_each(|statement| writer.statement(statement));
    writer.text
}

struct Writer {
    text: String,
    line: u32,
    indent: usize,
}

impl Writer {
    fn emit(&mut self, line: &str) {
        self.text.extend([&"  ".repeat(self.indent), line, "\n"]);
        self.line += 1;
    }

    fn indented(&mut self, header: &str, body: &[Statement]) {
        self.emit(header);
        self.indent += 1;
        body.iter().for_each(|statement| self.statement(statement));
        self.indent -= 1;
    }

    fn block(&mut self, header: &str, body: &[Statement]) {
        self.indented(format!("{header} {{").trim_start(), body);
        self.emit("}");
    }

    fn statement(&mut self, statement: &Statement) {
        statement.line.set(self.line);
        let line = self.line;
        let text = |expression| operand(expression, ASSIGNMENT, line);
        match &statement.action {
            Action::Evaluate(value) => self.emit(&format!("{};", text(value))),
            Action::Print(value) => self.emit(&format!("print {};", text(value))),
            Action::Var(name, value) => self.emit(&format!("var {name} = {};", text(value))),
            Action::VarPattern(names, value) => {
                self.emit(&format!("var {} = {};", pattern(names, line), text(value)));
            }
            Action::Fun(name, function) => self.function(&format!("fun {name}"), function),
            Action::Class(class) => self.class(class),
            Action::Block(body) => self.block("", body),
            Action::If(condition, then, otherwise) => {
                self.indented(&format!("if ({}) {{", text(condition)), then);
                if !otherwise.is_empty() {
                    self.indented("} else {", otherwise);
                }
                self.emit("}");
            }
            Action::While(condition, body) => {
                self.block(&format!("while ({})", text(condition)), body)
            }
            Action::For(name, clauses, body) => {
                let [start, condition, step] = clauses.each_ref().map(text);
                self.block(&format!("for (var {name} = {start}; {condition}; {step})"), body);
            }
            Action::ForIn(key, item, sequence, body) => {
                let key = key.map(|key| format!("{key}, ")).unwrap_or_default();
                self.block(&format!("for (var {key}{item} in {})", text(sequence)), body);
            }
            Action::Try(body, catch, finally) => {
                self.indented("try {", body);
                if let Some(catch) = catch {
                    self.indented(&format!("}} catch (e) {{ {REPORT_CAUGHT}"), catch);
                }
                if let Some(finally) = finally {
                    self.indented("} finally {", finally);
                }
                self.emit("}");
            }
            Action::CatchError(body, catch) => {
                self.indented("try {", body);
                self.indented(&format!("}} catch (e: Error) {{ {REPORT_CAUGHT}"), catch);
                self.emit("}");
            }
            Action::Break => self.emit("break;"),
            Action::Continue => self.emit("continue;"),
            Action::Return(None) => self.emit("return;"),
            Action::Return(Some(value)) => self.emit(&format!("return {};", text(value))),
            Action::Throw(value) => self.emit(&format!("throw {};", text(value))),
        }
    }

    fn function(&mut self, header: &str, function: &Function) {
        self.block(&format!("{header}({})", parameters(function, self.line)), &function.body);
    }

    fn class(&mut self, class: &Class) {
        let superclass = class.superclass.map(|name| format!(" < {name}")).unwrap_or_default();
        self.emit(&format!("class {}{superclass} {{", class.name));
        self.indent += 1;
        for (name, method) in &class.methods {
            self.function(name, method);
        }
        self.indent -= 1;
        self.emit("}");
    }
}

fn parameters(function: &Function, line: u32) -> String {
    function.line.set(line);
    let mut texts = Vec::from_iter(function.parameters.iter().map(|name| name.to_string()));
    for (text, default) in texts.iter_mut().rev().zip(function.defaults.iter().rev()) {
        *text += &format!(" = {}", operand(default, ASSIGNMENT, line));
    }
    texts.join(", ")
}

fn pattern(whole: &Pattern, line: u32) -> String {
    let targets = whole.targets.iter().map(|target| match target {
        Target::Place(target) => place(target, line),
        Target::Pattern(inner) => pattern(inner, line),
    });
    let rest = whole.rest.iter().map(|rest| format!("...{}", place(rest, line)));
    format!("[{}]", Vec::from_iter(targets.chain(rest)).join(", "))
}

fn binary_precedence(operator: Word) -> u8 {
    match operator {
        "or" => 2,
        "and" => 3,
        "==" | "!=" => 4,
        "<" | "<=" | ">" | ">=" => 5,
        "+" | "-" => 6,
        _ => 7,
    }
}

/// The text of an expression on `line`, in a position that binds at least as tightly as `minimum`.
fn operand(expression: &Expression, minimum: u8, line: u32) -> String {
    let precedence = match expression {
        Expression::Assign(..) | Expression::Unpack(..) | Expression::Arrow(_) => ASSIGNMENT,
        Expression::Conditional(_) => CONDITIONAL,
        Expression::Binary(_, operator, _) => binary_precedence(operator),
        Expression::Unary(..) => UNARY,
        _ => POSTFIX,
    };
    let text = bare(expression, precedence, line);
    if precedence < minimum { format!("({text})") } else { text }
}

fn bare(expression: &Expression, precedence: u8, line: u32) -> String {
    let loose = |expression: &Expression| operand(expression, ASSIGNMENT, line);
    let same = |expression: &Expression| operand(expression, precedence, line);
    let tighter = |expression: &Expression| operand(expression, precedence + 1, line);
    let list = |items: &[Expression]| Vec::from_iter(items.iter().map(loose)).join(", ");
    match expression {
        Expression::Nil => "nil".into(),
        Expression::Bool(value) => value.to_string(),
        Expression::Number(value) => value.to_string(),
        Expression::Text(text) => format!("\"{text}\""),
        Expression::Template(parts) => {
            let parts = parts.iter().map(|part| match part {
                Expression::Text(text) => text.to_string(),
                _ => format!("${{{}}}", loose(part)),
            });
            format!("`{}`", String::from_iter(parts))
        }
        Expression::List(items) => format!("[{}]", list(items)),
        Expression::Map(entries) => {
            let entries = entries.iter().map(|(key, value)| match key {
                Expression::Text(_) | Expression::Number(_) => {
                    format!("{}: {}", loose(key), loose(value))
                }
                _ => format!("[{}]: {}", loose(key), loose(value)),
            });
            format!("#{{{}}}", Vec::from_iter(entries).join(", "))
        }
        Expression::Arrow(function) => {
            let Action::Return(Some(result)) = &function.body[0].action else {
                unreachable!("an arrow function's body is one return");
            };
            function.body[0].line.set(line);
            format!("fun ({}) => {}", parameters(function, line), loose(result))
        }
        Expression::Read(target) => place(target, line),
        Expression::Assign(target, operator, value) => {
            format!("{} {}= {}", place(target, line), operator.unwrap_or(""), loose(value))
        }
        Expression::Unpack(targets, value) => {
            format!("{} = {}", pattern(targets, line), loose(value))
        }
        Expression::Unary(operator, value) => format!("{operator}{}", same(value)),
        Expression::Binary(left, operator, right) => {
            format!("{} {operator} {}", same(left), tighter(right))
        }
        Expression::Conditional(parts) => {
            format!("{} ? {} : {}", tighter(&parts[0]), same(&parts[1]), same(&parts[2]))
        }
        // Without parentheses this would be an invocation, which looks its method up later.
        Expression::Call(callee, arguments)
            if matches!(**callee, Expression::Read(Place::Property(..))) =>
        {
            format!("({})({})", same(callee), list(arguments))
        }
        Expression::Call(callee, arguments) => format!("{}({})", same(callee), list(arguments)),
        Expression::Invoke(receiver, method, arguments) => {
            format!("{}.{method}({})", same(receiver), list(arguments))
        }
        Expression::Super(method) => format!("super.{method}"),
        Expression::Builtin(name, arguments) => format!("{name}({})", list(arguments)),
    }
}

fn place(place: &Place, line: u32) -> String {
    match place {
        Place::Variable(name) => name.to_string(),
        Place::Property(object, name) => format!("{}.{name}", operand(object, POSTFIX, line)),
        Place::Item(collection, index) => {
            format!("{}[{}]", operand(collection, POSTFIX, line), operand(index, ASSIGNMENT, line))
        }
    }
}
