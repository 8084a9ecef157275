//! Scripts that read standard input line by line, and when their output is flushed.

use std::io::Write;
use std::process::Stdio;

use crate::sandbox::{Sandbox, VM, signal};

#[test]
fn output_is_flushed_whenever_a_read_would_wait() {
    for read in ["io.readLine()", "lines.resume()"] {
        let sandbox = Sandbox::with(format!(
            "var lines = io.lines(\"/dev/stdin\"); while (true) io.write(`<${{{read}}}>`);"
        ));
        let mut child = sandbox.command(VM).arg("main.lox").stdin(Stdio::piped()).spawn().unwrap();
        let mut input = child.stdin.take().unwrap();
        // Each piece leaves the script waiting: for a line, for the rest of one, and after a CR.
        let mut shown = String::new();
        for (piece, answer) in
            [("the first\nb\n", "<the first><b>"), ("c\nd", "<c>"), ("\ne\r", "<d>")]
        {
            input.write_all(piece.as_bytes()).unwrap();
            shown += answer;
            let deadline = std::time::Instant::now() + crate::sandbox::PATIENCE;
            while sandbox.read(".stdout") != shown.as_bytes() {
                assert!(std::time::Instant::now() < deadline, "{read} did not show {shown}");
                std::thread::sleep(std::time::Duration::from_millis(5));
            }
        }
        signal(&child, libc::SIGKILL);
        child.wait().unwrap();
    }
}

#[test]
#[cfg(target_os = "linux")]
fn output_is_not_flushed_for_input_that_is_at_hand() {
    // A flush would fail, and so stop the script before it runs out of fuel.
    let sandbox =
        Sandbox::with("io.readLine(); print \"early\"; io.readLine(); getc(); while (true) {}");
    sandbox.input("a line\nanother\nmore\n");
    for command in ["$VM run main.lox --fuel 99", "cat .stdin | $VM run main.lox --fuel 99"] {
        sandbox.shell(&format!("{command} > /dev/full")).ends(70, &["Out of fuel"]);
    }
}

#[test]
fn buffered_lines_are_read_as_any_others_are() {
    let sandbox = Sandbox::with(
        "while (true) try {
           var line = io.readLine();
           if (line == nil) break;
           print line.len() > 9 ? line.len() : inspect(line);
         } catch (e) { print [e.kind, e.message.split()[-1]]; }",
    );
    let long = "x".repeat(40_000);
    let text = format!("\u{feff}the first line\né\r\n\n\u{feff}\nb\rc\n{long}\nd\n");
    sandbox.input([text.as_bytes(), b"e\xff\nf\nlast"].concat());
    let offset = text.len() + 1;
    let wanted = format!(
        "14\n\"é\"\n\"\"\n\"\u{feff}\"\n\"b\"\n\"c\"\n40000\n\"d\"\n[\"encoding\", \"{offset}.\"]\n\"f\"\n\"last\"\n"
    );
    sandbox.vm("main.lox").prints(&wanted);
    sandbox.shell("cat .stdin | $VM main.lox").prints(&wanted);
}
