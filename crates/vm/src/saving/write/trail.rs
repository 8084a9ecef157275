//! The path from a root to a value that can't be saved. Recording paths is slow, so only a second
//! walk does it, after the first has failed.

use std::collections::VecDeque;
use std::fmt;

use crate::runtime::View;
use crate::runtime::object::Edge;

/// How many hops a long path shows at each end.
const HOPS_SHOWN: usize = 12;
const LONGEST_KEY: usize = 40;

/// One link of a path: a root, or the way in which one object holds the next.
#[derive(Clone, Copy)]
pub(super) enum Hop<'m> {
    Global {
        name: &'m str,
        file: Option<&'m str>,
    },
    Registered(super::Named<'m>),
    Kept(&'m str),
    Child(Edge<'m>),
    Local {
        name: Option<&'m str>,
        function: &'m str,
    },
    Part(&'static str),
    /// Through something that a script doesn't see.
    Unseen,
}

#[derive(Default)]
pub(super) struct Trail<'m> {
    /// Each hop, with the index of the one before it.
    hops: Vec<(Option<usize>, Hop<'m>)>,
    /// The hop that led to each object in the writer's queue.
    queue: VecDeque<Option<usize>>,
    /// The hop that led to the object whose contents are being written.
    holder: Option<usize>,
}

impl<'m> Trail<'m> {
    #[cold]
    pub fn take(&mut self, hop: Hop<'m>) {
        self.hops.push((self.holder, hop));
    }

    /// Takes a hop from a root to an object whose contents are written at once.
    #[cold]
    pub fn enter(&mut self, hop: Hop<'m>) {
        self.take(hop);
        self.holder = Some(self.hops.len() - 1);
    }

    /// Records that the latest hop led to an object that has been queued.
    #[cold]
    pub fn enqueue(&mut self) {
        self.queue.push_back(self.hops.len().checked_sub(1));
    }

    /// Goes on to the next object in the queue, or else to the next root.
    #[cold]
    pub fn dequeue(&mut self) {
        self.holder = self.queue.pop_front().flatten();
    }

    /// The path that ends in the latest hop.
    pub fn path(&self) -> String {
        let indexes = std::iter::successors(self.hops.len().checked_sub(1), |&it| self.hops[it].0);
        let mut hops: Vec<Hop> = indexes.map(|index| self.hops[index].1).collect();
        hops.reverse();
        let join = |hops: &[Hop]| hops.iter().map(Hop::to_string).collect::<String>();
        match hops.len().saturating_sub(2 * HOPS_SHOWN) {
            0 | 1 => join(&hops),
            left_out => {
                let (first, last) = (&hops[..HOPS_SHOWN], &hops[HOPS_SHOWN + left_out..]);
                format!("{} ({left_out} more steps) {}", join(first), join(last).trim_start())
            }
        }
    }
}

impl fmt::Display for Hop<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Hop::Global { name, file: None } => write!(out, "{name}"),
            Hop::Global { name, file: Some(file) } => write!(out, "{file}: {name}"),
            Hop::Registered(named) => write!(out, "{named}"),
            Hop::Kept(name) => write!(out, "kept {name:?}"),
            Hop::Child(edge) => write_edge(out, edge),
            Hop::Local { name, function } => {
                write!(out, " -> {} in {function}", name.unwrap_or("a temporary"))
            }
            Hop::Part(name) => write!(out, " -> {name}"),
            Hop::Unseen => Ok(()),
        }
    }
}

fn write_edge(out: &mut fmt::Formatter<'_>, edge: Edge) -> fmt::Result {
    match edge {
        Edge::ClassCapture { name, class } => {
            write!(out, "class {class} -> captured {}", name.unwrap_or("value"))
        }
        Edge::Item(index) => write!(out, "[{index}]"),
        Edge::Entry(key) => match key.view() {
            View::Text(text) => {
                let text = text.as_str();
                write!(out, "[{:?}]", &text[..text.floor_char_boundary(LONGEST_KEY)])
            }
            View::Number(number) => write!(out, "[{number}]"),
            View::BigInt(key) => write!(out, "[{:.LONGEST_KEY$}]", key.digits()),
            View::Bool(key) => write!(out, "[{key}]"),
            _ => write!(out, "[{}]", key.described()),
        },
        Edge::Field(name) => write!(out, ".{name}"),
        Edge::Capture(name) => write!(out, " -> captured {}", name.unwrap_or("value")),
        Edge::Key => write!(out, " -> a key"),
        Edge::HostSlot(index) => write!(out, " -> slot {index}"),
        Edge::Receiver => write!(out, " -> its receiver"),
        Edge::Thrown | Edge::Origin => write!(out, " -> what was thrown"),
        Edge::Boxed | Edge::Internal(_) | Edge::Unnamed => Ok(()),
    }
}
