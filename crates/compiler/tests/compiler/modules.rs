//! Following imports and linking them.

use cheney_bytecode::{Instruction, MAX_NAME, Program};
use cheney_compiler::{Diagnostic, Errors, Loader, MAX_MODULES, Mode, NoImports, compile};

use crate::{only_error, short_forms};

struct Files<'a> {
    files: &'a [(&'a str, &'a str)],
    loaded: Vec<String>,
}

impl Loader for Files<'_> {
    fn load(&mut self, name: &str) -> Result<String, String> {
        self.loaded.push(name.to_owned());
        let file = self.files.iter().find(|file| file.0 == name.replace('\\', "/"));
        file.map(|file| file.1.to_owned()).ok_or("no such file".to_owned())
    }
}

/// The first file is the entry. No file may be loaded twice.
fn link(files: &[(&str, &str)]) -> Result<Program, Errors> {
    let mut loader = Files { files, loaded: Vec::new() };
    let result = compile(files[0].0, files[0].1, Mode::Script, &mut loader);
    loader.loaded.sort();
    assert!(loader.loaded.windows(2).all(|pair| pair[0] != pair[1]));
    result.map(|verified| verified.program().clone())
}

#[test]
fn a_shared_module_is_compiled_once_and_comes_after_its_importers() {
    let program = link(&[
        ("app/main.lox", r#"import "../c.lox" as c; import "./lib/b.lox" as b;"#),
        ("app/lib/b.lox", r#"import "../../c.lox" as c;"#),
        ("c.lox", ""),
    ])
    .unwrap();
    let summary: Vec<(String, Vec<u32>)> = (program.modules.iter())
        .map(|module| {
            let imports =
                module.functions[0].code.iter().filter_map(|instruction| match instruction {
                    Instruction::Import(index) => Some(*index),
                    _ => None,
                });
            (module.name.replace('\\', "/"), imports.collect())
        })
        .collect();
    assert_eq!(
        summary,
        [
            ("app/main.lox".into(), vec![2, 1]),
            ("app/lib/b.lox".into(), vec![2]),
            ("c.lox".into(), vec![]),
        ]
    );
}

#[test]
fn a_cycle_names_its_chain() {
    let errors = link(&[
        ("./a", r#"import "b" as b;"#),
        ("b", r#"import "c" as c;"#),
        ("c", "\nimport \"a\" as a;"),
    ])
    .unwrap_err();
    assert_eq!(errors[0].file(), "c");
    assert_eq!(
        short_forms(&errors),
        [
            r#"[line 2] Error at '"a"': Can't import "a": it makes an import cycle, ./a -> b -> c -> ./a."#
        ]
    );
}

#[test]
fn errors_in_every_module_are_reported() {
    let errors = link(&[
        ("a", "import \"b\" as b;\nimport \"gone\" as c;\nprint;"),
        ("b", "import \"gone\" as c;\n1"),
    ])
    .unwrap_err();
    let found: Vec<_> = errors.iter().map(|error| (error.file(), error.message())).collect();
    let missing = "Can't import \"gone\": no such file.";
    assert_eq!(
        found,
        [
            ("a", missing),
            ("a", "Expect expression."),
            ("b", missing),
            ("b", "Expect ';' after expression.")
        ]
    );
    assert!(!errors.iter().any(Diagnostic::is_incomplete));
}

#[test]
fn imports_can_be_refused() {
    let error = only_error(r#"import "a" as a;"#);
    assert_eq!(error.message(), "Can't import \"a\": imports are not allowed here.");
    assert_eq!(NoImports.resolve("a", "../b/../c").unwrap().replace('\\', "/"), "../c");
}

/// Module `n` imports module `n - 1`.
struct Countdown;

impl Loader for Countdown {
    fn load(&mut self, name: &str) -> Result<String, String> {
        Ok(match name.parse::<usize>().unwrap() {
            1 => String::new(),
            count => format!("import \"{}\" as next;", count - 1),
        })
    }
}

#[test]
fn a_chain_of_imports_may_reach_the_limit() {
    let link = |count: usize| {
        let name = count.to_string();
        compile(&name, &Countdown.load(&name).unwrap(), Mode::Script, &mut Countdown)
    };
    assert_eq!(link(MAX_MODULES).unwrap().program().modules.len(), MAX_MODULES);
    let errors = link(MAX_MODULES + 1).unwrap_err();
    assert!(errors[0].message().ends_with("at most 10000 modules."));
}

#[test]
fn a_modules_name_is_refused_past_the_limit() {
    for length in [MAX_NAME, MAX_NAME + 1] {
        let name = "m".repeat(length);
        let import = format!("import \"{name}\" as m;");
        for linked in [link(&[(&name, "")]), link(&[("main", &import), (&name, "")])] {
            let refusal = linked.err().map(|errors| errors[0].message().to_owned());
            let is_too_long = refusal.map(|it| it.ends_with("can't be longer than 4096 bytes."));
            assert_eq!(is_too_long, (length > MAX_NAME).then_some(true));
        }
    }
}
