//! Names that are long, or that hold what no identifier can.

use cheney_inspect::{HeapReport, Trace, Tracer};
use cheney_vm::Program;

use crate::semispace;

/// Uses the name, which is in the text form's quotes, for every kind of thing. Then throws it.
fn inspect(name: &str) -> (Trace, HeapReport) {
    let text = ".module NAME
        .class C name NAME
        closure f \n dup \n define_global NAME \n call 0 \n return
        .function f name NAME
        .variable NAME slot 1 from start to end
        class C @1:1 \n call 0
        start: dup \n dup \n set_property NAME \n string NAME \n throw
        end:";
    let program = Program::assemble("names", &text.replace("NAME", name)).unwrap();
    let (_, trace) = Tracer::new("").run(&mut semispace().build().unwrap(), &program);
    let mut vm = semispace().build().unwrap();
    (trace, HeapReport::at_end_of(&mut vm, |vm| vm.run(&program)).1)
}

#[test]
fn a_long_name_is_cut_but_still_found() {
    let name = "é".repeat(2000);
    let (trace, report) = inspect(&format!("\"{name}\""));
    let cut = format!("{}…", "é".repeat(100));
    assert!(trace.to_text().contains(&format!("Forward the field {cut} #1.{cut}, which")));
    assert!(!trace.to_text().contains(&name));
    assert_eq!(report.why(&name).unwrap().expression(), cut);
}

#[test]
fn control_characters_are_escaped() {
    let (trace, report) = inspect(r#""a\n\u{1b}[2Jb""#);
    let path = report.why("a\n\u{1b}[2Jb").unwrap();
    for text in [trace.to_text(), report.to_string(), path.to_string()] {
        assert!(text.contains(r"a\n\u{1b}[2Jb") && !text.contains('\u{1b}'), "{text}");
    }
}

#[test]
fn markup_in_a_name_stays_text() {
    let name = r#"</script>"\/*DATA*/"#;
    let (trace, report) = inspect(&format!("{name:?}"));
    assert_eq!(trace.to_html().matches("</script>").count(), 2);
    assert_eq!(crate::json(&trace)["collections"][0]["objects"][0]["class"], name);

    let mut snapshot = Vec::new();
    report.write_snapshot(&mut snapshot).unwrap();
    let snapshot: serde_json::Value = serde_json::from_slice(&snapshot).unwrap();
    assert!(crate::model::items(&snapshot["strings"]).contains(&name.into()));
}
