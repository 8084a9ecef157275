//! Choosing how much of a run to keep.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use cheney_gc::{Collection, Collector, Config, CopyOrder, Event, Report};
use cheney_vm::inspect::{Moment, Reason};
use cheney_vm::{Error, ErrorKind};

use super::chart::Chart;
use super::data::{self, Trace};
use super::log::{Log, Slot};
use super::replicas::Replicas;
use super::scene::{FIELD_SHARE, Scene};
use super::{place, sentences};
use crate::names;
use crate::wording::count;

/// The most objects in a picture of a whole heap.
const MAX_SHOWN: usize = 1000;
/// How many objects of a larger heap are shown even if no step names them.
const FIRST_SHOWN: usize = 50;
/// The most objects in all the pictures before the last.
const MAX_SHOWN_EARLIER: usize = 20 * MAX_SHOWN;
/// The most objects in a heap whose census is taken, for an earlier collection and for the last.
const MAX_EXAMINED_EARLIER: usize = 10 * MAX_SHOWN;
const MAX_EXAMINED_LAST: usize = 1_000_000;
/// How many characters of an error a note quotes.
const MAX_MESSAGE_CHARACTERS: usize = 500;

#[derive(Default)]
pub(super) struct Recording {
    max_steps: usize,
    chart: Chart,
    collections: Vec<data::Collection>,
    /// The log of the collection under way, if it is being recorded.
    log: Option<Log>,
    /// Where the program was when that collection began.
    place: Option<data::Place>,
    steps: usize,
    objects: usize,
    /// How many collections before the last were left out. Once one is left out, so are all that
    /// follow it, except the last.
    skipped: usize,
    /// The reason for leaving out the first of those collections.
    unrecorded: Option<String>,
    /// Sentences that say what was left out of the last collection.
    notes: Vec<String>,
    /// The ids of the objects that survived the collection before, by address.
    ids: HashMap<usize, usize>,
    last_id: usize,
    /// What the last step left, while a cycle is copying.
    replicas: Option<Replicas>,
}

fn is_last(moment: &Moment) -> bool {
    matches!(moment.reason, Reason::Ending | Reason::OutOfMemory)
}

impl Recording {
    pub fn new(max_steps: usize) -> Recording {
        Recording { max_steps, ..Recording::default() }
    }

    pub fn start(&mut self, kind: Collection, moment: &Moment) {
        let (steps, is_affordable) = match is_last(moment) {
            true => (self.max_steps, moment.has_at_most(MAX_EXAMINED_LAST)),
            false => {
                (self.max_steps / 2, self.skipped == 0 && moment.has_at_most(MAX_EXAMINED_EARLIER))
            }
        };
        let limit = steps.saturating_sub(self.steps);
        self.place = moment.running().filter(|_| is_affordable).map(place::describe);
        self.log = is_affordable.then(|| {
            let is_small = moment.has_at_most(MAX_EXAMINED_EARLIER);
            let fields = if is_small { FIELD_SHARE.end() } else { FIELD_SHARE.start() };
            let mut log = Log::new(kind, names::tidy(moment.census(*fields)), limit);
            if kind == Collection::Step {
                log.begin_step(self.replicas.take());
            } else if let (Collection::Minor, Some(replicas)) = (kind, &self.replicas) {
                log.find_replicas(replicas.clone());
            }
            log
        });
    }

    pub fn observe(&mut self, event: Event) {
        if let Some(log) = &mut self.log {
            log.observe(event);
        }
    }

    pub fn has_nothing_to_show(&self) -> bool {
        self.log.as_ref().is_some_and(Log::names_no_object)
    }

    pub fn finish(&mut self, report: &Report, moment: &Moment) {
        self.chart.add(report);
        if let (Some(log), Some(stage)) = (&mut self.log, report.stage) {
            self.replicas = log.end_step(stage);
        }
        match self.log.take() {
            Some(log) if log.lacks_replicas() => {
                self.unrecorded = Some("Its cycle began before the trace did.".into());
                self.ids.clear();
            }
            Some(log) if is_last(moment) => {
                let shown = self.choose_for_last(&log);
                self.keep(&log, shown, moment);
            }
            Some(log) if self.has_room_for(&log) => {
                self.keep(&log, log.visible_objects().collect(), moment);
            }
            None if is_last(moment) => {
                let note = format!(
                    "The last collection is left out, as the heap held over {MAX_EXAMINED_LAST} objects."
                );
                self.unrecorded.get_or_insert_with(|| note.clone());
                self.notes.push(note);
            }
            log => {
                if self.skipped == 0 {
                    self.unrecorded = Some(self.why_unrecorded(log.as_ref()));
                }
                self.skipped += 1;
                self.ids.clear();
            }
        }
        if report.kind == Collection::Major || self.skipped > 0 {
            self.replicas = None;
        }
    }

    fn has_room_for(&self, log: &Log) -> bool {
        let objects = log.visible_objects().count();
        log.omitted == 0 && objects <= MAX_SHOWN && self.objects + objects <= MAX_SHOWN_EARLIER
    }

    fn why_unrecorded(&self, log: Option<&Log>) -> String {
        let cause = match log.filter(|log| log.visible_objects().count() <= MAX_SHOWN) {
            None => format!("the heap held over {MAX_SHOWN} objects"),
            Some(log) if log.omitted > 0 => {
                format!("the steps passed half of the {} that it may keep", self.max_steps)
            }
            Some(_) => format!("the pictures came to over {MAX_SHOWN_EARLIER} objects"),
        };
        format!(
            "The trace skips to the end from collection {}, where {cause}.",
            self.chart.collections
        )
    }

    /// Chooses the objects to show in the last collection. Of a large heap, those are the first
    /// objects and the ones that the acts name.
    fn choose_for_last(&mut self, log: &Log) -> BTreeSet<usize> {
        if log.omitted > 0 {
            let (kept, all) = (log.entries.len(), log.entries.len() + log.omitted);
            self.notes.push(format!("The last collection stops after {kept} of its {all} steps."));
        }
        let all = log.visible_objects().count();
        if all <= MAX_SHOWN {
            return log.visible_objects().collect();
        }
        let holders = log.entries.iter().filter_map(|entry| match entry.slot? {
            Slot::Field { holder, .. } | Slot::Remembered { holder, .. } => Some(holder),
            Slot::Root(_) => None,
        });
        let named = log.entries.iter().filter_map(|entry| entry.object).chain(holders);
        let shown: BTreeSet<usize> = named.chain(log.visible_objects().take(FIRST_SHOWN)).collect();
        self.notes
            .push(format!("Of the last collection's {all} objects, {} are shown.", shown.len()));
        shown
    }

    fn keep(&mut self, log: &Log, shown: BTreeSet<usize>, moment: &Moment) {
        let ids = self.identify(log, shown);
        let mut reason = sentences::reason(moment.reason, log, moment.config()).to_owned();
        if log.kind == Collection::Major && self.replicas.is_some() {
            reason += ", so the cycle is abandoned";
        }
        let scene = Scene::new(log, moment.config(), &ids);
        let collection = scene.build(self.chart.collections, reason, self.place.take());
        self.steps += collection.steps.len();
        self.objects += collection.objects.len();
        self.collections.push(collection);
    }

    /// Gives each object the id that it had before, or else a new one.
    fn identify(&mut self, log: &Log, shown: BTreeSet<usize>) -> BTreeMap<usize, usize> {
        let known = std::mem::take(&mut self.ids);
        let mut ids = BTreeMap::new();
        for object in shown {
            let address = log.census.objects[object].address;
            let id = known.get(&address).copied().unwrap_or_else(|| {
                self.last_id += 1;
                self.last_id
            });
            self.ids.extend(log.address_after(object).map(|address| (address, id)));
            ids.insert(object, id);
        }
        ids
    }

    pub fn into_trace(self, title: &str, config: &Config, failure: Option<&Error>) -> Trace {
        let mut notes = Vec::new();
        if let Some(error) = failure.filter(|it| !matches!(it.kind(), ErrorKind::Exit(0))) {
            let message = names::one_line(error.message(), MAX_MESSAGE_CHARACTERS);
            let place = error.location().map_or(String::new(), |place| {
                format!(" ({}:{})", names::file(place.file()), place.line())
            });
            notes.push(format!("The program stopped early: {message}{place}"));
        }
        if self.skipped > 0 {
            notes.push(format!(
                "This trace keeps at most {}, and whole heaps of at most {MAX_SHOWN} objects. It \
                 leaves out the steps of {} of the run's {}.",
                count(self.max_steps, "step"),
                self.skipped,
                count(self.chart.collections, "collection"),
            ));
        }
        notes.extend(self.notes);
        if self.chart.stride() > 1 {
            notes.push(format!("The chart shows one collection in {}.", self.chart.stride()));
        }
        Trace {
            program: title.into(),
            collector: match config.collector {
                Collector::Adaptive | Collector::Generational => "generational",
                Collector::Incremental => "incremental",
                _ => "semispace",
            },
            order: match config.order {
                CopyOrder::DepthFirst => "depth-first",
                _ => "breadth-first",
            },
            note: (!notes.is_empty()).then(|| notes.join(" ")),
            unrecorded: self.unrecorded,
            chart: self.chart.samples(),
            collections: self.collections,
        }
    }
}
