//! `Regex` finds what the regex crate finds, and keeps within its limits.

use std::thread;

use cheney_vm::{ErrorKind, Value, Vm};
use fastrand::Rng;

use crate::fixture::{assert_works, eval, failure, shown};

/// Gives each match's position and groups, the parts between matches, and whether there is one.
const SEARCH: &str = "fun (pattern, text) {
    var regex = Regex(pattern);
    var matches = regex.findAll(text).map(fun (m) => [m.start, m.end, m.groups()]);
    return json.stringify([matches, regex.split(text), regex.test(text)]);
}";

fn by_the_crate(regex: &regex::Regex, text: &str) -> String {
    let position = |offset| text[..offset].chars().count();
    let matches = regex.captures_iter(text).map(|groups| {
        let whole = groups.get_match();
        let parts: Vec<_> = groups.iter().skip(1).map(|it| it.map(|it| it.as_str())).collect();
        (position(whole.start()), position(whole.end()), parts)
    });
    let found = (matches.collect::<Vec<_>>(), regex.split(text).collect::<Vec<_>>());
    serde_json::to_string(&(found.0, found.1, regex.is_match(text))).unwrap()
}

#[track_caller]
fn assert_agrees(vm: &mut Vm, search: &Value, pattern: &str, texts: &[String]) {
    let regex = regex::Regex::new(pattern).unwrap();
    for text in texts {
        let found: String = vm.call(search, (pattern, text.as_str())).unwrap();
        assert_eq!(found, by_the_crate(&regex, text), "{pattern:?} in {text:?}");
    }
}

fn pattern(random: &mut Rng, depth: u32) -> String {
    let leaves = [
        "a",
        "b",
        "é",
        "ab",
        " ",
        ".",
        "[ab]",
        "[^a]",
        "[^ é]",
        "",
        "^",
        "$",
        r"\b",
        "(?m:^)",
        "(?m:$)",
        "(?i:A)",
        "(?s:.)",
        r"\s",
        r"(?-u:\b)",
    ];
    let kind = if depth == 0 { 0 } else { random.u32(..7) };
    let repeat = random.choice(["*", "+", "?", "*?", "+?", "??", "{2}", "{1,3}"]).unwrap();
    let leaf = random.choice(leaves).unwrap();
    let mut part = || pattern(random, depth - 1);
    match kind {
        0 => leaf.to_owned(),
        1 | 2 => part() + &part(),
        3 => format!("({}|{}|{leaf})", part(), part()),
        4 => format!("({})", part()),
        5 => format!("({}){repeat}", part()),
        _ => format!("(?:{leaf}){repeat}{}", part()),
    }
}

#[test]
fn random_patterns_match_as_in_the_regex_crate() {
    let seeds = std::env::var("CHENEY_SEEDS").map_or(400, |seeds| seeds.parse().unwrap());
    let mut vm = Vm::new().unwrap();
    let search = eval(&mut vm, SEARCH);
    for seed in 0..seeds {
        let random = &mut Rng::with_seed(seed);
        let pattern = pattern(random, 4);
        let texts = [0, 3, 8, 30].map(|length| {
            (0..length).map(|_| random.choice(['a', 'a', 'b', 'é', ' ', '\n']).unwrap()).collect()
        });
        assert_agrees(&mut vm, &search, &pattern, &texts);
    }
}

#[test]
fn hard_patterns_match_as_in_the_regex_crate() {
    let mut vm = Vm::new().unwrap();
    let search = eval(&mut vm, SEARCH);
    let mut random = Rng::with_seed(1);
    let noise: String = (0..6000).map(|_| random.choice(['a', 'b']).unwrap()).collect();
    let texts = ["a".repeat(40), "é a".repeat(30) + "c", noise];
    // These defeat the backtracker, overflow the automata's caches, or are too large for either.
    for pattern in
        ["(a+)+c|(a)$", "((a*)*)*$", r"\b(.*)(.*)(.*)c", "^[ab]*a([ab]{14})", "^(.{1,2000})a"]
    {
        assert_agrees(
            &mut vm,
            &search,
            pattern,
            &texts[..if pattern.contains('c') { 2 } else { 3 }],
        );
    }
}

#[test]
fn a_loop_gives_back_what_the_rest_needs() {
    let mut vm = Vm::new().unwrap();
    let search = eval(&mut vm, SEARCH);
    // A loop is read in chunks of 8 bytes, and in pieces of 4,096.
    let texts = [0, 7, 8, 9, 4095, 4096, 4097, 9000].map(|n| format!("a=é1={}", "x".repeat(n)));
    for pattern in ["(.*)=(.*)", "^(.*)(é)", "(.+)(x)$", "^([^=]+)=(.*?)(x*)$", "^(.*)(x{3})(y?)"]
    {
        assert_agrees(&mut vm, &search, pattern, &texts);
    }
}

fn fuel_of(source: &str) -> u64 {
    let mut vm = Vm::new().unwrap();
    eval::<Value>(&mut vm, source);
    vm.fuel_used()
}

#[test]
fn fuel_follows_the_text_that_is_read() {
    let growth = |pattern: &str, unit: &str| {
        let [short, long] = [400, 4000]
            .map(|n| fuel_of(&format!("Regex(\"{pattern}\").findAll(\"{unit}\".repeat({n}))")));
        long / short
    };
    assert!(growth("([a-z])([a-z]*)", "word ") <= 10);
    assert!(growth(r"\b[a-zé]+\b", "é é ") <= 10);
    // Each of these matches is found only after reading to the end.
    assert!(growth(".*[^A-Z]|[A-Z]", "A") > 40);
}

#[test]
fn a_pattern_in_a_loop_is_compiled_once() {
    let [once, often] = [1, 100]
        .map(|n| fuel_of(&format!(r#"for (var i in range({n})) Regex("\w+@\w+").test("a@b");"#)));
    assert!(often < once + 500, "{once}, then {often}");
}

/// Each of these would take from minutes to hours.
const ENDLESS: [&str; 3] = [
    r#"Regex(".*[^A-Z]|[A-Z]").findAll("A".repeat(1e6))"#,
    r#"Regex("\b(?:.?){3000}x").test("é".repeat(1e6))"#,
    r#"Regex("a[ab]{3000}c").test(List.from(range(1e4)).map(fun (n) => n.toRadix(2)).join().replace("0", "a").replace("1", "b").repeat(100))"#,
];

#[test]
fn fuel_stops_a_search() {
    for source in ENDLESS {
        let mut vm = Vm::builder().fuel(700_000).build().unwrap();
        assert_eq!(failure(&mut vm, source).kind(), ErrorKind::OutOfFuel);
        assert!(vm.fuel_used() < 701_000, "{source}: {}", vm.fuel_used());
    }
}

#[test]
fn an_interrupt_stops_a_search() {
    let mut vm = Vm::new().unwrap();
    let (started, wait) = std::sync::mpsc::channel();
    vm.register("started", move || started.send(()).is_ok()).unwrap();
    let interrupter = vm.interrupter();
    let watcher = thread::spawn(move || {
        wait.recv().unwrap();
        thread::sleep(std::time::Duration::from_millis(20));
        interrupter.interrupt();
    });
    let source = r#"var regex = Regex("\b(?:.?){3000}x"); var text = "é".repeat(1e7);
                    started(); regex.test(text)"#;
    assert_eq!(failure(&mut vm, source).kind(), ErrorKind::Interrupted);
    watcher.join().unwrap();
    assert_eq!(shown(&mut vm, r#"regex.find("éx").text"#), "éx");
}

#[test]
fn compiled_patterns_count_against_the_limit() {
    let mut vm = Vm::builder().max_memory(8 << 20).build().unwrap();
    eval::<()>(&mut vm, r#"fun nth(n) { return Regex(`[a-z]{2000}${n}`); } var kept = [];"#);
    eval::<()>(&mut vm, "for (var n in range(60)) nth(n);");
    let error = failure(&mut vm, "for (var n in range(60)) kept.push(nth(n));");
    assert_eq!(error.kind(), ErrorKind::OutOfMemory);
    eval::<()>(&mut vm, "kept = nil;");
    assert_eq!(failure(&mut vm, r#"Regex("a{1000}{300}")"#).kind(), ErrorKind::OutOfMemory);
    assert_works(&mut vm);
}

#[test]
fn a_pattern_that_is_too_large_is_refused() {
    let mut vm = Vm::new().unwrap();
    for (pattern, reason) in [
        ("a".repeat(70_000), "more than 65536 bytes"),
        ("a{1000}{1000}".to_owned(), "more than 10 MiB"),
        ("(a)".repeat(2000), "too many groups"),
        (r"(?i)\p{Any}".repeat(200), "too many characters"),
        ("(".repeat(1000) + &")".repeat(1000), "nested"),
    ] {
        vm.set_global("pattern", pattern).unwrap();
        let error = failure(&mut vm, "Regex(pattern)");
        assert!(error.message().contains(reason), "{error}");
    }
}

#[test]
fn a_fork_searches_as_its_parent_would() {
    let mut vm = Vm::new().unwrap();
    eval::<()>(&mut vm, r#"var pair = Regex("(?<key>[a-z]+)=(.)"); var found = pair.find("a=1");"#);
    let fork = vm.snapshot().unwrap().fork().unwrap();
    let [first, second] = [vm, fork].map(|mut vm| {
        let before = vm.fuel_used();
        let text = shown(&mut vm, r#"[found.group("key"), pair.replace("é b=2", "-")]"#);
        (text, vm.fuel_used() - before)
    });
    assert_eq!(first.0, r#"["a", "é -"]"#);
    assert_eq!(first, second);
}
