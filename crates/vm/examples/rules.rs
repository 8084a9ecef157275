//! Untrusted rules over serde data, with a fresh fork for each request, on a pool of threads.

use std::sync::Mutex;
use std::thread;

use cheney_vm::{ErrorKind, Program, Record, Result, Serde, Snapshot, Vm};
use serde::{Deserialize, Serialize};

const THREADS: usize = 3;

/// Trusted code, which runs once and is then in every fork.
const HELPERS: &str = r#"
var prices = #{tea: 4, pot: 30};
fun total(order) {
  return order.items.reduce(fun (sum, item) => sum + prices[item.name] * item.qty, 0);
}
"#;

const RULES: [&str; 6] = [
    r#"prices["pot"] = 0; #{approved: true, charge: total(order)}"#,
    "#{approved: total(order) < 100, charge: total(order)}",
    "while (true) try { while (true) {} } catch (e) {}",
    r#"var text = "x"; while (true) text = text + text;"#,
    r#"io.readFile("prices.txt")"#,
    r#"#{approved: "yes", charge: 0}"#,
];

#[derive(Serialize)]
struct Order {
    items: Vec<Item>,
}

#[derive(Serialize)]
struct Item {
    name: &'static str,
    qty: u32,
}

#[derive(Debug, PartialEq, Deserialize)]
struct Verdict {
    approved: bool,
    charge: u32,
}

fn judge(snapshot: &Snapshot, rule: &str) -> Result<Verdict> {
    let order = Order { items: vec![Item { name: "tea", qty: 3 }, Item { name: "pot", qty: 1 }] };
    let mut vm = Vm::builder().fuel(1_000_000).max_memory(4 << 20).fork(snapshot)?;
    vm.set_global("order", Record(order))?;
    vm.eval(rule).map(|Serde(verdict)| verdict)
}

fn main() -> Result<()> {
    let mut vm = Vm::builder().max_depth(200).build()?;
    vm.run(&Program::compile("helpers.lox", HELPERS)?)?;
    let snapshot = vm.snapshot()?;

    let mut verdicts = RULES.map(|_| None);
    let queue = Mutex::new(RULES.iter().zip(&mut verdicts));
    let next = || queue.lock().expect("no worker panics").next();
    thread::scope(|scope| {
        for _ in 0..THREADS {
            scope.spawn(|| {
                while let Some((rule, verdict)) = next() {
                    *verdict = Some(judge(&snapshot, rule));
                }
            });
        }
    });

    let verdicts: Vec<_> = verdicts.into_iter().flatten().collect();
    for (rule, verdict) in RULES.iter().zip(&verdicts) {
        match verdict {
            Ok(verdict) => println!("{rule}\n    {verdict:?}"),
            Err(error) => println!("{rule}\n    {:?}: {error}", error.kind()),
        }
    }
    // The first rule changed a price only in its own fork.
    assert_eq!(verdicts[1].as_ref().ok(), Some(&Verdict { approved: true, charge: 42 }));
    let refusals = verdicts.iter().filter_map(|verdict| Some(verdict.as_ref().err()?.kind()));
    use ErrorKind::{OutOfFuel, OutOfMemory, Runtime};
    assert!(refusals.eq([OutOfFuel, OutOfMemory, Runtime, Runtime]));
    Ok(())
}
