//! A small Lisp whose code, data and stack all live in a `cheney_gc::Heap`.
//!
//! `cargo run -p cheney-gc --example lisp [FILE]` prints the value of each expression in the
//! file, or in `tour.lisp`.

#![forbid(unsafe_code)]

mod eval;
mod objects;
mod text;

use std::process::ExitCode;

use cheney_gc::Config;

use objects::{Lisp, Outcome};

const TOUR: &str = include_str!("tour.lisp");

fn main() -> ExitCode {
    let source = std::env::args_os().nth(1).map_or(Ok(TOUR.into()), std::fs::read_to_string);
    let print = |line| println!("{line}");
    match source.map_err(Into::into).and_then(|source| run(Config::default(), &source, print)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

/// Evaluates each expression, and prints its value unless that is the empty list.
fn run(config: Config, source: &str, mut print: impl FnMut(String)) -> Outcome<()> {
    let mut lisp = Lisp::new(config)?;
    for expression in lisp.read(source)? {
        let value = lisp.evaluate(expression)?;
        if !matches!(value, cheney_gc::Value::Nil) {
            print(lisp.show(&value)?);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use cheney_gc::Collector;

    use super::*;

    fn output(source: &str, change: impl FnOnce(&mut Config)) -> Vec<String> {
        let mut config = Config::default();
        change(&mut config);
        let mut lines = Vec::new();
        if let Err(error) = run(config, source, |line| lines.push(line)) {
            lines.push(error.to_string());
        }
        lines
    }

    #[test]
    fn the_tour_runs_under_every_collector_and_under_stress() {
        for collector in [Collector::Generational, Collector::Semispace, Collector::Fixed(1 << 16)]
        {
            for stress in [0, 1] {
                let lines = output(TOUR, |config| {
                    (config.collector, config.stress, config.verify) = (collector, stress, true);
                });
                assert_eq!(lines, ["3628800", "(1 4 9 16 25)", "(11 12)", "((a b) . c)", "done"]);
            }
        }
    }

    #[test]
    fn a_long_loop_runs_in_a_small_heap() {
        let source = "(define spin (lambda (n) (if (< n 1) 'done (spin (- n 1))))) (spin 20000)";
        assert_eq!(output(source, |config| config.max_memory = 32 << 10), ["done"]);
    }

    #[test]
    fn endless_recursion_runs_out_of_heap_and_not_of_native_stack() {
        let source = "(define down (lambda () (+ 1 (down)))) (down)";
        let lines = output(source, |config| config.max_memory = 8 << 20);
        assert_eq!(lines, ["Out of memory. The memory limit has been reached."]);
    }

    #[test]
    fn deep_nesting_is_read_and_printed() {
        let nest = format!("{}{}", "(".repeat(50_000), ")".repeat(50_000));
        assert_eq!(output(&format!("'{nest}"), |_| {}), [nest]);
    }

    #[test]
    fn mistakes_are_errors() {
        for (source, message) in [
            ("(car 1)", "Expected a pair."),
            ("nobody", "'nobody' is not defined."),
            ("(1 2)", "Only a function can be called."),
            ("((lambda (a) a))", "Wrong number of arguments."),
            ("(* 65536 65536)", "The result is too large."),
            ("(+ 1", "The text ends inside an expression."),
            (")", "Unexpected ')'."),
        ] {
            assert_eq!(output(source, |_| {}), [message]);
        }
    }
}
