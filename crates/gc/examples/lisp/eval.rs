//! The evaluator. Its stack is a chain of frames in the heap, so recursion is bounded by the
//! memory limit, and a tail call takes no room.

use cheney_gc::{Value, View};

use crate::objects::{BINDING, CLOSURE, FRAME, Lisp, Outcome, PAIR, PRIMITIVE, SYMBOL, Term};

/// Awaits a test. Slots: the two branches, the environment and the frame below.
const IF: u16 = FRAME;
/// Awaits a value. Slots: the symbol and the frame below.
const DEFINE: u16 = FRAME + 1;
/// Awaits part of a call. Slots: the values so far in reverse, the expressions still to do, the
/// environment and the frame below.
const CALL: u16 = FRAME + 2;

enum Action {
    Evaluate { expression: Term, environment: Term },
    Return(Term),
}

impl Lisp {
    pub fn evaluate(&mut self, expression: Term) -> Outcome<Term> {
        let mut stack = Value::Nil;
        let mut action = Action::Evaluate { expression, environment: Value::Nil };
        loop {
            action = match action {
                Action::Evaluate { expression, environment } => {
                    self.begin(expression, environment, &mut stack)?
                }
                Action::Return(value) if matches!(stack, Value::Nil) => return Ok(value),
                Action::Return(value) => self.resume(value, &mut stack)?,
            };
        }
    }

    fn begin(&mut self, expression: Term, environment: Term, stack: &mut Term) -> Outcome<Action> {
        if let Some(symbol) = self.view(&expression, SYMBOL) {
            return Ok(Action::Return(self.look_up(symbol, &environment)?));
        }
        let Some([head, tail]) = self.open(&expression, PAIR) else {
            return Ok(Action::Return(expression));
        };
        let keyword = self.view(&head, SYMBOL).map(View::bytes);
        let expression = match (keyword, &self.items(&tail)[..]) {
            (Some(b"quote"), [datum]) => return Ok(Action::Return(datum.clone())),
            (Some(b"lambda"), [parameters, body]) => {
                return Ok(Action::Return(self.make(CLOSURE, [parameters, body, &environment])?));
            }
            (Some(b"if"), [test, yes, no]) => {
                *stack = self.make(IF, [yes, no, &environment, stack])?;
                test.clone()
            }
            (Some(b"define"), [symbol, value]) => {
                *stack = self.make(DEFINE, [symbol, stack])?;
                value.clone()
            }
            _ => {
                *stack = self.make(CALL, [&Value::Nil, &tail, &environment, stack])?;
                head
            }
        };
        Ok(Action::Evaluate { expression, environment })
    }

    /// Hands a value to the frame that awaits it.
    fn resume(&mut self, value: Term, stack: &mut Term) -> Outcome<Action> {
        if let Some([yes, no, environment, below]) = self.open(stack, IF) {
            *stack = below;
            let expression = if matches!(value, Value::Bool(false)) { no } else { yes };
            return Ok(Action::Evaluate { expression, environment });
        }
        if let Some([symbol, below]) = self.open(stack, DEFINE) {
            *stack = below;
            self.define(&symbol, &value)?;
            return Ok(Action::Return(Value::Nil));
        }
        let [done, to_do, environment, below] = self.open(stack, CALL).expect("it is a frame");
        let done = self.make(PAIR, [&value, &done])?;
        if let Some([expression, to_do]) = self.open(&to_do, PAIR) {
            *stack = self.make(CALL, [&done, &to_do, &environment, &below])?;
            return Ok(Action::Evaluate { expression, environment });
        }
        *stack = below;
        let mut values = self.items(&done);
        values.reverse();
        self.apply(&values[0], &values[1..])
    }

    /// The search allocates nothing, so it walks with views and roots only what it finds.
    fn look_up(&self, symbol: View, environment: &Term) -> Outcome<Term> {
        let mut next = self.view(environment, BINDING);
        while let Some(binding) = next {
            if binding.get(0)? == Value::Object(symbol) {
                return Ok(binding.get(1)?.map(View::root));
            }
            next = binding.get(2)?.object();
        }
        if symbol.get(1)? == Value::Bool(false) {
            return Err(format!("'{}' is not defined.", str::from_utf8(symbol.bytes())?).into());
        }
        Ok(symbol.get(0)?.map(View::root))
    }

    fn apply(&mut self, function: &Term, arguments: &[Term]) -> Outcome<Action> {
        let Some([parameters, expression, mut environment]) = self.open(function, CLOSURE) else {
            return Ok(Action::Return(self.apply_primitive(function, arguments)?));
        };
        let parameters = self.items(&parameters);
        if parameters.len() != arguments.len() {
            return Err("Wrong number of arguments.".into());
        }
        for (parameter, argument) in parameters.iter().zip(arguments) {
            environment = self.make(BINDING, [parameter, argument, &environment])?;
        }
        Ok(Action::Evaluate { expression, environment })
    }

    fn apply_primitive(&mut self, function: &Term, arguments: &[Term]) -> Outcome<Term> {
        let primitive = self.view(function, PRIMITIVE).ok_or("Only a function can be called.")?;
        let number = |result: Option<i32>| result.map(Value::Int).ok_or("The result is too large.");
        Ok(match (str::from_utf8(primitive.bytes())?, arguments) {
            ("+", &[Value::Int(left), Value::Int(right)]) => number(left.checked_add(right))?,
            ("-", &[Value::Int(left), Value::Int(right)]) => number(left.checked_sub(right))?,
            ("*", &[Value::Int(left), Value::Int(right)]) => number(left.checked_mul(right))?,
            ("<", &[Value::Int(left), Value::Int(right)]) => Value::Bool(left < right),
            ("=", &[Value::Int(left), Value::Int(right)]) => Value::Bool(left == right),
            ("cons", [head, tail]) => self.make(PAIR, [head, tail])?,
            ("car", [pair]) => self.split(pair).map(|[head, _]| head)?,
            ("cdr", [pair]) => self.split(pair).map(|[_, tail]| tail)?,
            ("null?", [term]) => Value::Bool(matches!(term, Value::Nil)),
            (name, _) => return Err(format!("Wrong arguments for '{name}'.").into()),
        })
    }
}
