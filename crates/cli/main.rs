//! The `vm` command.

fn main() {
    let arguments: Vec<String> = std::env::args().collect();
    let path = arguments.iter().find(|it| it.ends_with(".lox")).unwrap();
    let source = std::fs::read_to_string(path).unwrap();
    let mode = cheney_compiler::Mode::Script;
    match cheney_compiler::compile(path, &source, mode, &mut cheney_compiler::NoImports) {
        Ok(program) => std::process::exit(cheney_vm::run_for_now(program, &arguments)),
        Err(errors) => errors.iter().for_each(|error| eprintln!("{error}")),
    }
    std::process::exit(65);
}
