//! The benchmark programs, each in a fresh VM, under both collectors.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use cheney_vm::{Collector, Program, Vm};
use criterion::{BenchmarkId, Criterion, SamplingMode};

const COLLECTORS: [(&str, Collector); 2] =
    [("generational", Collector::Generational), ("semispace", Collector::Semispace)];

fn run(program: &Program, collector: Collector) {
    let started = Instant::now();
    let builder = Vm::builder().collector(collector).max_memory(2 << 30);
    let builder = builder.clock(move || started.elapsed().as_secs_f64()).arguments(Vec::new());
    builder.build().expect("a VM starts").run(program).expect("the program runs");
}

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(500))
        .configure_from_args();

    let empty = Program::compile("empty.lox", "").expect("it compiles");
    criterion.bench_function("start_up", |timer| {
        timer.iter(|| run(&empty, Collector::Generational));
    });

    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("programs");
    let entries = fs::read_dir(folder).expect("programs/ can be listed");
    let mut paths: Vec<_> = entries.map(|entry| entry.expect("it can be listed").path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "lox"));
    paths.sort();

    let mut group = criterion.benchmark_group("programs");
    group.sampling_mode(SamplingMode::Flat);
    for path in paths {
        let name = path.file_stem().expect("it has a name").to_string_lossy();
        let source = fs::read_to_string(&path).expect("it can be read");
        let program = Program::compile(&name, &source).expect("it compiles");
        for (label, collector) in COLLECTORS {
            group.bench_function(BenchmarkId::new(&*name, label), |timer| {
                timer.iter(|| run(&program, collector));
            });
        }
    }
    group.finish();
    criterion.final_summary();
}
