//! The instruction table.

/// One instruction of stack code. Stack pictures have the top at the right.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Instruction {
    /// `-> nil`
    Nil,
    /// `-> true`
    True,
    /// `-> false`
    False,
    /// `-> number`, from the module's numbers.
    Number(u32),
    /// `-> string`, from the module's strings.
    String(u32),
    /// `a ->`
    Pop,
    /// `a -> a a`
    Dup,
    /// `a b -> a b a b`
    Dup2,
    /// `-> value`, from a slot of the frame.
    GetLocal(u32),
    /// `value -> value`, stored in a slot below it, other than slot 0.
    SetLocal(u32),
    /// `value -> cell`
    NewCell,
    /// `-> value`, from the cell that a slot holds.
    GetCell(u32),
    /// `value -> value`, stored in the cell that a slot below it holds.
    SetCell(u32),
    /// `-> value`, a capture as it is, whether a copied value or a cell.
    GetCapture(u32),
    /// `-> value`, from the cell that a capture holds.
    GetCaptureCell(u32),
    /// `value -> value`, stored in the cell that a capture holds.
    SetCaptureCell(u32),
    /// `-> value`, from the named global.
    GetGlobal(u32),
    /// `value -> value`, stored in the named global, which must exist.
    SetGlobal(u32),
    /// `value ->`, stored in the named global, which need not exist.
    DefineGlobal(u32),
    /// `object -> value`, the named field, bound method or module member.
    GetProperty(u32),
    /// `instance value -> value`, stored in the named field.
    SetProperty(u32),
    /// `this superclass -> method`, the named method, bound.
    GetSuper(u32),
    /// `collection index -> value`
    GetIndex,
    /// `collection index value -> value`
    SetIndex,
    /// `a b -> a + b`
    Add,
    /// `a b -> a - b`
    Subtract,
    /// `a b -> a * b`
    Multiply,
    /// `a b -> a / b`
    Divide,
    /// `a b -> a % b`
    Modulo,
    /// `a -> -a`
    Negate,
    /// `a -> !a`
    Not,
    /// `a b -> a == b`
    Equal,
    /// `a b -> a != b`
    NotEqual,
    /// `a b -> a < b`
    Less,
    /// `a b -> a <= b`
    LessEqual,
    /// `a b -> a > b`
    Greater,
    /// `a b -> a >= b`
    GreaterEqual,
    /// Continues at the instruction with this index.
    Jump(u32),
    /// `a ->`, and jumps if `a` is `nil` or `false`.
    JumpIfFalse(u32),
    /// `a ->`, and jumps unless `a` is `nil` or `false`.
    JumpIfTrue(u32),
    /// `a -> a` and jumps if `a` is `nil` or `false`; otherwise `a ->`.
    JumpIfFalseOrPop(u32),
    /// `a -> a` and jumps unless `a` is `nil` or `false`; otherwise `a ->`.
    JumpIfTrueOrPop(u32),
    /// `callee arguments... -> result`
    Call(u8),
    /// `receiver arguments... -> result`, with a name and a count of arguments.
    Invoke(u32, u8),
    /// `this arguments... superclass -> result`, with a name and a count of arguments.
    InvokeSuper(u32, u8),
    /// `result ->`, and leaves the function.
    Return,
    /// `captures... -> closure`, with a function and its count of captures.
    Closure(u32, u32),
    /// `captures... -> class`, with a class and its count of captures.
    Class(u32, u32),
    /// `superclass captures... -> class`, with a class and its count of captures.
    Subclass(u32, u32),
    /// `items... -> list`
    NewList(u8),
    /// `list items... -> list`
    AppendList(u8),
    /// `(key value)... -> map`, with a count of pairs.
    NewMap(u8),
    /// `map (key value)... -> map`, with a count of pairs.
    AppendMap(u8),
    /// `a -> a.toString()` for an instance with that method; any other value stays.
    ToString,
    /// `parts... -> string`, each part as `print` shows it.
    Concat(u8),
    /// `iterable -> state state state`, calling an instance's `iterator()` first.
    IterStart,
    /// `state state state -> state state state item` and jumps; at the end, does nothing.
    IterNext(u32),
    /// `state state state -> state state state key item` and jumps; at the end, does nothing.
    IterNextPair(u32),
    /// `value ->`, and throws it.
    Throw,
    /// `pending ->`, and throws again what a `finally` range caught, keeping its trace.
    Rethrow,
    /// `value ->`, and prints it.
    Print,
    /// `-> module`, running it first if it has not run. Its index is above this module's.
    Import(u32),
}
