//! Runs the stored `.bc` files, which every release must run as the first one with their format did.
//!
//! When one of these tests fails, mend the VM. Never change or replace a stored file.

mod grammar;
#[path = "../harness/mod.rs"]
mod harness;
mod saved;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use cheney_bytecode::{Instruction, decode, encode, verify};
use cheney_vm::{ErrorKind, Program, Vm};

use crate::harness::{CONFIGURATIONS, Inputs, Outcome, first_difference};

/// Each file's name and CRC-32. More may be added.
const FILES: &[(&str, u32)] = &[
    ("compiled", 0x5d2f_3af3),
    ("globals", 0xc53d_ed08),
    ("instructions", 0x338f_d608),
    ("modules", 0x5372_054a),
    ("sections", 0xf01f_c729),
    ("uncaught", 0xfeb0_6849),
    ("wide", 0x50b7_747c),
];

/// Far more than any of the files uses.
const FUEL: u64 = 100_000;

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/format/1")
}

fn stored(name: &str) -> PathBuf {
    folder().join(format!("{name}.bc"))
}

/// The form of an `.expected` file.
fn transcript(Outcome { status, stdout, stderr }: &Outcome) -> String {
    format!("== stdout\n{stdout}== stderr\n{stderr}== status {status}\n")
}

/// The files in a folder that have an extension, each with its CRC-32.
fn checksums(folder: &Path, extension: &str) -> BTreeSet<(PathBuf, u32)> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths
        .filter(|path| path.extension().is_some_and(|it| it == extension))
        .map(|path| (path.clone(), crc32fast::hash(&fs::read(path).unwrap())))
        .collect()
}

/// Runs a file in every configuration, against the `.expected` file beside it.
fn check(file: &Path) {
    let expected = fs::read_to_string(file.with_extension("expected")).unwrap();
    let expected: Vec<String> = expected.lines().map(str::to_owned).collect();
    for configuration in CONFIGURATIONS.iter().filter(|it| !it.precompiled) {
        let outcome = harness::run(file, configuration, &Inputs::default(), "short").unwrap();
        let name = file.to_string_lossy();
        if let Some(difference) = first_difference(&name, &expected, &transcript(&outcome)) {
            panic!("{}: {difference}", configuration.name);
        }
    }
}

#[test]
fn the_files_are_as_they_were_released() {
    let wanted = FILES.iter().map(|&(name, checksum)| (stored(name), checksum));
    assert_eq!(checksums(&folder(), "bc"), wanted.collect());
}

#[test]
fn each_file_runs_as_it_did_in_every_configuration() {
    FILES.iter().for_each(|(name, _)| check(&stored(name)));
}

#[test]
fn the_file_of_format_2_is_as_it_was_released_and_runs_as_it_did() {
    let folder = folder().with_file_name("2");
    let file = folder.join("additions.bc");
    assert_eq!(checksums(&folder, "bc"), [(file.clone(), 0x7b0c_46c7)].into());
    check(&file);
}

#[test]
fn together_they_execute_every_instruction() {
    let files: Vec<Vec<u8>> =
        FILES.iter().map(|(name, _)| fs::read(stored(name)).unwrap()).collect();
    assert!(!files.iter().any(|file| executes(file, "no_such_instruction")));

    let mut mnemonics = mnemonics();
    assert_eq!(mnemonics.len(), 62, "format 1 can't gain or lose an instruction");
    mnemonics.retain(|mnemonic| !files.iter().any(|file| executes(file, mnemonic)));
    assert!(mnemonics.is_empty(), "no file executes {mnemonics:?}");
}

/// From the manual's table, which the bytecode crate's tests keep equal to its own.
fn mnemonics() -> Vec<&'static str> {
    let manual = include_str!("../../docs/bytecode.md");
    let rows = manual.lines().skip_while(|line| !line.starts_with("| Opcode |")).skip(2);
    let forms = rows.map_while(|row| row.split('`').nth(3));
    forms.filter_map(|form| form.split(' ').next()).collect()
}

/// Makes each such instruction jump to itself, and sees whether the program gets stuck.
fn executes(file: &[u8], mnemonic: &str) -> bool {
    let mut program = decode(file).unwrap().program().clone();
    for function in program.modules.iter_mut().flat_map(|module| &mut module.functions) {
        for (instruction, index) in function.code.iter_mut().zip(0..) {
            if has_mnemonic(*instruction, mnemonic) {
                *instruction = Instruction::Jump(index);
            }
        }
    }
    let program = Program::from_bytes(&encode(&verify(program).unwrap())).unwrap();
    let mut vm = Vm::builder().fuel(FUEL).output(std::io::sink()).build().unwrap();
    vm.run(&program).is_err_and(|error| error.kind() == ErrorKind::OutOfFuel)
}

/// `GetLocal(1)` has `get_local`.
fn has_mnemonic(instruction: Instruction, mnemonic: &str) -> bool {
    let text = format!("{instruction:?}");
    let variant = text.split_once('(').map_or(&*text, |(variant, _)| variant);
    variant.eq_ignore_ascii_case(&mnemonic.replace('_', ""))
}
