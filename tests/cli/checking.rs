//! `vm check`.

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
    let sandbox = Sandbox::new();
    let mut command = sandbox.command(VM);
    let child = command.args(["check", "--strict"]).arg(project("programs")).spawn().unwrap();
    sandbox.wait(child).prints("");
}

#[test]
fn each_commented_line_of_the_sample_has_one_warning() {
    let source = include_str!("mistakes.lox");
    let stderr = Sandbox::with(source).vm("check main.lox --error-format short").stderr;
    let warned: Vec<usize> =
        stderr.lines().map(|it| it.split(':').nth(1).unwrap().parse().unwrap()).collect();
    let commented = (1..).zip(source.lines()).skip(1).filter(|(_, line)| line.contains("//"));
    assert_eq!(warned, commented.map(|(number, _)| number).collect::<Vec<_>>(), "{stderr}");
}

#[test]
fn a_folder_is_searched_and_its_modules_are_checked_with_their_importers() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "app/lib/shape.lox",
        "class Shape { show() { print this.area(); } } print Shape; first;",
    );
    sandbox.write(
        "app/main.lox",
        "import \"lib/shape.lox\" as lib; class Dot < lib.Shape { area() {} } Dot().show();",
    );
    sandbox
        .write("app/other.lox", "second;")
        .write("app/.hidden/a.lox", "?")
        .write("app/a.txt", "?");
    let outcome = sandbox.vm("check app --strict").ends(65, &["'first'", "'second'"]);
    assert_eq!(outcome.stderr.matches("warning:").count(), 2, "{}", outcome.stderr);
    sandbox
        .write("empty/a.txt", "")
        .vm("check empty app")
        .ends(2, &["no .lox file in empty", "'second'"]);
}
