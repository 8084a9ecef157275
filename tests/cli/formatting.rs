//! `vm fmt`.

use crate::sandbox::Sandbox;

const UNTIDY: &str = "print  [1,2 ,];// Two.";
const TIDY: &str = "print [1, 2]; // Two.\n";

#[test]
fn the_files_in_a_folder_are_rewritten() {
    let sandbox = Sandbox::new();
    let untouched = ["notes.txt", ".hidden/a.lox"];
    for name in ["a.lox", "b/C.LOX"].iter().chain(&untouched) {
        sandbox.write(name, UNTIDY);
    }
    sandbox.vm("fmt").prints("");
    assert_eq!([sandbox.read("a.lox"), sandbox.read("b/C.LOX")], [TIDY.as_bytes(); 2]);
    assert_eq!(untouched.map(|name| sandbox.read(name)), [UNTIDY.as_bytes(); 2]);
    sandbox.vm("fmt notes.txt").prints("");
    assert_eq!(sandbox.read("notes.txt"), TIDY.as_bytes());
}

#[test]
fn a_check_lists_the_files_that_would_change() {
    let sandbox = Sandbox::new();
    sandbox.write("a.lox", UNTIDY).write("b.lox", TIDY);
    assert_eq!(sandbox.vm("fmt --check").ends(1, &[]).stdout, "a.lox\n");
    assert_eq!(sandbox.read("a.lox"), UNTIDY.as_bytes());
    sandbox.vm("fmt --check b.lox").prints("");
}

#[test]
fn standard_input_goes_to_standard_output() {
    for source in [UNTIDY, TIDY] {
        Sandbox::new().input(source).vm("fmt -").prints(TIDY);
    }
    assert_eq!(Sandbox::new().input("print ;").vm("fmt -").ends(65, &["<stdin>"]).stdout, "");
}

#[test]
fn a_file_that_cannot_be_formatted_is_reported_and_left_alone() {
    let sandbox = Sandbox::new();
    sandbox
        .write("a.lox", "print  1 +;")
        .write("b.lox", b"print  \"\xe9\";")
        .write("c.lox", UNTIDY);
    sandbox
        .vm("fmt")
        .ends(65, &["a.lox:1:11", "Expect expression.", "b.lox:1:9", "not valid UTF-8"]);
    assert_eq!(sandbox.read("a.lox"), b"print  1 +;");
    assert_eq!(sandbox.read("b.lox"), b"print  \"\xe9\";");
    assert_eq!(sandbox.read("c.lox"), TIDY.as_bytes());

    sandbox.vm("compile c.lox").prints("");
    sandbox.vm("fmt c.bc").ends(2, &["c.bc is not source code"]);
    sandbox.vm("fmt missing.lox").ends(74, &["can't read missing.lox"]);
}

#[test]
fn the_encoding_and_line_endings_are_kept() {
    let encodings: [fn(&str) -> Vec<u8>; 3] = [
        |text| text.into(),
        |text| text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for encode in encodings {
        let sandbox = Sandbox::new();
        sandbox.write("a.lox", encode("\u{feff}print  \"😀\";\r\na ;")).vm("fmt").prints("");
        assert_eq!(sandbox.read("a.lox"), encode("\u{feff}print \"😀\";\r\na;\r\n"));
    }
}

#[cfg(unix)]
#[test]
fn a_script_stays_executable_and_a_link_stays_a_link() {
    let sandbox = Sandbox::new();
    sandbox.write("script", UNTIDY).shell("chmod +x script && ln -s script link.lox").prints("");
    sandbox.vm("fmt").prints("");
    sandbox.shell("test -x script && test -L link.lox && cat script").prints(TIDY);
}
