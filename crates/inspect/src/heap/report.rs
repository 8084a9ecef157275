//! Taking a report, and printing it.

use std::collections::HashMap;
use std::sync::mpsc::{Sender, channel};
use std::{fmt, io};

use cheney_gc::Report;
use cheney_vm::Vm;
use cheney_vm::inspect::{self, Census, Listener, Moment, Reason, Running};

use super::peak::{AtPeak, Fullest};
use super::search::Search;
use super::{Path, Usage, path, routes, snapshot, usage};
use crate::names;
use crate::wording::count;

/// The most rows in a printed table.
const MAX_ROWS: usize = 20;

const OUT_OF_MEMORY: &str = " when memory ran out";

/// The live objects of a VM at one moment. It prints as two tables, by class and by line.
///
/// It is kept outside the VM's memory limit, and is several times the size of the live data.
#[derive(Clone)]
pub struct HeapReport {
    census: Census,
    /// The words that follow "Alive", if the moment is worth naming.
    when: String,
}

impl HeapReport {
    /// Makes `vm` record the line of each allocation from now on, which slows allocation. Objects
    /// made before then have no line in a report.
    pub fn track_lines(vm: &mut Vm) {
        inspect::track_lines(vm);
    }

    /// Collects, and reports what is left.
    pub fn now(vm: &mut Vm) -> HeapReport {
        HeapReport { census: names::tidy(inspect::census(vm)), when: String::new() }
    }

    /// Reports what is alive just as the first call that `run` makes into the VM returns or fails,
    /// while its variables still exist. If the call runs out of memory, the report therefore shows
    /// what filled the heap. Lines are tracked, as by [`HeapReport::track_lines`].
    pub fn at_end_of<R>(vm: &mut Vm, run: impl FnOnce(&mut Vm) -> R) -> (R, HeapReport) {
        let (sender, receiver) = channel();
        inspect::listen(vm, Some(Box::new(AtEnding(sender))));
        let outcome = run(vm);
        inspect::listen(vm, None);
        (outcome, receiver.try_recv().unwrap_or_else(|_| HeapReport::now(vm)))
    }

    /// Reports on the fullest moment of the first call that `run` makes into the VM, to within an
    /// eighth or 64 KiB. Finding it takes extra collections, and a report each time that the heap
    /// has grown. Lines are tracked, as by [`HeapReport::track_lines`].
    pub fn at_peak_of<R>(vm: &mut Vm, run: impl FnOnce(&mut Vm) -> R) -> (R, HeapReport) {
        let fullest = Fullest::default();
        inspect::listen(vm, Some(Box::new(AtPeak::new(fullest.clone()))));
        let outcome = run(vm);
        inspect::listen(vm, None);
        (outcome, fullest.replace(None).unwrap_or_else(|| HeapReport::now(vm)))
    }

    pub(super) fn of_peak(moment: &Moment) -> HeapReport {
        let detail = match (moment.reason, moment.running()) {
            (Reason::OutOfMemory, _) => format!(",{OUT_OF_MEMORY}"),
            (Reason::Ending, _) => ", which was the end".to_owned(),
            (_, Some(Running { line, .. })) => {
                format!(", at {}:{}", names::one_line(&line.file, usize::MAX), line.number)
            }
            (_, None) => String::new(),
        };
        HeapReport::of(moment, format!(" at the peak{detail}"))
    }

    fn of(moment: &Moment, when: String) -> HeapReport {
        HeapReport { census: names::tidy(moment.census(0)), when }
    }

    /// The objects of each class or built-in type, those with the most bytes first. The storage of
    /// a list, a map or the like counts towards its bytes.
    pub fn by_class(&self) -> Vec<Usage> {
        usage::by_class(&self.census)
    }

    /// The objects that each line allocated, named `file:line`, those with the most bytes first.
    pub fn by_line(&self) -> Vec<Usage> {
        usage::by_line(&self.census)
    }

    /// The shortest path from a root to an object of a class, unless none is alive. A path from a
    /// variable is preferred to one from a root that has no name.
    pub fn why(&self, class: &str) -> Option<Path> {
        let search = Search::new(&self.census);
        let groups = routes::group(&self.census, &search, &names::shown(class));
        let counts: HashMap<_, _> =
            groups.into_iter().map(|(count, first)| (first, count)).collect();
        let nearest = *search.order.iter().find(|object| counts.contains_key(object))?;
        Some(path::retrace(&self.census, &search, nearest, counts[&nearest]))
    }

    /// Groups the objects of a class by their shortest paths, and gives a path from each of the
    /// `most` largest groups, largest first. The items of one collection are one group, and so are
    /// the links of a chain and the nodes of a tree.
    pub fn paths(&self, class: &str, most: usize) -> Vec<Path> {
        let search = Search::new(&self.census);
        let groups =
            routes::group(&self.census, &search, &names::shown(class)).into_iter().take(most);
        groups.map(|(count, first)| path::retrace(&self.census, &search, first, count)).collect()
    }

    /// Writes a `.heapsnapshot` file, which the Memory panel of Chrome's DevTools opens.
    pub fn write_snapshot(&self, out: impl io::Write) -> io::Result<()> {
        snapshot::write(&self.census, out)
    }
}

struct AtEnding(Sender<HeapReport>);

impl Listener for AtEnding {
    fn after(&mut self, _: &Report, moment: &Moment) {
        let when = match moment.reason {
            Reason::Allocation | Reason::Request => return,
            Reason::Ending => "",
            Reason::OutOfMemory => OUT_OF_MEMORY,
        };
        // The receiver is gone only if the host panicked, and then nobody wants the report.
        let _ = self.0.send(HeapReport::of(moment, when.to_owned()));
    }
}

impl fmt::Display for HeapReport {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let classes = self.by_class();
        let Usage { objects, bytes, .. } = Usage::total(&classes);
        let when = &self.when;
        writeln!(out, "Alive{when}: {}, {}", count(objects, "object"), count(bytes, "byte"))?;
        write_table(out, "Class", &classes)?;
        write_table(out, "Allocated at", &self.by_line())
    }
}

impl fmt::Debug for HeapReport {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_struct("HeapReport").field("by_class", &self.by_class()).finish_non_exhaustive()
    }
}

fn write_table(out: &mut fmt::Formatter, heading: &str, rows: &[Usage]) -> fmt::Result {
    writeln!(out, "\n{:>12}{:>11}  {heading}", "Bytes", "Objects")?;
    let (first, rest) = rows.split_at(rows.len().min(MAX_ROWS));
    let others = Usage { name: format!("({})", count(rest.len(), "other")), ..Usage::total(rest) };
    for row in first.iter().chain((!rest.is_empty()).then_some(&others)) {
        writeln!(out, "{:>12}{:>11}  {}", row.bytes, row.objects, row.name)?;
    }
    Ok(())
}
