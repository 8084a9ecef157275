//! The workloads on rhai.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use rhai::{Array, CallFnOptions, Dynamic, Engine, FnPtr, NativeCallContext, Scope};

use crate::{
    CALLS, EVENTS, HANDLERS, Item, Meter, Result, Round, Vec2, count_in_place, creating, keys,
};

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

pub fn repeat(body: &str, result: &str) -> Result<Round> {
    let mut engine = Engine::new();
    engine.register_fn("add", |a: f64, b: f64| a + b);
    engine.register_fn("Meter", Meter::new).register_fn("read", |meter: &mut Meter| meter.read());
    let set_level = |meter: &mut Meter, level: f64| meter.level = level;
    engine.register_get_set("level", |meter: &mut Meter| meter.level, set_level);
    engine.register_fn("Vec2", |x: f64, y: f64| Vec2 { x, y });
    engine.register_get("x", |vector: &mut Vec2| vector.x);
    engine.register_fn("+", Vec2::plus).register_fn("*", Vec2::times);
    let script = engine.compile(format!(
        "fn run(n) {{
            let sum = 0.0; let m = Meter(1.0); let p = Vec2(0.0, 0.0); let v = Vec2(1.0, 2.0);
            for i in 0..n {{ {body}; }}
            {result}
        }}"
    ))?;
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

pub fn events() -> Result<Round> {
    let (mut engine, bus) = (Engine::new(), Rc::<RefCell<HashMap<String, Vec<FnPtr>>>>::default());
    let (subscribed, emitting) = (bus.clone(), bus.clone());
    engine.register_fn("on", move |name: &str, handler: FnPtr| {
        subscribed.borrow_mut().entry(name.to_owned()).or_default().push(handler);
    });
    engine.register_fn("emit", move |context: NativeCallContext, name: &str, amount: f64| {
        let bus = emitting.borrow();
        let mut handlers = bus.get(name).into_iter().flatten();
        handlers.try_for_each(|handler| handler.call_within_context::<()>(&context, (amount,)))
    });
    let script = engine.compile(format!(
        r#"fn run(n) {{
            let total = 0.0;
            for i in 0..{HANDLERS} {{ on("hit", |amount| {{ total += amount; }}); }}
            for i in 0..n {{ emit("hit", 1.0); }}
            total + 0.0
        }}"#
    ))?;
    Ok(Box::new(move || {
        bus.borrow_mut().clear();
        Ok(engine.call_fn(&mut Scope::new(), &script, "run", (i64::from(EVENTS),))?)
    }))
}

pub fn create() -> Result<Round> {
    Ok(creating(|| Ok(Engine::new())))
}
