//! Random valid bytecode behaves the same in every configuration.

use std::path::Path;
use std::{env, fs, panic};

use cheney_vm::Program;

use crate::generate::{Dice, program};
use crate::outcome::run_everywhere;

pub fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |text| text.parse().expect("it is a whole number"))
}

#[test]
fn every_configuration_agrees() {
    let (first, count) = (setting("CHENEY_FIRST_SEED", 0), setting("CHENEY_SEEDS", 40));
    let (mut failures, mut lively) = (Vec::new(), 0);
    for seed in first..first + count {
        let text = program(Dice::new(&[], seed));
        let outcome = panic::catch_unwind(|| {
            run_everywhere(&Program::assemble("generated", &text).expect("it is valid"))
        });
        match outcome {
            Ok(outcome) if outcome.fuel >= 100 => lively += 1,
            Ok(_) => {}
            Err(_) => {
                let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("seed-{seed}.txt"));
                fs::write(&path, text).expect("the folder is writable");
                eprintln!("Seed {seed} failed. Its program is in {}.", path.display());
                failures.push(seed);
            }
        }
    }
    eprintln!("{lively} of {count} programs used at least 100 units of fuel.");
    assert!(failures.is_empty(), "these seeds failed: {failures:?}");
    assert!(count < 20 || lively > count / 2, "most programs stop too soon to test much");
}
