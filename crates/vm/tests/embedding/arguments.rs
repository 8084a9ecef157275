//! No argument makes a function of the library panic.

use cheney_vm::{ErrorKind, Folder, Value, Vm};

use crate::fixture::{assert_works, eval};

const SAMPLES: &str = r#"
    class Point { init() { this.x = this; } }
    fun samples() {
      return [
        nil, 0, -1, 2.5, 1e19, -math.inf, 0 / 0, "", "é%", "u32le", [], [1, "a"], #{a: 1}, Bytes(5),
        Point(), Error(nil), Regex("(é)|"), fun (x) => x,
      ];
    }
    // Calls with each choice of up to so many arguments, and catches what a script can.
    fun tryAll(function, most) {
      fun attempt(call) { try { call(); } catch (error) {} }
      attempt(fun () => function());
      for (var a in samples()) {
        attempt(fun () => function(a));
        if (most > 1) for (var b in samples()) {
          attempt(fun () => function(a, b));
          if (most > 2) for (var c in [nil, -1, 1e19, "é%", "UTC"]) attempt(fun () => function(a, b, c));
        }
      }
    }"#;

/// Receivers, and their members with the most arguments that each takes.
const MEMBERS: [(&str, &str); 14] = [
    ("", "fields1 hasField2 classOf1 callsOf1 inspect1 equal2 assertEqual2 Regex1"),
    (
        "Bytes([1, 2, 3, 4, 5]).",
        "push1 pop1 extend1 slice2 concat1 indexOf2 get2 set3 add2 decode1",
    ),
    ("Regex(`(?<a>é)|b*`).", "test1 find2 findAll1 split1 replace2"),
    ("Regex(`(é)(x)?`).find(`aé`).", "group1 groups1"),
    ("`é% é`.", "lastIndexOf2 count1 split1"),
    ("[3, 1].", "sortBy1 find1 forEach1"),
    ("", "assertThrows1 IoError1 ParseError1"),
    ("[[3], [1]].", "sorted1 sortedBy1 minBy1 maxBy1 groupBy1 flatMap1 extend1"),
    ("#{a: 1}.", "getOrAdd2"),
    ("(-1e300).", "toRadix1"),
    ("bits.", "mul2 sar2"),
    ("time.", "parse3 format3"),
    ("io.", "readFile2 readBytes1 lines2 writeBytes2 appendFile2"),
    ("fs.", "exists1 isLink1 size1 list1 makeFolder1 rename2 remove1"),
];

#[test]
fn the_library_takes_any_arguments() {
    // The paths among the samples lie outside this, so are refused.
    let top = tempfile::TempDir::new().unwrap();
    let builder = Vm::builder().allow_folder(Folder::writable(&top).unwrap());
    let mut vm = builder.max_memory(16 << 20).build().unwrap();
    eval::<()>(&mut vm, SAMPLES);
    for (receiver, members) in MEMBERS {
        for (name, most) in members.split(' ').map(|it| it.split_at(it.len() - 1)) {
            eval::<()>(&mut vm, &format!("tryAll({receiver}{name}, {most});"));
        }
    }
    for source in ["Bytes(1e19)", "Bytes(1e9)", "var b = Bytes(1); while (true) b.extend(b);"] {
        assert_eq!(vm.eval::<Value>(source).unwrap_err().kind(), ErrorKind::OutOfMemory);
    }
    assert_works(&mut vm);
}
