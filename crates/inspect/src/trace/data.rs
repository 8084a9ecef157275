//! A trace, in the shape of its JSON.

use serde::Serialize;

/// The collections of one run, step by step. A [`Tracer`](super::Tracer) records it.
#[derive(Clone, Debug, Serialize)]
pub struct Trace {
    pub(super) program: String,
    pub(super) collector: &'static str,
    pub(super) order: &'static str,
    pub(super) note: Option<String>,
    /// Why the collections that have no steps were left out.
    pub(super) unrecorded: Option<String>,
    pub(super) chart: Vec<Sample>,
    pub(super) collections: Vec<Collection>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub(super) struct Sample {
    pub collection: usize,
    pub kind: &'static str,
    pub before: usize,
    pub after: usize,
    pub copied: usize,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct Collection {
    pub number: usize,
    pub kind: &'static str,
    pub reason: String,
    pub roots: Vec<Root>,
    pub objects: Vec<Object>,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct Root {
    pub name: String,
    pub group: &'static str,
    pub frame: Option<String>,
    /// For a remembered field: its object, and its index among that object's fields.
    pub holder: Option<usize>,
    pub field: Option<usize>,
    pub text: String,
    pub target: Option<usize>,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct Object {
    /// An object keeps it from one recorded collection to the next.
    pub id: usize,
    pub space: &'static str,
    pub class: String,
    pub text: String,
    pub bytes: usize,
    pub line: Option<u32>,
    pub fields: Vec<Field>,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct Field {
    pub name: String,
    pub text: String,
    pub target: Option<usize>,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct Step {
    pub act: Act,
    pub object: Option<usize>,
    pub root: Option<usize>,
    pub holder: Option<usize>,
    pub field: Option<usize>,
    /// The shown objects in to-space that are black, and that are there at all, after the step.
    pub scan: usize,
    pub free: usize,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Act {
    Flip,
    Root,
    Field,
    Copy,
    Heart,
    Follow,
    Keep,
    Push,
    Advance,
    Finish,
}

pub(super) fn kind_name(kind: cheney_gc::Collection) -> &'static str {
    if kind == cheney_gc::Collection::Minor { "minor" } else { "major" }
}
