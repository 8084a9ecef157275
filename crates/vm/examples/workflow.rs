//! A workflow that waits for a person's answer, with no process running meanwhile.
//!
//! `workflow a.state` starts an order, saves it when it needs approval, and exits. Any time later,
//! `workflow a.state yes` finishes it. With no arguments, it runs itself in both ways.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use std::{env, io};

use cheney_vm::{Builder, HostError, Program, Result, Step, Suspend, Task, Vm};

const SCRIPT: &str = r#"
fun order(prices) {
  var total = prices.reduce(fun (sum, price) => sum + price, 0);
  print `Reserved ${prices.len()} items.`;
  try {
    if (ask(`Spend ${total}?`) != "yes") return "refused";
    return `paid ${total}`;
  } finally {
    print "Released the reservation.";
  }
}
"#;

const FUEL: u64 = 100_000;

/// A state has neither limits nor grants, so each process sets them.
fn builder() -> Builder {
    Vm::builder().max_memory(16 << 20).fuel(FUEL).output(io::stdout())
}

/// Nor has it any native function, but only their names.
fn register(vm: &mut Vm) -> Result<()> {
    vm.register("ask", |question: String| Suspend::new(question))
}

fn start(state: &Path) -> Result<(), HostError> {
    let mut vm = builder().build()?;
    register(&mut vm)?;
    vm.run(&Program::compile("order.lox", SCRIPT)?)?;
    let order = vm.global("order")?;
    let task = vm.spawn(&order, ([40, 2],))?;
    let step = vm.resume(&task, FUEL)?;
    settle(&mut vm, &task, step, state)
}

fn answer(state: &Path, answer: &str) -> Result<(), HostError> {
    let mut vm = builder().restore(File::open(state)?, register)?;
    println!("{} {answer}", vm.kept::<String>("question")?);
    let task = vm.kept_task("order")?;
    let step = vm.answer(&task, answer, FUEL)?;
    settle(&mut vm, &task, step, state)
}

/// Saves an order that is waiting, or reports on one that has ended.
fn settle(vm: &mut Vm, task: &Task, step: Step<String>, state: &Path) -> Result<(), HostError> {
    vm.flush()?;
    match step {
        Step::Done(result) => println!("The order is {result}."),
        Step::Suspended(request) => {
            let question: String = request.downcast().map_err(|_| "an unknown request")?;
            println!("Waiting for an answer: {question}");
            vm.keep("question", question)?;
            vm.keep_task("order", task)?;
            // Written beside the old state and then renamed, so that a crash leaves one of them.
            let draft = state.with_added_extension("new");
            let file = File::create(&draft)?;
            vm.save(&file)?;
            file.sync_all()?;
            fs::rename(draft, state)?;
        }
        _ => return Err("the order took too long".into()),
    }
    Ok(())
}

fn demonstrate() -> Result<(), HostError> {
    let folder = tempfile::tempdir()?;
    let (state, mut printed) = (folder.path().join("order.state"), String::new());
    for answer in [None, Some("yes")] {
        let run = Command::new(env::current_exe()?).arg(&state).args(answer).output()?;
        assert!(run.status.success(), "{run:?}");
        printed += str::from_utf8(&run.stdout)?;
    }
    print!("{printed}");
    assert!(printed.ends_with("Spend 42? yes\nReleased the reservation.\nThe order is paid 42.\n"));
    Ok(())
}

fn main() -> Result<(), HostError> {
    // `cargo test` may pass on its own filters and options, which are no files.
    let arguments: Vec<String> = env::args().skip(1).collect();
    match &arguments[..] {
        [state] if state.ends_with(".state") => start(state.as_ref()),
        [state, reply] if state.ends_with(".state") => answer(state.as_ref(), reply),
        _ => demonstrate(),
    }
}
