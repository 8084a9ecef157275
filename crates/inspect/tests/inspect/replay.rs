//! Recorded traces, replayed against the model.

use std::collections::HashSet;

use cheney_inspect::Tracer;
use cheney_vm::{Collector, Vm};
use serde_json::Value;

use crate::model::{Graph, Step, items};
use crate::{json, record};

pub const PROGRAMS: [&str; 7] = [
    "var list; for (var i = 0; i < 30; i = i + 1) { list = Node(i, list); Node(i, list); }",
    "var a = Node(1, nil); a.next = Node(2, Node(3, a)); var b = Node(4, nil); b.next = b; b = nil;",
    "fun tree(n) { if (n == 0) return nil; var left = tree(n - 1); return Node(left, tree(n - 1)); }
     var kept = tree(4); tree(3);",
    "var old = Node(0, nil); for (var i = 0; i < 60; i = i + 1) old.next = Node(i, [old]);",
    "var map = #{}; var items = [];
       for (var i = 0; i < 12; i = i + 1) { map[`key${i}`] = [i]; map[Node(i, nil)] = i; items = [map, items]; }",
    "fun counter() { var list; fun add() { list = Node(1, list); return list; } return add; }
     var add = counter(); for (var i = 0; i < 30; i = i + 1) add();
     var wide = Node(1, 2); wide.a = add(); wide.b = [wide]; wide.c = 3; var bound = wide.init;",
    "fun local() { var node = Node(1, nil); class Holder { get() { return node; } } return Holder(); }
     var holder = local(); for (var i = 0; i < 30; i = i + 1) Node(holder.get(), nil);",
];

fn recorded_steps(collection: &Value) -> Vec<Step> {
    let count = |value: &Value| value.as_u64().unwrap() as usize;
    let step = |it: &Value| {
        (
            it["act"].as_str().unwrap().into(),
            it["object"].as_u64(),
            count(&it["scan"]),
            count(&it["free"]),
        )
    };
    items(&collection["steps"]).iter().map(step).collect()
}

/// Checks the colours at each step, and that each slot holds the object that its step names.
fn check_invariants(collection: &Value) {
    let graph = Graph::of(collection);
    let (mut reached, mut black) = (graph.exempt.clone(), HashSet::new());
    for step in items(&collection["steps"]) {
        let (object, index) =
            (step["object"].as_u64(), |name| step[name].as_u64().unwrap() as usize);
        match step["act"].as_str().unwrap() {
            "copy" => assert!(reached.insert(object.unwrap()), "copied twice: {step}"),
            "keep" => drop(reached.insert(object.unwrap())),
            "advance" => {
                assert!(reached.contains(&object.unwrap()) && black.insert(object.unwrap()))
            }
            "root" => assert_eq!(collection["roots"][index("root")]["target"], step["object"]),
            "field" => {
                let holder =
                    items(&collection["objects"]).iter().find(|it| it["id"] == step["holder"]);
                assert_eq!(holder.unwrap()["fields"][index("field")]["target"], step["object"]);
            }
            _ => {}
        }
        let mut held_by_black = black.iter().flat_map(|object| &graph.edges[object]);
        assert!(held_by_black.all(|it| reached.contains(it)), "black points to white: {step}");
        assert!(index("scan") <= index("free"));
    }
    let last = items(&collection["steps"]).last().unwrap();
    assert_eq!((&last["act"], &last["scan"]), (&"finish".into(), &last["free"]));
    assert!(graph.roots.iter().all(|root| reached.contains(root)));
    assert!(reached.iter().all(|it| black.contains(it) || graph.exempt.contains(it)));
}

#[test]
fn each_step_is_the_one_that_the_model_takes() {
    let mut acts = HashSet::new();
    let mut groups = HashSet::new();
    for source in &PROGRAMS[..6] {
        for collector in [Collector::Semispace, Collector::Generational, Collector::Fixed(16 << 10)]
        {
            for (depth_first, stress) in [(false, 0), (true, 0), (false, 7)] {
                let builder = Vm::builder().collector(collector).gc_stress(stress);
                let builder = builder.depth_first_copying(depth_first);
                let trace = json(&record(builder, Tracer::new("").max_steps(100_000), source));
                assert_eq!(trace["note"], Value::Null, "{source}");
                for collection in items(&trace["collections"]) {
                    let steps = recorded_steps(collection);
                    assert_eq!(steps, Graph::of(collection).collect(depth_first), "{collection}");
                    check_invariants(collection);
                    acts.extend(steps.into_iter().map(|step| step.0));
                    groups.extend(
                        items(&collection["roots"]).iter().map(|it| it["group"].to_string()),
                    );
                }
            }
        }
    }
    assert_eq!(acts.len(), 9, "all but `keep`: {acts:?}");
    assert!(groups.len() >= 3, "{groups:?}");
}

/// The collector comes to a class in the middle of its scan, through an instance's header.
#[test]
fn colours_hold_for_a_class_that_only_its_instance_keeps() {
    let trace = json(&record(crate::semispace(), Tracer::new(""), PROGRAMS[6]));
    let collections = items(&trace["collections"]);
    collections.iter().for_each(check_invariants);
    assert!(items(&collections[0]["objects"]).iter().any(|object| object["class"] == "class"));
}

#[test]
fn colours_hold_for_large_objects() {
    let source = &format!(
        "var items = [{}]; items[0] = Node(1, nil); for (var i = 0; i < 99; i += 1) Node(i, nil);",
        "0, ".repeat(5000)
    );
    let trace = json(&record(Vm::builder().max_memory(2 << 20), Tracer::new(""), source));
    let collections = items(&trace["collections"]);
    collections.iter().for_each(check_invariants);
    let last = collections.last().unwrap();
    let kept = recorded_steps(last).into_iter().find(|step| step.0 == "keep").unwrap();
    assert!(Graph::of(last).large.contains(&kept.1.unwrap()));
}
