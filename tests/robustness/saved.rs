//! Random bytecode goes on from wherever it is saved, and a damaged state is refused or runs cleanly.

use std::path::Path;
use std::{env, fs};

use cheney_vm::{Builder, Error, ErrorKind, Program, Vm};

use crate::checksum::{HEADER, repaired};
use crate::generate::{Dice, program};
use crate::generated::setting;
use crate::relay;
use crate::states::{mended, programs_in, restore_and_use, sample};

fn refusal(state: &[u8]) -> String {
    let error = Vm::builder().restore(state, |_| Ok(())).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::State, "{error:?}");
    error.message().to_owned()
}

#[test]
fn random_bytecode_is_the_same_when_it_is_saved_on_the_way() {
    let (seeds, stops) = if cfg!(debug_assertions) { (4, 10) } else { (40, 60) };
    let (first, count) = (setting("CHENEY_FIRST_SEED", 0), setting("CHENEY_SEEDS", seeds));
    let stops = (first..first + count).map(|seed| {
        eprintln!("seed {seed}");
        let program = Program::assemble("generated", &program(Dice::new(&[], seed))).unwrap();
        relay::check(&program, 2000, stops, seed as usize).stops
    });
    let stops: usize = stops.sum();
    eprintln!("{stops} stops");
    assert!(stops as u64 > count, "the programs stop too soon to test much");
}

#[test]
fn a_state_cut_at_any_length() {
    let state = sample();
    let last_program = programs_in(&state).pop().expect("it has programs");
    for length in 0..state.len() {
        let message = refusal(&state[..length]);
        assert!(message.contains("truncated"), "cut to {length} bytes: {message}");
        if length > last_program.end && (length % 4 == 0 || !cfg!(debug_assertions)) {
            assert!(!restore_and_use(&repaired(state[..length].to_vec()), 15), "cut to {length}");
        }
    }
}

#[test]
fn a_state_with_any_byte_altered() {
    let (state, is_thorough) = (sample(), env::var_os("CHENEY_EVERY_BYTE").is_some());
    // The fuzzer starts from this.
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("states");
    fs::create_dir_all(&folder).and_then(|()| fs::write(folder.join("sample"), &state)).unwrap();
    assert!((0..16).all(|choice| restore_and_use(&state, choice)));
    let (programs, mut tried, mut accepted) = (programs_in(&state), 0, 0);
    for offset in 0..state.len() {
        let is_in_program = programs.iter().any(|program| program.contains(&offset));
        let changes: Vec<u8> = match (is_thorough, is_in_program, cfg!(debug_assertions)) {
            (true, false, _) => (1..=255).collect(),
            (true, true, _) | (false, false, false) => vec![1, 2, 0x80, 0xff],
            (false, false, true) => vec![[1, 0xff][offset % 2]],
            // Other tests alter programs.
            (false, true, _) => Vec::from_iter((offset % 97 == 0).then_some(1)),
        };
        for change in changes {
            let mut altered = state.clone();
            altered[offset] = altered[offset].wrapping_add(change);
            // Format 2 only adds codes to format 1, so either number gives the same, whole state.
            let names_format_1 = offset == 4 && altered[offset] == 1;
            let is_accepted = restore_and_use(&altered, 15);
            assert_eq!(is_accepted, names_format_1, "byte {offset} plus {change}");
            let choice = offset + usize::from(change);
            let outcome = std::panic::catch_unwind(|| restore_and_use(&mended(altered), choice));
            let is_accepted = outcome.unwrap_or_else(|_| panic!("byte {offset} plus {change}"));
            (tried, accepted) =
                (tried + 1, accepted + usize::from(offset >= HEADER && is_accepted));
        }
    }
    eprintln!("{accepted} of {tried} were accepted, of a state of {} bytes.", state.len());
    assert!(accepted > 100, "only {accepted} states got as far as running");
}

#[test]
fn a_refusal_says_what_is_wrong() {
    let state = sample();
    let altered = |offset: usize, byte| {
        let mut altered = state.clone();
        altered[offset] = byte;
        refusal(&altered)
    };
    assert!(altered(4, 3).contains("format version 3, which is newer than this release reads"));
    assert!(altered(4, 0).contains("damaged: there is no format version 0"));
    assert!(altered(10, 1).contains("damaged: the length in its header is wrong"));
    assert!(altered(state.len() - 1, 9).contains("damaged: its checksum doesn't match"));
    assert!(refusal(b"print 1;").contains("not a saved state"));
    assert!(refusal(&Program::compile("a", "1;").unwrap().to_bytes()).contains("not a saved"));
}

/// A state's own prelude may be any code, and can call the natives that scripts can't name.
#[test]
fn a_forged_prelude_can_do_no_harm() {
    let arguments = "[nil, 0, 7, \"é\", [], [1, 2], loop, regex, regex.findAll(\"aa\").slice(1), [Regex(\"b\").find(\"aaab\")], Fiber(fun () {})]";
    let source = format!(
        "fun misuse() {{
           var loop = [_apply]; loop.push(loop);
           var regex = Regex(\"a\");
           var all = {arguments};
           fun attempt(call) {{ try {{ _apply(call); }} catch {{}} }}
           for (var a in all) {{
             for (var f in [_apply, _close, _sort, _sorted, _hasIterator, _expectVerdict]) attempt([f, a]);
             try {{ Fiber(_apply).resume([str, a]); return \"it started a fiber\"; }} catch {{}}
             for (var b in all) {{
               for (var f in [_sortBy, _sortedBy, _extend, _overwrite, _join, _expectFunction]) attempt([f, a, b]);
               for (var end in [0, 1, 9]) attempt([_copyItems, a, 1, end, b, 1]);
               for (var c in all) for (var f in [_order, _replace, _splice]) attempt([f, a, b, c]);
             }}
           }}
           attempt(List.filled(300, str));
           return \"unharmed\";
         }}"
    );
    let program = Program::compile("library", &source).unwrap().to_bytes();
    let length = [program.len() as u8 | 0x80, (program.len() >> 7) as u8];
    assert!(program.len() < 1 << 14);
    let state = [
        &sample()[..HEADER],
        &[0; 8], // the random state
        &[1],    // one program
        &length,
        &program,
        &[0, 0],                      // with no source; no names
        &[1, 2, 0],                   // one module: that program as a prelude
        &[0, 0, 0, 0, 1],             // no classes, fields, layouts or strings; one object
        &[4, 1, b'f', 1, 0x14, 0, 1], // a global, f: a closure of function 1
        &[0],
    ];
    let mut vm = Vm::builder().restore(&repaired(state.concat())[..], |_| Ok(())).unwrap();
    assert_eq!(vm.eval::<String>("f()").unwrap(), "unharmed");
}

fn integer(value: usize) -> Vec<u8> {
    match value {
        0..0x80 => vec![value as u8],
        _ => [vec![value as u8 | 0x80], integer(value >> 7)].concat(),
    }
}

/// Restores a state that has these parts after its random state.
fn forged(builder: Builder, parts: &[&[u8]]) -> Result<Vm, Error> {
    let state = [&sample()[..HEADER], &[0; 8], &parts.concat()].concat();
    builder.restore(&repaired(state)[..], |_| Ok(()))
}

#[test]
fn the_loaders_own_tables_are_limited() {
    let with_layouts = |count| {
        let class = b"\x00\x01\x00\x00\x05Error\x00\x01\x01\x00\x00";
        let parts = [&class[..], &integer(count), &vec![0; 2 * count], &[0; 3]];
        forged(Vm::builder().max_memory(2 << 20), &parts)
    };
    with_layouts(1000).unwrap();
    assert_eq!(with_layouts(1_000_000).unwrap_err().kind(), ErrorKind::OutOfMemory);
}

#[test]
fn the_preludes_private_functions_have_no_names() {
    let naming = |name: &[u8; 6]| forged(Vm::builder(), &[&[0, 1, 0, 0, 6], name, &[0; 7]]);
    naming(b"_apply").unwrap();
    assert_eq!(naming(b"_merge").unwrap_err().missing_names(), ["_merge"]);
}

#[test]
#[cfg_attr(debug_assertions, ignore = "it hashes gigabytes")]
fn keys_that_share_their_text_take_only_so_much_fuel() {
    const LENGTH: usize = 1 << 20;
    let with_keys = |count| {
        let first = [&[0x10], &integer(LENGTH)[..], &vec![b'a'; LENGTH], &[0]].concat();
        let shorter = |by| [&[0x0f, 0], &integer(LENGTH - by)[..], &[0, 0]].concat();
        let (rest, count) = (Vec::from_iter((1..count).flat_map(shorter)), integer(count));
        let global = b"\x01\x04\x01g\x01\x12";
        forged(Vm::builder().fuel(0), &[&[0; 6], &count, global, &count, &[0], &first, &rest, &[0]])
    };
    assert_eq!(with_keys(100).unwrap().fuel_left(), Some(0));
    assert_eq!(with_keys(100_000).unwrap_err().kind(), ErrorKind::OutOfFuel);
}
