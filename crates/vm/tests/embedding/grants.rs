//! Each grant reaches what it names, and no further.

use std::fs;
use std::os::unix::fs::symlink;

use cheney_vm::{Builder, Folder, Vm};
use tempfile::TempDir;

use crate::fixture::{failure, shown};

const OUTSIDE: &str = "it is outside the folders that the host has granted";

/// A folder `in` with a file, a folder and links, beside a `secret`.
fn tree() -> TempDir {
    let top = TempDir::new().unwrap();
    let path = |name: &str| top.path().join(name);
    fs::create_dir_all(path("in/sub")).unwrap();
    fs::create_dir(path("inner")).unwrap();
    for name in ["secret", "inner/secret", "in/file"] {
        fs::write(path(name), name).unwrap();
    }
    for (link, target) in [("up", ".."), ("out", "../secret"), ("dangling", "../new")] {
        symlink(target, path("in").join(link)).unwrap();
    }
    symlink(path("secret"), path("in/absolute")).unwrap();
    symlink("../file", path("in/sub/within")).unwrap();
    top
}

/// A VM in which `top` is the tree's path, with a slash.
fn vm_in(top: &TempDir, builder: Builder) -> Vm {
    let mut vm = builder.build().unwrap();
    vm.set_global("top", format!("{}/", top.path().display())).unwrap();
    vm
}

fn granting(top: &TempDir, folder: std::io::Result<Folder>) -> Vm {
    vm_in(top, Vm::builder().allow_folder(folder.unwrap()))
}

#[track_caller]
fn assert_refused(vm: &mut Vm, source: &str, reason: &str) {
    let error = failure(vm, source);
    assert!(error.message().contains(reason), "{source}: {error}");
}

#[test]
fn the_grant_of_files_covers_fs() {
    let top = tree();
    let mut vm = vm_in(&top, Vm::builder().allow_files().clock(|| 1.0));
    assert_eq!(shown(&mut vm, "io.readFile(top + `secret`)"), "secret");
    assert_eq!(shown(&mut vm, "fs.size(top + `secret`)"), "6");
    assert_refused(&mut vm, "time.now()", "needs the time of day");
}

#[test]
fn each_grant_stands_alone() {
    let top = tree();
    let mut vm = vm_in(&top, Vm::builder().time_of_day(|| 86400.0));
    for call in ["exists", "isFile", "isFolder", "isLink", "size", "list", "makeFolder", "remove"] {
        assert_refused(&mut vm, &format!("fs.{call}(top + `secret`)"), "needs access to files");
    }
    assert_refused(&mut vm, "fs.rename(top + `secret`, top + `new`)", "needs access to files");
    assert_refused(&mut vm, "clock()", "has not granted");
    assert_eq!(shown(&mut vm, "time.format(time.now())"), "1970-01-02T00:00:00Z");

    let mut vm = vm_in(&top, Vm::builder().allow_folder(Folder::writable(&top).unwrap()));
    assert_eq!(shown(&mut vm, "fs.isFolder(top)"), "true");
    let mut fork = vm.snapshot().unwrap().fork().unwrap();
    assert_refused(&mut fork, "io.readFile(top + `secret`)", "has not granted");
}

#[test]
fn nothing_leads_out_of_a_folder() {
    let top = tree();
    let mut vm = granting(&top, Folder::writable(top.path().join("in")));
    let through_the_path =
        ["secret", "inner/secret", "in/../secret", "in/sub/../../new", "in/up/x"];
    let at_the_end = ["in/out", "in/absolute", "in/dangling", "in/up", "in/.."];
    for path in through_the_path.iter().chain(&at_the_end) {
        for call in [
            "io.readFile(@)",
            "io.readBytes(@)",
            "io.lines(@)",
            "io.writeBytes(@, Bytes(1))",
            "io.writeFile(@, `x`)",
            "io.appendFile(@, `x`)",
            "fs.exists(@)",
            "fs.size(@)",
            "fs.list(@)",
            "fs.makeFolder(@ + `/new`)",
        ] {
            let source = call.replace('@', &format!("top + `{path}`"));
            let error = failure(&mut vm, &source);
            let is_taken = call.contains("makeFolder") && error.message().contains("exists");
            assert!(error.message().contains(OUTSIDE) || is_taken, "{source}: {error}");
        }
    }
    for path in through_the_path {
        for call in ["fs.remove(@)", "fs.rename(@, top + `in/x`)", "fs.rename(top + `in/file`, @)"]
        {
            assert_refused(&mut vm, &call.replace('@', &format!("top + `{path}`")), OUTSIDE);
        }
    }
    for source in ["fs.remove(top + `in`)", "fs.rename(top + `in/sub/..`, top + `in/x`)"] {
        assert_refused(&mut vm, source, "Can't re");
    }
    shown(&mut vm, "fs.remove(top + `in/out`); fs.remove(top + `in/up`)");
    assert_eq!(fs::read(top.path().join("secret")).unwrap(), b"secret");
    assert_eq!(fs::read_dir(&top).unwrap().count(), 3);
}

#[test]
fn links_and_dots_work_within_a_folder() {
    let top = tree();
    let mut vm = granting(&top, Folder::writable(top.path().join("in")));
    let source = "io.writeFile(top + `in/sub/within`, `a`); io.appendFile(top + `in/./file`, `b`);
        fs.makeFolder(top + `in/sub/x/y`); fs.rename(top + `in/sub/x`, top + `in/sub/z`);
        [io.readFile(top + `in/sub/../file`), fs.list(top + `in/sub`), fs.isLink(top + `in/out`),
         fs.isLink(top + `in/sub/within`), fs.isLink(top + `in`), fs.isFolder(top + `in`)]";
    assert_eq!(shown(&mut vm, source), r#"["ab", ["within", "z"], true, true, false, true]"#);
}

#[test]
fn a_read_only_folder_is_never_changed() {
    let top = tree();
    let builder = Vm::builder().allow_folder(Folder::read_only(&top).unwrap());
    let mut vm =
        vm_in(&top, builder.allow_folder(Folder::writable(top.path().join("in/sub")).unwrap()));
    for source in [
        "io.writeFile(top + `secret`, `x`)",
        "io.appendFile(top + `in/new`, `x`)",
        "fs.makeFolder(top + `new`)",
        "fs.remove(top + `secret`)",
        "fs.rename(top + `secret`, top + `in/sub/x`)",
        "fs.rename(top + `in/sub/within`, top + `x`)",
    ] {
        assert_refused(&mut vm, source, "only for reading");
    }
    assert_refused(&mut vm, "io.writeFile(top + `in/sub/within`, `x`)", "only for reading");
    let source = "io.writeFile(top + `in/sub/new`, `x`); io.readFile(top + `in/sub/within`)";
    assert_eq!(shown(&mut vm, source), "in/file");
}

#[test]
fn a_folder_is_reached_by_the_name_that_it_was_granted_under() {
    let top = tree();
    symlink("inner", top.path().join("alias")).unwrap();
    let mut vm = granting(&top, Folder::read_only(top.path().join("alias")));
    let source = "[io.readFile(top + `alias/secret`), io.readFile(top + `inner/secret`)]";
    assert_eq!(shown(&mut vm, source), r#"["inner/secret", "inner/secret"]"#);
    assert!(Folder::read_only(top.path().join("secret")).is_err());
}

#[test]
fn replacing_a_file_keeps_its_extended_attributes() {
    let top = tree();
    let file = top.path().join("in/file");
    // Not every file system has them.
    let before = xattr::set(&file, "user.tag", b"kept").ok().map(|()| b"kept".to_vec());
    shown(&mut vm_in(&top, Vm::builder().allow_files()), "io.writeFile(top + `in/file`, `new`)");
    assert_eq!(fs::read(&file).unwrap(), b"new");
    assert_eq!(xattr::get(&file, "user.tag").ok().flatten(), before);
}

#[test]
fn a_fork_does_not_inherit_an_open_file() {
    let top = tree();
    let mut vm = vm_in(&top, Vm::builder().allow_files());
    shown(&mut vm, "var lines = io.lines(top + `secret`);");
    let mut fork = vm.snapshot().unwrap().fork().unwrap();
    assert_refused(&mut fork, "lines.resume()", "it was opened in another VM");
    assert_eq!(shown(&mut vm, "List.from(lines)"), r#"["secret"]"#);
}
