//! What a trace shows, and what it leaves out.

use cheney_inspect::Tracer;
use cheney_vm::Vm;

use crate::model::items;
use crate::{json, record, semispace};

const CHURN: &str = "var list; for (var i = 0; i < 3000; i = i + 1) list = Node([i], list);";

#[test]
fn a_small_program_reads_as_a_lesson() {
    let source = "var a = Node(\"one\", nil);\nNode(2, a);\na.next = a;";
    let expected = "\
small: semispace, breadth-first

Collection 1 (major): the program is ending
  At test.lox:4, in script
  Roots
    a = Node #1  (global)
  Objects
    Node #1 {value: \"one\", next: Node #1}  (from, 24 bytes, line 2)
    Node #2 {value: 2, next: Node #1}  (from, 24 bytes, line 3)
  Step  scan  free
     1     0     0  Flip the spaces. To-space is empty, and scan and free start at its beginning.
     2     0     0  Forward the root a, which refers to Node #1.
     3     0     1  Copy Node #1 to free, and advance free. The copy is grey.
     4     0     1  Leave a broken heart in the original of Node #1, and point the slot at the copy.
     5     0     1  Forward the field Node #1.next, which refers to Node #1.
     6     0     1  Node #1 has been copied already. Follow its broken heart, and point the slot at the copy.
     7     1     1  Advance scan past Node #1, which is now black.
     8     1     1  Finish: scan has met free. The collection copied 1 object, and left 1 object untouched, as garbage.
";
    assert_eq!(record(semispace(), Tracer::new("small"), source).to_text(), expected);
}

#[test]
fn locals_are_named_when_a_program_fails() {
    let source = "fun outer(first) { var second = Node(2, first);
                  var count = 7; return second.missing; }
                  outer(Node(1, nil));";
    let trace = record(semispace(), Tracer::new(""), source);
    assert!(trace.note().unwrap().contains("missing"));
    let text = trace.to_text();
    assert!(text.contains("first = Node #1  (stack, outer())"), "{text}");
    assert!(text.contains("count = 7  (stack, outer())"), "{text}");
    assert!(text.contains("second = Node #2  (stack, outer())"), "{text}");
}

#[test]
fn an_object_keeps_its_id_and_line_as_it_moves() {
    let source = "Node(0, nil);\nvar old = Node(1, nil);\n\
                  for (var i = 0; i < 60; i = i + 1) old.next = Node(i, nil);";
    let trace = json(&record(Vm::builder(), Tracer::new(""), source));
    let collections = items(&trace["collections"]);
    for collection in collections {
        let old = items(&collection["objects"]).iter().find(|it| it["id"] == 2).unwrap();
        assert_eq!((&old["line"], &old["fields"][0]["text"]), (&3.into(), &"1".into()));
    }
    let roots = items(&collections[1]["roots"]);
    assert!(roots.iter().any(|it| it["name"] == "Node #2.next" && it["group"] == "remembered"));
}

#[test]
fn every_run_gives_the_same_trace() {
    let source =
        "var a = [1]; var b = #{}; var c = Node(a, b); var d = [c]; var e = [d]; var f = [];
                  for (var i = 0; i < 40; i = i + 1) b[`key${i}`] = Node(i, e);";
    let run = || record(Vm::builder(), Tracer::new(""), source).to_json();
    let first = run();
    (0..4).for_each(|_| assert_eq!(run(), first));
}

#[test]
fn a_large_run_is_bounded_and_says_so() {
    let trace = record(semispace(), Tracer::new("").max_steps(600), CHURN);
    let (note, data) = (trace.note().unwrap(), json(&trace));
    let (collections, chart) = (items(&data["collections"]), items(&data["chart"]));
    assert_eq!(collections.iter().map(|it| items(&it["steps"]).len()).sum::<usize>(), 600);
    assert_eq!(collections.last().unwrap()["number"], chart.len());
    assert!(note.contains(&format!("steps of {} of", chart.len() - collections.len())), "{note}");
    assert!(note.contains("at most 600 steps") && note.contains("stops after"), "{note}");
    assert!(trace.to_json().len() < 200_000);
}

#[test]
fn a_large_heap_of_garbage_shows_some_of_it() {
    let source = format!("{CHURN} list = nil;");
    let trace = record(semispace(), Tracer::new(""), &source);
    assert!(trace.note().unwrap().ends_with("objects, 50 are shown."));
    assert_eq!(items(&items(&json(&trace)["collections"]).last().unwrap()["objects"]).len(), 50);
}

#[test]
fn the_chart_of_a_long_run_is_thinned() {
    let source = "for (var i = 0; i < 5000; i = i + 1) Node(i, nil);";
    let trace = record(semispace().gc_stress(1), Tracer::new("").max_steps(100), source);
    assert!(trace.note().unwrap().ends_with("The chart shows one collection in 4."));
    let data = json(&trace);
    assert_eq!(data["chart"][1]["collection"], 5);
    let last = items(&data["collections"]).last().unwrap();
    assert_eq!(items(&data["chart"]).last().unwrap()["collection"], last["number"]);
}

#[test]
fn a_scripts_text_stays_data_in_the_page() {
    let attack = "</script><img src=x onerror=alert(1)>/*SCRIPT*/";
    let source = format!("var node = Node(\"{attack}\", nil);");
    let page = record(semispace(), Tracer::new("<!--"), &source).to_html();
    let data = page.split_once("application/json\">").unwrap().1.split_once("</script>").unwrap().0;
    assert!(!data.contains('<'));
    let data: serde_json::Value = serde_json::from_str(data).unwrap();
    assert_eq!(data["collections"][0]["objects"][0]["fields"][0]["text"], format!("\"{attack}\""));
}

/// They would be mostly the tracer's own time.
#[test]
fn the_chart_has_the_bytes_copied_and_no_pauses() {
    let trace = record(semispace(), Tracer::new(""), "var a = Node(1, nil); Node(2, nil);");
    assert!(!trace.to_html().contains("pause_ns"));
    let sample = &json(&trace)["chart"][0];
    assert_eq!(sample["copied"], sample["after"]);
    assert_ne!(sample["copied"], sample["before"]);
}

#[test]
fn strings_are_as_print_shows_them() {
    for text in ["I ❤️ Lox", "שָׁלוֹם", "مَرْحَبًا", "नमस्ते", "สวัสดี", "👩‍👩‍👧", r"C:\new", "it's"]
    {
        let trace = record(semispace(), Tracer::new(""), &format!("var a = \"{text}\";"));
        assert_eq!(json(&trace)["collections"][0]["roots"][0]["text"], format!("\"{text}\""));
    }
    let trace = record(semispace(), Tracer::new(""), r"var a = `1\n2\u{1b}`;");
    assert!(trace.to_text().contains(r#"a = "1\n2\u{1b}""#));
}

#[test]
fn a_string_can_not_change_the_direction_of_what_follows_it() {
    for code in ["202a", "202d", "202e", "2066", "2067", "2069", "2028"] {
        let source = format!("var a = `x\\u{{{code}}}y`; throw a;");
        let text = record(semispace(), Tracer::new(""), &source).to_text();
        assert!(text.contains(&format!("a = \"x\\u{{{code}}}y\"")) && text.is_ascii(), "{text}");
    }
}

#[test]
fn each_collection_says_where_the_program_was() {
    let source = "fun tidy() {\n  gc.collect();\n}\n[1].map(fun (it) => tidy());\nnil.field;";
    let trace = json(&record(semispace(), Tracer::new("").small_heap(false), source));
    let places: Vec<_> = items(&trace["collections"]).iter().map(|it| &it["place"]).collect();
    let place = |line: u32, frame: &str, source: &str| serde_json::json!({"file": "test.lox", "line": line, "frame": frame, "source": source});
    assert_eq!(places, [&place(3, "tidy()", "gc.collect();"), &place(6, "script", "nil.field;")]);
}

#[test]
fn the_note_says_where_the_program_stopped() {
    let trace = record(semispace(), Tracer::new(""), "var a = 1;\nthrow \"No.\";");
    assert_eq!(trace.note(), Some("The program stopped early: No. (test.lox:3)"));
}

#[test]
fn a_remembered_slot_names_its_field_however_late_that_is() {
    let source = "var old = List.filled(600, nil); gc.collect(); old[599] = Node(1, nil);
                  for (var i = 0; i < 999; i += 1) Node(i, nil);";
    let trace = json(&record(Vm::builder(), Tracer::new(""), source));
    let (collection, root) = items(&trace["collections"])
        .iter()
        .flat_map(|it| items(&it["roots"]).iter().map(move |root| (it, root)))
        .find(|(_, root)| root["name"].as_str().unwrap().ends_with("[599]"))
        .unwrap();
    let holder = items(&collection["objects"]).iter().find(|it| it["id"] == root["holder"]);
    let field = &holder.unwrap()["fields"][root["field"].as_u64().unwrap() as usize];
    assert_eq!((&field["name"], &field["target"]), (&"[599]".into(), &root["target"]));
}

#[test]
fn a_trace_says_why_it_skips_collections() {
    let why = |steps| {
        json(&record(semispace(), Tracer::new("").max_steps(steps), CHURN))["unrecorded"]
            .to_string()
    };
    assert!(why(600).contains("the steps passed half of the 600"));
    assert!(why(100_000).contains("the heap held over 1000 objects"));
}
