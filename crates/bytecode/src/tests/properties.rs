//! Seeded tests on generated programs and mangled text.

use std::collections::HashSet;

use fastrand::Rng;

use super::{SAMPLE, assert_round_trips, generate};
use crate::instruction::DEFINITIONS;
use crate::{Function, Instruction, assemble, verify};

/// Restates what the VM relies on, slowly and plainly.
fn assert_sound(function: &Function, depths: &[u16]) {
    let depth_at = |index: u32| u32::from(depths[index as usize]);
    assert_eq!(depth_at(0), 1 + u32::from(function.arity));
    for (index, inner) in function.tries.iter().enumerate() {
        assert_eq!(depth_at(inner.handler), inner.depth + 1);
        for outer in &function.tries[index + 1..] {
            let apart = inner.end <= outer.start || outer.end <= inner.start;
            assert!(apart || (outer.start <= inner.start && inner.end <= outer.end));
        }
    }
    for (instruction, index) in function.code.iter().zip(0..) {
        if depth_at(index) == 0 {
            continue;
        }
        let kept = depth_at(index) - instruction.pops();
        assert!(kept >= 1);
        for range in &function.tries {
            assert!(!(range.start..range.end).contains(&index) || kept >= range.depth);
        }
        if instruction.falls_through() {
            assert_eq!(depth_at(index + 1), kept + instruction.pushes());
        }
        use Instruction::*;
        match *instruction {
            GetLocal(slot) | GetCell(slot) | SetCell(slot) => assert!(slot < kept),
            SetLocal(slot) => assert!(0 < slot && slot < kept),
            Jump(to) | JumpIfFalse(to) | JumpIfTrue(to) => assert_eq!(depth_at(to), kept),
            JumpIfFalseOrPop(to) | JumpIfTrueOrPop(to) => assert_eq!(depth_at(to), kept + 1),
            IterNext(to) => assert_eq!(depth_at(to), kept + 4),
            IterNextPair(to) => assert_eq!(depth_at(to), kept + 5),
            _ => assert_eq!(instruction.target(), None),
        }
    }
}

#[test]
fn generated_programs_are_sound_and_round_trip() {
    let mut opcodes = HashSet::new();
    for seed in 0..200 {
        let program = verify(generate::program(&mut Rng::with_seed(seed))).unwrap();
        assert_round_trips(&program);
        for (module_index, module) in program.program().modules.iter().enumerate() {
            for (index, function) in module.functions.iter().enumerate() {
                assert_sound(function, program.depths(module_index, index));
                let code = function.code.iter();
                opcodes.extend(code.map(|instruction| instruction.definition().opcode));
            }
        }
    }
    assert_eq!(opcodes.len(), DEFINITIONS.len());
}

#[test]
fn mangled_text_is_refused_with_a_place_or_round_trips() {
    let alphabet: Vec<char> = "\"\\\n\r ;:.,#@019aLu{}é\u{a0}".chars().collect();
    let mut rng = Rng::with_seed(1);
    let mut accepted = 0;
    for _ in 0..3000 {
        let mut text: Vec<char> = SAMPLE.chars().collect();
        let start = rng.usize(..text.len());
        let end = text.len().min(start + rng.usize(..12));
        let noise = (0..rng.usize(..3)).map(|_| alphabet[rng.usize(..alphabet.len())]);
        text.splice(start..end, noise);
        match assemble(&String::from_iter(text)) {
            Ok(program) => {
                assert_round_trips(&program);
                accepted += 1;
            }
            Err(error) => assert!(error.position().is_some(), "{error}"),
        }
    }
    assert!((100..2900).contains(&accepted), "{accepted}");
}
