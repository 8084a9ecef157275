//! `--gc incremental`: its options, and what is said of its steps.

use crate::sandbox::Sandbox;

/// Keeps a few megabytes alive, and replaces them twice.
const RING: &str = "var ring = List.filled(20000, nil);
    for (var i in range(60000)) ring[i % 20000] = List.filled(20, i);";

fn log(source: &str, options: &str) -> String {
    Sandbox::with(source)
        .vm(&format!("run main.lox --gc incremental --gc-log - {options}"))
        .output()
}

#[test]
fn the_log_has_each_stage_and_a_shorter_goal_makes_more_steps() {
    let [long, short] = ["--max-pause 1ms", "--max-pause 250us"].map(|goal| log(RING, goal));
    for stage in ["start", "copy", "flip", "sweep"] {
        assert!(short.contains(&format!("\"stage\":\"{stage}\"")), "{stage}");
    }
    assert!(!short.contains("forced") && !long.contains("forced"));
    assert!(short.matches("\"step\"").count() > 2 * long.matches("\"step\"").count());
}

#[test]
fn a_cycle_goes_on_while_nothing_is_allocated() {
    let source = "var xs = List.filled(500000, 0); var ys = xs.slice(); var zs = ys.slice();
        var before = gc.stats()[\"collections\"];
        for (var i = 0; i < 2000000; i += 1) {}
        print gc.stats()[\"collections\"] > before + 5;";
    Sandbox::with(source).vm("run main.lox --gc incremental --max-pause 1ms").prints("true\n");
}

#[test]
fn a_collection_that_had_to_be_done_at_once_is_reported() {
    let source = "var all = []; while (true) all.push([0]);";
    let outcome = Sandbox::with(source)
        .vm("run main.lox --gc incremental --max-memory 8M --gc-stats --gc-log -")
        .ends(70, &["Out of memory.", " steps)", "had to be done at once"]);
    assert!(outcome.stdout.contains("\"forced\":true"));
    assert!(!log("gc.collect();", "").contains("forced"));
}

#[test]
fn a_goal_needs_its_unit_and_its_collector() {
    let sandbox = Sandbox::with("print 1;");
    for goal in ["0.5ms", "500us", "500µs", "1s", "2MS"] {
        sandbox.vm(&format!("run main.lox --gc incremental --max-pause {goal}")).prints("1\n");
    }
    for goal in ["5", "0ms", "fast", "1e400s", "nanms"] {
        let outcome = sandbox.vm(&format!("run main.lox --gc incremental --max-pause {goal}"));
        outcome.ends(2, &["such as 500us or 2ms"]);
    }
    sandbox.vm("run main.lox --max-pause 1ms").ends(2, &["--gc incremental"]);
    sandbox.vm("run main.lox --gc incremental --heap 1M").ends(2, &["--gc incremental"]);
}
