//! How fast source becomes a program, and how fast a program is saved and loaded.

use std::hint::black_box;

use cheney_vm::Program;
use criterion::{BenchmarkId, Criterion, Throughput};

const SAMPLE: &str = include_str!("../programs/treewalk.lox");

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let mut group = criterion.benchmark_group("compilation");
    // Equal throughput at each size shows that the cost is linear.
    for copies in [1, 10, 100] {
        let source = SAMPLE.repeat(copies);
        let compile = || Program::compile("sample.lox", black_box(&source)).expect("it compiles");
        let program = compile();
        let bytes = program.to_bytes();

        group.throughput(Throughput::Bytes(source.len() as u64));
        group.bench_function(BenchmarkId::new("compile", copies), |timer| timer.iter(compile));
        group.throughput(Throughput::Bytes(bytes.len() as u64));
        group.bench_function(BenchmarkId::new("encode", copies), |timer| {
            timer.iter(|| program.to_bytes());
        });
        group.bench_function(BenchmarkId::new("decode_and_verify", copies), |timer| {
            timer.iter(|| Program::from_bytes(black_box(&bytes)).expect("it loads"));
        });
    }
    group.finish();
    criterion.final_summary();
}
