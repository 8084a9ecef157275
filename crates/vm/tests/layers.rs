//! Inside the crate, each layer uses only those below it. Cargo can't see to that, so this does.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

/// From the lowest up: the paths in each layer, and the words by which code would name it. The
/// last layer has all that is left.
const LAYERS: [(&[&str], &[&str]); 7] = [
    (&["machine/code/", "machine/value/bits.rs"], &[]),
    (
        &["machine/"],
        &[
            "object::",
            "descriptors::",
            "program::",
            "realm::",
            "roots::",
            "stack::",
            "value::{",
            "Val",
        ],
    ),
    (&["machine/load/"], &["load::"]),
    (&["machine/interpreter/", "machine/jit/"], &["interpreter::"]),
    (
        &["machine/census/", "machine/reload/", "machine/saved/", "machine/snapshot.rs"],
        &["census::", "reload::", "saved::", "snapshot::"],
    ),
    (&["library/"], &["library::", "crate::library"]),
    (&[""], &["embed::", "crate::embed", "crate::inspect", "crate::Vm"]),
];

/// These put the machine together from all the layers.
const ASSEMBLY: [&str; 2] = ["machine/mod.rs", "machine/state.rs"];

struct File {
    path: String,
    layer: usize,
    /// Without its comments.
    code: String,
}

fn read_files(root: &Path, folder: &str, files: &mut Vec<File>) {
    for entry in fs::read_dir(root.join(folder)).unwrap().map(Result::unwrap) {
        let path = format!("{folder}{}", entry.file_name().to_str().unwrap());
        if entry.file_type().unwrap().is_dir() {
            read_files(root, &format!("{path}/"), files);
        } else if path.ends_with(".rs") {
            let text = fs::read_to_string(entry.path()).unwrap();
            let code = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
            files.push(File { layer: layer_of(&path), path, code });
        }
    }
}

fn files() -> Vec<File> {
    let mut files = Vec::new();
    read_files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), "", &mut files);
    files
}

/// The layer that lists the longest start of a path.
fn layer_of(path: &str) -> usize {
    let longest = |paths: &[&str]| {
        paths.iter().filter(|start| path.starts_with(**start)).map(|start| start.len()).max()
    };
    (0..LAYERS.len()).max_by_key(|&layer| longest(LAYERS[layer].0)).unwrap()
}

fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// What follows each place where some text starts a word.
fn after<'a>(code: &'a str, text: &'a str) -> impl Iterator<Item = &'a str> {
    let starts = code.match_indices(text).filter(|(at, _)| !code[..*at].ends_with(is_in_name));
    starts.map(|(at, _)| &code[at + text.len()..])
}

fn first_name(code: &str) -> &str {
    code.split(|character| !is_in_name(character)).next().unwrap()
}

#[test]
fn no_layer_imports_a_higher_one() {
    let mut backwards = Vec::new();
    for file in files().iter().filter(|file| !ASSEMBLY.contains(&&*file.path)) {
        let higher = LAYERS[file.layer + 1..].iter().flat_map(|(_, words)| *words);
        let used = higher.filter(|word| after(&file.code, word).next().is_some());
        backwards.extend(used.map(|word| format!("{} uses {word}", file.path)));
    }
    assert_eq!(backwards, [""; 0]);
}

/// A layer adds methods to `Machine`, which a lower one could call with no import.
#[test]
fn no_layer_calls_a_method_of_a_higher_one() {
    let files = files();
    let mut backwards = Vec::new();
    for layer in 0..LAYERS.len() {
        let visible = files.iter().filter(|it| it.layer <= layer || ASSEMBLY.contains(&&*it.path));
        let higher = files.iter().filter(|it| it.layer > layer && it.code.contains("impl Machine"));
        let defined = |file: &'_ File| -> Vec<String> {
            after(&file.code, "fn ").map(|rest| first_name(rest).to_owned()).collect()
        };
        let visible: HashSet<_> = visible.flat_map(defined).collect();
        let hidden: HashSet<_> =
            higher.flat_map(defined).filter(|it| !visible.contains(it)).collect();
        for file in files.iter().filter(|it| it.layer == layer && !ASSEMBLY.contains(&&*it.path)) {
            let uses = after(&file.code, "self.").chain(after(&file.code, "machine."));
            let calls = uses.filter(|rest| rest[first_name(rest).len()..].starts_with('('));
            let called = calls.map(first_name).filter(|&name| hidden.contains(name));
            backwards.extend(called.map(|name| format!("{} calls {name}", file.path)));
        }
    }
    assert_eq!(backwards, [""; 0]);
}
