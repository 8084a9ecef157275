//! `vm profile`.

use crate::sandbox::Sandbox;

const HOARD: &str = "fun hoard() {
  return List.filled(131072, 0);
}
for (var i in range(64)) hoard();
gc.collect();
print \"done\";";

#[test]
fn the_report_has_functions_lines_and_the_collector() {
    let report = Sandbox::with(HOARD).vm("profile main.lox").output();
    assert!(report.starts_with("done\nTime: "), "{report}");
    assert!(
        report.contains("\nCollector: ") && report.contains("\nAllocated: 64.0 MiB\n"),
        "{report}"
    );
    for name in ["MiB  hoard() main.lox:2", "MiB  main.lox:2 in hoard()"] {
        let row = report.lines().find(|line| line.ends_with(name)).expect(&report);
        assert!(row.contains(" 63.") || row.contains(" 64."), "{report}");
    }
}

#[test]
fn the_clock_takes_samples() {
    let sandbox = Sandbox::with("fun spin() { while (clock() < 0.05) {} } spin();");
    // On a busy machine, the thread that keeps time may not get to run.
    let has_samples = |_| {
        let stacks = sandbox.vm("profile main.lox -o -").ends(0, &["Time: "]).stdout;
        stacks.contains("script main.lox;spin() main.lox:1 ")
    };
    assert!((0..200).any(has_samples));
}

#[test]
fn the_form_follows_the_outputs_name_even_after_an_error() {
    let sandbox = Sandbox::with(format!("{HOARD} -nil;"));
    for (name, start) in
        [("a.SVG", "<svg "), ("a.json", "{\"$schema\""), ("a.folded", "script main.lox")]
    {
        let outcome = sandbox.vm(&format!("profile main.lox -o {name}"));
        assert!(outcome.ends(70, &["must be a number"]).stdout.contains("hoard()"));
        assert!(sandbox.read(name).starts_with(start.as_bytes()));
    }
    sandbox.vm("profile main.lox -o main.lox").ends(2, &["overwrite"]);
}
