//! A real `.bc` file that is cut or altered is refused, or runs cleanly.

use cheney_vm::{ErrorKind, Program};

use crate::checksum::{HEADER, repaired};
use crate::outcome::run;

const SOURCES: [&str; 2] = [
    r#"class A { init(x) { this.x = x; } get() { return this.x; } }
       class B < A { get() { return super.get() + 1; } }
       fun counter() { var n = 0; return fun () => n += 1; }
       var next = counter();
       for (var i = 0; i < 3; i += 1) print `${B(i).get()} ${next()}`;"#,
    r#"var xs = [1, 2];
       var m = #{"a": xs};
       var f = Fiber(fun () { for (var k, v in m) yield(v[0] * 2); });
       for (var x in f) xs[1] = x;
       try { try { throw xs; } finally { print -xs[1]; } } catch (e) { print e or nil; }"#,
];

fn files() -> impl Iterator<Item = Vec<u8>> {
    SOURCES.iter().map(|source| {
        let program = Program::compile("sample", source).expect("it compiles");
        assert_eq!(run(&program, |builder| builder).error_kind(), None);
        program.to_bytes()
    })
}

/// Tells whether the file was accepted.
fn load_and_run(file: &[u8]) -> bool {
    let program = match Program::from_bytes(file) {
        Ok(program) => program,
        Err(error) => {
            assert_eq!(error.kind(), ErrorKind::Bytecode);
            return false;
        }
    };
    let plain = run(&program, |builder| builder.fuel(200).fusion(false).caches(false));
    assert_eq!(run(&program, |builder| builder.fuel(200).gc_stress(3).gc_verify(true)), plain);
    true
}

#[test]
fn a_file_cut_at_any_length() {
    for file in files() {
        for length in 0..file.len() {
            assert!(!load_and_run(&file[..length]), "cut to {length} bytes");
            load_and_run(&repaired(file[..length].to_vec()));
        }
    }
}

#[test]
fn a_file_with_any_byte_altered() {
    let changes: Vec<u8> = match std::env::var_os("CHENEY_EVERY_BYTE") {
        Some(_) => (1..=255).collect(),
        None => vec![1, 0x80, 0xff],
    };
    for file in files() {
        let mut accepted = 0;
        for (offset, change) in
            (0..file.len()).flat_map(|at| changes.iter().map(move |it| (at, it)))
        {
            let mut altered = file.clone();
            altered[offset] = altered[offset].wrapping_add(*change);
            assert!(!load_and_run(&altered), "byte {offset} plus {change} went unnoticed");
            accepted += usize::from(offset >= HEADER && load_and_run(&repaired(altered)));
        }
        assert!(accepted > 100, "only {accepted} files got as far as running");
    }
}
