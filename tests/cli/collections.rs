//! The causes and peaks that are reported, `--nursery`, and the fuel of `gc.collect()`.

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
        let (_, rest) = outcome.stderr.split_once(&format!("gc: {name}")).unwrap();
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

#[test]
fn a_heap_report_finds_a_peak_that_no_ordinary_collection_sees() {
    let nodes = "class Node {} var all = [];
        for (var i in range(6000)) all.push([Node(), List.filled(10, i)]);
        all = nil;
        for (var i in range(3000)) List.filled(10, i);";
    for options in ["--gc generational", "--gc semispace", "--gc incremental --gc-verify"] {
        let report =
            Sandbox::with(nodes).vm(&format!("heap main.lox --at peak --why Node {options}"));
        let report = report.output();
        assert!(report.starts_with("Alive at the peak, at main.lox:2: "), "{report}");
        let row = report.lines().find(|line| line.ends_with("  Node")).unwrap();
        let count: usize = row.split_whitespace().nth(1).unwrap().parse().unwrap();
        assert!((6000 * 8 / 9..=6000).contains(&count), "{report}");
        assert!(report.contains("The global all holds"), "{report}");
    }
    // Nothing is allocated while this is alive.
    let sandbox = Sandbox::with("var big = Bytes(5000000);\nbig = nil;");
    assert!(sandbox.vm("heap main.lox --at peak").output().contains("  5000"));
    assert!(!sandbox.vm("heap main.lox").output().contains("  5000"));

    let sandbox = Sandbox::with("var kept = [[1], [2]];");
    let report = sandbox.vm("heap main.lox --at peak --gc-stress 1 --gc-verify").output();
    assert!(report.starts_with("Alive at the peak, which was the end: "), "{report}");
    sandbox.write("main.lox", "while (true) {}").vm("run main.lox --fuel 9 --save other");
    sandbox.vm("heap other --at peak").ends(2, &["has no peak"]);
}

#[test]
fn a_collection_costs_fuel_by_what_survives_and_the_same_in_every_tier() {
    // Prints how many turns of a loop the remaining fuel pays for.
    let left = |kept: usize, depth: usize, options: &str| {
        let source = format!(
            "var all = [];
            for (var i in range(100)) all.push(Bytes(3000));
            all.push(Bytes(300000));
            if ({kept} == 0) all = nil;
            fun dive(n) {{
              if (n == {depth}) gc.collect();
              return n == 800 ? 0 : 1 + dive(n + 1);
            }}
            dive(0);
            for (var left = 0;; left += 1) print left;"
        );
        let outcome = Sandbox::with(source).vm(&format!("run main.lox --fuel 25000 {options}"));
        outcome.ends(70, &["Out of fuel."]).stdout.lines().count()
    };
    let [empty, full, deep] =
        [(0, 0), (1, 0), (1, 800)].map(|(kept, depth)| left(kept, depth, "--jit off"));
    assert!((600_000 / 64..620_000 / 64).contains(&(empty - full)), "{empty} {full}");
    assert!(full - deep >= 100, "{full} {deep}");
    for options in ["--jit eager", "--jit-seed 1 --gc semispace", "--gc incremental --no-caches"] {
        assert_eq!(left(1, 800, options), deep, "{options}");
    }
}
