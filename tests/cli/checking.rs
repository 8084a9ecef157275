//! `vm check`.

use walkdir::WalkDir;

use crate::sandbox::{Sandbox, VM, project};

#[test]
fn a_warning_shows_its_source_and_fails_only_if_strict() {
    let sandbox = Sandbox::with("var total = 1;\nprint totl;");
    let shown = ["warning: Nothing defines 'totl'.", "main.lox:2:7", "2 | print totl;", "^^^^"];
    sandbox.vm("check main.lox").ends(0, &shown).shows("");
    sandbox.vm("check --strict main.lox").ends(65, &shown);
    let short = sandbox.vm("check main.lox --error-format short").stderr;
    assert_eq!(short, "main.lox:2:7: warning: Nothing defines 'totl'.\n");
}

#[test]
fn a_hosts_names_can_be_declared() {
    let sandbox = Sandbox::with("spawn(player, world.size);");
    sandbox.vm("check --strict main.lox --declare spawn/2,player --declare world").prints("");
    sandbox.vm("check main.lox --declare spawn/1,player,world").ends(0, &["takes 1 argument"]);
    for wrong in ["a.b", "f/x", "f/256", "a,,b"] {
        sandbox.vm(&format!("check main.lox --declare {wrong}")).ends(2, &["--declare"]);
    }
}

#[test]
fn a_shared_module_is_reported_once_and_an_error_hides_no_other_file() {
    let sandbox = Sandbox::with("import \"part.lox\" as part;");
    sandbox.write("part.lox", "fun f() { missing; }").write("bad.lox", "print;");
    let outcome = sandbox.vm("check bad.lox main.lox ./part.lox").ends(65, &["bad.lox:1:6"]);
    assert_eq!(outcome.stderr.matches("warning:").count(), 1, "{}", outcome.stderr);
}

#[test]
fn the_projects_programs_have_no_warnings() {
    let files = WalkDir::new(project("programs")).into_iter().map(|it| it.unwrap().into_path());
    let files = files.filter(|path| path.extension().is_some_and(|it| it == "lox"));
    let sandbox = Sandbox::new();
    let child = sandbox.command(VM).args(["check", "--strict"]).args(files).spawn().unwrap();
    sandbox.wait(child).prints("");
}
