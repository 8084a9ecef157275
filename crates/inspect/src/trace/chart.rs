//! Heap use and copying over a whole run, in bounded room.
//!
//! Pauses are left out: they would be mostly the tracer's own work.

use cheney_gc::Report;

use super::data::{Sample, kind_name};

const MOST_SAMPLES: usize = 2000;

#[derive(Default)]
pub(super) struct Chart {
    /// How many collections there have been.
    pub collections: usize,
    /// How often every other sample has been dropped.
    halvings: u32,
    samples: Vec<Sample>,
    latest: Option<Sample>,
}

impl Chart {
    pub fn add(&mut self, report: &Report) {
        if let Some(previous) = self.latest.filter(|sample| self.keeps(sample)) {
            self.samples.push(previous);
        }
        if self.samples.len() == MOST_SAMPLES {
            self.halvings += 1;
            self.samples = self.samples.iter().copied().filter(|it| self.keeps(it)).collect();
        }
        self.collections += 1;
        self.latest = Some(Sample {
            collection: self.collections,
            kind: kind_name(report.kind),
            before: report.before,
            after: report.after,
            copied: report.copied,
        });
    }

    /// One collection in so many has a sample.
    pub fn stride(&self) -> usize {
        1 << self.halvings
    }

    fn keeps(&self, sample: &Sample) -> bool {
        (sample.collection - 1).is_multiple_of(self.stride())
    }

    pub fn samples(&self) -> Vec<Sample> {
        self.samples.iter().copied().chain(self.latest).collect()
    }
}
