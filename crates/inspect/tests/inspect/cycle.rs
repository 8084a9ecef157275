//! Traces of incremental cycles, played back as the page does it.

use std::collections::{BTreeMap, HashSet};

use cheney_inspect::Tracer;
use cheney_vm::{Builder, Collector, Vm};
use serde_json::Value;

use crate::model::{Graph, items};
use crate::replay::PROGRAMS;
use crate::{json, record};

const COUNTING: &str = "var counter = Node(0, Node(1, Node(2, Node(3, nil))));
    for (var i = 0; i < 120; i += 1) { Node(i, nil); counter.value += 1; }";

/// The texts of each object's fields, by its id.
type Contents = BTreeMap<u64, Vec<Value>>;

fn incremental() -> Builder {
    Vm::builder().collector(Collector::Incremental)
}

fn contents(objects: &Value, id: &str) -> Contents {
    let texts = |it: &Value| items(&it["fields"]).iter().map(|it| it["text"].clone()).collect();
    items(objects).iter().map(|it| (it[id].as_u64().unwrap(), texts(it))).collect()
}

/// Checks a step of a cycle, and gives the objects that have replicas after it.
fn play(collection: &Value) -> Vec<u64> {
    let originals = contents(&collection["objects"], "id");
    let mut replicas = contents(&collection["cycle"]["replicas"], "object");
    for step in items(&collection["steps"]) {
        let object = step["object"].as_u64().unwrap_or(0);
        match step["act"].as_str().unwrap() {
            "copy" => assert_eq!(replicas.insert(object, originals[&object].clone()), None),
            "follow" => assert!(replicas.contains_key(&object), "{step}"),
            "replay" => {
                for field in items(&step["replayed"]) {
                    let field = field.as_u64().unwrap() as usize;
                    replicas.get_mut(&object).unwrap()[field] = originals[&object][field].clone();
                }
            }
            "adopt" => {
                let graph = Graph::of(collection);
                let mut held =
                    graph.roots.iter().chain(replicas.keys().flat_map(|it| &graph.edges[it]));
                assert!(held.all(|it| replicas.contains_key(it)), "{collection}");
                assert!(replicas.iter().all(|(id, it)| *it == originals[id]), "{collection}");
                assert_eq!(step["scan"], step["free"]);
            }
            _ => {}
        }
        assert_eq!(step["free"], replicas.len());
    }
    replicas.into_keys().collect()
}

#[test]
fn at_each_flip_the_replicas_equal_their_originals() {
    let mut acts = HashSet::new();
    for source in PROGRAMS[..5].iter().chain([&COUNTING]) {
        let trace = json(&record(incremental(), Tracer::new("").max_steps(100_000), source));
        let mut left = Vec::new();
        for step in items(&trace["collections"]).iter().filter(|it| it["kind"] == "step") {
            let found: Vec<_> =
                contents(&step["cycle"]["replicas"], "object").into_keys().collect();
            assert!(found.is_empty() || found == left, "{step}");
            left = play(step);
            acts.extend(
                items(&step["steps"]).iter().map(|it| it["act"].as_str().unwrap().to_owned()),
            );
        }
    }
    for act in ["resume", "replay", "pause", "adopt", "sweep"] {
        assert!(acts.contains(act), "{act}");
    }
}

#[test]
fn a_write_is_seen_and_replayed_and_ids_last_through_the_flip() {
    let trace = record(incremental(), Tracer::new(""), COUNTING);
    let text = trace.to_text();
    assert!(text.contains("To-space is out of date at Node #4.value."), "{text}");
    assert!(text.contains("Replay a logged write: copy Node #4.value from the original"), "{text}");
    let (_, after) = text.split_once("The roots now name the replicas").unwrap();
    assert!(after.lines().filter(|it| it.contains("counter = ")).all(|it| it.contains("Node #4 ")));
    assert_eq!(record(incremental(), Tracer::new(""), COUNTING).to_text(), text);
}

#[test]
fn a_large_object_gets_its_replica_in_pieces() {
    let source = "var items = List.filled(5000, 0); items[0] = Node(1, nil);
                  for (var i = 0; i < 300; i += 1) items[1] = Node(i, nil);";
    let builder = incremental().max_memory(2 << 20).gc_stress(8);
    let text = record(builder, Tracer::new(""), source).to_text();
    assert!(text.contains("gets a block of its own") && text.contains("Fill in a piece"));
}

#[test]
fn the_first_step_of_a_cycle_makes_a_replica_however_much_is_hidden() {
    let functions: String =
        (0..40).map(|it| format!("fun f{it}() {{ print \"{it}!\"; }}")).collect();
    let trace = json(&record(incremental(), Tracer::new(""), &format!("{functions}{COUNTING}")));
    let has_counter = |it: &&Value| items(&it["roots"]).iter().any(|it| it["name"] == "counter");
    let mut steps = items(&trace["collections"]).iter().filter(has_counter);
    let start = steps.find(|it| it["cycle"]["stage"] == "start").unwrap();
    assert!(!play(start).is_empty(), "{start}");
}

#[test]
fn a_minor_collection_has_the_replicas_that_the_next_step_finds() {
    let trace = json(&record(incremental(), Tracer::new(""), COUNTING));
    let pairs = items(&trace["collections"]).windows(2);
    let resumed: Vec<_> = pairs.filter(|it| it[1]["cycle"]["replicas"][0].is_object()).collect();
    assert!(!resumed.is_empty());
    for pair in resumed {
        assert_eq!(pair[0]["replicas"], pair[1]["cycle"]["replicas"]);
    }
}

#[test]
fn a_replayed_pointer_is_forwarded_by_an_act_of_its_own() {
    let source = "var head = Node(0, Node(1, Node(2, Node(3, nil))));
                  for (var i = 0; i < 60; i += 1) head.value = Node(i, nil);";
    let trace = json(&record(incremental(), Tracer::new(""), source));
    let steps = items(&trace["collections"]).iter().flat_map(|it| items(&it["steps"]).windows(2));
    let replays: Vec<_> = steps.filter(|it| it[0]["act"] == "replay").collect();
    assert!(!replays.is_empty());
    for pair in replays {
        assert!(pair[0]["text"].as_str().unwrap().ends_with("points into from-space."));
        assert_eq!((&pair[1]["act"], &pair[1]["holder"]), (&"repair".into(), &pair[0]["object"]));
    }
}

#[test]
fn a_cycle_never_speaks_of_a_stack_that_it_does_not_use() {
    let trace = json(&record(incremental().depth_first_copying(true), Tracer::new(""), COUNTING));
    for collection in items(&trace["collections"]) {
        let wrong = if collection["kind"] == "step" { "Pop it" } else { "Advance scan" };
        assert!(!collection["steps"].to_string().contains(wrong), "{collection}");
    }
}
