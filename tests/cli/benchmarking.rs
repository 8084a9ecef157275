//! `vm bench`. Nothing here depends on how long a run takes.

use serde_json::Value;

use crate::sandbox::Sandbox;

/// Keeps about 170 KB alive, and replaces it twice.
const RING: &str = "var ring = List.filled(200, nil);
    for (var i in range(600)) ring[i % 200] = List.filled(100, i);";
/// Leaves one setting, so that a program is run only a few times.
const NARROW: &str = "--gc generational --max-memory 64K --runs 2";

fn json(text: &[u8]) -> Value {
    serde_json::from_slice(text).unwrap()
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap()
}

#[test]
fn each_collector_is_measured_from_the_least_limit_that_works() {
    // Source counts against the limit.
    let sandbox = Sandbox::with(format!("{RING} //{}", " ".repeat(100_000)));
    let outcome = sandbox.vm("bench main.lox --runs 2 --jit off -o data.json -o page.html");
    let table = outcome.ends(0, &["finding the least limit", "round 2 of 2"]).stdout;
    let data = json(&sandbox.read("data.json"));
    let program = &data["programs"][0];
    let settings = program["settings"].as_array().unwrap();
    assert_eq!(program["outputs_differ"], false);
    assert!(sandbox.read("page.html").starts_with(b"<!doctype html>"));

    for collector in ["adaptive", "generational", "semispace", "incremental"] {
        let own: Vec<_> = settings.iter().filter(|it| it["collector"] == collector).collect();
        let limits: Vec<_> = own.iter().map(|setting| number(&setting["max_memory"])).collect();
        assert!(
            limits.len() == 5 && limits.is_sorted() && limits[3] == 4 * limits[0],
            "{limits:?}"
        );
        assert_eq!(table.lines().filter(|line| line.starts_with(collector)).count(), 5, "{table}");
        let options = own[0]["options"].as_str().unwrap();
        sandbox.vm(&format!("run main.lox --jit off {options}")).prints("");
        let less = format!("--gc {collector} --max-memory {}", limits[0] * 15 / 17);
        sandbox.vm(&format!("run main.lox --jit off {less}")).ends(70, &["Out of memory."]);

        let (median, timeline) = (&own[0]["median"], &own[0]["timeline"]);
        assert!(number(&median["peak_footprint"]) <= limits[0]);
        assert!(number(&median["collector_ns"]) < number(&median["time_ns"]));
        assert_eq!(timeline["pauses"].as_array().unwrap().last().unwrap()[1], median["pauses"]);
    }
    for (title, verdict, figure) in [
        ("Fastest", "fastest", "time_ns"),
        ("Leanest", "leanest", "peak_memory"),
        ("Pauses least", "pauses_least", "longest_pause_ns"),
    ] {
        let best = &settings[number(&program["verdicts"][verdict]["best"]) as usize];
        let of = |setting: &Value| number(&setting["median"][figure]);
        assert!(settings.iter().all(|setting| of(setting) >= of(best)), "{verdict}");
        let line = table.lines().find(|line| line.starts_with(title)).unwrap();
        assert!(line.contains(best["options"].as_str().unwrap()), "{line}");
    }
}

#[test]
fn every_run_of_every_program_gets_the_same_input_and_arguments() {
    let check = r#"assertEqual(os.args(), ["-1", "x", "a.lox", "--gc"]);
        assertEqual(io.readLine(), "one");
        print math.random();"#;
    let sandbox = Sandbox::with(check);
    sandbox.write("more.lox", format!("{check} assertEqual(io.readAll(), \"two\");"));
    sandbox.input("one\ntwo");
    let outcome = sandbox.vm(&format!("bench {NARROW} -o - main.lox more.lox -1 x a.lox -- --gc"));
    let data = json(outcome.ends(0, &["[2/2] more.lox", "Fastest"]).stdout.as_bytes());
    for (program, name) in data["programs"].as_array().unwrap().iter().zip(["main.lox", "more.lox"])
    {
        assert_eq!((&program["name"], &program["outputs_differ"]), (&name.into(), &false.into()));
        assert_eq!(program["settings"][0]["runs"].as_array().unwrap().len(), 2);
    }
}

#[test]
fn a_program_that_is_edited_or_piped_in_is_the_same_in_each_run() {
    let sandbox = Sandbox::with(r#"io.writeFile("main.lox", "exit(9);");"#);
    sandbox.vm(&format!("bench main.lox {NARROW} --allow-write .")).ends(0, &[]);
    assert_eq!(sandbox.read("main.lox"), b"exit(9);");
    sandbox.input("exit(8);").vm("bench -").ends(70, &["status 8"]);
}

#[test]
fn input_that_no_program_asks_for_is_not_waited_for() {
    let sandbox = Sandbox::with("print 1;");
    let (reader, _still_open) = std::io::pipe().unwrap();
    let mut command = sandbox.command(crate::sandbox::VM);
    command.args(["bench", "main.lox"]).args(NARROW.split(' ')).stdin(reader);
    sandbox.wait(command.spawn().unwrap()).ends(0, &[]);
}

#[test]
fn a_program_may_read_but_writes_only_where_granted_and_differing_outputs_are_reported() {
    let sandbox = Sandbox::new();
    sandbox.write("out/log", "").write("seed", "x");
    for change in ["io.writeFile(\"seed\", \"\");", "fs.remove(\"seed\");"] {
        sandbox.write("main.lox", change);
        sandbox.vm("bench main.lox -o page.html").ends(70, &["main.lox:1", "--allow-write"]);
        sandbox.vm("bench main.lox --allow-write out").ends(70, &["--allow-write"]);
    }
    assert!(sandbox.read("seed") == b"x" && !sandbox.path("page.html").exists());

    sandbox.write(
        "main.lox",
        r#"clock(); io.appendFile("out/log", io.readFile("seed")); print io.readFile("out/log");"#,
    );
    let outcome = sandbox.vm(&format!("bench main.lox {NARROW} --allow-write out")).ends(0, &[]);
    assert!(outcome.stdout.contains("outputs differ even under one setting"), "{}", outcome.stdout);
    assert_eq!(sandbox.read("out/log"), b"xxx");
    sandbox.vm("bench main.lox --sandbox").ends(70, &["clock"]);
}

#[test]
fn a_program_that_fails_costs_the_others_nothing() {
    let sandbox = Sandbox::with("exit(0);");
    sandbox.write("usage.lox", "print_error(\"Give a size.\"); exit(3);");
    sandbox.write("greedy.lox", "Bytes(1000000);");
    let outcome = sandbox.vm(&format!("bench usage.lox greedy.lox main.lox {NARROW} -o data.json"));
    let outcome = outcome.ends(70, &["Give a size.", "status 3", "Out of memory."]);
    assert!(outcome.stdout.starts_with("main.lox, by the median of 2 runs"));
    let programs = &json(&sandbox.read("data.json"))["programs"];
    assert!(programs[0]["error"].is_string() && programs[2]["error"].is_null());
}

#[test]
fn mistakes_are_found_before_anything_runs() {
    let sandbox = Sandbox::with("print 1;");
    sandbox.write("broken.lox", "print (;");
    for (arguments, status, message) in [
        ("broken.lox", 65, "broken.lox:1"),
        ("absent.lox", 74, "can't read absent.lox"),
        ("-o main.lox", 2, "overwrite"),
        ("-o absent/page.html", 74, "doesn't exist"),
        ("--allow-write absent", 74, "absent"),
        ("--gc-stats", 2, "of one run"),
        ("--heap 1M", 2, "--max-memory"),
        ("--gc semispace --nursery 1M", 2, "--nursery"),
        ("--runs 0", 2, "--runs"),
    ] {
        let outcome = sandbox.vm(&format!("bench main.lox {arguments}")).ends(status, &[message]);
        assert!(!outcome.stderr.contains("finding"), "{arguments}");
    }
}

#[cfg(unix)]
#[test]
fn a_signal_ends_the_run_and_leaves_nothing_behind() {
    let sandbox = Sandbox::with("io.writeFile(\"out/started\", \"x\"); while (true) {}");
    sandbox.write("out/started", "");
    let temporary = tempfile::tempdir().unwrap();
    let mut command = sandbox.command(crate::sandbox::VM);
    command.args(["bench", "main.lox", "--allow-write", "out"]).env("TMPDIR", temporary.path());
    let mut child = command.spawn().unwrap();
    sandbox.await_file(&mut child, "out/started");
    assert_eq!(temporary.path().read_dir().unwrap().count(), 1);
    crate::sandbox::signal(&child, libc::SIGTERM);
    assert_eq!(sandbox.wait(child).status, None);
    assert_eq!(temporary.path().read_dir().unwrap().count(), 0);
}
