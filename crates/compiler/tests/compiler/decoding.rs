//! Encodings and line endings.

use cheney_compiler::decode;

use crate::{module, place};

const CLEAN: &str = "#!/usr/bin/env vm\nvar été = \"a\n😀\";\nprint `b\nc`;\n";

#[test]
fn every_way_of_saving_compiles_alike() {
    let marked = format!("\u{feff}{}", CLEAN.replace('\n', "\r\n"));
    let little = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
    assert_eq!(module(&marked), module(CLEAN));
    for bytes in [CLEAN.into(), marked.into_bytes(), little, big] {
        assert_eq!(module(&decode("a.lox", &bytes).unwrap()), module(CLEAN));
    }
    assert_eq!(module(CLEAN).source.as_deref(), Some(CLEAN));
}

#[test]
fn bad_bytes_are_named_and_placed() {
    for (bytes, cause, line, column) in [
        (&b"a;\r\n\"\xef\xbf\xbd caf\xe9\";"[..], "UTF-8: can't decode 0xE9.", 2, 7),
        (b"\xef\xbb\xbfab\xf0\x9f", "UTF-8: can't decode 0xF0 0x9F.", 1, 3),
        (b"\xff\xfea\0\0\xd8b\0", "UTF-16LE: can't decode 0x00 0xD8.", 1, 2),
        (b"\xfe\xff\0a\0", "UTF-16BE: can't decode 0x00.", 1, 2),
    ] {
        let error = decode("a.lox", bytes).unwrap_err();
        assert_eq!(error.message(), format!("The file is not valid {cause}"));
        assert_eq!(place(&error), (line, column, 1));
        assert_eq!(error.file(), "a.lox");
    }
}

#[test]
fn tiny_files_decode() {
    assert_eq!(decode("a.lox", b"").unwrap(), "");
    assert_eq!(decode("a.lox", b"\xff\xfe").unwrap(), "");
    assert!(decode("a.lox", b"\xef").is_err());
}
