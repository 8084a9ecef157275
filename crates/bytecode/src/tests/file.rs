//! Sound, truncated, damaged and newer files.

use super::{SAMPLE, assemble_lines, assert_refused, assert_round_trips};
use crate::{MAGIC, assemble, decode, encode, is_bytecode, verify};

const HEADER_SIZE: usize = 20;

fn sample() -> Vec<u8> {
    encode(&assemble(SAMPLE).unwrap())
}

/// A file with a correct header, made as the manual says.
fn sealed(sections: &[u8]) -> Vec<u8> {
    let mut file = b"\x89Lox\x01\0\0\0".to_vec();
    file.extend((sections.len() as u64).to_le_bytes());
    file.extend(crc32fast::hash(sections).to_le_bytes());
    file.extend(sections);
    file
}

fn smallest_module() -> Vec<u8> {
    encode(&assemble_lines("nil|return").unwrap())[HEADER_SIZE..].to_vec()
}

#[test]
fn tells_bytecode_from_text() {
    assert!(is_bytecode(&sample()) && is_bytecode(&MAGIC[..1]));
    assert!(String::from_utf8(MAGIC[..1].to_vec()).is_err());
    for text in [&b""[..], b"print 1;", b"\xef\xbb\xbf", b"\x89PNG"] {
        assert!(!is_bytecode(text));
        assert_refused(decode(text), "not a bytecode file");
    }
}

#[test]
fn leaves_the_source_out() {
    let mut program = assemble(SAMPLE).unwrap().program().clone();
    program.modules[0].source = Some("secret".into());
    assert_eq!(encode(&verify(program).unwrap()), sample());
}

#[test]
fn every_truncation_is_called_one() {
    let file = sample();
    for length in 1..file.len() {
        assert_refused(decode(&file[..length]), "is truncated");
    }
}

#[test]
fn every_altered_byte_is_noticed() {
    let file = sample();
    for (index, bit) in (0..file.len()).flat_map(|index| (0..8).map(move |bit| (index, bit))) {
        let mut altered = file.clone();
        altered[index] ^= 1 << bit;
        let cause = match (index, bit) {
            (0..4, _) => "not a bytecode file",
            (4, 0) => "is damaged",
            (4..8, _) => "newer than this release reads",
            _ => "is damaged",
        };
        assert_refused(decode(&altered), cause);
    }
    assert_refused(decode(&[&file[..], b"\n"].concat()), "is damaged");
}

#[test]
fn a_newer_version_is_named_whatever_follows_it() {
    assert_refused(decode(b"\x89Lox\x03\0\0\0"), "format version 3");
}

#[test]
fn only_a_program_that_needs_format_2_has_it() {
    assert_eq!(sample()[4], 1);
    for (text, cause) in [
        (
            "nil|return|.function f arity 1 shorter g|return|.function g|nil|return",
            "0x02 is unknown",
        ),
        (".try from a to b depth 1 match b|a: nil|return|b: rethrow", "its contents need 2"),
    ] {
        let program = assemble_lines(text).unwrap();
        assert_round_trips(&program);
        let mut file = encode(&program);
        assert_eq!(file[4], 2);
        file[4] = 1;
        assert_refused(decode(&file), cause);
    }
}

#[test]
fn with_a_repaired_header_every_change_is_refused_or_sound() {
    let sections = &sample()[HEADER_SIZE..];
    let (mut accepted, mut refused) = (0, 0);
    let mut check = |sections: &[u8], thoroughly: bool| match decode(&sealed(sections)) {
        Ok(program) => {
            accepted += 1;
            if thoroughly {
                assert_round_trips(&program);
            }
        }
        Err(_) => refused += 1,
    };
    for index in 0..sections.len() {
        check(&sections[..index], true);
        let mut altered = sections.to_vec();
        for difference in 1..=u8::MAX {
            altered[index] = sections[index] ^ difference;
            check(&altered, difference.is_power_of_two());
        }
    }
    assert!(accepted > 1000 && refused > 1000, "{accepted}, {refused}");
}

#[test]
fn skips_only_skippable_sections() {
    let module = smallest_module();
    let extra = [0xc0, 3, 1, 2, 3];
    let program = decode(&sealed(&[&extra, &module[..], &extra].concat())).unwrap();
    assert_eq!(encode(&program), sealed(&module));
    let file = sealed(&[&module[..], &[0x02, 0]].concat());
    assert_refused(decode(&file), "section 0x02 is unknown");
}

#[test]
fn accepts_padded_integers() {
    let module = smallest_module();
    let padded = [&[1, module[1] | 0x80, 0x80, 0], &module[2..]].concat();
    assert_eq!(encode(&decode(&sealed(&padded)).unwrap()), sealed(&module));
}

#[test]
fn names_what_is_wrong_with_a_section() {
    let module = smallest_module();
    let after_module = |bytes: &[u8]| [&module, bytes].concat();
    let in_module = |bytes: &[u8]| [&[1, bytes.len() as u8], bytes].concat();
    for (sections, cause) in [
        (vec![0x81, 0], "out of place"),
        (after_module(&[0x81, 1, 0, 0x81, 1, 0]), "out of place"),
        (after_module(&[0x81, 2, 0, 0]), "stop short"),
        (after_module(&[0x82, 1, 0]), "ends too early"),
        (in_module(&[1, 0xff]), "not UTF-8"),
        (in_module(&[0x80; 10]), "too long"),
        (in_module(&[0, 0xff, 0xff, 0xff, 0x7f]), "count of 268435455"),
        (in_module(&[0, 0, 0, 1, 0x80, 0x80, 0x80, 0x80, 0x10]), "too large"),
        (in_module(&[0, 0, 0, 1, 0, 3]), "3 is not a kind of function"),
        (in_module(&[0, 0, 0, 1, 0, 0, 0, 0, 1, 0xff]), "opcode 0xff"),
    ] {
        let error = assert_refused(decode(&sealed(&sections)), cause);
        assert!(error.message().contains("is malformed"), "{error}");
    }
    for sections in [&[][..], &[0xc0, 0]] {
        assert_refused(decode(&sealed(sections)), "no module");
    }
}
