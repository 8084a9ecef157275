//! A sentence for each act, and for the reason of each collection.

use cheney_gc::{Collection, Config, CopyOrder, Stage};
use cheney_vm::inspect::Reason;

use super::data::Act;
use super::log::{Entry, Log, Slot};
use super::scene::Scene;
use crate::wording::count;

pub(super) fn reason(reason: Reason, log: &Log, config: &Config) -> &'static str {
    match (reason, log.kind) {
        (_, Collection::Step) => match log.stage {
            Some(Stage::Start) => "a cycle starts",
            Some(Stage::Flip) => "the cycle flips",
            Some(Stage::Sweep) => "the cycle tidies up",
            _ => "the cycle goes on",
        },
        (Reason::Ending, _) => "the program is ending",
        (Reason::OutOfMemory, _) => "the program has run out of memory",
        (Reason::Request, Collection::Minor) => "the remembered set is full",
        (Reason::Request, _) => "a collection was asked for",
        (Reason::Allocation, _) if config.stress > 0 => "the stress mode provoked it",
        (Reason::Allocation, Collection::Minor) => "the nursery is full",
        (Reason::Allocation, _) => "the heap needs room",
    }
}

impl Scene<'_> {
    pub fn sentence(&self, entry: &Entry) -> String {
        if let Some(sentence) = self.sentence_in_cycle(entry) {
            return sentence;
        }
        let Some(object) = entry.object else {
            return if entry.act == Act::Flip { self.flip() } else { self.finish(entry) };
        };
        let name = self.name(object);
        match entry.act {
            Act::Copy => format!("Copy {name} to free, and advance free. The copy is grey."),
            Act::Heart => format!(
                "Leave a broken heart in the original of {name}, and point the slot at the copy."
            ),
            Act::Follow => format!(
                "{name} has been copied already. Follow its broken heart, and point the slot at \
                 the copy."
            ),
            Act::Keep => format!("{name} is large, so it is kept where it is."),
            Act::Push => format!("Push {name} on the stack, to forward its fields first."),
            Act::Advance if self.log.stays_put(object) => {
                format!("All the fields of the large {name} have been forwarded, so it is black.")
            }
            Act::Advance if self.is_depth_first() => {
                format!("All the fields of {name} have been forwarded. Pop it: it is black.")
            }
            Act::Advance => format!("Advance scan past {name}, which is now black."),
            _ => format!("Forward {}, which refers to {name}.", self.slot(entry.slot)),
        }
    }

    /// The steps of a cycle use Cheney's loop, whatever order was asked for.
    fn is_depth_first(&self) -> bool {
        self.config.order == CopyOrder::DepthFirst && self.log.kind != Collection::Step
    }

    pub fn slot(&self, slot: Option<Slot>) -> String {
        let Some(slot) = slot else { return "one of the VM's own roots".into() };
        let role = match slot {
            _ if self.is_remembered(slot) => "remembered slot",
            Slot::Field { .. } => "field",
            _ => "root",
        };
        format!("the {role} {}", self.slot_name(slot))
    }

    fn flip(&self) -> String {
        let pointers = if self.is_depth_first() { "free starts" } else { "scan and free start" };
        match self.log.kind {
            Collection::Minor => {
                let aside = match self.leaves_replicas_alone() {
                    true => " The replicas wait for the cycle's next step.",
                    false => "",
                };
                format!("Collect only the nursery: {pointers} at the end of the old space.{aside}")
            }
            _ => format!("Flip the spaces. To-space is empty, and {pointers} at its beginning."),
        }
    }

    fn finish(&self, entry: &Entry) -> String {
        let log = self.log;
        let is_exempt = |object| log.kind == Collection::Minor && log.stays_put(object);
        let is_garbage = |&object: &usize| !is_exempt(object) && !log.reached.contains_key(&object);
        let ending = match self.is_depth_first() {
            true => "the stack is empty and no root is left",
            false => "scan has met free",
        };
        let garbage = match log.visible_objects().filter(is_garbage).count() {
            0 => "there is no garbage".into(),
            garbage => format!("left {} untouched, as garbage", count(garbage, "object")),
        };
        format!(
            "Finish: {ending}. The collection copied {}, and {garbage}.",
            count(entry.free, "object")
        )
    }
}
