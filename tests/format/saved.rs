//! Restores the stored states of each format, which every release must go on from.
//!
//! When one of these tests fails, mend the VM. Never change or replace a stored file.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use cheney_vm::{HostObject, Members, Program, Result, Step, Suspend, TaskState, Value, Vm};

use crate::grammar;

/// The stored states of one format.
struct Format {
    version: u32,
    /// Each file's name and CRC-32. More may be added.
    files: &'static [(&'static str, u32)],
    /// The codes that this format brought.
    codes: &'static [(&'static str, &'static [u8])],
}

const FIRST: Format = Format {
    version: 1,
    files: &[
        ("frames", 0xed2b_409a),
        ("host", 0x17a6_bfa1),
        ("modules", 0x4cca_3dd0),
        ("objects", 0xb821_a494),
    ],
    codes: &grammar::CODES,
};

const SECOND: Format = Format {
    version: 2,
    files: &[
        ("finished", 0x0c3e_da00),
        ("host", 0x7ce3_c17c),
        ("job", 0xd641_ec10),
        ("output", 0xbdd4_c905),
        ("pipe", 0x4ea6_515c),
    ],
    codes: &grammar::CODES_OF_FORMAT_2,
};

const FORMATS: [Format; 2] = [FIRST, SECOND];

impl Format {
    fn folder(&self) -> PathBuf {
        Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/format/saved-{}", self.version))
    }

    fn stored(&self, name: &str) -> PathBuf {
        self.folder().join(format!("{name}.state"))
    }
}

#[test]
fn the_files_are_as_they_were_released() {
    for format in FORMATS {
        let wanted = format.files.iter().map(|&(name, checksum)| (format.stored(name), checksum));
        assert_eq!(crate::checksums(&format.folder(), "state"), wanted.collect());
    }
}

#[test]
fn each_program_goes_on_as_it_did_in_every_configuration() {
    for format in FORMATS {
        for (name, _) in format.files.iter().filter(|(name, _)| *name != "host") {
            crate::check(&format.stored(name));
        }
    }
}

#[test]
fn together_they_have_every_code_and_follow_the_manuals_grammar() {
    let (mut found, mut known) = (BTreeSet::new(), BTreeSet::new());
    for format in FORMATS {
        for (name, _) in format.files {
            let file = fs::read(format.stored(name)).unwrap();
            assert_eq!(file[4..8], format.version.to_le_bytes());
            found.extend(grammar::codes_in(&file));
        }
        for &(of, codes) in format.codes {
            known.extend(codes.iter().map(|&code| (of, code)));
        }
        assert_eq!(found, known, "up to format {}", format.version);
    }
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
    let mut vm = builder.restore(fs::File::open(FIRST.stored("host")).unwrap(), register)?;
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

#[test]
fn format_1_gives_way_to_what_the_new_host_registers() -> Result<()> {
    let mut vm = Vm::builder().restore(fs::File::open(FIRST.stored("host")).unwrap(), |vm| {
        register(vm)?;
        vm.register_value("log", ["new"])?;
        vm.register_value_in("world", "seen", [2])
    })?;
    let all = vm.eval("[log, world.seen]")?;
    assert_eq!(vm.show(&all)?, r#"[["new"], [2]]"#);
    Ok(())
}

struct Bus;

impl HostObject for Bus {
    const NAME: &str = "Bus";
    const SLOTS: usize = 2;
}

#[test]
fn a_hosts_state_of_format_2_has_its_slots_its_seed_and_what_reloads_need() -> Result<()> {
    let builder = Vm::builder().gc_stress(1).gc_verify(true).seed(7);
    let mut vm = builder.restore(fs::File::open(SECOND.stored("host")).unwrap(), |vm| {
        vm.register_value("bus", Bus)?;
        vm.register_value("LIMIT", 2)?;
        vm.register_value("ADMINS", ["new"])
    })?;
    let bus = vm.global("bus")?;
    let handler = vm.slot(&bus, 1)?;
    assert_eq!(vm.call::<u32>(&handler, ())?, 42);
    let all = vm.eval("[admins, limit(), log]")?;
    assert_eq!(vm.show(&all)?, r#"[["new"], 2, ["start", "changed"]]"#);
    assert!(vm.optional_global::<Value>("KEY")?.is_none());
    let second = Vm::builder().seed(7).build()?.eval::<f64>("math.random(); math.random()")?;
    assert_eq!(vm.eval::<f64>("math.random()")?, second);

    for (gravity, wanted) in [(10, ""), (20, "gravity")] {
        let program = Program::compile("tuning", &format!("var gravity = {gravity};"))?;
        assert_eq!(vm.reload(&program)?.not_applied().join(", "), wanted);
    }
    Ok(())
}
