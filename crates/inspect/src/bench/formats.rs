//! A benchmark as JSON and as a web page.

use super::Benchmark;
use crate::page;

const PAGE: &str = include_str!("../../page/bench/index.html");
const STYLE: &str = include_str!("../../page/bench/style.css");
const SCRIPT: &str = concat!(
    include_str!("../../page/wording.js"),
    include_str!("../../page/nodes.js"),
    include_str!("../../page/bench/data.js"),
    include_str!("../../page/bench/axes.js"),
    include_str!("../../page/bench/plot.js"),
    include_str!("../../page/bench/charts.js"),
    include_str!("../../page/bench/tables.js"),
    include_str!("../../page/bench/main.js"),
);

impl Benchmark {
    /// All the data.
    pub fn to_json(&self) -> String {
        self.serialize() + "\n"
    }

    /// A web page that charts the data, and needs no other file.
    pub fn to_html(&self) -> String {
        page::assemble(PAGE, STYLE, SCRIPT, &self.serialize())
    }

    fn serialize(&self) -> String {
        serde_json::to_string(self).expect("a benchmark is plain data")
    }
}
