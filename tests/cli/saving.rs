//! `vm run --save`, and the commands that take a saved state.

use cheney_vm::Vm;

use crate::sandbox::{Outcome, Sandbox};

const SAVED: i32 = 75;

const COUNTING: &str = "class Node {} var kept = [Node(), Node()];
for (var i in range(1, 4)) print i;
print os.args();";

/// Runs `main.lox` to its end, saving over one file, and gives all its output and its last run.
fn in_legs(sandbox: &Sandbox, options: &[&str]) -> (usize, Outcome) {
    let (mut file, mut printed) = ("main.lox", String::new());
    for (legs, options) in (1..500).zip(options.iter().cycle()) {
        let outcome = sandbox.vm(&format!("run {file} --save state {options}"));
        printed += &outcome.stdout;
        if outcome.status != Some(SAVED) {
            return (legs, Outcome { stdout: printed, ..outcome });
        }
        assert!(outcome.stderr.starts_with("Saved. To go on: vm run state --save state"));
        assert_eq!(outcome.stderr.lines().count(), 1);
        file = "state";
    }
    panic!("it gets nowhere");
}

#[test]
fn each_run_makes_progress_with_no_fuel_at_all() {
    let (legs, outcome) = in_legs(&Sandbox::with(COUNTING), &["--fuel 0 last"]);
    outcome.prints("1\n2\n3\n[\"last\"]\n");
    assert!(legs > 5, "{legs} runs");
}

#[test]
fn a_program_ends_the_same_whatever_runs_each_part() {
    let source = "import \"part.lox\" as part;
        var list = List.from(range(300)).map(fun (n) => n * 37 % 101);
        list.sort(fun (a, b) => a < b);
        print list.slice(0, 9);
        part.fail(list);";
    let sandbox = Sandbox::with(source);
    sandbox.write("part.lox", "fun fail(list) { return list.lenght(); }");
    let whole = sandbox.vm("run main.lox").ends(70, &["part.lox:1:", "return list.lenght();"]);
    let options = [
        "--fuel 900 --jit off",
        "--fuel 900 --jit eager --gc semispace",
        "--fuel 900 --gc incremental --gc-stress 50 --gc-verify",
    ];
    let (legs, parts) = in_legs(&sandbox, &options);
    assert_eq!(
        (parts.status, parts.stdout, parts.stderr),
        (whole.status, whole.stdout, whole.stderr)
    );
    assert!(legs > 3, "{legs} runs");
}

/// A sandbox whose `state` is `COUNTING`, just after it has printed 1.
fn stopped() -> Sandbox {
    let sandbox = Sandbox::with(COUNTING);
    sandbox.vm("run main.lox --save state --fuel 6").ends(SAVED, &[]).shows("1\n");
    sandbox
}

#[test]
fn a_state_runs_like_any_program_and_needs_no_source() {
    let sandbox = stopped();
    let state = sandbox.read("state");
    std::fs::remove_file(sandbox.path("main.lox")).unwrap();
    for command in ["run state", "state"] {
        sandbox.vm(command).prints_unsaved("2\n3\n[]\n");
    }
    for command in ["run -", "run state --error-format short"] {
        sandbox.input(&state).vm(command).prints("2\n3\n[]\n");
    }
    sandbox.vm("run state --fuel 1").ends(70, &["Out of fuel"]);
    sandbox.vm("run state --sandbox").ends(70, &["has not granted"]);
    assert_eq!(sandbox.read("state"), state);
    sandbox.input("").vm("run state --save state").prints("2\n3\n[]\n");
}

#[test]
fn heap_reports_on_a_state_and_runs_none_of_it() {
    let sandbox = stopped();
    let report = sandbox.vm("heap state --why Node --snapshot out").output();
    assert!(report.starts_with("Alive") && report.contains("global kept"), "{report}");
    assert!(sandbox.read("out").starts_with(b"{"));
    sandbox.vm("heap state --snapshot state").ends(2, &["would overwrite"]);
}

#[test]
fn a_hosts_state_can_be_reported_on_but_not_run() {
    struct Sprite;
    impl cheney_vm::HostObject for Sprite {
        const NAME: &str = "Sprite";
        const SLOTS: usize = 1;

        fn define(members: &mut cheney_vm::Members<Self>) {
            members.method("draw", |_: &Sprite| ()).saving(|_| Ok(vec![0; 9]), |_| Ok(Sprite));
        }
    }
    let (mut vm, mut state, sandbox) = (Vm::new().unwrap(), Vec::new(), Sandbox::new());
    vm.save(std::fs::File::create(sandbox.path("empty")).unwrap()).unwrap();
    vm.register("sprite", || Sprite).unwrap();
    vm.eval::<()>("var scene = [sprite, sprite().draw];").unwrap();
    vm.save(&mut state).unwrap();
    let report = sandbox.write("game", state).vm("heap game --why Sprite").output();
    assert!(report.contains("global scene"), "{report}");
    sandbox.vm("run game").ends(65, &["can't load game", "lacks: Sprite, Sprite.draw, sprite."]);
    sandbox.vm("run empty").ends(65, &["keeps no task as 'main'"]);
}

#[test]
fn a_job_that_a_host_has_finished_runs_nothing() {
    let (mut vm, sandbox) = (Vm::new().unwrap(), Sandbox::new());
    let function = vm.eval("fun () {}").unwrap();
    let task = vm.spawn(&function, ()).unwrap();
    vm.keep_task("main", &task).unwrap();
    assert!(matches!(vm.resume(&task, 100).unwrap(), cheney_vm::Step::Done(())));
    vm.save(std::fs::File::create(sandbox.path("state")).unwrap()).unwrap();
    sandbox.vm("run state --save state").ends(0, &["has finished"]);
}

#[test]
fn a_bad_state_is_refused_with_its_cause() {
    let sandbox = stopped();
    let state = sandbox.read("state");
    let altered = |offset: usize| {
        let mut altered = state.clone();
        altered[offset] += 1;
        altered
    };
    let cut = |length: usize| (state[..length].to_vec(), "truncated");
    for (bad, cause) in [cut(2), cut(30), cut(99), (altered(4), "newer"), (altered(28), "damaged")]
    {
        for command in ["run bad --save bad", "heap bad"] {
            sandbox.write("bad", &bad).vm(command).ends(65, &["can't load bad", cause]);
            assert_eq!(sandbox.read("bad"), bad);
        }
    }
    for command in ["disasm", "check", "trace", "profile", "run --watch"] {
        sandbox.vm(&format!("{command} state")).ends(2, &["state is a saved state"]);
    }
}

#[test]
fn a_place_that_will_not_do_is_refused_before_anything_runs() {
    let sandbox = Sandbox::with(COUNTING);
    sandbox.vm("run main.lox --save main.lox").ends(2, &["would overwrite"]).shows("");
    sandbox.vm("run main.lox --save -").ends(2, &["--save needs a file"]).shows("");
    sandbox.vm("run main.lox --save a --watch").ends(2, &["cannot be used with"]).shows("");
    sandbox.vm("run main.lox --save no/state").ends(74, &["no such folder"]).shows("");
    sandbox.vm("run main.lox --save .").ends(74, &["it is a folder"]).shows("");
    let mut permissions =
        sandbox.write("fixed", "").path("fixed").metadata().unwrap().permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(sandbox.path("fixed"), permissions).unwrap();
    for path in ["fixed", "none/", &"x".repeat(300)] {
        sandbox.vm(&format!("run main.lox --save {path}")).ends(74, &["can't write"]).shows("");
    }
    sandbox.write("short.lox", "").vm("run short.lox --save state").prints("");
    assert!(!sandbox.path("state").exists());
}

#[test]
#[cfg(unix)]
fn a_failed_save_leaves_the_old_file() {
    let sandbox = Sandbox::with("print 1; clock(); var big = Bytes(900000); while (true) {}");
    sandbox.vm("run main.lox --fuel 0 --save state").ends(SAVED, &[]);
    let old = sandbox.read("state");
    let full = "ulimit -f 100; $VM run state --fuel 99999 --save state";
    sandbox.shell(full).ends(74, &["can't write state"]);
    assert_eq!(sandbox.read("state"), old);
}

#[cfg(unix)]
#[test]
fn a_signal_flushes_and_saves() {
    let source = "print \"so far\"; io.writeFile(\"begun\", \"yes\");
        var count = 0; while (os.args().len() == 0) count += 1; print \"the rest\";";
    for number in [libc::SIGINT, libc::SIGTERM] {
        let sandbox = Sandbox::with(source);
        let mut child = sandbox.start("run main.lox --save state");
        sandbox.await_file(&mut child, "begun");
        crate::sandbox::signal(&child, number);
        sandbox.wait(child).ends(SAVED, &[]).shows("so far\n");
        sandbox.vm("run state enough").prints_unsaved("the rest\n");
    }
}

#[cfg(unix)]
#[test]
fn a_program_that_is_waiting_for_input_is_saved_and_waits_again() {
    for (read, wanted) in [("io.readLine()", "hi"), ("io.readAll()", "hi"), ("getc()", "104")] {
        let sandbox = Sandbox::with(format!("print \"name?\"; print {read};"));
        let mut command = sandbox.command(crate::sandbox::VM);
        command.args(["run", "main.lox", "--save", "state"]).stdin(std::process::Stdio::piped());
        let mut child = command.spawn().unwrap();
        sandbox.await_file(&mut child, ".stdout");
        let _input = child.stdin.take();
        crate::sandbox::signal(&child, libc::SIGTERM);
        sandbox.wait(child).ends(SAVED, &[]).shows("name?\n");
        sandbox.input("hi").vm("run state").prints_unsaved(&format!("{wanted}\n"));
    }
}
