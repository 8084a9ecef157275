//! The macro in which each area writes its builtins.

/// Defines tables of builtins. The interpreter, the JIT and the checker know a builtin only from
/// its row:
///
/// ```text
/// /// Gives the position of the first equal item from start on, or nil.
/// indexOf(item [, start]) -> Position | Nil, Pure = Native(index_of);
/// /// Gives the square root.
/// sqrt(x) -> Number, Pure, Sqrt = Numeric(|x, _| x.sqrt());
/// ```
///
/// | Part | Meaning |
/// | --- | --- |
/// | The doc comment | The help, which the error for a wrong number of arguments shows. Each row must have exactly one line of it |
/// | `(a, b [, c, d])` | The parameters. Those in brackets are optional, and `...more` takes any number |
/// | `as "list.join"` | For a private builtin, the name that its errors use |
/// | `Position \| Nil` | Each [`Type`](crate::runtime::Type) that the result may have |
/// | `Pure` | The [`Effects`](crate::runtime::Effects) of a call, which decide whether machine code may call the body directly |
/// | `Sqrt` | The [`Intrinsic`](crate::runtime::Intrinsic), if there is one |
/// | `Native(index_of)` | The body, a [`Builtin`](crate::runtime::Builtin). Machine code calls a `Numeric` one directly, so it needs no intrinsic |
///
/// The tables are statics because the runtime identifies a definition by its address.
macro_rules! builtins {
    ($($visibility:vis static $table:ident {$(
        #[doc = $help:literal]
        $name:ident
        $(($($required:ident),* $([$(,)? $($optional:ident),+])? $(, ...$rest:ident)?))?
        $(as $alias:literal)?
        -> $($result:ident)|+, $effects:ident $(, $intrinsic:ident)? = $body:expr;
    )+})+) => {$(
        $visibility static $table: &[$crate::runtime::Definition] = {
            use $crate::runtime::Builtin::*;
            &[$($crate::runtime::Definition {
                name: stringify!($name),
                alias: builtins!(@option $($alias)?),
                parameters: &[$($(stringify!($required),)* $($(stringify!($optional),)+)?)?],
                arity: $crate::library::table::arity(
                    &[$($(stringify!($required)),*)?],
                    &[$($($(stringify!($optional)),+)?)?],
                    &[$($(stringify!($rest))?)?],
                ),
                result: &[$($crate::runtime::Type::$result),+],
                effects: $crate::runtime::Effects::$effects,
                intrinsic: builtins!(@option $($crate::runtime::Intrinsic::$intrinsic)?),
                help: $help.trim_ascii(),
                builtin: $body,
            }),+]
        };
    )+};
    (@option) => { None };
    (@option $value:expr) => { Some($value) };
}

pub(super) use builtins;

/// The fewest and the most arguments that a list of parameters takes.
pub(super) const fn arity(required: &[&str], optional: &[&str], rest: &[&str]) -> (u8, u8) {
    let least = required.len() as u8;
    (least, if rest.is_empty() { least + optional.len() as u8 } else { u8::MAX })
}
