//! What an ordinary user is refused. The superuser is refused nothing, so if that is who runs the
//! tests, they run `vm` as another.

use std::fs;
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;

use crate::sandbox::{Outcome, Sandbox, VM};

const NOBODY: u32 = 65534;

/// A folder that belongs to an ordinary user.
struct Home {
    sandbox: Sandbox,
    /// Whether that user is not the one who runs the tests.
    is_guest: bool,
}

impl Home {
    /// There is none in a container whose only user is the superuser.
    fn new() -> Option<Home> {
        let sandbox = Sandbox::new();
        let is_guest = fs::metadata(sandbox.path("")).unwrap().uid() == 0;
        if is_guest && let Err(error) = chown(sandbox.path(""), Some(NOBODY), Some(NOBODY)) {
            eprintln!("skipped, as there is no ordinary user to be: {error}");
            return None;
        }
        // The build's folder may be shut to a guest.
        let vm = sandbox.path("vm");
        fs::hard_link(VM, &vm).or_else(|_| fs::copy(VM, &vm).map(drop)).unwrap();
        Some(Home { sandbox, is_guest })
    }

    /// Runs a shell's command line as the user.
    fn shell(&self, line: &str) -> Outcome {
        let mut command = self.sandbox.command("sh");
        if self.is_guest {
            command.uid(NOBODY).gid(NOBODY);
        }
        self.sandbox.wait(command.args(["-c", line]).spawn().unwrap())
    }

    /// Checks that a script can catch a refusal that names a path, whether or not it is confined.
    #[track_caller]
    fn assert_refused(&self, call: &str, path: &str) {
        for grant in ["", "--allow-write ."] {
            let code = format!("try {{ {call}; }} catch (e) {{ print e.message; }}");
            let message = self.shell(&format!("./vm {grant} -e '{code}'")).output();
            let is_clear = message.contains(&format!("'{path}'")) && message.contains("denied");
            assert!(is_clear, "{grant} {call}: {message}");
        }
    }
}

#[test]
fn a_script_is_told_the_path_and_the_cause() {
    let Some(home) = Home::new() else { return };
    let setup = "mkdir shut fixed; touch secret shut/file fixed/file; chmod 0 secret shut";
    home.shell(&format!("{setup}; chmod 555 fixed")).prints("");
    let refuses = |path: &str, calls: &[&str]| {
        for call in calls {
            home.assert_refused(&call.replace('@', &format!("`{path}`")), path);
        }
    };
    let reads = ["io.readFile(@)", "io.readBytes(@)", "io.lines(@)"];
    let writes = ["io.writeFile(@, ``)", "io.writeBytes(@, Bytes())", "io.appendFile(@, ``)"];
    refuses("secret", &[reads, writes].concat());
    refuses("shut/file", &[reads, writes, ["fs.exists(@)", "fs.size(@)", "fs.isLink(@)"]].concat());
    refuses("shut", &["fs.list(@)"]);
    refuses("fixed/file", &["fs.remove(@)", "fs.rename(@, `moved`)"]);
    refuses("fixed/new", &[&writes[..], &["fs.makeFolder(@)"]].concat());
    home.shell("chmod 755 shut fixed").prints("");
}

#[test]
fn a_command_is_told_the_path_and_the_cause() {
    let Some(home) = Home::new() else { return };
    let setup = "touch secret.lox open.lox; chmod 0 secret.lox; mkdir -m 555 fixed";
    home.shell(setup).prints("");
    for command in ["run", "check", "compile", "test", "profile"] {
        let outcome = home.shell(&format!("./vm {command} secret.lox 2>&1"));
        let is_clear = outcome.stdout.contains("secret.lox: Permission denied");
        assert!(outcome.status != Some(0) && is_clear, "{command}: {outcome:?}");
    }
    home.shell("./vm compile open.lox -o fixed/out").ends(74, &["fixed/out", "denied"]);
    for grant in ["", "--allow-read ."] {
        let line = format!(r#"./vm {grant} -e 'import "secret.lox" as secret;'"#);
        home.shell(&line).ends(65, &["secret.lox", "denied"]);
    }
}

#[test]
fn a_file_that_cannot_be_replaced_is_written_in_place() {
    let Some(home) = Home::new() else { return };
    home.shell("mkdir fixed; echo old > fixed/out; chmod 555 fixed").prints("");
    // A guest can't give a new file to this one's owner.
    home.sandbox.shell("echo old > theirs; chmod 666 theirs").prints("");
    for path in ["fixed/out", "theirs"] {
        let about =
            || fs::metadata(home.sandbox.path(path)).map(|it| (it.uid(), it.mode())).unwrap();
        let before = about();
        for (grant, text) in [("", "longer"), ("--allow-write .", "a")] {
            home.shell(&format!("./vm {grant} -e 'io.writeFile(`{path}`, `{text}`)'")).prints("");
            assert_eq!((home.sandbox.read(path), about()), (text.into(), before));
        }
    }
    home.shell("chmod 755 fixed; find . -name '*.tmp'").prints("");
}

#[test]
fn the_folder_walker_goes_on_past_what_it_may_not_see() {
    let Some(home) = Home::new() else { return };
    home.sandbox.write("walk.lox", include_str!("../../programs/examples/folder_sizes.lox"));
    let setup = "mkdir -p top/blind top/shut; touch top/blind/a top/shut/b; echo hi > top/z";
    home.shell(&format!("{setup}; chmod 444 top/blind; chmod 0 top/shut")).prints("");
    let outcome = home.shell("./vm walk.lox top");
    home.shell("chmod 755 top/*").prints("");
    let report = outcome.ends(0, &["'top/blind/a'", "'top/shut'"]).stdout;
    assert!(report.starts_with("top: 1 files, 3 bytes\n"), "{report}");
}
