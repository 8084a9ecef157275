use std::path::Path;

use cheney_vm::{FileLoader, Program, Vm};

use super::*;

/// The starts of the names of builtins that spend their time in the operating system, or exit.
const LEFT_OUT: &[&str] = &[
    "exit",
    "getc",
    "print_error",
    "fs.",
    "io.read",
    "io.lines",
    "io.writeFile",
    "io.writeBytes",
    "io.appendFile",
    "time.sleep",
];

/// A value of each type that has methods.
const RECEIVERS: [(&str, &str); 10] = [
    ("list", "[]"),
    ("map", "#{}"),
    ("string", "``"),
    ("number", "1"),
    ("bigint", "json.parse(`9007199254740993`)"),
    ("bytes", "Bytes()"),
    ("regex", "Regex(`a`)"),
    ("match", "Regex(`a`).find(`a`)"),
    ("fiber", "Fiber(fun () {})"),
    ("weakref", "WeakRef([])"),
];

/// Runs a source with one argument or none, and gives what it prints.
fn run(path: &Path, source: &str, argument: Option<&str>) -> Result<String> {
    let program = Program::compile_with(&path.to_string_lossy(), source, &mut FileLoader)?;
    let output = tempfile::NamedTempFile::new()?;
    let builder = Vm::builder().output(output.reopen()?).arguments(argument.map(Into::into));
    let mut vm = builder.clock(|| 1.0).time_of_day(|| 1.0).allow_environment().build()?;
    vm.run(&program)?;
    vm.flush()?;
    Ok(std::fs::read_to_string(output)?)
}

fn run_suite(script: &Path, argument: Option<&str>) -> Result<String> {
    run(script, &std::fs::read_to_string(script)?, argument)
}

fn all_cases() -> Vec<Case> {
    Case::all(|script| run_suite(&script, None)).unwrap()
}

/// Every builtin, by the name that its case must have.
fn builtins() -> Result<Vec<String>> {
    let mut vm = Vm::new()?;
    let globals = vm.global_names();
    let globals = globals.iter().map(|name| (name.as_str(), name.as_str()));
    let mut names = Vec::new();
    for (owner, source) in globals.chain(RECEIVERS) {
        let value = vm.run(&Program::compile_eval("owner.lox", source)?)?;
        let members = vm.member_names(&value);
        if members.is_empty() {
            names.push(owner.to_owned());
        }
        names.extend(members.iter().map(|member| format!("{owner}.{member}")));
    }
    Ok(names)
}

#[test]
fn every_builtin_has_a_case() {
    let cases = all_cases();
    let mut missing = builtins().unwrap();
    assert!(
        ["str", "math.sqrt", "match.group"].iter().all(|name| missing.contains(&name.to_string()))
    );
    missing.retain(|name| !LEFT_OUT.iter().any(|start| name.starts_with(start)));
    missing.retain(|name| cases.iter().all(|case| case.name != *name));
    assert!(missing.is_empty(), "benches/operations has no case for {missing:?}");
}

#[test]
fn every_case_runs_and_its_baseline_exists() {
    let cases = all_cases();
    for case in &cases {
        let source = run_suite(&case.script(), Some(&case.name)).unwrap();
        let result = run(Path::new("case.lox"), &source, Some("1"));
        assert!(result.is_ok(), "{}: {result:?}", case.name);
        let named = |name: &String| cases.iter().filter(|other| other.name == *name).count();
        assert_eq!(named(&case.name), 1, "{}", case.name);
        assert!(case.baseline.iter().all(|name| named(name) == 1), "{}", case.name);
    }
}

#[test]
fn a_filter_takes_a_suite_a_part_of_a_name_or_a_whole_name() {
    let chosen = |filter: &str| {
        let lines = [("text", "str 0"), ("text", "string.len 0"), ("calls", "bound 0 str")];
        let cases = lines.map(|(suite, line)| Case::parse(suite, line).unwrap());
        let chosen = select(cases.into(), &[filter.into()]).ok()?;
        Some(Vec::from_iter(chosen.into_iter().map(|case| case.name)).join(" "))
    };
    assert_eq!(chosen("str").unwrap(), "str string.len");
    assert_eq!(chosen("str$").unwrap(), "str");
    assert_eq!(chosen("calls").unwrap(), "str bound");
    assert_eq!(chosen("nothing"), None);
}
