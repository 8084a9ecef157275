//! What a fork costs beside a plain copy, and what an idle VM takes.

use std::hint::black_box;
use std::time::{Duration, Instant};

use cheney_vm::{Program, Vm};

use crate::Result;

pub const MEBIBYTE: usize = 1 << 20;
const COPIES: usize = 101;
const IDLE_VMS: usize = 10_000;

/// A table row for each of a fork, a `memcpy` of as many bytes, and their ratio.
pub fn fork_and_copy() -> Result<String> {
    let mut vm = Vm::new()?;
    vm.eval::<()>(
        "class Node { init(id, next) { this.name = `node ${id}`; this.next = next; } }
         var head;
         fun grow() { for (var id in range(100)) head = Node(id, head); }",
    )?;
    let grow = vm.global("grow")?;
    while vm.gc_stats().in_use() < MEBIBYTE {
        vm.call::<()>(&grow, ())?;
        vm.collect_garbage();
    }
    let snapshot = vm.snapshot()?;
    let bytes = vec![1u8; snapshot.heap_bytes()];

    // Everything is kept until the end, so that each copy goes into fresh memory.
    let (mut forks, mut copies) = (Vec::with_capacity(COPIES), Vec::with_capacity(COPIES));
    let (mut fork_times, mut copy_times) = (Vec::new(), Vec::new());
    for _ in 0..COPIES {
        let start = Instant::now();
        forks.push(snapshot.fork()?);
        fork_times.push(start.elapsed());
        let start = Instant::now();
        copies.push(black_box(black_box(&bytes).clone()));
        copy_times.push(start.elapsed());
    }
    let (fork, copy) = (median(fork_times), median(copy_times));
    Ok(format!(
        "| A fork of {} live bytes, median of {COPIES} | {fork:.1?} |\n\
         | A `memcpy` of as many into fresh memory | {copy:.1?} |\n\
         | Fork / `memcpy` | {:.2} |",
        bytes.len(),
        fork.div_duration_f64(copy),
    ))
}

pub fn resident() -> Result<usize> {
    Ok(memory_stats::memory_stats().ok_or("no figures")?.physical_mem)
}

pub fn median(mut times: Vec<Duration>) -> Duration {
    times.sort_unstable();
    times[times.len() / 2]
}

/// A table row for the resident memory of many VMs, each of which has run a small script.
pub fn idle_vms() -> Result<String> {
    let program = Program::compile("idle.lox", "fun f(n) { return [n, `${n}`]; } var x = f(1);")?;
    let before = resident()?;
    let mut vms = Vec::new();
    for _ in 0..IDLE_VMS {
        let mut vm = Vm::new()?;
        vm.run(&program)?;
        vms.push(vm);
    }
    let mebibytes = resident()?.saturating_sub(before) / MEBIBYTE;
    Ok(format!("| Resident memory of {} idle VMs | {mebibytes} MiB |", vms.len()))
}
