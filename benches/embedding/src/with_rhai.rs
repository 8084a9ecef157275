//! The workloads on rhai.

use rhai::{Array, CallFnOptions, Dynamic, Engine, Scope};

use crate::{CALLS, Item, Result, Round, count_in_place, creating, keys};

pub fn call_in() -> Result<Round> {
    let engine = Engine::new();
    let script = engine.compile("fn add(a, b) { a + b }")?;
    Ok(Box::new(move || {
        let mut scope = Scope::new();
        Ok((0..CALLS).try_fold(0.0_f64, |sum, _| {
            let options = CallFnOptions::new().eval_ast(false);
            engine.call_fn_with_options(options, &mut scope, &script, "add", (sum, 1.0_f64))
        })?)
    }))
}

pub fn call_out() -> Result<Round> {
    let mut engine = Engine::new();
    engine.register_fn("add", |a: f64, b: f64| a + b);
    let script = engine
        .compile("fn run(n) { let sum = 0.0; for i in 0..n { sum = add(sum, 1.0); } sum }")?;
    Ok(Box::new(move || {
        Ok(engine.call_fn(&mut Scope::new(), &script, "run", (i64::from(CALLS),))?)
    }))
}

pub fn sort() -> Result<Round> {
    let mut engine = Engine::new();
    engine.register_fn("item", |key: i64| Item(key as u32));
    engine.register_fn("order", |a: &mut Item, b: Item| a.0.cmp(&b.0) as i64);
    engine.register_fn("key", |item: &mut Item| i64::from(item.0));
    let script = engine.compile(
        r#"fn run(keys) {
            let items = keys.map(|k| item(k));
            items.sort(Fn("order"));
            items.map(|it| key(it))
        }"#,
    )?;
    let keys: Array = keys().into_iter().map(|key| Dynamic::from_int(key.into())).collect();
    Ok(Box::new(move || {
        let sorted: Array = engine.call_fn(&mut Scope::new(), &script, "run", (keys.clone(),))?;
        Ok(count_in_place(sorted.into_iter().map(|key| key.cast::<i64>() as u32)))
    }))
}

pub fn create() -> Round {
    creating(|| Ok(Engine::new()))
}
