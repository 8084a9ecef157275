//! Why an object is alive: the shortest path to it.

use std::fmt;

use cheney_vm::inspect::{Census, Group, Kind, Root};

use super::search::{Search, Source};
use crate::wording;

/// A printed path shows this many of its first links, and of its last.
const SHOWN_AT_EACH_END: usize = 10;

/// A chain of references from a root to an object. It prints as a line for each.
#[derive(Clone, Debug)]
pub struct Path {
    /// What holds the root: `the global cache`.
    root: String,
    links: Vec<Link>,
    objects: usize,
}

#[derive(Clone, Debug)]
struct Link {
    /// The root's name, or how the object is reached from the one before: `.next`, `[3]`.
    access: String,
    object: String,
}

impl Path {
    /// How many objects are held in this way, as [`HeapReport::paths`](crate::HeapReport::paths)
    /// counts them.
    pub fn objects(&self) -> usize {
        self.objects
    }

    /// The path in the manner of an expression: `cache["a"].next`.
    pub fn expression(&self) -> String {
        self.links.iter().map(|link| &*link.access).collect()
    }
}

impl fmt::Display for Path {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let hidden = SHOWN_AT_EACH_END..self.links.len().saturating_sub(SHOWN_AT_EACH_END);
        for (index, Link { access, object }) in self.links.iter().enumerate() {
            if index == 0 {
                writeln!(out, "{} holds {object}", self.root)?;
            } else if !hidden.contains(&index) {
                writeln!(out, "  {access} holds {object}")?;
            } else if index == hidden.start {
                writeln!(out, "  ... {} ...", wording::count(hidden.len(), "more link"))?;
            }
        }
        Ok(())
    }
}

/// Builds the path to `object`, which represents a group of `objects` that are held alike.
pub(super) fn retrace(census: &Census, search: &Search, mut object: usize, objects: usize) -> Path {
    let mut links = Vec::new();
    let mut target = object;
    let root = loop {
        let (holder, field) = match search.source(object) {
            Source::Root(root) => break &census.roots[root],
            Source::Field { holder, field } => (holder, field),
        };
        // Internal objects get no link of their own. A captured variable is named by the link to
        // its box, and an item by the link from its list's storage.
        let is_part = census.objects[object].kind == Kind::Part;
        let is_silent = is_box(census, holder) || (is_part && !is_box(census, object));
        if !is_silent {
            let access = wording::access(&wording::field(census, field));
            links.push(Link { access, object: describe(census, target) });
        }
        if census.objects[holder].kind != Kind::Part {
            target = holder;
        }
        object = holder;
    };
    links.push(Link { access: root.name.to_string(), object: describe(census, target) });
    links.reverse();
    Path { root: describe_root(root), links, objects }
}

fn is_box(census: &Census, object: usize) -> bool {
    census.objects[object].kind == Kind::Part && census.class_of(object) == "box"
}

fn describe(census: &Census, object: usize) -> String {
    let mut text = census.class_of(object).to_owned();
    let contents = wording::contents(census, object);
    if !contents.is_empty() {
        text += &format!(" ({contents})");
    }
    if let Some(line) = census.objects[object].line.map(|line| &census.lines[line as usize]) {
        text += &format!(", allocated at {}:{}", line.file, line.number);
    }
    text
}

pub(super) fn describe_root(root: &Root) -> String {
    let place = root.frame.as_ref().map_or(String::new(), |frame| format!(" in {frame}"));
    match root.group {
        Group::Global => format!("The global {}{place}", root.name),
        Group::Local => format!("The local {}{place}", root.name),
        Group::Host => "A handle of the host's".into(),
        Group::Temporary => format!("A temporary{place}"),
        Group::Vm => format!("The VM's root {}", root.name),
    }
}
