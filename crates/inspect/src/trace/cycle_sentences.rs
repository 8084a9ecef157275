//! The sentences that differ in a step of an incremental cycle.

use cheney_gc::{Collection, CopyOrder};

use super::data::Act;
use super::log::{Entry, Slot};
use super::scene::Scene;
use crate::wording::count;

/// How many slots a sentence names.
const MAX_NAMED: usize = 2;

impl Scene<'_> {
    pub fn sentence_in_cycle(&self, entry: &Entry) -> Option<String> {
        if self.log.kind != Collection::Step {
            return None;
        }
        let name = entry.object.map(|object| self.name(object)).unwrap_or_default();
        Some(match entry.act {
            Act::Resume => self.resume(),
            Act::Replay => self.replay(entry, entry.object?),
            Act::Repair => format!(
                "Forward the replayed field {} at once. It refers to the original of {name}, and \
                 scan never comes back to a replica that is black.",
                self.slot_name(entry.slot?)
            ),
            Act::Root => format!(
                "Look at {}, which refers to {name}. A root changes only at the flip.",
                self.slot(entry.slot)
            ),
            Act::Copy => format!("Copy {name} to free, and advance free. The replica is grey."),
            Act::Heart => format!(
                "Note the replica's address in the original of {name}, which stays in use. From now \
                 on, writes to it are logged."
            ),
            Act::Follow => format!("{name} has a replica already. Point the slot at it."),
            Act::Keep if !self.log.census.objects[entry.object?].fields.is_empty() => format!(
                "{name} is large, so its replica gets a block of its own, to be filled in pieces."
            ),
            Act::Pause if self.log.names_no_object() => {
                "The step went on the VM's own objects, which are not shown. The program runs on."
                    .into()
            }
            Act::Pause => {
                "The step has done its share. The program runs on, using the originals.".into()
            }
            Act::Adopt => format!(
                "Flip: scan has met free, and no write is left to replay. The roots now name the \
                 replicas of {}, and all of from-space is garbage.",
                count(entry.free, "object")
            ),
            Act::Sweep => {
                "Tidy up after the flip: see to weak references, and hand back from-space. \
                           The program uses what were the replicas."
                    .into()
            }
            _ => return None,
        })
    }

    fn resume(&self) -> String {
        if self.log.earlier.is_none() {
            let aside = match self.config.order {
                CopyOrder::DepthFirst => " A cycle always copies breadth-first, with no stack.",
                _ => "",
            };
            return format!(
                "Start a cycle. To-space is empty, and will fill with replicas, a step at a \
                 time.{aside}"
            );
        }
        let census = &self.log.census;
        let mut written = Vec::new();
        for replica in self.replicas() {
            let holder = replica.original;
            if replica.text != census.objects[holder].text {
                written.push(self.name(holder));
            }
            for (field, _) in self.shown_fields(holder) {
                let now = census.fields[field];
                let held = replica.fields.get(&now.word);
                if held.is_none_or(|held| self.text(held.value) != self.text(now.value)) {
                    written.push(self.slot_name(Slot::Field { holder, field }));
                }
            }
        }
        let news = match written.as_slice() {
            [] => "No replica differs from its original".into(),
            names => format!("To-space is out of date at {}", list(names)),
        };
        format!("The program has run since the last step, using the originals. {news}.")
    }

    fn replay(&self, entry: &Entry, holder: usize) -> String {
        let fields = self.replayed(entry).unwrap_or_default();
        let names: Vec<_> = fields
            .iter()
            .map(|&(field, _)| self.slot_name(Slot::Field { holder, field }))
            .collect();
        let part = match names.as_slice() {
            [] => {
                format!("{} of {}", count(entry.words.1 - entry.words.0, "word"), self.name(holder))
            }
            names => list(names),
        };
        let cause =
            if self.log.stays_put(holder) { "Fill in a piece" } else { "Replay a logged write" };
        let is_reference =
            |field: usize| self.target(self.log.census.fields[field].value).is_some();
        let effect = match fields.iter().any(|&(field, _)| is_reference(field)) {
            true => " For a moment, the replica points into from-space.",
            false => "",
        };
        format!("{cause}: copy {part} from the original to the replica.{effect}")
    }
}

fn list(names: &[String]) -> String {
    match names.len().saturating_sub(MAX_NAMED) {
        0 => names.join(" and "),
        more => format!("{} and {more} more", names[..MAX_NAMED].join(", ")),
    }
}
