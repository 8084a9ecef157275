//! The workloads on Cheney.

use std::collections::HashMap;

use cheney_vm::{Call, Context, Jit, Value, Vm};

use crate::{
    CALLS, EVENTS, HANDLERS, Item, Meter, Result, Round, Vec2, count_in_place, creating, keys,
};

/// For each event's name, a list of its handlers.
type Bus = HashMap<String, Value>;

pub fn call_in(jit: Jit) -> Result<Round> {
    let mut vm = Vm::builder().jit(jit).build()?;
    let add: Value = vm.eval("fun (a, b) => a + b")?;
    Ok(Box::new(move || Ok((0..CALLS).try_fold(0.0, |sum, _| vm.call(&add, (sum, 1.0)))?)))
}

pub fn repeat(jit: Jit, body: &str, result: &str) -> Result<Round> {
    let mut vm = Vm::builder().jit(jit).build()?;
    vm.register("add", |a: f64, b: f64| a + b)?;
    vm.register_type::<Meter>()?;
    vm.register_type::<Vec2>()?;
    let run: Value = vm.eval(&format!(
        "fun (n) {{
            var [sum, m, p, v] = [0, Meter(1), Vec2(0, 0), Vec2(1, 2)];
            for (var i = 0; i < n; i += 1) {{ {body}; }}
            return {result};
        }}"
    ))?;
    Ok(Box::new(move || Ok(vm.call(&run, (CALLS,))?)))
}

pub fn sort(jit: Jit) -> Result<Round> {
    let mut vm = Vm::builder().jit(jit).build()?;
    vm.register("item", Item)?;
    vm.register("less", |a: &Item, b: &Item| a.0 < b.0)?;
    vm.register("key", |item: &Item| item.0)?;
    let run: Value = vm.eval(
        "fun (keys) { var items = keys.map(item); items.sort(less); return items.map(key); }",
    )?;
    let keys = vm.value(keys())?;
    Ok(Box::new(move || Ok(count_in_place(vm.call::<Vec<u32>>(&run, (&keys,))?))))
}

pub fn events(jit: Jit) -> Result<Round> {
    let (mut vm, mut bus) = (Vm::builder().jit(jit).build()?, Bus::new());
    vm.register("on", |context: &mut Context, name: String, handler: Value| {
        let empty = context.value(Vec::<Value>::new())?;
        let handlers = context.state::<Bus>()?.entry(name).or_insert(empty).clone();
        context.call_method::<()>(&handlers, "push", (handler,))
    })?;
    vm.register("emit", |context: &mut Context, name: &str, amount: f64| {
        let handlers = context.state::<Bus>().map(|bus| bus.get(name).cloned());
        handlers.map(|handlers| handlers.map(|handlers| Call::each(handlers, (amount,))))
    })?;
    let run: Value = vm.lend(&mut bus).eval(&format!(
        r#"var total;
        for (var i in range({HANDLERS})) on("hit", fun (amount) {{ total += amount; }});
        fun (n) {{ total = 0; for (var i = 0; i < n; i += 1) emit("hit", 1); return total; }}"#
    ))?;
    Ok(Box::new(move || Ok(vm.lend(&mut bus).call(&run, (EVENTS,))?)))
}

pub fn continuations() -> Result<Round> {
    fn iterate(step: Value, value: f64, times: u32) -> Call {
        let Some(left) = times.checked_sub(1) else { return Call::done(value) };
        Call::new(step.clone(), (value,))
            .then(move |_, next: cheney_vm::Result<f64>| next.map(|next| iterate(step, next, left)))
    }
    let mut vm = Vm::new()?;
    vm.register("iterate", iterate)?;
    let run: Value = vm.eval("fun (n) => iterate(fun (sum) => sum + 1, 0, n)")?;
    Ok(Box::new(move || Ok(vm.call(&run, (CALLS,))?)))
}

pub fn create(jit: Jit) -> Result<Round> {
    Ok(creating(move || Ok(Vm::builder().jit(jit).build()?)))
}
