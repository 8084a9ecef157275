//! A plain tree-walking evaluator: the reference that the VM is compared with.
//!
//! Its functions are `async` only so that a fiber can stop in the middle of them. A fiber is a
//! future, `yield` leaves it pending and `resume` polls it.

mod call;
mod expression;
mod fiber;
mod library;
mod operator;
mod pattern;
mod statement;
mod value;

use std::cell::{Cell, RefCell};
use std::pin::pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use self::value::Value;
use crate::tree::{Name, Statement};

/// How many expressions a program may evaluate.
const STEP_LIMIT: u32 = 100_000;

/// What a program must do.
pub struct Behaviour {
    pub output: Vec<String>,
    /// The message and line of the error that ends it.
    pub error: Option<(String, u32)>,
}

/// Runs a program, unless it is too big or does something that the language leaves open.
pub fn run(program: &[Statement]) -> Option<Behaviour> {
    let machine = Rc::new(Machine::default());
    let scope = Scope { machine: Rc::clone(&machine), innermost: None, line: 0, depth: 0 };
    let Poll::Ready(result) =
        pin!(scope.block(program)).poll(&mut Context::from_waker(Waker::noop()))
    else {
        unreachable!("only a fiber can yield");
    };
    // Functions and the variables that hold them form cycles, which counting references can't free.
    for binding in machine.bindings.take() {
        binding.value.replace(Value::Nil);
    }
    let error = match result {
        Ok(()) => None,
        Err(Exit::Throw(message, line) | Exit::Error { book_message: message, line, .. }) => {
            Some((message, line))
        }
        Err(_) => return None,
    };
    Some(Behaviour { output: machine.output.take(), error })
}

/// Why evaluation stopped early.
enum Exit {
    Break,
    Continue,
    Return(Value),
    /// A thrown value as it prints, and the line that threw it.
    Throw(String, u32),
    /// A runtime error. A script that catches it sees `message`, and the short format shows the other.
    Error {
        message: String,
        book_message: String,
        line: u32,
    },
    /// The program is no use as a test.
    Unsuitable,
}

type Flow<T = Value> = Result<T, Exit>;

#[derive(Default)]
struct Machine {
    output: RefCell<Vec<String>>,
    steps: Cell<u32>,
    bindings: RefCell<Vec<Rc<Binding>>>,
    running_fibers: Cell<u32>,
    /// The value on its way through a `resume` or a `yield`.
    transfer: Cell<Value>,
}

struct Binding {
    name: Name,
    value: RefCell<Value>,
    outer: Option<Rc<Binding>>,
}

/// A point in the running program: the variables in sight, its line and its depth of calls.
#[derive(Clone)]
struct Scope {
    machine: Rc<Machine>,
    innermost: Option<Rc<Binding>>,
    line: u32,
    depth: u32,
}

impl Scope {
    fn declare(&mut self, name: Name, value: Value) {
        let binding = Rc::new(Binding { name, value: value.into(), outer: self.innermost.take() });
        self.machine.bindings.borrow_mut().push(Rc::clone(&binding));
        self.innermost = Some(binding);
    }

    fn variable(&self, name: Name) -> Flow<&RefCell<Value>> {
        let mut next = &self.innermost;
        while let Some(binding) = next {
            if binding.name == name {
                return Ok(&binding.value);
            }
            next = &binding.outer;
        }
        self.fail(format!("Undefined variable '{name}'."))
    }

    fn fail<T>(&self, message: impl Into<String>) -> Flow<T> {
        let message = message.into();
        self.fail_unlike_book(message.clone(), &message)
    }

    fn fail_unlike_book<T>(&self, message: String, book_message: &str) -> Flow<T> {
        Err(Exit::Error { message, book_message: book_message.into(), line: self.line })
    }

    fn step(&self) -> Flow<()> {
        self.machine.steps.update(|steps| steps + 1);
        require(self.machine.steps.get() < STEP_LIMIT)
    }

    fn print(&self, line: String) {
        self.machine.output.borrow_mut().push(line);
    }
}

fn require(suitable: bool) -> Flow<()> {
    if suitable { Ok(()) } else { Err(Exit::Unsuitable) }
}
