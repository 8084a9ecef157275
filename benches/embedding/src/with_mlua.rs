//! The workloads on mlua.

use mlua::{Function, Lua, UserData, UserDataRef};

use crate::{CALLS, Item, Result, Round, count_in_place, creating, keys};

impl UserData for Item {}

pub fn call_in() -> Result<Round> {
    let lua = Lua::new();
    let add: Function = lua.load("function(a, b) return a + b end").eval()?;
    Ok(Box::new(move || {
        // A function does not keep its state alive.
        let _state = &lua;
        Ok((0..CALLS).try_fold(0.0, |sum, _| add.call((sum, 1.0)))?)
    }))
}

pub fn call_out() -> Result<Round> {
    let lua = Lua::new();
    lua.globals().set("add", lua.create_function(|_, (a, b): (f64, f64)| Ok(a + b))?)?;
    let source =
        "function run(n) local sum = 0.0 for i = 1, n do sum = add(sum, 1.0) end return sum end";
    lua.load(source).exec()?;
    Ok(Box::new(move || Ok(lua.globals().get::<Function>("run")?.call(CALLS)?)))
}

pub fn sort() -> Result<Round> {
    type Borrowed = UserDataRef<Item>;
    let lua = Lua::new();
    let globals = lua.globals();
    globals.set("item", lua.create_function(|_, key: u32| Ok(Item(key)))?)?;
    globals.set("less", lua.create_function(|_, (a, b): (Borrowed, Borrowed)| Ok(a.0 < b.0))?)?;
    globals.set("key", lua.create_function(|_, item: Borrowed| Ok(item.0))?)?;
    let source = "function run(keys)
        local items, sorted = {}, {}
        for i = 1, #keys do items[i] = item(keys[i]) end
        table.sort(items, less)
        for i = 1, #items do sorted[i] = key(items[i]) end
        return sorted
    end";
    lua.load(source).exec()?;
    let keys = lua.create_sequence_from(keys())?;
    Ok(Box::new(move || {
        Ok(count_in_place(lua.globals().get::<Function>("run")?.call::<Vec<u32>>(&keys)?))
    }))
}

pub fn create() -> Round {
    creating(|| Ok(Lua::new()))
}
