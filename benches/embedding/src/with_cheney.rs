//! The workloads on Cheney.

use cheney_vm::{HostObject, Value, Vm};

use crate::{CALLS, Item, Result, Round, count_in_place, creating, keys};

impl HostObject for Item {
    const NAME: &str = "Item";
}

pub fn call_in() -> Result<Round> {
    let mut vm = Vm::new()?;
    let add: Value = vm.eval("fun (a, b) => a + b")?;
    Ok(Box::new(move || Ok((0..CALLS).try_fold(0.0, |sum, _| vm.call(&add, (sum, 1.0)))?)))
}

pub fn call_out() -> Result<Round> {
    let mut vm = Vm::new()?;
    vm.register("add", |a: f64, b: f64| a + b)?;
    let run: Value = vm.eval(
        "fun (n) { var sum = 0; for (var i = 0; i < n; i += 1) sum = add(sum, 1); return sum; }",
    )?;
    Ok(Box::new(move || Ok(vm.call(&run, (CALLS,))?)))
}

pub fn sort() -> Result<Round> {
    let mut vm = Vm::new()?;
    vm.register("item", Item)?;
    vm.register("less", |a: &Item, b: &Item| a.0 < b.0)?;
    vm.register("key", |item: &Item| item.0)?;
    let run: Value = vm.eval(
        "fun (keys) { var items = keys.map(item); items.sort(less); return items.map(key); }",
    )?;
    let keys = vm.value(keys())?;
    Ok(Box::new(move || Ok(count_in_place(vm.call::<Vec<u32>>(&run, (&keys,))?))))
}

pub fn create() -> Round {
    creating(|| Ok(Vm::new()?))
}
