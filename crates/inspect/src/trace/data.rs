//! A trace, in the shape of its JSON.

use cheney_gc::Stage;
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
    /// Where the program was when the collection began.
    pub place: Option<Place>,
    pub roots: Vec<Root>,
    pub objects: Vec<Object>,
    /// Present if the collection is a step of an incremental cycle.
    pub cycle: Option<Cycle>,
    /// The replicas of a cycle that is under way, if this is a minor collection. It leaves them
    /// alone.
    pub replicas: Option<Vec<Replica>>,
    pub steps: Vec<ShownAct>,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct Place {
    pub file: String,
    pub line: u32,
    /// The running function, named as in [`Root::frame`]: `script`, or `name()`.
    pub frame: String,
    /// The text of the line, if the program has kept its source.
    pub source: Option<String>,
}

/// What the earlier steps of a cycle have left.
#[derive(Clone, Debug, Serialize)]
pub(super) struct Cycle {
    pub stage: &'static str,
    /// The replicas in to-space, in order, and then those of large objects.
    pub replicas: Vec<Replica>,
    /// The large objects that have been reached.
    pub kept: Vec<usize>,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct Replica {
    pub object: usize,
    pub scanned: bool,
    pub text: String,
    /// One entry for each of the original's fields.
    pub fields: Vec<ReplicaField>,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct ReplicaField {
    #[serde(flatten)]
    pub field: Field,
    pub forwarded: bool,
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
    /// An identity that stays the same from one recorded collection to the next.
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
pub(super) struct ShownAct {
    pub act: Act,
    pub object: Option<usize>,
    pub root: Option<usize>,
    pub holder: Option<usize>,
    pub field: Option<usize>,
    /// The indexes of the fields that a replay copies.
    pub replayed: Option<Vec<usize>>,
    /// The scan and free pointers after the act, counted in shown objects: how many in to-space are
    /// black, and how many there are in all.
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
    // The rest belong to the steps of a cycle.
    Resume,
    Replay,
    /// Forwards a field that a replay has just copied.
    Repair,
    Pause,
    Adopt,
    Sweep,
}

pub(super) fn kind_name(kind: cheney_gc::Collection) -> &'static str {
    match kind {
        cheney_gc::Collection::Minor => "minor",
        cheney_gc::Collection::Step => "step",
        _ => "major",
    }
}

pub(super) fn stage_name(stage: Stage) -> &'static str {
    match stage {
        Stage::Start => "start",
        Stage::Flip => "flip",
        Stage::Sweep => "sweep",
        _ => "copy",
    }
}
