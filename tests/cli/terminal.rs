//! The prompt, on a terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ExitStatus};
use std::sync::mpsc::{Receiver, channel};
use std::thread;

use nix::pty::openpty;
use nix::sys::termios::{LocalFlags, tcgetattr};
use wait_timeout::ChildExt;

use crate::sandbox::{PATIENCE, Sandbox, VM, signal};

/// What the editor writes each time that it takes the terminal.
const EDITING: &str = "\x1b[?2004h";

struct Terminal {
    child: Child,
    keys: File,
    output: Receiver<Vec<u8>>,
    unread: String,
    _sandbox: Sandbox,
}

impl Terminal {
    fn open(arguments: &[&str]) -> Terminal {
        let (sandbox, pty) = (Sandbox::new(), openpty(None, None).unwrap());
        let end = || pty.slave.try_clone().unwrap();
        let mut command = sandbox.command(VM);
        command.args(arguments).env("TERM", "xterm").env("NO_COLOR", "1").env("CHENEY_HISTORY", "");
        let child = command.stdin(end()).stdout(end()).stderr(end()).spawn().unwrap();
        let (keys, (sender, output)) = (File::from(pty.master), channel());
        let (mut screen, mut bytes) = (keys.try_clone().unwrap(), [0; 4096]);
        thread::spawn(move || {
            while let Ok(count @ 1..) = screen.read(&mut bytes)
                && sender.send(bytes[..count].to_vec()).is_ok()
            {}
        });
        let mut terminal =
            Terminal { child, keys, output, unread: String::new(), _sandbox: sandbox };
        terminal.expect("> ");
        terminal
    }

    fn press(&mut self, keys: impl AsRef<[u8]>) -> &mut Terminal {
        self.keys.write_all(keys.as_ref()).unwrap();
        self
    }

    /// Reads on until this text has been written.
    #[track_caller]
    fn expect(&mut self, text: &str) -> &mut Terminal {
        while !self.unread.contains(text) {
            let Ok(bytes) = self.output.recv_timeout(PATIENCE) else {
                panic!("no {text:?} in {:?}", self.unread);
            };
            self.unread += &String::from_utf8_lossy(&bytes);
        }
        self.unread.drain(..self.unread.find(text).unwrap() + text.len());
        self
    }

    fn status(&mut self) -> ExitStatus {
        self.child.wait_timeout(PATIENCE).unwrap().expect("it ends")
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

#[test]
fn lines_that_are_typed_ahead_all_run() {
    let mut terminal = Terminal::open(&[]);
    let lines = "total += 1;\r".repeat(200);
    terminal.press(format!("var total = 0;\r{lines}total * 7\r")).expect("1400\r\n");
    assert!(terminal.expect(EDITING).press("\x04").status().success());
}

#[test]
fn a_script_gets_the_line_that_was_pasted_for_it() {
    let mut terminal = Terminal::open(&[]);
    terminal.press("var line = io.readLine();\rhello\rline.upper()\r").expect("\"HELLO\"\r\n");
}

#[test]
fn an_unfinished_line_is_not_drawn_over() {
    let mut terminal = Terminal::open(&[]);
    terminal.press("io.write(6 * 7)\r").expect("42\r\n").expect("> ");
    terminal.press("io.write(`${6 * 8}? `); io.readLine()\r").expect(EDITING).expect("48? ");
    terminal.press("yes\r").expect("\"yes\"\r\n");
}

#[test]
fn ctrl_c_stops_a_script_that_waits_for_a_line() {
    let mut terminal = Terminal::open(&[]);
    terminal.press("var a = 6; getc();\r").expect(EDITING).press("\x03").expect("Interrupted.");
    terminal.press("a * 7\r").expect("42\r\n");
}

#[test]
fn a_bad_byte_drops_only_its_entry() {
    let mut terminal = Terminal::open(&[]);
    terminal.press("var a = 6;\r").expect(EDITING).press(b"a = \"caf\xe9\";\r");
    terminal.expect("not valid UTF-8").expect(EDITING).press("a * 7\r").expect("42\r\n");
}

#[test]
fn a_signal_restores_the_terminal_and_reports() {
    let mut terminal = Terminal::open(&["--gc-stats"]);
    terminal.press("unfinished").expect("unfinished");
    // The editor takes a signal only while it waits for a key, and nothing shows that it has begun to.
    let is_waiting = |stat: String| stat.rsplit(") ").next().unwrap().starts_with('S');
    while !is_waiting(
        std::fs::read_to_string(format!("/proc/{}/stat", terminal.child.id())).unwrap(),
    ) {
        thread::yield_now();
    }
    signal(&terminal.child, libc::SIGTERM);
    assert_eq!(terminal.expect("gc: longest pause").status().signal(), Some(libc::SIGTERM));
    assert!(tcgetattr(&terminal.keys).unwrap().local_flags.contains(LocalFlags::ECHO));
}
