//! Asks every question of programs that are cut short, or are of awkward shapes. None may panic or
//! hang, and each place in an answer must be in the text.

use std::path::Path;

use cheney_editor::{NoImports, Position, Span, Workspace};
use walkdir::WalkDir;

use crate::fixture::{end_of, library};

/// One cut in this many is tried, unless `CHENEY_EVERY_CUT` is set.
const SAMPLE: u32 = if cfg!(debug_assertions) { 600 } else { 100 };

fn ask_everything(text: &str, positions: &[Position]) {
    let end = end_of(text);
    let check = |span: Span| assert!(span.start <= span.end && span.end <= end, "{span:?}");
    let mut workspace = Workspace::new(NoImports);
    workspace.open("main.lox", text);
    workspace.symbols("main.lox").unwrap().iter().for_each(|it| check(it.span));
    workspace.format("main.lox").into_iter().flatten().for_each(|edit| check(edit.span));
    let project = workspace.project("main.lox", &[], &library()).unwrap();
    project.diagnostics().iter().for_each(|it| check(it.span));
    for &position in positions {
        let cursor = project.cursor(position);
        assert!(cursor.completions().iter().all(|it| !it.item.name.is_empty()));
        assert!(cursor.signatures().iter().all(|it| it.item.parameters.is_some()));
        cursor.hover().into_iter().for_each(|hover| check(hover.span));
        let renamed = cursor.rename("x").map(|renaming| renaming.changed).unwrap_or_default();
        [cursor.definitions(), cursor.references(true), renamed]
            .concat()
            .iter()
            .for_each(|it| check(it.span));
    }
}

/// Names the cut if a question panics.
struct Cut<'a>(&'a Path, usize);

impl Drop for Cut<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("in the first {} bytes of {}", self.1, self.0.display());
        }
    }
}

#[test]
fn programs_that_are_cut_at_a_token() {
    let is_full = std::env::var_os("CHENEY_EVERY_CUT").is_some();
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let folders =
        ["tests/lox", "programs"].map(|folder| WalkDir::new(root.join(folder)).sort_by_file_name());
    let paths = folders.into_iter().flatten().map(|entry| entry.unwrap().into_path());
    let mut random = fastrand::Rng::with_seed(0);
    let mut cuts = 0;
    for path in paths.filter(|path| path.extension().is_some_and(|it| it == "lox")) {
        let Ok(text) = std::fs::read_to_string(&path) else { continue };
        for token in cheney_syntax::lex(&text).0.list {
            if is_full || random.u32(..SAMPLE) == 0 {
                let prefix = &text[..token.end as usize];
                let _cut = Cut(&path, prefix.len());
                ask_everything(prefix, &[end_of(prefix)]);
                cuts += 1;
            }
        }
    }
    println!("{cuts} cuts");
    assert!(cuts > 100);
}

#[test]
fn long_chains_and_deep_nesting_need_little_stack() {
    let texts = [
        format!("var a; a{}", ".b(a)".repeat(2000)),
        format!("var a; {} a", "if (a or a) a = -a; else ".repeat(1000)),
        format!("{}a", "fun f(a) { class A { m() { [(".repeat(200)),
        String::new(),
    ];
    let far = Position { line: u32::MAX, column: u32::MAX };
    let ask = move || {
        texts.iter().for_each(|text| ask_everything(text, &[Position { line: 0, column: 7 }, far]))
    };
    std::thread::Builder::new().stack_size(512 << 10).spawn(ask).unwrap().join().unwrap();
}
