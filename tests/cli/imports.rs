//! Imports through symbolic links.

use std::os::unix::fs::symlink;

use crate::sandbox::Sandbox;

fn link(sandbox: &Sandbox, name: &str, target: &str) {
    sandbox.write(name, "");
    std::fs::remove_file(sandbox.path(name)).unwrap();
    symlink(target, sandbox.path(name)).unwrap();
}

#[test]
fn a_linked_script_imports_only_from_its_real_folder() {
    let sandbox = Sandbox::new();
    let main = r#"import "both.lox" as both;
                  print both.place; both.fail();"#;
    sandbox.write("app/main.lox", main);
    sandbox.write("app/both.lox", "var place = \"app\"; fun fail() { -nil; }");
    sandbox.write("bin/both.lox", "var place = \"bin\";");
    sandbox.write("bin/local.lox", "var place = \"bin\";");
    link(&sandbox, "bin/tool", "../app/main.lox");
    let outcome = sandbox.vm("run bin/tool").ends(70, &["at app/both.lox:1", "at bin/tool:2"]);
    assert_eq!(outcome.stdout, "app\n");

    sandbox.write("app/main.lox", r#"import "local.lox" as local;"#);
    sandbox.vm("run bin/tool").ends(65, &["local.lox", "no such file"]);
}

#[test]
fn two_dots_lead_out_of_the_real_folder_whichever_import_comes_first() {
    let sandbox = Sandbox::new();
    sandbox.write("app/settings.lox", "var owner = \"app\";");
    sandbox.write("vendor/settings.lox", "var owner = \"vendor\";");
    sandbox.write("vendor/kit/kit.lox", "import \"../settings.lox\" as settings;");
    link(&sandbox, "app/kit", "../vendor/kit");
    let (linked, direct) = ("kit/kit.lox", "../vendor/kit/kit.lox");
    for (first, second) in [(linked, direct), (direct, linked)] {
        let main = format!(
            "import \"{first}\" as a; import \"{second}\" as b; import \"kit/../settings.lox\" as c;
             print [a == b, a.settings == c, c.owner];"
        );
        sandbox.write("app/main.lox", main);
        sandbox.vm("run app/main.lox").prints("[true, true, \"vendor\"]\n");
    }
}

#[test]
fn a_name_stays_as_it_was_written_if_it_leads_to_the_right_file() {
    let sandbox = Sandbox::with("import \"kit/kit.lox\" as kit; print kit.part;");
    sandbox.write("vendor/kit.lox", "import \"part.lox\" as part;").write("vendor/part.lox", "");
    link(&sandbox, "kit", "vendor");
    sandbox.vm("main.lox").prints("<module kit/part.lox>\n");
}
