//! Tests of the collector alone. Run them with `--features portable` too.

mod adaptive;
mod copying;
mod fixture;
mod generations;
mod handles;
mod images;
mod incremental;
mod limit;
mod model;
mod verifier;
mod weak;
