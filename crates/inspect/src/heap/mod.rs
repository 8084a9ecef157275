//! Reports on what is alive, and why.

mod path;
mod peak;
mod report;
mod routes;
mod search;
mod snapshot;
mod usage;

pub use path::Path;
pub use report::HeapReport;
pub use usage::Usage;
