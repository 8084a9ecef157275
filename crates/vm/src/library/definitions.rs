//! Gathers the areas' tables into the [`Library`] that a machine is given.

use std::sync::{Arc, OnceLock};

use cheney_bytecode::Verified;

#[cfg(feature = "regex")]
use super::regex;
use super::{
    bigint, bits, bytes, concat, equal, failure, fs, gc, general, inspect, io, json, lines, list,
    map, math, number, os, output, reflect, reserved, show, sort, sort_lists, string,
};
use crate::runtime::{Definition, Library, Type};

pub(crate) static LIBRARY: Library = Library {
    globals: &[
        general::GLOBALS,
        failure::GLOBALS,
        number::GLOBALS,
        string::GLOBALS,
        list::GLOBALS,
        math::GLOBALS,
        bits::GLOBALS,
        json::GLOBALS,
        gc::GLOBALS,
        io::GLOBALS,
        os::GLOBALS,
        bytes::GLOBALS,
        reflect::GLOBALS,
        inspect::GLOBALS,
        equal::GLOBALS,
        #[cfg(feature = "regex")]
        regex::GLOBALS,
        fs::GLOBALS,
        #[cfg(feature = "time")]
        super::time::GLOBALS,
    ],
    // A saved state has its own copy of the prelude, and may have anything in its frames. So no
    // private native may be removed or change its meaning, and each checks its arguments.
    private: &[
        general::PRIVATE,
        list::PRIVATE,
        sort::PRIVATE,
        sort_lists::PRIVATE,
        #[cfg(feature = "regex")]
        regex::PRIVATE,
    ],
    methods,
    reserved_method: reserved::method,
    reserved_misuse: reserved::misuse,
    prelude,
    call_numeric: math::call_numeric,
    print: output::print,
    concat: concat::concat,
    uncaught_message: show::uncaught_message,
    number_text: number::number_text,
    stored_file: lines::stored,
};

fn methods(receiver: Type) -> &'static [Definition] {
    match receiver {
        Type::List => list::METHODS,
        Type::Map => map::METHODS,
        Type::String => string::METHODS,
        Type::Number => number::METHODS,
        Type::BigInt => bigint::METHODS,
        Type::Bytes => bytes::METHODS,
        #[cfg(feature = "regex")]
        Type::Regex => regex::METHODS,
        #[cfg(feature = "regex")]
        Type::Match => regex::found::MEMBERS,
        Type::OpenFile => lines::METHODS,
        Type::Fiber => general::FIBER_METHODS,
        Type::WeakRef => gc::WEAK_REF_METHODS,
        _ => &[],
    }
}

/// The part of the library that is written in Lox.
fn prelude() -> &'static Arc<Verified> {
    static PRELUDE: OnceLock<Arc<Verified>> = OnceLock::new();
    let bytes = include_bytes!(concat!(env!("OUT_DIR"), "/prelude.bc"));
    PRELUDE.get_or_init(|| Arc::new(cheney_bytecode::decode(bytes).expect("the build made it")))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::Builtin;

    /// Every builtin that a script can name.
    fn public() -> Vec<&'static Definition> {
        use Type::*;
        let mut all = Vec::from_iter(LIBRARY.globals(false));
        for global in LIBRARY.globals(false) {
            if let Builtin::Namespace(members) = global.builtin {
                all.extend(members);
            }
        }
        let receivers = [List, Map, String, Number, BigInt, Bytes, Regex, Match, Fiber, WeakRef];
        all.extend(receivers.into_iter().flat_map(methods));
        all
    }

    #[test]
    fn the_manual_names_every_public_builtin() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/src/", env!("CHENEY_LIBRARY_MANUAL"));
        let manual = std::fs::read_to_string(path).unwrap();
        for Definition { name, .. } in public() {
            let forms = [format!("`{name}("), format!(".{name}("), format!("`{name}`")];
            assert!(forms.iter().any(|form| manual.contains(form)), "the manual lacks {name}");
        }
    }

    #[test]
    fn each_row_fits_its_body() {
        let module = &prelude().program().modules[0];
        let has = |name: &str, arity: u8| {
            let mut functions = module.functions.iter();
            functions.any(|it| &*module.strings[it.name as usize] == name && it.arity == arity)
        };
        for definition in public().into_iter().chain(LIBRARY.globals(true)) {
            let Definition { name, arity: (least, most), .. } = *definition;
            let fits = match definition.builtin {
                Builtin::Numeric(_) => least == most && matches!(least, 1 | 2),
                Builtin::Prelude if definition.result == [Type::Instance] => has("init", least),
                Builtin::Prelude => least == most && has(name, least),
                Builtin::PreludeMethod(_) => {
                    (least..=most).all(|count| has(&format!("{name}{count}"), count))
                }
                _ => true,
            };
            assert!(fits, "{name}");
        }
    }
}
