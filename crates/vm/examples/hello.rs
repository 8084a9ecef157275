//! Gives a script a function, runs it, and calls it back.

use cheney_vm::{Program, Result, Vm};

const SCRIPT: &str = r#"
fun greet(name) { return `Hello, ${shout(name)}!`; }
print greet("script");
"#;

fn main() -> Result<()> {
    let mut vm = Vm::builder().output(std::io::stdout()).fuel(10_000).build()?;
    vm.register("shout", |text: &str| text.to_uppercase())?;
    vm.run(&Program::compile("hello.lox", SCRIPT)?)?;

    let greet = vm.global("greet")?;
    let greeting: String = vm.call(&greet, ("host",))?;
    assert_eq!(greeting, "Hello, HOST!");
    println!("{greeting}");
    Ok(())
}
