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
fn the_word_counter_ranks_words() {
    let output = sandbox_for("examples/word_count").input("b a\nB c b a").vm("main.lox").output();
    let words: Vec<&str> = output.split_whitespace().collect();
    assert!(words.windows(6).any(|rows| rows == ["3", "b", "2", "a", "1", "c"]), "{output}");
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
