//! The path from a root to what can't be saved. It is kept only by a second walk, after a failure.

use std::collections::VecDeque;
use std::fmt;

use crate::runtime::{Val, View};

/// A long path shows so many steps at each end.
const STEPS_SHOWN: usize = 12;
const LONGEST_KEY: usize = 40;

/// How one object holds another.
#[derive(Clone, Copy)]
pub(super) enum Step<'m> {
    Global {
        name: &'m str,
        file: Option<&'m str>,
    },
    Registered(super::Named<'m>),
    Kept(&'m str),
    ClassCapture {
        name: Option<&'m str>,
        class: &'m str,
    },
    Item(usize),
    Entry(Val<'m>),
    Field(&'m str),
    Capture(Option<&'m str>),
    Local {
        name: Option<&'m str>,
        function: &'m str,
    },
    Slot(usize),
    Part(&'static str),
    /// Through something that a script doesn't see.
    Unseen,
}

#[derive(Default)]
pub(super) struct Trail<'m> {
    /// Each step, with the index of the one before it.
    steps: Vec<(Option<usize>, Step<'m>)>,
    /// The step that led to each object in the writer's queue.
    queue: VecDeque<Option<usize>>,
    /// The step that led to the object whose contents are being written.
    holder: Option<usize>,
}

impl<'m> Trail<'m> {
    #[cold]
    pub fn take(&mut self, step: Step<'m>) {
        self.steps.push((self.holder, step));
    }

    /// Takes a step from a root to an object whose contents are written at once.
    #[cold]
    pub fn enter(&mut self, step: Step<'m>) {
        self.take(step);
        self.holder = Some(self.steps.len() - 1);
    }

    /// Takes note that the latest step led to an object that has been queued.
    #[cold]
    pub fn enqueue(&mut self) {
        self.queue.push_back(self.steps.len().checked_sub(1));
    }

    /// Goes on to the next object in the queue, or else to the next root.
    #[cold]
    pub fn dequeue(&mut self) {
        self.holder = self.queue.pop_front().flatten();
    }

    /// The path that ends in the latest step.
    pub fn path(&self) -> String {
        let indexes =
            std::iter::successors(self.steps.len().checked_sub(1), |&it| self.steps[it].0);
        let mut steps: Vec<Step> = indexes.map(|index| self.steps[index].1).collect();
        steps.reverse();
        let join = |steps: &[Step]| steps.iter().map(Step::to_string).collect::<String>();
        match steps.len().saturating_sub(2 * STEPS_SHOWN) {
            0 | 1 => join(&steps),
            left_out => {
                let (first, last) = (&steps[..STEPS_SHOWN], &steps[STEPS_SHOWN + left_out..]);
                format!("{} ({left_out} more steps) {}", join(first), join(last).trim_start())
            }
        }
    }
}

impl fmt::Display for Step<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Step::Global { name, file: None } => write!(out, "{name}"),
            Step::Global { name, file: Some(file) } => write!(out, "{file}: {name}"),
            Step::Registered(named) => write!(out, "{named}"),
            Step::Kept(name) => write!(out, "kept {name:?}"),
            Step::ClassCapture { name, class } => {
                write!(out, "class {class} -> captured {}", name.unwrap_or("value"))
            }
            Step::Item(index) => write!(out, "[{index}]"),
            Step::Entry(key) => match key.view() {
                View::Text(text) => {
                    let text = text.as_str();
                    write!(out, "[{:?}]", &text[..text.floor_char_boundary(LONGEST_KEY)])
                }
                View::Number(number) => write!(out, "[{number}]"),
                View::BigInt(key) => write!(out, "[{:.LONGEST_KEY$}]", key.digits()),
                View::Bool(key) => write!(out, "[{key}]"),
                _ => write!(out, "[{}]", key.described()),
            },
            Step::Field(name) => write!(out, ".{name}"),
            Step::Capture(name) => write!(out, " -> captured {}", name.unwrap_or("value")),
            Step::Local { name, function } => {
                write!(out, " -> {} in {function}", name.unwrap_or("a temporary"))
            }
            Step::Slot(index) => write!(out, " -> slot {index}"),
            Step::Part(name) => write!(out, " -> {name}"),
            Step::Unseen => Ok(()),
        }
    }
}
