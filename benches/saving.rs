//! Times saving and restoring beside `json.stringify` and `json.parse`, at two sizes.
//!
//! `cargo bench --bench saving [NAME]` prints the table in `docs/performance.md`.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use cheney_vm::{Result, Value, Vm};

const ROUNDS: usize = 5;

/// A name, the smaller count, and what is done so many times to the list `data`. Each is passed
/// through JSON first, unless it is too deep for that.
const SHAPES: [(&str, usize, &str); 6] = [
    (
        "records",
        30_000,
        r#"data.push(#{"id": i, "name": `user ${i}`, "score": i / 7, "active": i % 2 == 0,
                       "tags": ["new", `group ${i % 50}`]})"#,
    ),
    ("fractions", 200_000, "data.push(math.random())"),
    ("integers", 200_000, "data.push(i * 37 % 100000)"),
    ("strings", 100_000, "data.push(`the name of item ${i}`)"),
    ("pairs", 100_000, "data.push([i, i + 0.5])"),
    ("nested", 100_000, "data = [data]"),
];

/// Counts the memory that is taken outside the VM's heap.
struct Counting;

static IN_USE: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

fn count(taken: usize, released: usize) {
    let change = taken.wrapping_sub(released);
    PEAK.fetch_max(IN_USE.fetch_add(change, Relaxed).wrapping_add(change), Relaxed);
}

// SAFETY: each method passes its arguments on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size(), 0);
        // SAFETY: as the caller promises.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size(), 0);
        // SAFETY: as the caller promises.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(size, layout.size());
        // SAFETY: as the caller promises.
        unsafe { System.realloc(block, layout, size) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(0, layout.size());
        // SAFETY: as the caller promises.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// The least time that some work has taken, and the most memory.
#[derive(Clone, Copy, Default)]
struct Cost {
    milliseconds: Option<f64>,
    bytes: usize,
}

impl Cost {
    fn of<T>(&mut self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let (before, start) = (IN_USE.load(Relaxed), Instant::now());
        PEAK.store(before, Relaxed);
        let result = work()?;
        let taken = start.elapsed().as_secs_f64() * 1e3;
        self.milliseconds = Some(self.milliseconds.map_or(taken, |least| least.min(taken)));
        self.bytes = self.bytes.max(PEAK.load(Relaxed) - before);
        Ok(result)
    }

    /// Its time, another's, and how many times quicker it is.
    fn beside(self, other: Cost) -> String {
        let own = self.milliseconds.unwrap_or(f64::NAN);
        let other = other.milliseconds.map(|other| format!("{other:.1} | {:.1}", other / own));
        format!("{own:.1} | {}", other.unwrap_or_else(|| " | ".to_owned()))
    }
}

fn parsed(text: &str, cost: &mut Cost) -> Result<Vm> {
    let mut vm = Vm::new()?;
    let (parse, text): (Value, Value) = (vm.eval("json.parse")?, vm.value(text)?);
    let data: Value = cost.of(|| vm.call(&parse, (&text,)))?;
    vm.set_global("data", data).map(|()| vm)
}

fn row(name: &str, count: usize, step: &str) -> Result<String> {
    let [mut save, mut stringify, mut restore, mut parse] = [Cost::default(); 4];
    let mut vm = Vm::new()?;
    vm.eval::<()>(&format!("var data = []; for (var i in range({count})) {step};"))?;
    let text: Option<String> = vm.eval("json.stringify(data)").ok();
    let (mut size, mut heap) = (0, 0);
    for _ in 0..ROUNDS {
        if let Some(text) = &text {
            vm = parsed(text, &mut parse)?;
        }
        vm.collect_garbage();
        let mut state = Vec::new();
        save.of(|| vm.save(&mut state))?;
        if text.is_some() {
            stringify.of(|| vm.eval::<()>("json.stringify(data);"))?;
        }
        let restored = restore.of(|| Vm::builder().restore(&state[..], |_| Ok(())))?;
        (size, heap) = (state.len(), restored.gc_stats().footprint());
    }
    let [size, saving, restoring] =
        [size, save.bytes, heap + restore.bytes].map(|bytes| bytes as f64 / 1e6);
    let times = format!("{} | {}", save.beside(stringify), restore.beside(parse));
    Ok(format!("| {name} | {count} | {times} | {size:.1} | {saving:.1} | {restoring:.1} |"))
}

fn main() -> Result<()> {
    let wanted = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
    println!(
        "| Data | Items | Save | stringify | Ratio | Restore | parse | Ratio | File | To save | To restore |"
    );
    println!("| --- |{}", " --: |".repeat(10));
    for (name, count, step) in SHAPES {
        for count in
            [count, 10 * count].into_iter().filter(|_| wanted.as_ref().is_none_or(|it| it == name))
        {
            println!("{}", row(name, count, step)?);
        }
    }
    Ok(())
}
