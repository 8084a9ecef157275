//! Keeps `docs/bytecode.md`, the instructions' descriptions and the code in step.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use super::{assemble_lines, assert_round_trips};
use crate::definition::{Definition, Flow, Operand};
use crate::instruction::DEFINITIONS;
use crate::{assemble, encode};

/// A package has a copy, which cargo made from the link in `manual/`. A checkout may have no links.
static MANUAL: LazyLock<String> = LazyLock::new(|| {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let folder = if root.join("Cargo.toml.orig").exists() { "manual" } else { "../../docs" };
    fs::read_to_string(root.join(folder).join("bytecode.md")).unwrap()
});

fn blocks(language: &str) -> Vec<&'static str> {
    let blocks = MANUAL.split("```").skip(1).step_by(2);
    blocks.filter_map(|block| block.strip_prefix(language)).collect()
}

fn table_row(definition: &Definition) -> String {
    let mut form = definition.mnemonic.to_owned();
    for kind in definition.operands {
        form += &format!(" {kind:?}").replace("Assigned", "").to_lowercase();
    }
    let (opcode, description) = (definition.opcode, definition.description.trim());
    format!("| `{opcode:02x}` | `{form}` | {description} |")
}

#[test]
fn the_table_lists_every_instruction() {
    let lines = MANUAL.lines().skip_while(|line| !line.starts_with("| Opcode |"));
    let listed: Vec<&str> = lines.skip(2).take_while(|line| !line.is_empty()).collect();
    let expected: Vec<String> = DEFINITIONS.iter().map(table_row).collect();
    assert!(listed == expected, "it should be:\n{}", expected.join("\n"));
}

#[test]
fn the_examples_assemble() {
    let examples = blocks("asm");
    assert_eq!(examples.len(), 4);
    for example in examples {
        assert_round_trips(&assemble(example).unwrap());
    }
}

#[test]
fn the_example_file_is_exact() {
    let bytes: Vec<u8> = (blocks("hex")[0].lines())
        .flat_map(|line| line.split(';').next().unwrap().split_whitespace())
        .map(|digits| u8::from_str_radix(digits, 16).unwrap())
        .collect();
    assert_eq!(bytes, encode(&assemble_lines("nil|return").unwrap()));
}

#[test]
fn stack_effects_match_their_pictures() {
    const COUNT: u32 = 5;
    let values = |side: &str| -> u32 {
        let side = side.replace("(key value)...", "keys... values...");
        let size = |word: &str| if word.ends_with("...") { COUNT } else { 1 };
        side.split_whitespace().map(size).sum()
    };
    for definition in DEFINITIONS {
        let instruction = (definition.build)([COUNT; 2]);
        let picture = match definition.flow {
            Flow::Jump => "->",
            _ => definition.description.split('`').nth(1).unwrap(),
        };
        let (before, after) = picture.split_once("->").unwrap();
        // A picture shows the stack after a jump, and may give a result as a formula.
        let extra = match definition.flow {
            Flow::Branch(extra) => extra,
            _ => 0,
        };
        let is_formula = after.contains(['+', '-', '*', '/', '%', '=', '<', '>']);
        let pushes = if is_formula { 1 } else { values(after) - extra };
        let effect = (instruction.pops(), instruction.pushes());
        assert_eq!(effect, (values(before), pushes), "{instruction:?}");
        assert_eq!(
            definition.operands.contains(&Operand::Target),
            matches!(definition.flow, Flow::Jump | Flow::Branch(_))
        );
    }
}
