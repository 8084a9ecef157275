//! `vm trace` and `vm heap`.

use crate::sandbox::Sandbox;

const TREE: &str = "class Node { init(left, right) { this.left = left; this.right = right; } }
var tree = Node(Node(Node(nil, nil), nil), Node(nil, nil));
print \"built\";";

fn copies(trace: &str) -> Vec<&str> {
    let copied = trace.lines().filter_map(|line| line.split_once("Copy Node #"));
    copied.map(|(_, rest)| &rest[..1]).collect()
}

#[test]
fn the_copy_order_changes_the_layout() {
    let sandbox = Sandbox::with(TREE);
    let trace = |order| {
        let outcome = sandbox.vm(&format!("trace main.lox --format text --copy-order {order}"));
        outcome.ends(0, &["built"]).stdout
    };
    assert!(trace("breadth-first").starts_with("main.lox: semispace, breadth-first\n"));
    assert_eq!(copies(&trace("breadth-first")), ["4", "2", "3", "1"]);
    assert_eq!(copies(&trace("depth-first")), ["4", "2", "1", "3"]);
    sandbox.vm("run main.lox --copy-order depth-first").ends(2, &["--copy-order"]);
}

#[test]
fn the_format_follows_the_outputs_name() {
    let sandbox = Sandbox::with(TREE);
    sandbox.vm("trace main.lox").ends(0, &["Wrote trace.html."]);
    assert!(sandbox.read("trace.html").starts_with(b"<!doctype html>"));
    sandbox.vm("trace main.lox -o steps.json --gc generational").prints("built\n");
    let start = br#"{"program":"main.lox","collector":"generational""#;
    assert!(sandbox.read("steps.json").starts_with(start));
}

#[test]
fn the_program_is_never_overwritten() {
    let sandbox = Sandbox::with(TREE);
    sandbox.vm("trace main.lox -o main.lox").ends(2, &["overwrite"]);
    sandbox.vm("heap main.lox --snapshot main.lox").ends(2, &["overwrite"]);
    assert_eq!(sandbox.read("main.lox"), TREE.as_bytes());
}

#[test]
fn an_imported_modules_globals_are_named_roots() {
    let sandbox = Sandbox::with("import \"tree.lox\" as trees;");
    sandbox.write("tree.lox", TREE);
    let report = sandbox.vm("heap main.lox --why Node --why Leaf").output();
    assert!(report.contains("The global tree in tree.lox holds Node, allocated at tree.lox:2\n"));
    assert!(report.ends_with("No Leaf is alive.\n"), "{report}");
    let trace = sandbox.vm("trace main.lox --format text").ends(0, &[]).stdout;
    assert!(trace.contains("tree = Node #4  (global, tree.lox)"), "{trace}");
}

#[test]
fn running_out_of_memory_gives_the_report_and_the_error() {
    let sandbox = Sandbox::with(format!("{TREE}\nwhile (true) tree = Node(tree, nil);"));
    let outcome = sandbox.vm("heap main.lox --max-memory 1M --snapshot leak.heapsnapshot");
    let report = outcome.ends(70, &["Out of memory."]).stdout;
    assert!(report.starts_with("built\nAlive when memory ran out: "), "{report}");
    let worst_line = report.lines().skip_while(|line| !line.ends_with("Allocated at")).nth(1);
    assert!(worst_line.unwrap().ends_with("main.lox:4"), "{report}");
    assert!(sandbox.read("leak.heapsnapshot").starts_with(b"{\"snapshot\":"));
}

#[test]
fn why_puts_the_path_that_holds_the_most_first() {
    let singles: String = (0..6).map(|index| format!("var one{index} = Leak();")).collect();
    let leak = "var all = []; for (var i in range(3000)) all.push(Leak());";
    let report =
        Sandbox::with(format!("class Leak {{}} {singles} {leak}")).vm("heap main.lox --why Leak");
    let report = report.output();
    let start = "Why Leak is alive:\n3000 of 3006 are held like this:\nThe global all holds list";
    assert!(report.contains(start), "{report}");
    assert!(report.contains("\n\n1 of 3006 is held like this:\nThe global one0 holds"), "{report}");
    assert!(report.ends_with("Other paths hold the remaining 2.\n"), "{report}");
}

#[test]
fn a_trace_of_writes_to_a_map_is_the_same_on_every_run() {
    let sandbox = Sandbox::with("var map = #{}; for (var i in range(60)) map[[i]] = `v${i}`;");
    let trace = || sandbox.vm("trace main.lox --gc incremental --format text").ends(0, &[]).stdout;
    let first = trace();
    assert!(first.contains("Replay a logged write: copy map table"), "{first}");
    (0..3).for_each(|_| assert!(trace() == first));
}
