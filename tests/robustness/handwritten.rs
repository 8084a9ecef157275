//! Bytecode with a known result, where the VM's short cuts are most easily misled.

use std::fmt::Write;

use cheney_vm::Program;

use crate::outcome::run_everywhere;

fn output_of(text: &str) -> String {
    let outcome = run_everywhere(&Program::assemble("handwritten", text).expect("it is valid"));
    assert_eq!(outcome.error_kind(), None, "{:?}", outcome.result);
    outcome.output.replace('\n', " ")
}

#[test]
fn a_store_that_never_runs_is_no_part_of_building_an_instance() {
    let text = "
        .class C methods C.init
        .method C.init
            .try from start to end depth 1 catch caught
        start:
            get_local 0 \n number 1 \n set_property a \n pop
            get_local 0 \n number 2 \n set_property a \n pop
            get_local 0
        end:
            return
        caught:
            get_local 0 \n number 3 \n set_property b \n return
        .script
            class C
            get_global range \n number 3 \n call 1 \n iter_start \n jump test
        body:
            get_local 1 \n call 0 \n get_property a \n print \n pop
        test:
            iter_next body
            nil \n return";
    assert_eq!(output_of(text), "2 2 2 ");
}

#[test]
fn the_innermost_range_takes_an_error() {
    // There is a throw at each label, and each handler prints the index of its range.
    let ranges = [(0, 1), (2, 3), (2, 3), (3, 4), (2, 5), (0, 6), (7, 8), (6, 8), (0, 9)];
    for (place, expected) in [0, 5, 1, 3, 4, 5, 7, 6, 8].into_iter().enumerate() {
        let mut text = format!(".script \n jump at{place}\n");
        for label in 0..10 {
            writeln!(text, "at{label}: nil \n throw").unwrap();
        }
        for (index, (start, end)) in ranges.into_iter().enumerate() {
            writeln!(text, ".try from at{start} to at{end} depth 1 catch caught{index}").unwrap();
            writeln!(text, "caught{index}: number {index} \n print \n return").unwrap();
        }
        assert_eq!(output_of(&text), format!("{expected} "), "thrown at {place}");
    }
}

#[test]
fn no_field_can_pass_for_an_origin() {
    let text = r#"
        .class C methods C.init
        .method C.init
            get_local 0 \n number 1 \n set_property "<origin>" \n pop \n get_local 0 \n return
        .script
            class C \n call 0 \n return"#;
    let program =
        Program::assemble("handwritten", &text.replace("\\n", "\n")).expect("it is valid");
    let (_, message) = run_everywhere(&program).result.unwrap_err();
    assert!(message.starts_with("A field can't be named '<origin>'."), "{message}");
}

#[test]
fn a_field_is_visible_whatever_its_name() {
    let text = r#"
        .class C methods C.init
        .method C.init
            get_local 0 \n number 1 \n set_property "<dictionary>" \n pop \n get_local 0 \n return
        .script
            get_global fields \n class C \n call 0 \n call 1 \n print \n nil \n return"#;
    assert_eq!(output_of(&text.replace("\\n", "\n")), r#"#{"<dictionary>": 1} "#);
}
