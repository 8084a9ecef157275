//! Text-to-text tests. Each program in `cases/` must translate to the `.slots` file beside it.
//! `CHENEY_BLESS=1` rewrites those files.

use std::fs;
use std::path::{Path, PathBuf};

use cheney_bytecode::Verified;
use cheney_compiler::{Mode, NoImports, compile, statement_starts};
use cheney_slots::{
    Operation, Operators, Phase, Slot, Stop, WINDOW, disassemble, translate, translate_to_resume,
};

fn cases() -> Vec<(PathBuf, Verified)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let mut cases = Vec::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let text = fs::read_to_string(&path).unwrap();
        let program = match path.extension().and_then(|it| it.to_str()) {
            Some("lox") => compile("case", &text, Mode::Script, &mut NoImports).unwrap(),
            Some("asm") => cheney_bytecode::assemble(&text).unwrap(),
            _ => continue,
        };
        cases.push((path, program));
    }
    assert!(!cases.is_empty());
    cases
}

#[test]
fn each_case_translates_to_its_listing() {
    for (path, program) in cases() {
        let (actual, listing) = (disassemble(&program), path.with_extension("slots"));
        if std::env::var_os("CHENEY_BLESS").is_some() {
            fs::write(&listing, &actual).unwrap();
        }
        let expected = fs::read_to_string(listing).unwrap();
        assert!(actual.lines().eq(expected.lines()), "{path:?} now gives:\n{actual}");
    }
}

#[test]
fn a_frame_at_any_operation_can_go_on_in_another_translation() {
    for (path, program) in cases() {
        for function in 0..program.program().modules[0].functions.len() {
            for (is_defined, operators) in [false, true].into_iter().flat_map(|is_defined| {
                [(is_defined, Operators::Plain), (is_defined, Operators::Overloaded)]
            }) {
                let translate = |is_defined, stops: &[Stop]| {
                    translate_to_resume(
                        &program,
                        0,
                        function,
                        |_| is_defined,
                        operators,
                        stops,
                        &[],
                    )
                };
                let (code, _) = translate(is_defined, &[]);
                let paused = code.iter().map(|(index, _)| code.stopped_before(index));
                let calling = code.iter().filter_map(|(index, _)| code.stopped_in_call(index));
                for frame in paused.chain(calling) {
                    let (_, resumptions) = translate(!is_defined, &[frame.stop]);
                    let slots = frame.values.len() + usize::from(frame.class.is_some());
                    let wanted = resumptions[0].map(|it| it.slots as usize);
                    assert_eq!(wanted, Some(slots), "{path:?}, function {function}: {frame:?}");
                }
            }
        }
    }
}

#[test]
fn no_frame_goes_on_where_none_can_stop() {
    let program = cheney_bytecode::assemble("get_global f \n call 0 \n return \n nil").unwrap();
    let stops = [(0, Phase::Calling), (1, Phase::Returned), (3, Phase::Before), (4, Phase::Before)];
    let stops = stops.map(|(offset, phase)| Stop { offset, phase });
    assert_eq!(
        translate_to_resume(&program, 0, 0, |_| true, Operators::Plain, &stops, &[]).1,
        [None; 4]
    );
}

#[test]
fn only_the_topmost_slots_are_deferred() {
    let locals: String = (0..100).map(|index| format!("var v{index} = {index};")).collect();
    let source = format!("{{ {locals} f(); }}");
    let program = compile("case", &source, Mode::Script, &mut NoImports).unwrap();
    let code = translate(&program, 0, 0, |_| true);
    let (index, _) = code.iter().find(|(_, operation)| operation.call().is_some()).unwrap();
    let site = code.site(index);
    assert_eq!(site.deferred.len(), WINDOW as usize);
    assert!(site.live().eq((0..site.depth - WINDOW).map(Slot)));
}

#[test]
fn each_statement_gets_a_marker_with_nothing_deferred() {
    for (path, program) in cases() {
        let Some(source) = &program.program().modules[0].source else { continue };
        for (function, starts) in statement_starts(source).unwrap().iter().enumerate() {
            let (code, _) =
                translate_to_resume(&program, 0, function, |_| true, Operators::Plain, &[], starts);
            let markers = code.iter().filter(|&(_, operation)| operation == Operation::MARKER);
            let sites = Vec::from_iter(markers.map(|(index, _)| code.site(index)));
            assert!(sites.iter().all(|site| site.deferred.is_empty()), "{path:?}");
            let offsets = sites.iter().map(|site| site.offset);
            assert!(offsets.eq(starts.iter().map(|start| start.instruction)), "{path:?}");
        }
    }
}
