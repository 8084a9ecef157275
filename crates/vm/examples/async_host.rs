//! A script that calls the host's async functions as if they were plain ones.

use std::io;
use std::thread;

use cheney_vm::{Program, Result, Suspend, Vm};
use futures_channel::oneshot;

const SCRIPT: &str = r#"
fun stockOf(names) {
  var total = 0;
  for (var name in names) {
    try {
      total += lookUp(name);
      print `${name}: ${total} so far`;
    } catch (error) {
      print `${name}: ${error.message}`;
    }
  }
  return total;
}
"#;

/// Stands for a database, whose answer comes from another thread.
async fn look_up(name: String) -> io::Result<u32> {
    let (reply, answer) = oneshot::channel();
    let row = move || [("tea", 40), ("pot", 2)].into_iter().find(|row| row.0 == name);
    thread::spawn(move || reply.send(row()));
    let row = answer.await.map_err(io::Error::other)?;
    row.map(|row| row.1).ok_or_else(|| io::Error::other("not stocked"))
}

async fn serve() -> Result<u32> {
    let mut vm = Vm::builder().output(io::stdout()).build()?;
    vm.register("lookUp", |name: String| Suspend::until(look_up(name)))?;
    vm.run(&Program::compile("stock.lox", SCRIPT)?)?;

    let stock_of = vm.global("stockOf")?;
    let task = vm.spawn(&stock_of, (["tea", "cake", "pot"],))?;
    vm.drive(&task, 10_000, &mut ()).await
}

fn main() -> Result<()> {
    // Any executor will do.
    let total = pollster::block_on(serve())?;
    assert_eq!(total, 42);
    println!("{total} in stock");
    Ok(())
}
