//! The workloads on Cheney.

use std::collections::HashMap;

use cheney_vm::{Call, Context, HostObject, Members, Operator, Value, Vm};

use crate::{
    CALLS, EVENTS, HANDLERS, Item, Result, Round, STEPS, Vec2, count_in_place, creating, keys,
};

impl HostObject for Item {
    const NAME: &str = "Item";
}

impl HostObject for Vec2 {
    const NAME: &str = "Vec2";

    fn define(members: &mut Members<Self>) {
        members.constructor(Vec2).getter("x", |vector: &Vec2| vector.0);
        members.operator(Operator::Add, |a: &Vec2, b: &Vec2| a.plus(*b));
        members.operator(Operator::Multiply, |vector: &Vec2, factor: f64| vector.times(factor));
    }
}

/// For each event's name, a list of its handlers.
type Bus = HashMap<String, Value>;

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

pub fn vectors() -> Result<Round> {
    let mut vm = Vm::new()?;
    vm.register_type::<Vec2>()?;
    let run: Value = vm.eval(
        "fun (n) {
            var p = Vec2(0, 0);
            var v = Vec2(1, 2);
            for (var i = 0; i < n; i += 1) p = p + v * 2;
            return p.x;
        }",
    )?;
    Ok(Box::new(move || Ok(vm.call(&run, (STEPS,))?)))
}

pub fn events() -> Result<Round> {
    let (mut vm, mut bus) = (Vm::new()?, Bus::new());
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

pub fn create() -> Result<Round> {
    Ok(creating(|| Ok(Vm::new()?)))
}
