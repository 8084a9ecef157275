//! The library's names. Tables of definitions are statics, since the machine knows a definition by
//! its address.

use std::sync::{Arc, OnceLock};

use cheney_bytecode::Verified;

use super::{
    bits, bytes, equal, fs, gc, general, inspect, io, json_parse, json_stringify, lines, list, map,
    math, number, os, output, reflect, sort, string,
};
use crate::machine::Machine;
use crate::runtime::{
    Arguments, Builtin, Definition, Library, OpaqueKind, Result, Slot, Val, View,
};

/// A function that takes from `least` to `most` arguments.
pub(super) const fn native(
    name: &'static str,
    least: u8,
    most: u8,
    body: fn(&mut Machine, Arguments) -> Result<Slot>,
) -> Definition {
    Definition { name, builtin: Builtin::Native(least, most, body) }
}

const fn namespace(name: &'static str, members: &'static [Definition]) -> Definition {
    Definition { name, builtin: Builtin::Namespace(members) }
}

const fn in_prelude(name: &'static str) -> Definition {
    Definition { name, builtin: Builtin::Prelude }
}

static GLOBALS: &[Definition] = &[
    native("clock", 0, 0, os::clock),
    in_prelude("str"),
    native("num", 1, 1, number::num),
    native("type", 1, 1, general::type_of),
    native("isInstance", 2, 2, general::is_instance),
    native("range", 1, 3, general::range),
    native("assert", 1, 2, general::assert),
    native("chr", 1, 1, string::chr),
    native("ord", 1, 1, string::ord),
    in_prelude("Error"),
    namespace("List", &list::FUNCTIONS),
    namespace("math", &math::MEMBERS),
    namespace("bits", &bits::MEMBERS),
    namespace("json", &JSON_MEMBERS),
    native("Fiber", 1, 1, general::fiber),
    Definition { name: "yield", builtin: Builtin::Yield },
    namespace("gc", &gc::MEMBERS),
    native("WeakRef", 1, 1, gc::weak_ref),
    namespace("io", &io::MEMBERS),
    namespace("os", &os::MEMBERS),
    native("exit", 0, 1, os::exit),
    native("getc", 0, 0, io::getc),
    native("print_error", 1, 1, output::print_error),
    // The first release had the names above.
    native("Bytes", 0, 1, bytes::new),
    native("fields", 1, 1, reflect::fields),
    native("hasField", 2, 2, reflect::has_field),
    native("classOf", 1, 1, reflect::class_of),
    native("callsOf", 1, 1, reflect::calls_of),
    native("inspect", 1, 1, inspect::inspect),
    native("equal", 2, 2, equal::equal),
    native("assertEqual", 2, 2, equal::assert_equal),
    #[cfg(feature = "regex")]
    native("Regex", 1, 1, super::regex::new),
    namespace("fs", &fs::MEMBERS),
    #[cfg(feature = "time")]
    namespace("time", &super::time::MEMBERS),
];

/// A saved state has its own copy of the prelude, and may have anything in its frames. So none of
/// these natives may be removed or change its meaning, and each checks its arguments.
static PRIVATE: &[Definition] = &[
    native("_apply", 1, 1, |machine, arguments| machine.apply(arguments)),
    native("_hasIterator", 1, 1, general::has_iterator),
    native("_expectFunction", 2, 2, list::expect_function),
    native("_join", 2, 2, list::join),
    native("_sort", 1, 1, sort::sort),
    native("_sortBy", 2, 2, sort::sort),
    native("_expectVerdict", 1, 1, sort::expect_verdict),
    native("_overwrite", 2, 2, sort::overwrite),
    native("_copyItems", 5, 5, sort::copy_run),
    #[cfg(feature = "regex")]
    native("_replace", 3, 3, super::regex::replace),
    #[cfg(feature = "regex")]
    native("_splice", 3, 3, super::regex::splice),
    Definition { name: "_close", builtin: Builtin::Close },
    in_prelude("_sortRuns"),
    in_prelude("_merge"),
];

static JSON_MEMBERS: [Definition; 2] = [
    native("parse", 1, 1, json_parse::parse),
    native("stringify", 1, 2, json_stringify::stringify),
];

/// What a machine is handed.
pub(crate) static LIBRARY: Library = Library {
    globals: GLOBALS,
    first_globals: 23,
    private: PRIVATE,
    methods,
    prelude,
    print: output::print,
    concat: super::concat::concat,
    uncaught_message: super::show::uncaught_message,
    number_text: number::number_text,
    stored_file: lines::stored,
};

/// The methods of a value that is not an instance, a module or a host object.
fn methods(value: Val) -> &'static [Definition] {
    match value.view() {
        View::List(_) => &list::METHODS,
        View::Map(_) => &map::METHODS,
        View::Text(_) => &string::METHODS,
        View::Number(_) => &number::METHODS,
        View::BigInt(_) => &super::bigint::METHODS,
        View::Bytes(_) => &bytes::METHODS,
        View::Opaque(opaque) => match opaque.kind {
            #[cfg(feature = "regex")]
            OpaqueKind::Regex => &super::regex::METHODS,
            #[cfg(feature = "regex")]
            OpaqueKind::Match => &super::regex::found::MEMBERS,
            OpaqueKind::OpenFile => &lines::METHODS,
            #[cfg(not(feature = "regex"))]
            _ => &[],
        },
        View::Fiber => &general::FIBER_METHODS,
        View::WeakRef => &gc::WEAK_REF_METHODS,
        _ => &[],
    }
}

/// The part of the library that is written in Lox.
fn prelude() -> &'static Arc<Verified> {
    static PRELUDE: OnceLock<Arc<Verified>> = OnceLock::new();
    let bytes = include_bytes!(concat!(env!("OUT_DIR"), "/prelude.bc"));
    PRELUDE.get_or_init(|| Arc::new(cheney_bytecode::decode(bytes).expect("the build made it")))
}
