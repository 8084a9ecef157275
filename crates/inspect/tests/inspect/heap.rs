//! Heap reports.

use cheney_inspect::{HeapReport, Usage};
use cheney_vm::{ErrorKind, Vm};

use crate::model::items;
use crate::{program, semispace};

fn report(source: &str) -> HeapReport {
    let mut vm = Vm::builder().build().unwrap();
    let (outcome, report) = HeapReport::at_end_of(&mut vm, |vm| vm.run(&program(source)));
    outcome.unwrap();
    report
}

fn row(rows: &[Usage], name: &str) -> (usize, usize) {
    rows.iter().find(|row| row.name == name).map_or((0, 0), |row| (row.objects, row.bytes))
}

#[test]
fn live_objects_are_counted_by_class_and_line() {
    let source = "var list; for (var i = 0; i < 5000; i = i + 1) {
                    list = Node(i, list);
                    Node(i, nil);
                  }
                  var items = [1, 2, 3, 4];";
    let report = report(source);
    assert_eq!(row(&report.by_class(), "Node"), (5000, 5000 * 24));
    assert_eq!(row(&report.by_class(), "list"), (1, 24 + 16 + 4 * 8));
    assert_eq!(row(&report.by_line(), "test.lox:3"), (5000, 5000 * 24));
    assert_eq!(row(&report.by_line(), "test.lox:4"), (0, 0));
}

#[test]
fn why_gives_the_shortest_path() {
    for (source, expected) in [
        ("var far = Node(Node(Node(it, 1), 1), 1); var near = [0, [it]];", "near[1][0]"),
        ("var map = #{a: Node(1, it)};", "map[\"a\"].next"),
        ("var map = #{}; map[it] = 1;", "map.(key)"),
        ("fun make(held) { fun get() { return held; } return get; } var f = make(it);", "f.held"),
        (
            "fun make() { var v; fun get() { return v; } v = it; return get; } var f = make();",
            "f.v",
        ),
        ("var wide = Node(1, 2); wide.a = 1; wide.b = 2; wide.c = 3; wide.d = it;", "wide.d"),
    ] {
        let report = report(&format!("class Leak {{}} var it = Leak(); {source} it = nil;"));
        assert_eq!(report.why("Leak").unwrap().expression(), expected);
    }
    assert!(report("Node(1, nil);").why("Node").is_none());
}

#[test]
fn paths_are_grouped_by_how_many_objects_they_hold() {
    let fill = "fun fill(n) { return List.filled(n, 0).map(fun (_) => Leak()); }";
    for (source, expected) in [
        ("var one = Leak(); var many = fill(3000);", "3000 many[0], 1 one"),
        ("var m = #{few: fill(2), more: fill(30)};", "30 m[\"more\"][0], 2 m[\"few\"][0]"),
        (
            "var m = #{}; for (var i in range(50)) m[`k${i}`] = Node(Leak(), nil);",
            "50 m[\"k0\"].value",
        ),
        ("var one = Leak(); one.rest = fill(9);", "9 one.rest[0], 1 one"),
        ("var head; for (var i in range(99)) head = Node(Leak(), head);", "99 head.value"),
        (
            "fun grow(n) { var it = Leak(); if (n > 0) { it.a = grow(n - 1); it.b = grow(n - 1); }
             return it; } var tree = grow(5);",
            "63 tree",
        ),
        (
            "fun grow(n) { var it = Leak(); it.all = List.filled(n, n - 1).map(grow); return it; }
             var tree = grow(4);",
            "64 tree.all[0], 1 tree",
        ),
        ("var a = fill(1); var b = fill(3); var c = fill(2);", "3 b[0], 2 c[0]"),
    ] {
        let paths = report(&format!("class Leak {{}} {fill} {source}")).paths("Leak", 2);
        let paths: Vec<_> =
            paths.iter().map(|it| format!("{} {}", it.objects(), it.expression())).collect();
        assert_eq!(paths.join(", "), expected);
    }
}

#[test]
fn a_long_path_prints_its_ends() {
    let source = "var list = []; for (var i = 0; i < 1000; i = i + 1) list = Node(i, list);";
    let path = report(source).why("list").unwrap().to_string();
    assert!(path.starts_with("The global list holds Node, allocated at test.lox:2\n"), "{path}");
    assert!(path.contains("... 981 more links ...") && path.lines().count() == 21, "{path}");
}

#[test]
fn running_out_of_memory_is_reported_with_the_stack_intact() {
    let source = "fun leak() { var hoard; while (true) hoard = Node(1, hoard); } leak();";
    for builder in [Vm::builder(), semispace()] {
        let mut vm = builder.max_memory(1 << 20).build().unwrap();
        let (outcome, report) = HeapReport::at_end_of(&mut vm, |vm| vm.run(&program(source)));
        assert_eq!(outcome.unwrap_err().kind(), ErrorKind::OutOfMemory);
        assert!(row(&report.by_class(), "Node").0 > 10_000);
        assert!(report.to_string().starts_with("Alive when memory ran out"));
        assert!(report.why("Node").unwrap().to_string().starts_with("The local hoard in leak()"));
        assert_eq!(row(&HeapReport::now(&mut vm).by_class(), "Node"), (0, 0));
    }
}

#[test]
fn a_snapshot_has_every_object_and_edge() {
    let report = report("var list = Node([1], Node(\"a\" + \"bc\", nil));");
    let mut bytes = Vec::new();
    report.write_snapshot(&mut bytes).unwrap();
    let snapshot: serde_json::Value = serde_json::from_slice(&bytes).unwrap();
    let numbers = |name| items(&snapshot[name]).iter().map(|it| it.as_u64().unwrap() as usize);
    let (nodes, edges): (Vec<_>, Vec<_>) = (numbers("nodes").collect(), numbers("edges").collect());
    let sum = |field| nodes.chunks(6).map(|node| node[field]).sum::<usize>();
    assert_eq!(sum(3), report.by_class().iter().map(|row| row.bytes).sum::<usize>());
    assert_eq!(snapshot["snapshot"]["edge_count"], sum(4));
    let name = |index: usize| &snapshot["strings"][index];
    let next = edges.chunks(3).find(|edge| edge[0] == 2 && name(edge[1]) == "next").unwrap();
    assert_eq!(name(nodes[next[2] + 1]), "Node");
}

#[test]
fn a_snapshot_marks_the_users_roots_and_weak_references() {
    let report =
        report("var kept = Node(1, nil); var weak = WeakRef(kept); var gone = WeakRef([]);");
    let mut bytes = Vec::new();
    report.write_snapshot(&mut bytes).unwrap();
    let snapshot: serde_json::Value = serde_json::from_slice(&bytes).unwrap();
    let numbers = |name| items(&snapshot[name]).iter().map(|it| it.as_u64().unwrap() as usize);
    let (nodes, edges): (Vec<_>, Vec<_>) = (numbers("nodes").collect(), numbers("edges").collect());
    let targets = |edges: &[usize], kind: &str| -> Vec<&str> {
        let kinds = &snapshot["snapshot"]["meta"]["edge_types"][0];
        let edges = edges.chunks(3).filter(|edge| kinds[edge[0]] == kind);
        edges.map(|edge| snapshot["strings"][nodes[edge[2] + 1]].as_str().unwrap()).collect()
    };
    let of_root = &edges[..3 * nodes[4]];
    assert_eq!(targets(of_root, "shortcut"), ["(globals)", "(locals)", "(host)"]);
    assert_eq!(targets(&edges, "weak"), ["Node"]);
}
