//! A service that gives each request a new fork of a snapshot that has been warmed.

use std::thread;
use std::time::{Duration, Instant};

use cheney_vm::{Jit, Snapshot, Value, Vm};

use crate::Result;
use crate::forks::{MEBIBYTE, median, resident};

/// Two requests that apply pricing rules. `basket` keeps what it makes, so each fork's heap must grow.
const SCRIPT: &str = r#"
class Line {
  init(sku, quantity, price) { this.sku = sku; this.quantity = quantity; this.price = price; }
  total() { return this.quantity * this.price; }
}
class Bulk { apply(line, total) { return line.quantity >= 5 and total * 0.9 or total; } }
class Tax {
  init(rates) { this.rates = rates; }
  apply(line, total) { return total * (1 + this.rates.get(line.sku % 7, 0.2)); }
}
class Cap { apply(_, total) { return math.min(total, 400); } }

var rules = [Bulk(), Tax(#{0: 0, 1: 0.05, 3: 0.1}), Cap()];
var prices = [];
for (var sku in range(200)) prices.push(1 + sku * 37 % 90);

fun basket(seed, count) {
  var lines = [];
  for (var _ in range(count)) {
    seed = (seed * 75 + 74) % 65537;
    lines.push(Line(seed % 200, 1 + seed % 9, prices[seed % 200]));
  }
  var groups = #{};
  for (var line in lines) {
    var total = line.total();
    for (var rule in rules) total = rule.apply(line, total);
    groups[line.sku % 16] = groups.get(line.sku % 16, 0) + total;
  }
  return groups.keys().map(fun (group) => `${group}: ${math.round(groups[group])}`).join("\n");
}

fun schedule(seed, months) {
  var [balance, paid] = [250000 + seed, 0];
  for (var month in range(months)) {
    var line = Line(month % 200, 1 + month % 9, balance * 0.0001);
    var due = line.total();
    for (var rule in rules) due = rule.apply(line, due);
    balance += balance * 0.0003 - due;
    paid += due;
  }
  return `${math.round(balance)} left, ${math.round(paid)} paid`;
}"#;

/// Each request, with a size that takes the interpreter about a millisecond.
const KINDS: [(&str, u32); 2] = [("basket", 5000), ("schedule", 7000)];
const REQUESTS: u32 = 501;
const THREADS: u32 = 8;
const FORKS: u32 = 100_000;

struct Service {
    snapshot: Snapshot,
    handle: Value,
}

impl Service {
    fn warmed(jit: Jit, (name, size): (&str, u32)) -> Result<Service> {
        let mut vm = Vm::builder().jit(jit).build()?;
        vm.eval::<()>(SCRIPT)?;
        let handle = vm.global(name)?;
        (0..200).try_for_each(|seed| vm.call::<()>(&handle, (seed, size)))?;
        Ok(Service { snapshot: vm.snapshot()?, handle })
    }

    fn serve(&self, seed: u32, size: u32) -> cheney_vm::Result<String> {
        let mut fork = self.snapshot.fork()?;
        let handle = fork.adopt(&self.handle)?;
        fork.call(&handle, (seed, size))
    }
}

/// Table rows for the time of each request, with making and dropping its fork, and for memory.
pub fn requests() -> Result<String> {
    let mut rows: Vec<String> = KINDS.into_iter().map(time).collect::<Result<_>>()?;
    let service = Service::warmed(Jit::On, KINDS[0])?;
    let tenths: Vec<usize> = (0..10).map(|_| crowd(&service)).collect::<Result<_>>()?;
    let [first, last] = [tenths[0], tenths[9]].map(|bytes| bytes / MEBIBYTE);
    rows.push(format!(
        "| Resident memory after {} forks on {THREADS} threads, and after {FORKS} | {first} MiB, {last} MiB |",
        FORKS / 10,
    ));
    Ok(rows.join("\n"))
}

fn time(kind @ (name, size): (&str, u32)) -> Result<String> {
    let services = [Service::warmed(Jit::Off, kind)?, Service::warmed(Jit::On, kind)?];
    let mut times: [Vec<Duration>; 2] = Default::default();
    for seed in 1000..1000 + REQUESTS {
        let mut answers = Vec::new();
        for (service, times) in services.iter().zip(&mut times) {
            let start = Instant::now();
            answers.push(service.serve(seed, size)?);
            times.push(start.elapsed());
        }
        if answers[0] != answers[1] {
            return Err(format!("the answers to request {seed} differ").into());
        }
    }
    let [off, on] = times.map(median);
    Ok(format!(
        "| The request `{name}` in a new fork, JIT off / on, median of {REQUESTS} | {off:.2?} / {on:.2?} = {:.2} |",
        off.div_duration_f64(on),
    ))
}

/// Serves a tenth of [`FORKS`] short requests, and gives the resident memory afterwards.
fn crowd(service: &Service) -> Result<usize> {
    let serve =
        || (0..FORKS / 10 / THREADS).try_for_each(|seed| service.serve(seed, 100).map(drop));
    thread::scope(|scope| {
        let threads: Vec<_> = (0..THREADS).map(|_| scope.spawn(serve)).collect();
        threads.into_iter().try_for_each(|thread| thread.join().expect("no request panics"))
    })?;
    resident()
}
