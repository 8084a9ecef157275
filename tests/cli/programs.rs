//! The examples and the stress programs of `programs/`.

use std::fs;

use crate::sandbox::{Sandbox, project};

fn sandbox_for(program: &str) -> Sandbox {
    Sandbox::with(fs::read(project(&format!("programs/{program}.lox"))).unwrap())
}

#[test]
fn examples_print_what_is_expected() {
    let orders = fs::read(project("programs/examples/orders.json")).unwrap();
    for name in ["derivative", "hanoi", "json_report", "primes", "scheduler", "sudoku"] {
        let expected = project(&format!("programs/expected/examples/{name}.out"));
        let sandbox = sandbox_for(&format!("examples/{name}"));
        sandbox.write("orders.json", &orders);
        let argument = if name == "json_report" { "orders.json" } else { "" };
        sandbox.vm(&format!("main.lox {argument}")).prints(&fs::read_to_string(expected).unwrap());
    }
}

#[test]
fn the_examples_pass_their_own_tests() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command(crate::sandbox::VM);
    let child = command.arg("test").arg(project("programs/examples")).spawn().unwrap();
    let outcome = sandbox.wait(child).ends(0, &[]);
    assert!(outcome.stdout.ends_with(" passed, 0 failed\n"), "{}", outcome.stdout);
    assert!(!outcome.stdout.contains("\n0 passed"), "{}", outcome.stdout);
}

#[test]
fn the_word_counter_ranks_words() {
    let output = sandbox_for("examples/word_count").input("b a\nB c b a").vm("main.lox").output();
    let words: Vec<&str> = output.split_whitespace().collect();
    assert!(words.windows(6).any(|rows| rows == ["3", "b", "2", "a", "1", "c"]), "{output}");
}

#[test]
fn the_word_counter_keeps_combining_accents_in_their_words() {
    let sandbox = sandbox_for("examples/word_count");
    let output =
        sandbox.input("re\u{301}sume\u{301}, Re\u{301}sume\u{301}").vm("main.lox").output();
    assert_eq!(output, "      2 re\u{301}sume\u{301}\n2 words, 1 different\n");
}

#[test]
fn the_log_summary_reads_a_log_however_it_was_saved() {
    let log = fs::read_to_string(project("programs/examples/access.log")).unwrap();
    let expected = project("programs/expected/examples/log_summary.out");
    let (expected, sandbox) =
        (fs::read_to_string(expected).unwrap(), sandbox_for("examples/log_summary"));
    for saved in [&log, &log.replace('\n', "\r\n"), &format!("\u{feff}{log}"), log.trim_end()] {
        sandbox.write("log", saved).vm("main.lox log").prints(&expected);
    }
    let latin1: Vec<u8> = log.chars().map(|character| character as u8).collect();
    sandbox.write("log", latin1).vm("main.lox log latin1").prints(&expected);
}

#[test]
fn an_independent_decoder_reads_the_png() {
    // At this size the pixels take two blocks.
    let sandbox = sandbox_for("examples/png");
    sandbox.vm("main.lox wheel.png 150").prints("");
    let mut decoder = png::Decoder::new(std::io::Cursor::new(sandbox.read("wheel.png")));
    decoder.ignore_checksums(false);
    let mut reader = decoder.read_info().unwrap();
    let mut pixels = vec![0; 150 * 150 * 3];
    let frame = reader.next_frame(&mut pixels).unwrap();
    reader.finish().unwrap();
    assert_eq!((frame.width, frame.height, frame.color_type), (150, 150, png::ColorType::Rgb));
    let at = |x: usize, y: usize| &pixels[(y * 150 + x) * 3..][..3];
    assert_eq!([at(0, 75), at(75, 75), at(149, 149)], [[0, 191, 191], [255; 3], [255; 3]]);
}

#[cfg(unix)]
#[test]
fn the_folder_walker_does_not_follow_links() {
    let sandbox = sandbox_for("examples/folder_sizes");
    let line =
        "mkdir -p top/sub; printf abc > top/sub/a.txt; ln -s .. top/sub/up; $VM main.lox top";
    let output = sandbox.shell(line).output();
    assert!(output.starts_with("top: 1 files, 3 bytes\n"), "{output}");
    assert!(output.ends_with(" 3 top/sub/a.txt\n"), "{output}");
}

#[test]
fn the_ray_tracer_writes_a_whole_image() {
    let sandbox = sandbox_for("examples/ray_tracer");
    sandbox.vm("main.lox image.ppm 16").ends(0, &[]);
    let image = String::from_utf8(sandbox.read("image.ppm")).unwrap();
    let numbers = image.strip_prefix("P3").unwrap().split_whitespace();
    let numbers: Vec<u8> = numbers.map(|number| number.parse().unwrap()).collect();
    let [16, height, 255, samples @ ..] = &numbers[..] else { panic!("a wrong header: {image}") };
    assert_eq!(samples.len(), 16 * usize::from(*height) * 3);
    assert!(samples.iter().any(|&sample| sample != samples[0]));
}

#[test]
fn stress_programs_pass_their_own_checks() {
    for (name, size) in [
        ("gcbench", 6),
        ("graph", 200),
        ("huge_strings", 2000),
        ("lru", 200),
        ("queue", 200),
        ("recursion", 300),
    ] {
        let sandbox = sandbox_for(&format!("stress/{name}"));
        for collector in ["generational", "semispace"] {
            for stress in ["", "--gc-stress 101 --gc-verify"] {
                let outcome = sandbox.vm(&format!("run main.lox {size} --gc {collector} {stress}"));
                outcome.prints(&format!("{name} ok\n"));
            }
        }
    }
}
