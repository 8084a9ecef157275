//! The causes in `--gc-log`, the peaks in `--gc-stats`, and `--nursery`.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::sandbox::Sandbox;

const GARBAGE: &str = "for (var i in range(8000)) List.filled(100, i);";
/// Keeps about 3 MiB.
const HOARD: &str = "var all = []; for (var i in range(3700)) all.push(List.filled(100, i));";

fn log(source: &str, options: &str) -> Vec<Value> {
    let text = Sandbox::with(source).vm(&format!("run main.lox --gc-log - {options}")).output();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn each_collection_has_its_cause() {
    let large = "for (var i in range(20)) Bytes(1000000);";
    let writes = "var old = List.filled(9000, nil); gc.collect();
        var young = [];
        for (var i in range(9000)) old[i] = young;";
    let aged = "for (var i in range(1000)) Bytes(200000);";
    for (source, options, kind, cause) in [
        (GARBAGE, "--gc generational", "minor", "nursery-full"),
        (GARBAGE, "--gc semispace", "major", "half-full"),
        (HOARD, "--gc generational", "major", "half-full"),
        (HOARD, "--gc incremental", "step", "nursery-full"),
        (&format!("{HOARD}{GARBAGE}"), "--gc semispace --max-memory 8M", "major", "limit"),
        (large, "--gc generational", "major", "outside"),
        (large, "--gc incremental", "step", "pacing"),
        (writes, "--gc generational", "minor", "writes"),
        (aged, "--gc generational", "major", "turnover"),
        ("gc.collect();", "", "major", "request"),
        ("[[1], [2]];", "--gc-stress 1", "minor", "stress"),
    ] {
        let lines = log(source, options).into_iter().filter(|line| line["kind"] == kind);
        let causes: BTreeSet<_> = lines.map(|line| line["cause"].to_string()).collect();
        assert!(causes.contains(&format!("{cause:?}")), "{causes:?} for {source} {options}");
    }
}

#[test]
fn the_peaks_outlast_the_data() {
    let source = format!("{HOARD} gc.collect(); all = nil; gc.collect();");
    let outcome = Sandbox::with(source).vm("run main.lox --gc-stats --max-memory 12M").ends(0, &[]);
    let mebibytes = |name| {
        let (_, rest) = outcome.stderr.split_once(name).unwrap();
        rest.split_once(" MiB").unwrap().0.trim().parse::<f64>().unwrap()
    };
    let live = mebibytes("peak live data");
    assert!((2.9..3.2).contains(&live), "{live}");
    assert!(mebibytes("peak heap") >= live);
    assert!((2.0 * live..=12.0).contains(&mebibytes("peak footprint")));
    Sandbox::with("").vm("run main.lox --gc-stats").ends(0, &["no major collection measured it"]);
}

#[test]
fn the_nursery_has_the_size_that_is_asked_for() {
    for (size, bytes) in [("16K", 16 << 10), ("100001", 100_000), ("3M", 3 << 20)] {
        let lines = log(GARBAGE, &format!("--gc generational --nursery {size}"));
        let freed =
            |line: &Value| line["before"].as_u64().unwrap() - line["after"].as_u64().unwrap();
        let most = lines.iter().filter(|line| line["kind"] == "minor").map(freed).max().unwrap();
        assert!((bytes - 4096..=bytes).contains(&most), "{most} for {size}");
    }
    let sandbox = Sandbox::with("");
    sandbox.vm("run main.lox --nursery 1K").ends(2, &["at least 16K"]);
    sandbox.vm("run main.lox --nursery 3M --max-memory 8M").ends(2, &["over a quarter"]);
    sandbox.vm("run main.lox --nursery 1M --gc semispace").ends(2, &["has no --nursery"]);
    sandbox.vm("run main.lox --nursery 1M --heap 8M").ends(2, &["has no --nursery"]);
}
