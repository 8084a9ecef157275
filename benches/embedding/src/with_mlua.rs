//! The workloads on mlua.

use std::collections::HashMap;

use mlua::{
    BorrowedStr, Function, Lua, MetaMethod, UserData, UserDataFields, UserDataMethods, UserDataRef,
};

use crate::game::Body;
use crate::{
    CALLS, EVENTS, HANDLERS, Item, Meter, Result, Round, Vec2, count_in_place, creating, keys,
};

impl UserData for Item {}

impl UserData for Vec2 {
    fn add_fields<F: UserDataFields<Self>>(fields: &mut F) {
        fields.add_field_method_get("x", |_, vector| Ok(vector.x));
        fields.add_field_method_get("y", |_, vector| Ok(vector.y));
    }

    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_method("length", |_, vector, ()| Ok(vector.length()));
        methods.add_meta_method(MetaMethod::Add, |_, a, b: UserDataRef<Vec2>| Ok(a.plus(*b)));
        methods.add_meta_method(MetaMethod::Sub, |_, a, b: UserDataRef<Vec2>| Ok(a.minus(*b)));
        methods.add_meta_method(MetaMethod::Mul, |_, vector, factor: f64| Ok(vector.times(factor)));
    }
}

/// Adds a getter and a setter for a field. `$read` makes the field's value from `$given`.
macro_rules! property {
    ($fields:ident, $field:ident, |$given:ident: $type:ty| $read:expr) => {
        $fields.add_field_method_get(stringify!($field), |_, this| Ok(this.$field));
        $fields.add_field_method_set(stringify!($field), |_, this, $given: $type| {
            this.$field = $read;
            Ok(())
        });
    };
}

impl UserData for Meter {
    fn add_fields<F: UserDataFields<Self>>(fields: &mut F) {
        property!(fields, level, |number: f64| number);
    }

    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_method("read", |_, meter, ()| Ok(meter.read()));
    }
}

impl UserData for Body {
    fn add_fields<F: UserDataFields<Self>>(fields: &mut F) {
        property!(fields, position, |vector: UserDataRef<Vec2>| *vector);
        property!(fields, velocity, |vector: UserDataRef<Vec2>| *vector);
        property!(fields, health, |number: f64| number);
    }
}

/// A state that makes no native code.
pub fn interpreter() -> Lua {
    let lua = Lua::new();
    #[cfg(feature = "luau")]
    lua.enable_jit(false);
    lua
}

pub fn add_vectors(lua: &Lua) -> mlua::Result<()> {
    lua.globals().set("Vec2", lua.create_function(|_, (x, y): (f64, f64)| Ok(Vec2 { x, y }))?)
}

type Bus = HashMap<String, Vec<Function>>;

pub fn call_in(lua: Lua) -> Result<Round> {
    let add: Function = lua.load("function(a, b) return a + b end").eval()?;
    Ok(Box::new(move || {
        // A function does not keep its state alive.
        let _state = &lua;
        Ok((0..CALLS).try_fold(0.0, |sum, _| add.call((sum, 1.0)))?)
    }))
}

pub fn repeat(lua: Lua, body: &str, result: &str) -> Result<Round> {
    add_vectors(&lua)?;
    lua.globals().set("add", lua.create_function(|_, (a, b): (f64, f64)| Ok(a + b))?)?;
    lua.globals().set("Meter", lua.create_function(|_, level: f64| Ok(Meter::new(level)))?)?;
    let body = body.replace(".read(", ":read(");
    let source = format!(
        "function run(n)
            local sum, m, p, v = 0.0, Meter(1.0), Vec2(0.0, 0.0), Vec2(1.0, 2.0)
            for i = 1, n do {body} end
            return {result}
        end"
    );
    lua.load(source).exec()?;
    Ok(Box::new(move || Ok(lua.globals().get::<Function>("run")?.call(CALLS)?)))
}

pub fn sort(lua: Lua) -> Result<Round> {
    type Borrowed = UserDataRef<Item>;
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

/// These handlers are called on the native stack, so unlike Cheney's they can't yield.
pub fn events(lua: Lua) -> Result<Round> {
    lua.set_app_data(Bus::new());
    let on = lua.create_function(|lua, (name, handler): (String, Function)| {
        lua.app_data_mut::<Bus>().expect("it was set").entry(name).or_default().push(handler);
        Ok(())
    })?;
    let emit = lua.create_function(|lua, (name, amount): (BorrowedStr, f64)| {
        let bus = lua.app_data_ref::<Bus>().expect("it was set");
        bus.get(&*name).into_iter().flatten().try_for_each(|handler| handler.call(amount))
    })?;
    lua.globals().set("on", on)?;
    lua.globals().set("emit", emit)?;
    let source = format!(
        r#"local total
        for i = 1, {HANDLERS} do on("hit", function(amount) total = total + amount end) end
        function run(n) total = 0.0 for i = 1, n do emit("hit", 1.0) end return total end"#
    );
    lua.load(source).exec()?;
    Ok(Box::new(move || Ok(lua.globals().get::<Function>("run")?.call(EVENTS)?)))
}

pub fn create(_: Lua) -> Result<Round> {
    Ok(creating(|| Ok(Lua::new())))
}
