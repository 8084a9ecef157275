//! Machine code calls the host's closures itself. Random programs that use every form of them must
//! do what they do in the interpreter, and call each closure as often.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use cheney_vm::{Collector, Context, ErrorKind, HostObject, Jit, Program, Step, Vm, members};

use crate::subject::{Failure, MODES, Written, failure, heat, hot, run, setting};

#[derive(Clone, Copy, PartialEq, HostObject)]
#[host(constructor, get, set, inline, equality)]
struct Vec2 {
    x: f64,
    y: f64,
}

#[members]
impl Vec2 {
    #[host(constructor)]
    fn splat(x: f64) -> Vec2 {
        Vec2 { x, y: x }
    }

    #[host(operator = Add)]
    fn plus(&self, other: Vec2) -> Vec2 {
        Vec2 { x: (self.x + other.x) % 1000.0, y: (self.y + other.y) % 1000.0 }
    }

    #[host(operator = Multiply)]
    fn times(self, factor: f64) -> Vec2 {
        Vec2 { x: self.x * factor, y: self.y * factor }
    }

    #[host(operator = Multiply)]
    fn dot(&self, other: &Vec2) -> f64 {
        self.x * other.x + self.y * other.y
    }

    #[host(operator = Multiply)]
    fn scaled(factor: u8, vector: Vec2) -> Vec2 {
        vector.times(factor.into())
    }

    #[host(operator = Negate)]
    fn opposite(self) -> Vec2 {
        self.times(-1.0)
    }

    /// Changes the object, and then needs room for another.
    fn swap(&mut self) -> Vec2 {
        std::mem::replace(self, Vec2 { x: self.y + 1.0, y: self.x })
    }

    fn absorb(&mut self, other: &Vec2) {
        *self = self.plus(*other);
    }

    #[host(name = "toString")]
    fn shown(self) -> String {
        format!("({}, {})", self.x, self.y)
    }
}

#[derive(Clone, Default, HostObject)]
#[host(duplicate, owned_bytes = |bag| bag.items.borrow().capacity() * 8)]
struct Bag {
    #[host(get, set)]
    x: i32,
    #[host(get)]
    place: Option<Vec2>,
    items: RefCell<Vec<f64>>,
}

#[members]
impl Bag {
    fn new() -> Bag {
        Bag::default()
    }

    fn swap(&mut self) -> usize {
        self.items.get_mut().push(1.0);
        self.items.get_mut().len()
    }

    fn absorb(&self, other: Option<&Vec2>) {
        self.items.borrow_mut().extend(other.map(|other| other.x));
    }

    #[host(operator = Index)]
    fn item(&self, index: usize) -> Option<f64> {
        self.items.borrow().get(index).copied()
    }

    #[host(operator = SetIndex)]
    fn put(&mut self, _index: u32, place: Option<Vec2>) {
        self.place = place;
    }

    #[host(operator = Call)]
    fn count(&mut self, step: Option<i8>) -> i32 {
        self.x = self.x.wrapping_add(step.unwrap_or(1).into());
        self.x
    }

    #[host(operator = Multiply)]
    fn ask(&self, context: &mut Context, _factor: f64) -> cheney_vm::Result<f64> {
        context.global("n")
    }
}

/// Registers functions that each count their calls.
fn equip(vm: &mut Vm) -> Arc<AtomicU64> {
    let calls = Arc::new(AtomicU64::new(0));
    let counter = || {
        let calls = calls.clone();
        move || calls.fetch_add(1, Ordering::Relaxed)
    };
    let [a, b, c, d, e, f] = [(); 6].map(|()| counter());
    vm.register_type::<Vec2>().unwrap();
    vm.register_type::<Bag>().unwrap();
    vm.register("add", move |x: f64, y: Option<f64>| x + y.unwrap_or(a() as f64)).unwrap();
    vm.register("big", move |shift: u8| (b() + 1) << (shift % 50)).unwrap();
    vm.register("pad", move |count: u8| "é".repeat(usize::from(count) + c() as usize % 3)).unwrap();
    vm.register("size", move |text: &str, _: Option<bool>| text.len() as u64 + d()).unwrap();
    let rarely = move || if e() % 23 == 22 { Err("unlucky") } else { Ok(true) };
    vm.register_in("host", "rarely", rarely).unwrap();
    vm.register("make", move || Vec2::splat(f() as f64)).unwrap();
    calls
}

const VALUES: &[&str] = &["i", "n", "v", "w", "bag", "old", "any", "2", "0.5", "nil", "text"];
/// `N` is most often a number, `V` a vector and `O` any host object.
const EXPRESSIONS: &[&str] = &[
    "add(N)",
    "add(N, N)",
    "big(i)",
    "pad(i).len()",
    "size(text)",
    "size(pad(i), true)",
    "O.x",
    "host.rarely()",
    "make()",
    "V + V",
    "V + V * N",
    "2 * V",
    "V * V",
    "-V",
    "O * 2",
    "Vec2(N, N)",
    "Vec2(N)",
    "O.swap()",
    "O.absorb(V)",
    "bag[i]",
    "(bag[i] = V)",
    "bag()",
    "bag(N)",
    "bag.place",
    "(O.x = i)",
    "(V.y += N)",
    "V == V",
    "`${V}`",
    "[V + w, i][0].y",
    "(fun () => V.x + i)()",
    "(old += V)",
    "(v = V + w)",
    "Bag().x",
    "inlined(V, N)",
    "#{[V]: i}[v]",
];

fn program(seed: u64) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    let expression = |random: &mut fastrand::Rng| {
        let pattern = EXPRESSIONS[random.usize(..EXPRESSIONS.len())];
        let mut text = String::new();
        for (at, letter) in pattern.char_indices() {
            let is_word = pattern[at + 1..].starts_with(char::is_alphanumeric);
            let choices: &[&str] = match letter {
                'N' | 'V' | 'O' if !is_word && random.u8(..8) == 0 => &VALUES[..7],
                'N' if !is_word => &["i", "n", "2", "0.5", "any"],
                'V' if !is_word => &["v", "w", "old"],
                'O' if !is_word => &["v", "bag", "old", "[v, bag][i % 2]"],
                _ => &[&pattern[at..at + 1]],
            };
            text += choices[random.usize(..choices.len())];
        }
        text
    };
    let body: String = (0..random.usize(2..7))
        .map(|_| {
            format!(
                "try {{ print str({}); }} catch (e) {{ print e.message; }}\n",
                expression(&mut random)
            )
        })
        .collect();
    let [first, later] = [(); 2].map(|()| VALUES[random.usize(..VALUES.len())]);
    format!(
        "var n = 3; var old = Vec2(5, 6); var bag = Bag(); var text = \"x\".repeat({});
        fun inlined(vector, k) {{ return (vector * k).x; }}
        fun step(i, v, w, any) {{\n{body}}}
        fun main() {{
          var [v, w] = [Vec2(1, 2), Vec2(3, 4)];
          for (var i = 0; i < 120; i += 1) {{
            var any = nil;
            step(i, v, w, [{first}, {later}][math.floor(i / 80)]);
          }}
          return v.x + {};
        }}",
        random.usize(..3000),
        ["1", "add(nil)", "bag(0.5)"][random.usize(..3)],
    )
}

#[derive(Debug, PartialEq)]
struct Outcome {
    result: Result<String, Failure>,
    /// The fuel used and the calls made, at each pause.
    pauses: Vec<(u64, u64)>,
    output: String,
}

/// What a program does, and how many times it was compiled.
fn outcome(program: &Program, seed: u64, jit: Jit) -> (Outcome, u64) {
    let (output, mut random) = (Written::default(), fastrand::Rng::with_seed(seed));
    let collectors = [Collector::default(), Collector::Semispace, Collector::Incremental];
    let builder = Vm::builder().collector(collectors[seed as usize % 3]).gc_verify(true);
    let builder = if seed % 4 == 1 { builder.gc_stress(7) } else { builder.max_memory(1 << 20) };
    let builder = builder.jit(jit).jit_stress(u32::from(seed.is_multiple_of(5)) * 23);
    let mut vm = builder.output(output.clone()).build().unwrap();
    let calls = equip(&mut vm);
    vm.run(program).unwrap();
    let main = vm.global("main").unwrap();
    let (task, mut pauses) = (vm.spawn(&main, ()).unwrap(), Vec::new());
    let result = loop {
        match vm.resume::<f64>(&task, random.u64(1..400)) {
            Ok(Step::Done(number)) => break Ok(number.to_string()),
            Ok(_) => pauses.push((vm.fuel_used(), calls.load(Ordering::Relaxed))),
            Err(error) => break Err(failure(error)),
        }
    };
    vm.flush().unwrap();
    vm.verify_heap().unwrap();
    assert_eq!(vm.jit_stats().failed(), 0, "seed {seed}");
    (Outcome { result, pauses, output: output.text() }, vm.jit_stats().compiled())
}

#[test]
fn generated_programs_agree_with_the_interpreter() {
    let first = setting("CHENEY_FIRST_SEED", 0);
    let count = setting("CHENEY_SEEDS", if cfg!(debug_assertions) { 12 } else { 60 });
    let mut compiled = 0;
    for seed in first..first + count {
        let source = program(seed);
        let program = Program::compile("hosts", &source).unwrap();
        let (expected, _) = outcome(&program, seed, Jit::Off);
        for jit in [Jit::Eager, Jit::Seeded(seed)] {
            let (outcome, count) = outcome(&program, seed, jit);
            assert_eq!(outcome, expected, "seed {seed}, {jit:?}:\n{source}");
            compiled += count;
        }
    }
    assert!(compiled >= count, "too little was compiled to test much");
}

#[test]
fn each_form_is_a_routine_and_no_runtime_call() {
    let forms = [
        "add(i, 1)",
        "host.twice(i)",
        "pad(3)",
        "size(\"a\")",
        "v.x",
        "v.y = i",
        "bag.x",
        "v.swap()",
        "v + v * 2",
        "2 * v",
        "-v",
        "Vec2(i, i)",
        "Vec2(i)",
        "bag[0]",
        "bag[0] = v",
        "bag(1)",
    ];
    for form in forms {
        let graphs = Written::default();
        let mut written = graphs.clone();
        let listener = move |event: &cheney_vm::JitEvent| {
            let last = event.passes().iter().filter(|(pass, _)| *pass == "needs");
            last.for_each(|(_, text)| {
                std::io::Write::write_all(&mut written, text.as_bytes()).unwrap()
            });
        };
        let builder = Vm::builder().jit(Jit::Eager).jit_passes(true).on_jit_event(listener);
        let mut vm = builder.build().unwrap();
        equip(&mut vm);
        vm.register_in("host", "twice", |n: u32| 2 * n).unwrap();
        let setup = "var vector = Vec2(1, 2); var bag = Bag();";
        run(
            &mut vm,
            &format!(
                "{setup} fun step(i, v) {{ {form}; }} fun hot(n) {{ step(n, vector); return n; }}"
            ),
        );
        heat(&mut vm, Jit::Eager);
        let graphs = graphs.text();
        assert!(graphs.contains("Routine") && !graphs.contains("RuntimeCall"), "{form}:\n{graphs}");
    }
}

/// A VM whose hot loop gives its count to `act`.
fn looping<Form>(jit: Jit, act: impl cheney_vm::NativeFunction<Form>) -> Vm {
    let mut vm = Vm::builder().jit(jit).max_memory(4 << 20).build().unwrap();
    vm.register("act", act).unwrap();
    vm.register_type::<Bag>().unwrap();
    run(
        &mut vm,
        "var last; var bag = Bag();
        fun hot(n) { for (var i = 0; i < n; i += 1) { act(i, bag); last = i; } return n; }",
    );
    heat(&mut vm, jit);
    vm
}

#[track_caller]
fn assert_stops_at_100(vm: &mut Vm, kind: ErrorKind) {
    assert_eq!(hot(vm, 200.0).unwrap_err().kind(), kind);
    assert_eq!(vm.global::<u32>("last").unwrap(), 99);
    vm.verify_heap().unwrap();
}

#[test]
fn a_panic_happens_once_and_stops_the_script_there() {
    for jit in MODES {
        let panics = Arc::new(AtomicU64::new(0));
        let counted = panics.clone();
        let mut vm = looping(jit, move |i: u32, _: &Bag| {
            assert!(i != 100, "panic {}", counted.fetch_add(1, Ordering::Relaxed));
        });
        assert_stops_at_100(&mut vm, ErrorKind::Panic);
        assert_eq!((panics.load(Ordering::Relaxed), hot(&mut vm, 50.0).unwrap()), (1, 50.0));
    }
}

#[test]
fn growth_past_the_limit_stops_the_script_there() {
    for jit in MODES {
        let mut vm = looping(jit, |i: u32, bag: &Bag| {
            bag.items.borrow_mut().reserve(if i == 100 { 1 << 20 } else { 1 });
        });
        assert_stops_at_100(&mut vm, ErrorKind::OutOfMemory);
    }
}

#[test]
fn an_interrupt_from_the_function_stops_the_script_there() {
    for jit in MODES {
        let interrupter = Arc::new(std::sync::OnceLock::<cheney_vm::Interrupter>::new());
        let own = interrupter.clone();
        let mut vm = looping(jit, move |i: u32, _: &Bag| {
            own.get().filter(|_| i == 100).inspect(|it| it.interrupt());
        });
        interrupter.set(vm.interrupter()).unwrap();
        assert_stops_at_100(&mut vm, ErrorKind::Interrupted);
    }
}

#[test]
fn a_function_that_is_replaced_is_not_called_again() {
    for jit in MODES {
        let mut vm = looping(jit, |_: u32, _: &Bag| ());
        vm.register("act", |i: u32, _: &Bag| if i == 100 { Err("replaced") } else { Ok(()) })
            .unwrap();
        vm.collect_garbage();
        assert_stops_at_100(&mut vm, ErrorKind::Runtime);
    }
}
