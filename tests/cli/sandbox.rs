//! A temporary folder in which to run `vm`.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::Duration;

use tempfile::TempDir;
use wait_timeout::ChildExt;

pub const VM: &str = env!("CARGO_BIN_EXE_vm");

/// Only a hung run comes near this.
pub const PATIENCE: Duration = Duration::from_secs(300);

/// A path within the repository.
pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Sends a signal to a run that has not been waited for.
#[cfg(unix)]
pub fn signal(child: &Child, number: i32) {
    Sandbox::new().shell(&format!("kill -{number} {}", child.id())).prints("");
}

/// The writing end of a pipe whose reader has gone.
#[cfg(unix)]
pub fn closed_pipe() -> File {
    std::os::fd::OwnedFd::from(std::io::pipe().unwrap().1).into()
}

/// The tests may have been started with signals ignored, as in the background. A child inherits
/// that, but it doesn't inherit a handler that does nothing.
#[cfg(unix)]
fn pass_on_no_ignored_signals() {
    extern "C" fn nothing(_: i32) {}
    static ONCE: std::sync::Once = std::sync::Once::new();
    ONCE.call_once(|| {
        for number in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
            // SAFETY: a handler that does nothing is safe to run at any moment.
            unsafe {
                if libc::signal(number, nothing as *const () as usize) != libc::SIG_IGN {
                    libc::signal(number, libc::SIG_DFL);
                }
            }
        }
    });
}

pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new() -> Sandbox {
        #[cfg(unix)]
        pass_on_no_ignored_signals();
        let sandbox = Sandbox(TempDir::new().unwrap());
        sandbox.input("");
        sandbox
    }

    /// A sandbox whose `main.lox` holds `source`.
    pub fn with(source: impl AsRef<[u8]>) -> Sandbox {
        let sandbox = Sandbox::new();
        sandbox.write("main.lox", source);
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Sandbox {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// Sets the standard input of later runs.
    pub fn input(&self, contents: impl AsRef<[u8]>) -> &Sandbox {
        self.write(".stdin", contents)
    }

    /// A command that runs here. Its streams are files, which never fill up as pipes do.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).stdin(File::open(self.path(".stdin")).unwrap());
        command.stdout(File::create(self.path(".stdout")).unwrap());
        command.stderr(File::create(self.path(".stderr")).unwrap());
        command
    }

    /// Starts `vm` with the words of `arguments`.
    pub fn start(&self, arguments: &str) -> Child {
        self.command(VM).args(arguments.split_whitespace()).spawn().unwrap()
    }

    /// Runs `vm` with the words of `arguments`.
    pub fn vm(&self, arguments: &str) -> Outcome {
        self.wait(self.start(arguments))
    }

    /// Runs a shell's command line, in which `$VM` is the binary.
    #[cfg(unix)]
    pub fn shell(&self, line: &str) -> Outcome {
        self.wait(self.command("sh").env("VM", VM).args(["-c", line]).spawn().unwrap())
    }

    /// Waits until a run has put something in a file.
    #[cfg(unix)]
    pub fn await_file(&self, child: &mut Child, name: &str) {
        while !fs::metadata(self.path(name)).is_ok_and(|file| file.len() > 0) {
            assert_eq!(child.try_wait().unwrap(), None, "{:?}", self.outcome(None));
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    pub fn wait(&self, mut child: Child) -> Outcome {
        let Some(status) = child.wait_timeout(PATIENCE).unwrap() else {
            child.kill().unwrap();
            panic!("hung, and was killed: {}", child.wait().unwrap());
        };
        self.outcome(status.code())
    }

    pub fn outcome(&self, status: Option<i32>) -> Outcome {
        let text = |name| String::from_utf8(self.read(name)).unwrap();
        Outcome { status, stdout: text(".stdout"), stderr: text(".stderr") }
    }
}

#[derive(Debug)]
pub struct Outcome {
    /// `None` if a signal ended the run.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    /// Checks that the run succeeded without complaint, and gives its output.
    #[track_caller]
    pub fn output(self) -> String {
        assert_eq!((self.status, self.stderr.as_str()), (Some(0), ""));
        self.stdout
    }

    #[track_caller]
    pub fn prints(self, expected: &str) {
        assert_eq!(self.output(), expected);
    }

    /// Like `prints`, for a state that is run without `--save`, which says so in one line.
    #[track_caller]
    pub fn prints_unsaved(self, expected: &str) {
        assert_eq!(self.stderr.lines().count(), 1, "{}", self.stderr);
        self.ends(0, &["is unchanged", "--save"]).shows(expected);
    }

    /// Checks the output alone.
    #[track_caller]
    pub fn shows(self, expected: &str) {
        assert_eq!(self.stdout, expected, "{}", self.stderr);
    }

    /// Checks the status, and that standard error holds each fragment.
    #[track_caller]
    pub fn ends(self, status: i32, fragments: &[&str]) -> Outcome {
        assert_eq!(self.status, Some(status), "{}", self.stderr);
        for fragment in fragments {
            assert!(self.stderr.contains(fragment), "no {fragment:?} in:\n{}", self.stderr);
        }
        self
    }
}
