//! Formats whole programs in process. Formatting again must change nothing, no comment may be lost,
//! and the instructions must be the same.

#[path = "../differential/generate/mod.rs"]
mod generate;
#[path = "../differential/hot/mod.rs"]
mod hot;
mod scramble;
#[path = "../differential/source.rs"]
mod source;
#[path = "../differential/tree.rs"]
mod tree;

use std::path::{Path, PathBuf};
use std::{env, fs};

use cheney_bytecode::Program;
use cheney_compiler::{Loader, Mode, compile};
use cheney_format::{Error, format};
use cheney_syntax::{lex, normalize, parse};
use walkdir::WalkDir;

const PROJECT: &str = env!("CARGO_MANIFEST_DIR");

/// Every import is an empty module, since only the entry is formatted.
struct EmptyModules;

impl Loader for EmptyModules {
    fn load(&mut self, _name: &str) -> Result<String, String> {
        Ok(String::new())
    }
}

/// The compiled program, without what depends on where things are in the text.
fn instructions(source: &str) -> Option<Program> {
    let mut program =
        compile("entry", source, Mode::Script, &mut EmptyModules).ok()?.program().clone();
    for module in &mut program.modules {
        module.source = None;
        module.functions.iter_mut().for_each(|function| function.positions.clear());
    }
    Some(program)
}

fn comments(source: &str) -> Vec<String> {
    let source = normalize(source);
    lex(&source).0.comments.iter().map(|comment| source[comment.bytes()].to_owned()).collect()
}

/// Returns whether the program compiles.
fn check(name: &str, source: &str) -> bool {
    let formatted = match format(source) {
        Ok(formatted) => formatted,
        Err(Error::Syntax(_)) if !parse(&normalize(source)).problems().is_empty() => return false,
        Err(error) => panic!("{name}: {error}"),
    };
    assert!(format(&formatted).as_ref() == Ok(&formatted), "{name} changes again");
    assert_eq!(comments(&formatted), comments(source), "{name}");
    let expected = instructions(source);
    assert!(instructions(&formatted) == expected, "{name} compiles to other instructions");
    expected.is_some()
}

/// The `.lox` files beneath `root` that are text, outside hidden folders and those of builds.
fn sources(root: &Path) -> Vec<(PathBuf, String)> {
    let walk = WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(|entry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !(name.starts_with('.') || name == "target" || name == "node_modules")
    });
    let paths = walk.map(|entry| entry.unwrap().into_path());
    let paths = paths.filter(|path| path.extension().is_some_and(|extension| extension == "lox"));
    paths.filter_map(|path| Some((path.clone(), fs::read_to_string(path).ok()?))).collect()
}

fn check_folder(root: &Path) -> usize {
    let files = sources(root).into_iter();
    files.filter(|(path, source)| check(&path.to_string_lossy(), source)).count()
}

fn seeds() -> std::ops::Range<u64> {
    0..env::var("CHENEY_SEEDS").map_or(3, |count| count.parse().expect("CHENEY_SEEDS is a count"))
}

#[test]
fn every_program_of_the_project() {
    assert!(check_folder(Path::new(PROJECT)) > 300);
}

#[test]
fn the_folder_of_programs_is_formatted() {
    let programs = sources(&Path::new(PROJECT).join("programs"));
    assert!(!programs.is_empty());
    for (path, source) in programs {
        assert!(format(&source).as_ref() == Ok(&source), "run `vm fmt {}`", path.display());
    }
}

#[test]
fn the_lox_suite() {
    let suite = Path::new(PROJECT).join("../shared/lox-suite");
    // The language tests fail if it should be there and is not.
    if suite.is_dir() {
        assert!(check_folder(&suite) > 100);
    }
}

#[test]
fn generated_programs() {
    for seed in seeds() {
        let mut random = fastrand::Rng::with_seed(seed);
        let plain = source::write(&generate::program(&mut random));
        for source in [plain, hot::program(seed, 2, 1)] {
            assert!(check(&format!("seed {seed}"), &source));
            assert!(check(
                &format!("seed {seed}, scrambled"),
                &scramble::scramble(&source, &mut random)
            ));
        }
    }
}

#[test]
fn programs_with_comments_and_line_breaks_anywhere() {
    let programs = sources(&Path::new(PROJECT).join("programs"));
    for seed in seeds() {
        let mut random = fastrand::Rng::with_seed(seed);
        let (path, source) = random.choice(&programs).unwrap();
        let name = format!("{} with seed {seed}", path.display());
        assert!(check(&name, &scramble::scramble(source, &mut random)));
    }
}
