//! Restores the stored states of format 1, which every release must go on from.
//!
//! When one of these tests fails, mend the VM. Never change or replace a stored file.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use cheney_vm::{HostObject, Members, Program, Result, Step, Suspend, TaskState, Value, Vm};

use crate::grammar;

/// Each file's name and CRC-32. More may be added.
const FILES: &[(&str, u32)] = &[
    ("frames", 0xed2b_409a),
    ("host", 0x17a6_bfa1),
    ("modules", 0x4cca_3dd0),
    ("objects", 0xb821_a494),
];

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/format/saved-1")
}

fn stored(name: &str) -> PathBuf {
    folder().join(format!("{name}.state"))
}

#[test]
fn the_files_are_as_they_were_released() {
    let wanted = FILES.iter().map(|&(name, checksum)| (stored(name), checksum));
    assert_eq!(crate::checksums(&folder(), "state"), wanted.collect());
}

#[test]
fn each_program_goes_on_as_it_did_in_every_configuration() {
    FILES
        .iter()
        .filter(|(name, _)| *name != "host")
        .for_each(|(name, _)| crate::check(&stored(name)));
}

#[test]
fn together_they_have_every_code_and_follow_the_manuals_grammar() {
    let files = FILES.iter().map(|(name, _)| fs::read(stored(name)).unwrap());
    let found: BTreeSet<_> = files.flat_map(|file| grammar::codes_in(&file)).collect();
    let all =
        grammar::CODES.iter().flat_map(|(of, codes)| codes.iter().map(move |&code| (*of, code)));
    assert_eq!(found, all.collect());
}

struct Pet(String);

impl HostObject for Pet {
    const NAME: &str = "Pet";
    const SLOTS: usize = 1;

    fn define(members: &mut Members<Self>) {
        members.method("name", |pet: &Pet| pet.0.clone());
        members.saving(|_| Err("unused".into()), |name| Ok(Pet(str::from_utf8(name)?.into())));
    }
}

fn register(vm: &mut Vm) -> Result<()> {
    vm.register("ask", || Suspend::new(()))?;
    vm.register("each", |_: Value| ())?;
    vm.register("loose", || "loose")?;
    vm.register_in("world", "size", || 12)?;
    vm.register_type::<Pet>()
}

/// Runs a task to its end, and answers each question with 5.
fn finish(vm: &mut Vm, name: &str) -> Result<String> {
    let task = vm.kept_task(name)?;
    loop {
        let step = match vm.task_state(&task)? {
            TaskState::Suspended => vm.answer(&task, 5, 1000)?,
            _ => vm.resume(&task, 1000)?,
        };
        if let Step::Done(result) = step {
            return vm.show(&result);
        }
    }
}

#[test]
fn a_hosts_state_goes_on_and_takes_a_patch() -> Result<()> {
    let builder = Vm::builder().gc_stress(1).gc_verify(true).fuel(10_000);
    let mut vm = builder.restore(fs::File::open(stored("host")).unwrap(), register)?;
    let pet = vm.kept("pet")?;
    assert_eq!(vm.slot::<[String; 1]>(&pet, 0)?, ["a bone"]);
    let all = vm.eval(
        "[held.slice(0, 3).map(fun (f) => f()), held[3] == world, log, log[1] == world.seen,
          classOf(point), point.x, rules.limit, rules.version(), math.random()]",
    )?;
    let wanted =
        r#"[[12, "loose", "Rex"], true, ["start", [1]], true, Point, 3, 1, 2, 0.3898297483912715]"#;
    assert_eq!(vm.show(&all)?, wanted);

    let ends = [
        ("old hit", "21"),
        ("new hit", "22"),
        ("nested", "5"),
        ("native", "5"),
        ("returned", "AB"),
    ];
    for (name, wanted) in ends {
        assert_eq!(finish(&mut vm, name)?, wanted, "{name}");
    }
    assert!(finish(&mut vm, "ended").is_err());
    for fuel in 0..14 {
        assert_eq!(finish(&mut vm, &format!("walk {fuel}"))?, "3");
    }

    let reload = vm.reload(&Program::compile("game", "class Base { points() { return 3; } }")?)?;
    assert_eq!(reload.changed(), ["Base.points"]);
    assert_eq!(vm.eval::<u32>("hero.points()")?, 3);
    Ok(())
}
