//! What the tests share.

use std::sync::mpsc::{self, Receiver, Sender};

use cheney_vm::debug::{Breakpoint, Control, Debugger, FrameId, Resume, Scope, Stop, Variable};
use cheney_vm::{Builder, Program, Result, Vm};

pub const FILE: &str = "test.lox";

/// A VM whose debugger writes a note at each stop.
pub struct Debugged {
    pub vm: Vm,
    pub control: Control,
    notes: Receiver<String>,
}

struct Noting<F>(F, Sender<String>);

impl<F: FnMut(&mut Stop) -> (String, Resume) + Send + 'static> Debugger for Noting<F> {
    fn stopped(&mut self, stop: &mut Stop) -> Resume {
        let (note, resume) = self.0(stop);
        self.1.send(note).unwrap();
        resume
    }

    fn log(&mut self, message: &str) {
        self.1.send(format!("log: {message}")).unwrap();
    }
}

/// Describes a VM that moves everything at every allocation, and checks its heap each time.
pub fn stressed() -> Builder {
    Vm::builder().gc_stress(1).gc_verify(true)
}

pub fn program(source: &str) -> Program {
    Program::compile(FILE, source).unwrap()
}

pub fn at(line: u32) -> Breakpoint {
    Breakpoint::line(FILE, line)
}

impl Debugged {
    pub fn attach(
        mut vm: Vm,
        on_stop: impl FnMut(&mut Stop) -> (String, Resume) + Send + 'static,
    ) -> Debugged {
        let (sender, notes) = mpsc::channel();
        let control = vm.attach_debugger(Noting(on_stop, sender));
        Debugged { vm, control, notes }
    }

    /// A VM under stress, which continues after each note.
    pub fn noting(mut note: impl FnMut(&mut Stop) -> String + Send + 'static) -> Debugged {
        Debugged::attach(stressed().build().unwrap(), move |stop| (note(stop), Resume::Continue))
    }

    pub fn with(self, breakpoint: Breakpoint) -> Debugged {
        self.control.add(breakpoint);
        self
    }

    /// The notes since the last call.
    pub fn notes(&self) -> Vec<String> {
        self.notes.try_iter().collect()
    }

    /// Runs `source`, which must succeed, and gives the notes.
    #[track_caller]
    pub fn run(&mut self, source: &str) -> Vec<String> {
        self.vm.run(&program(source)).unwrap();
        self.notes()
    }
}

pub fn top(stop: &mut Stop) -> FrameId {
    stop.innermost_frame().unwrap().id()
}

pub fn line(stop: &mut Stop) -> String {
    stop.innermost_frame().unwrap().location().unwrap().line().to_string()
}

pub fn listed(stop: &mut Stop, variables: Result<Vec<Variable>>) -> String {
    let show = |variable: &Variable| {
        format!("{}={}", variable.name(), stop.context().inspect(variable.value()).unwrap())
    };
    Vec::from_iter(variables.unwrap().iter().map(show)).join(" ")
}

pub fn variables(stop: &mut Stop, frame: FrameId, scope: Scope) -> String {
    let variables = stop.variables(frame, scope);
    listed(stop, variables)
}

/// The value of `text` in `frame`, or its error's message.
pub fn value_in(stop: &mut Stop, frame: FrameId, text: &str) -> String {
    match stop.evaluate(frame, text) {
        Ok(value) => stop.context().inspect(&value).unwrap(),
        Err(error) => error.message().to_owned(),
    }
}

pub fn value(stop: &mut Stop, text: &str) -> String {
    let frame = top(stop);
    value_in(stop, frame, text)
}
