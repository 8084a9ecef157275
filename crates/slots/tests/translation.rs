//! Text-to-text tests. Each program in `cases/` must translate to the `.slots` file beside it.
//! `CHENEY_BLESS=1` rewrites those files.

use std::fs;
use std::path::Path;

use cheney_compiler::{Mode, NoImports, compile};
use cheney_slots::{Slot, WINDOW, disassemble, translate};

#[test]
fn each_case_translates_to_its_listing() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let mut cases = 0;
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let text = fs::read_to_string(&path).unwrap();
        let program = match path.extension().and_then(|it| it.to_str()) {
            Some("lox") => compile("case", &text, Mode::Script, &mut NoImports).unwrap(),
            Some("asm") => cheney_bytecode::assemble(&text).unwrap(),
            _ => continue,
        };
        let (actual, listing) = (disassemble(&program), path.with_extension("slots"));
        if std::env::var_os("CHENEY_BLESS").is_some() {
            fs::write(&listing, &actual).unwrap();
        }
        let expected = fs::read_to_string(listing).unwrap();
        assert!(actual.lines().eq(expected.lines()), "{path:?} now gives:\n{actual}");
        cases += 1;
    }
    assert!(cases > 0);
}

#[test]
fn only_the_topmost_slots_are_put_off() {
    let locals: String = (0..100).map(|index| format!("var v{index} = {index};")).collect();
    let source = format!("{{ {locals} f(); }}");
    let program = compile("case", &source, Mode::Script, &mut NoImports).unwrap();
    let code = translate(&program, 0, 0, |_| true);
    let (index, _) = code.iter().find(|(_, operation)| operation.call().is_some()).unwrap();
    let site = code.site(index);
    assert_eq!(site.put_off.len(), WINDOW as usize);
    assert!(site.live().eq((0..site.depth - WINDOW).map(Slot)));
}
