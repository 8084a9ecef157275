//! Heap use and copying over a whole run, in bounded room.
//!
//! Pauses are left out: they would be mostly the tracer's own work.

use cheney_gc::Report;

use super::data::{Sample, kind_name};

const MAX_SAMPLES: usize = 2000;

#[derive(Default)]
pub(super) struct Chart {
    /// How many collections there have been.
    pub collections: usize,
    /// How many times every second sample has been dropped to make room.
    halvings: u32,
    samples: Vec<Sample>,
    latest: Option<Sample>,
}

impl Chart {
    pub fn add(&mut self, report: &Report) {
        if let Some(previous) = self.latest.filter(|sample| self.keeps(sample)) {
            self.samples.push(previous);
        }
        if self.samples.len() == MAX_SAMPLES {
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

    /// The number of collections from one sample to the next.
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
