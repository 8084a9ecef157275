//! A profile: the time and the allocation that belong to each call stack.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use cheney_gc::raw::RawHeap;
use cheney_gc::{Collection, Report};
use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use crate::runtime::TraceFrame;
use crate::runtime::code::Ip;
use crate::runtime::listeners::HeapListener;
use crate::runtime::realm::Realm;

/// A deep stack keeps this many of its innermost calls, and as many of its outermost.
const CALLS_AT_EACH_END: usize = 48;

/// An instruction of a program.
#[derive(Clone, Debug)]
pub struct Place {
    /// The name of its file.
    pub file: Arc<str>,
    /// Its function, as `script`, `f()` or `Class.m()`.
    pub function: String,
    /// The line on which that function's code starts, if the program has kept it.
    pub first_line: Option<u32>,
    /// Its own line, if the program has kept it.
    pub line: Option<u32>,
}

/// The cost that has been attributed to one call stack.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cost {
    /// Ticks of the profiler's clock, outside collections.
    pub ticks: u64,
    /// The time spent in collections that it triggered.
    pub collecting: Duration,
    /// An estimate of what it allocated.
    pub bytes: u64,
}

/// All the samples of a run.
#[derive(Clone, Debug, Default)]
pub struct Samples {
    /// Every place that a stack names.
    pub places: Vec<Place>,
    /// Each stack, as indexes into the places from the outermost call in, with its cost.
    pub stacks: Vec<(Box<[u32]>, Cost)>,
}

#[derive(Default)]
struct Record {
    /// By module, function and instruction. A frame keeps its module alive, and so its address.
    frames: IndexMap<(usize, usize, usize), TraceFrame, RandomState>,
    stacks: HashMap<Box<[u32]>, Cost>,
    /// The time of collections that machine code triggered between operations. It is attributed to
    /// the next allocation sample, which is as likely as any to have been the cause.
    unplaced: Duration,
}

/// Records samples for the interpreter, and listens for collections.
#[derive(Clone)]
pub(crate) struct Recorder {
    /// The ticks that have not been attributed yet. Another thread adds to them.
    pub ticks: Arc<AtomicU32>,
    record: Arc<Mutex<Record>>,
    ticks_before_collection: u32,
}

impl Recorder {
    pub fn new(ticks: Arc<AtomicU32>) -> Recorder {
        Recorder { ticks, record: Arc::default(), ticks_before_collection: 0 }
    }

    fn record(&self) -> MutexGuard<'_, Record> {
        self.record.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Adds `cost` to the stack made of the first `depth` return addresses and the `running`
    /// operations. Work in the library is attributed to the line that called it.
    pub fn add(&self, realm: &Realm, running: &[Ip], depth: usize, cost: Cost) {
        let Record { frames, stacks, unplaced } = &mut *self.record();
        let calls = &realm.stack.calls[..depth];
        let (outer, rest) = calls.split_at(depth.min(CALLS_AT_EACH_END));
        let inner = &rest[rest.len().saturating_sub(CALLS_AT_EACH_END)..];
        let stack = outer.iter().chain(inner).chain(running).filter_map(|&ip| {
            let frame = realm.trace_frame(ip)?;
            let entry = frames.entry(frame.identity());
            let index = entry.index() as u32;
            entry.or_insert(frame);
            Some(index)
        });
        let total = stacks.entry(stack.collect()).or_default();
        total.ticks += cost.ticks;
        total.collecting += cost.collecting;
        total.bytes += cost.bytes;
        if cost.bytes > 0 {
            total.collecting += std::mem::take(unplaced);
        }
    }

    /// Adds `cost` to the current operation.
    pub fn add_here(&self, realm: &Realm, cost: Cost) {
        self.add(realm, &[realm.stack.ip], realm.stack.calls.len(), cost);
    }

    /// Takes the samples, and leaves the recorder empty.
    pub fn finish(&self) -> Samples {
        let Record { frames, stacks, .. } = std::mem::take(&mut *self.record());
        Samples {
            places: frames.values().map(place).collect(),
            stacks: stacks.into_iter().collect(),
        }
    }
}

/// A collection is timed exactly, so the ticks that come during it are dropped.
impl HeapListener for Recorder {
    fn before_collection(&mut self, _: Collection, _: &Realm, _: &RawHeap) {
        self.ticks_before_collection = self.ticks.load(Ordering::Relaxed);
    }

    fn after_collection(&mut self, report: &Report, realm: &Realm, _: &RawHeap) {
        // If only this listener still has the record, sampling has stopped.
        if Arc::strong_count(&self.record) == 1 {
            return;
        }
        if realm.descriptors.locate(realm.stack.ip).is_some() {
            self.add_here(realm, Cost { collecting: report.pause, ..Cost::default() });
        } else {
            self.record().unplaced += report.pause;
        }
        self.ticks.store(self.ticks_before_collection, Ordering::Relaxed);
    }
}

fn place(frame: &TraceFrame) -> Place {
    let (module, (_, index, _)) = (frame.module(), frame.identity());
    let class = module.class_of(index);
    let function = match (frame.function(), class) {
        (None, _) => "script".to_owned(),
        (Some(""), _) => "<fn>()".to_owned(),
        (Some(name), None) => format!("{name}()"),
        (Some(name), Some(class)) => format!("{}.{name}()", module.strings[class.name as usize]),
    };
    Place {
        file: module.name.clone(),
        function,
        first_line: module.functions[index].positions.first().map(|position| position.line),
        line: frame.position().map(|position| position.line),
    }
}
