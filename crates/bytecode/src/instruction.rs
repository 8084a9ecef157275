//! The instruction table.
//!
//! A row reads `opcode "mnemonic" Variant(operand: Kind) [pops => pushes] Flow`. Files hold the
//! opcodes, so a row never changes once it has been released, and a new row needs a new format
//! version.

use crate::definition::{Definition, Flow, Operand, Operands, instructions, operand_type};

instructions! {
    /// `-> nil`
    0x00 "nil" Nil [0 => 1] Next;
    /// `-> true`
    0x01 "true" True [0 => 1] Next;
    /// `-> false`
    0x02 "false" False [0 => 1] Next;
    /// `-> number`, from the module's numbers.
    0x03 "number" Number(number: Number) [0 => 1] Next;
    /// `-> string`, from the module's strings.
    0x04 "string" String(string: String) [0 => 1] Next;
    /// `a ->`
    0x05 "pop" Pop [1 => 0] Next;
    /// `a -> a a`
    0x06 "dup" Dup [1 => 2] Next;
    /// `a b -> a b a b`
    0x07 "dup2" Dup2 [2 => 4] Next;

    /// `-> value`, from a slot of the frame.
    0x10 "get_local" GetLocal(slot: Slot) [0 => 1] Next;
    /// `value -> value`, stored in a slot below it, other than slot 0.
    0x11 "set_local" SetLocal(slot: AssignedSlot) [1 => 1] Next;
    /// `value -> cell`
    0x12 "new_cell" NewCell [1 => 1] Next;
    /// `-> value`, from the cell that a slot holds.
    0x13 "get_cell" GetCell(slot: Slot) [0 => 1] Next;
    /// `value -> value`, stored in the cell that a slot below it holds.
    0x14 "set_cell" SetCell(slot: Slot) [1 => 1] Next;
    /// `-> value`, a capture as it is, whether a copied value or a cell.
    0x15 "get_capture" GetCapture(capture: Capture) [0 => 1] Next;
    /// `-> value`, from the cell that a capture holds.
    0x16 "get_capture_cell" GetCaptureCell(capture: Capture) [0 => 1] Next;
    /// `value -> value`, stored in the cell that a capture holds.
    0x17 "set_capture_cell" SetCaptureCell(capture: Capture) [1 => 1] Next;
    /// `-> value`, from the named global.
    0x18 "get_global" GetGlobal(name: Name) [0 => 1] Next;
    /// `value -> value`, stored in the named global, which must exist.
    0x19 "set_global" SetGlobal(name: Name) [1 => 1] Next;
    /// `value ->`, stored in the named global, which need not exist.
    0x1a "define_global" DefineGlobal(name: Name) [1 => 0] Next;

    /// `object -> value`, the named field, bound method or module member.
    0x20 "get_property" GetProperty(name: Name) [1 => 1] Next;
    /// `instance value -> value`, stored in the named field.
    0x21 "set_property" SetProperty(name: Name) [2 => 1] Next;
    /// `this superclass -> method`, the named method, bound.
    0x22 "get_super" GetSuper(name: Name) [2 => 1] Next;
    /// `collection index -> value`
    0x23 "get_index" GetIndex [2 => 1] Next;
    /// `collection index value -> value`
    0x24 "set_index" SetIndex [3 => 1] Next;

    /// `a b -> a + b`
    0x30 "add" Add [2 => 1] Next;
    /// `a b -> a - b`
    0x31 "subtract" Subtract [2 => 1] Next;
    /// `a b -> a * b`
    0x32 "multiply" Multiply [2 => 1] Next;
    /// `a b -> a / b`
    0x33 "divide" Divide [2 => 1] Next;
    /// `a b -> a % b`
    0x34 "modulo" Modulo [2 => 1] Next;
    /// `a -> -a`
    0x35 "negate" Negate [1 => 1] Next;
    /// `a -> !a`
    0x36 "not" Not [1 => 1] Next;
    /// `a b -> a == b`
    0x37 "equal" Equal [2 => 1] Next;
    /// `a b -> a != b`
    0x38 "not_equal" NotEqual [2 => 1] Next;
    /// `a b -> a < b`
    0x39 "less" Less [2 => 1] Next;
    /// `a b -> a <= b`
    0x3a "less_equal" LessEqual [2 => 1] Next;
    /// `a b -> a > b`
    0x3b "greater" Greater [2 => 1] Next;
    /// `a b -> a >= b`
    0x3c "greater_equal" GreaterEqual [2 => 1] Next;

    /// Continues at the instruction with this index.
    0x40 "jump" Jump(target: Target) [0 => 0] Jump;
    /// `a ->`, and jumps if `a` is `nil` or `false`.
    0x41 "jump_if_false" JumpIfFalse(target: Target) [1 => 0] Branch(0);
    /// `a ->`, and jumps unless `a` is `nil` or `false`.
    0x42 "jump_if_true" JumpIfTrue(target: Target) [1 => 0] Branch(0);
    /// `a -> a` and jumps if `a` is `nil` or `false`; otherwise `a ->`.
    0x43 "jump_if_false_or_pop" JumpIfFalseOrPop(target: Target) [1 => 0] Branch(1);
    /// `a -> a` and jumps unless `a` is `nil` or `false`; otherwise `a ->`.
    0x44 "jump_if_true_or_pop" JumpIfTrueOrPop(target: Target) [1 => 0] Branch(1);
    /// `callee arguments... -> result`
    0x45 "call" Call(count: Count) [count + 1 => 1] Next;
    /// `receiver arguments... -> result`, with a name and a count of arguments.
    0x46 "invoke" Invoke(name: Name, count: Count) [count + 1 => 1] Next;
    /// `this arguments... superclass -> result`, with a name and a count of arguments.
    0x47 "invoke_super" InvokeSuper(name: Name, count: Count) [count + 2 => 1] Next;
    /// `result ->`, and leaves the function.
    0x48 "return" Return [1 => 0] Exit;

    /// `captures... -> closure`, with a function and its count of captures.
    0x50 "closure" Closure(function: Function, captures: Captures) [captures => 1] Next;
    /// `captures... -> class`, with a class and its count of captures.
    0x51 "class" Class(class: Class, captures: Captures) [captures => 1] Next;
    /// `superclass captures... -> class`, with a class and its count of captures.
    0x52 "subclass" Subclass(class: Class, captures: Captures) [captures + 1 => 1] Next;
    /// `items... -> list`
    0x53 "new_list" NewList(count: Count) [count => 1] Next;
    /// `list items... -> list`
    0x54 "append_list" AppendList(count: Count) [count + 1 => 1] Next;
    /// `(key value)... -> map`, with a count of pairs.
    0x55 "new_map" NewMap(count: Count) [2 * count => 1] Next;
    /// `map (key value)... -> map`, with a count of pairs.
    0x56 "append_map" AppendMap(count: Count) [2 * count + 1 => 1] Next;
    /// `a -> a.toString()` for an instance with that method; any other value stays.
    0x57 "to_string" ToString [1 => 1] Next;
    /// `parts... -> string`, each part as `print` shows it.
    0x58 "concat" Concat(count: Count) [count => 1] Next;

    /// `iterable -> state state state`, calling an instance's `iterator()` first.
    0x60 "iter_start" IterStart [1 => 3] Next;
    /// `state state state -> state state state item` and jumps; at the end, does nothing.
    0x61 "iter_next" IterNext(target: Target) [3 => 3] Branch(1);
    /// `state state state -> state state state key item` and jumps; at the end, does nothing.
    0x62 "iter_next_pair" IterNextPair(target: Target) [3 => 3] Branch(2);
    /// `value ->`, and throws it.
    0x63 "throw" Throw [1 => 0] Exit;
    /// `pending ->`, and throws again what a `finally` range caught, keeping its trace.
    0x64 "rethrow" Rethrow [1 => 0] Exit;
    /// `value ->`, and prints it.
    0x65 "print" Print [1 => 0] Next;
    /// `-> module`, running it first if it has not run. Its index is above this module's.
    0x66 "import" Import(module: Module) [0 => 1] Next;
}

impl Instruction {
    /// The index of the instruction that this one may jump to.
    #[inline]
    pub fn target(&self) -> Option<u32> {
        self.operands().find_map(|(kind, value)| (kind == Operand::Target).then_some(value))
    }

    /// This instruction, jumping to `target` instead. One that doesn't jump stays as it is.
    #[must_use]
    pub fn with_target(self, target: u32) -> Instruction {
        let mut values = self.values();
        for (value, kind) in values.iter_mut().zip(self.definition().operands) {
            if *kind == Operand::Target {
                *value = target;
            }
        }
        (self.definition().build)(values)
    }

    /// How many values the instruction takes from the stack, counting any that it puts back.
    #[inline]
    pub fn pops(&self) -> u32 {
        u32::try_from(self.effect().0).unwrap_or(u32::MAX)
    }

    /// How many values the instruction pushes when it falls through to the next.
    #[inline]
    pub fn pushes(&self) -> u32 {
        self.effect().1
    }

    /// Whether the next instruction can run after this one without a jump.
    #[inline]
    pub fn falls_through(&self) -> bool {
        matches!(self.definition().flow, Flow::Next | Flow::Branch(_))
    }

    /// Each operand's kind and value.
    #[inline]
    pub(crate) fn operands(&self) -> impl Iterator<Item = (Operand, u32)> {
        let kinds = self.definition().operands.iter().copied();
        kinds.zip(self.values())
    }
}
