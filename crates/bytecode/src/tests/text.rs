//! Listings, handwritten text and mistakes in it.

use super::{SAMPLE, assemble_lines, assert_refused, assert_round_trips};
use crate::Instruction::{Closure, GetGlobal, Jump, Nil, Number, Return};
use crate::{MAX_NAME, Position, assemble, disassemble, encode};

#[test]
fn a_listing_reads_back_as_itself() {
    let program = assemble(SAMPLE).unwrap();
    assert!(disassemble(&program).lines().eq(SAMPLE.lines()), "{}", disassemble(&program));
    assert_round_trips(&program);
}

#[test]
fn handwritten_text_needs_no_tables_and_no_order() {
    let program = assemble_lines(
        ".function f.2 arity 1 ; first, yet not function 0|return\
         |.script|start: again: number 2|number 2.0|get_global x|get_global \"x\"\
         |closure f.2|jump end|end:|  return;done",
    )
    .unwrap();
    let module = &program.program().modules[0];
    assert_eq!(&*module.name, "main");
    assert_eq!(module.numbers, [2.0]);
    assert_eq!(module.strings, ["".into(), "f".into(), "x".into()]);
    let (number, global) = (Number(0), GetGlobal(2));
    assert_eq!(
        module.functions[0].code,
        [number, number, global, global, Closure(1, 0), Jump(6), Return]
    );
    assert_eq!(module.functions[0].positions, []);
}

#[test]
fn a_position_lasts_until_the_next() {
    let program = assemble_lines("nil|nil @2:3|nil|return @4:1").unwrap();
    let positions = program.program().modules[0].functions[0].positions.iter();
    let lines: Vec<u32> = positions.map(|position| position.line).collect();
    assert_eq!(lines, [2, 2, 2, 4]);
}

#[test]
fn byte_order_marks_line_endings_tabs_and_commas_make_no_difference() {
    let clean = encode(&assemble(SAMPLE).unwrap());
    for text in [
        format!("\u{feff}{}", SAMPLE.replace('\n', "\r\n")),
        SAMPLE.replace("    ", "\t").replace("Point 1", "Point, 1"),
    ] {
        assert_eq!(encode(&assemble(&text).unwrap()), clean);
    }
}

#[test]
fn reads_escapes() {
    let program = assemble(concat!(r#"string "; \t\r\0\u{1F600}\\" ; ""#, "\nreturn")).unwrap();
    assert_eq!(&*program.program().modules[0].strings[1], "; \t\r\0😀\\");
}

#[test]
fn a_long_string_is_listed_once() {
    let long = "x".repeat(MAX_NAME);
    let uses = "get_global #0|pop|closure f|pop|".repeat(1000);
    let text = format!(".strings \"{long}\"|{uses}nil|return|.function f name #0|nil|return");
    let program = assemble_lines(&text).unwrap();
    assert_eq!(disassemble(&program).matches(&long).count(), 1);
    assert_round_trips(&program);
}

#[test]
fn mistakes_get_a_cause_and_a_place() {
    for (text, line, column, cause) in [
        ("; nothing", 1, 1, "no instructions"),
        ("nil|  ad", 2, 3, "Unknown instruction \"ad\""),
        (".fun f", 1, 1, "Unknown directive \".fun\""),
        ("jump nowhere", 1, 6, "Unknown label \"nowhere\""),
        ("a: nil|.function f|jump a", 3, 6, "Unknown label"),
        ("closure f", 1, 9, "Unknown function"),
        ("class C", 1, 7, "Unknown class"),
        ("nil|.class C methods m", 2, 18, "Unknown method"),
        ("import \"x\"", 1, 8, "Unknown module"),
        ("a:|a: nil", 2, 1, "already a label"),
        (".function f|.method f", 2, 9, "already a function"),
        (".function \"f\"", 1, 11, "an unquoted identifier"),
        ("nil|.script", 2, 1, "already has a script"),
        ("|.function f|nil", 2, 1, "no .script"),
        (".script arity 1", 1, 9, "Expected 'name'"),
        (".script name a name b", 1, 16, "given twice"),
        ("call", 1, 5, "Expected a whole number"),
        ("call 256", 1, 6, "from 0 to 255"),
        ("get_local -1", 1, 11, "found \"-1\""),
        ("number one", 1, 8, "Expected a number"),
        ("string “a”", 1, 8, "straight double quotes"),
        ("get_global a-b", 1, 12, "Expected a name"),
        ("string \"é\" nil", 1, 12, "the end of the line"),
        ("string \"a\\\"", 1, 8, "Unterminated string"),
        ("string \"\\q\"", 1, 8, "Invalid escape"),
        ("string \"\\u{d800}\"", 1, 8, "Invalid escape"),
        ("nil @3", 1, 5, "a position such as"),
        ("a: nil|.try a", 2, 6, "Expected 'from'"),
        ("a: nil|.try from a to a depth 1 a", 2, 26, "'finally' or"),
        ("a: nil|.try from a to a depth 1 catch a", 2, 6, "is empty"),
        ("nil|return|.class C name #7", 3, 1, "string 7 is out"),
        ("nil|return|.module \"b\"|nil|a: add", 5, 4, "underflow"),
    ] {
        let error = assert_refused(assemble_lines(text), cause);
        assert_eq!(error.position(), Some(Position { line, column }), "{text}");
    }
}

#[test]
fn retargets_only_jumps() {
    assert_eq!(Jump(1).with_target(7), Jump(7));
    assert_eq!(Jump(7).target(), Some(7));
    for other in [Nil, Closure(1, 2)] {
        assert_eq!((other.with_target(7), other.target()), (other, None));
    }
}

#[test]
fn lines_may_end_in_a_bare_carriage_return() {
    assert_eq!(
        encode(&assemble(&SAMPLE.replace('\n', "\r")).unwrap()),
        encode(&assemble(SAMPLE).unwrap())
    );
}
