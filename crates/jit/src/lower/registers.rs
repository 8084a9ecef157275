//! Chooses the kind of register for each value that could go in either.
//!
//! A word and a double have the same bits. Arithmetic wants them in a floating-point register. But
//! loading and comparing are quicker in a general register, and a mispredicted branch waits for
//! both. So a number from memory stays in a general register if it is only moved, or if it can be
//! compared by its bits.

use crate::ir::{Area, Graph, Op, Type, Value};

/// How a value is held.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    /// Whichever kind suits the value's type.
    Usual,
    /// A double other than NaN, in a general register.
    Bits,
    /// The same, and guarded to have no sign. Such doubles are in the same order as their bits.
    Magnitude,
    /// A natural number from a list, which is unboxed by shifts. That takes more instructions than a
    /// conversion does, but half the time, so it suits a number that goes round a loop or into a hash.
    Shifted,
}

fn placed(graph: &Graph) -> impl Iterator<Item = Value> {
    graph.blocks.iter().flat_map(|block| &block.body).copied()
}

/// For each value, whether the end of some block uses it.
fn passed_on(graph: &Graph) -> Vec<bool> {
    let mut is_passed = vec![false; graph.instructions.len()];
    for arg in graph.blocks.iter().flat_map(|block| block.end.args()) {
        is_passed[arg.0 as usize] = true;
    }
    is_passed
}

/// The form of each value.
pub fn choose(graph: &Graph) -> Vec<Form> {
    let mut forms = vec![Form::Usual; graph.instructions.len()];
    let mut is_used_as_number = passed_on(graph);
    for user in placed(graph).map(|value| &graph[value]) {
        let is_comparison = matches!(user.op, Op::Compare(_));
        let wanted = if is_comparison { for_comparing(graph, &user.args) } else { Form::Usual };
        for &arg in user.args.iter().filter(|&&arg| is_unboxed(graph, arg)) {
            let at = arg.0 as usize;
            forms[at] = forms[at].max(wanted);
            is_used_as_number[at] |= is_comparison || user.of_type.is_number();
        }
    }
    for value in placed(graph).filter(|&value| is_unboxed(graph, value)) {
        if !is_used_as_number[value.0 as usize] {
            forms[value.0 as usize] = Form::Bits;
        }
    }
    let on_bits = placed(graph).filter(|&user| matches!(graph[user].op, Op::Bits(_)));
    let carried = graph.blocks.iter().flat_map(|block| block.end.args());
    for &value in on_bits.flat_map(|user| &graph[user].args).chain(carried) {
        if is_natural_item(graph, value) {
            forms[value.0 as usize] = Form::Shifted;
        }
    }
    forms
}

/// Whether a value is an item of a list that is checked to be a natural number.
fn is_natural_item(graph: &Graph, value: Value) -> bool {
    let is_item = |word: Value| matches!(graph[word].op, Op::Item(_, Area::Items));
    graph[value].op == Op::Integer
        && graph.interval(value).low == 0
        && is_item(graph[value].args[0])
}

/// Whether a value is a word that has been checked to be a number.
fn is_unboxed(graph: &Graph, value: Value) -> bool {
    graph[value].op == Op::NUMBER_NOT_NAN && graph[graph[value].args[0]].of_type == Type::Word
}

/// The form that the operands of a comparison need, for their bits to be compared if they can be.
fn for_comparing(graph: &Graph, operands: &[Value]) -> Form {
    let lacks_sign =
        |&operand: &Value| is_unboxed(graph, operand) && !graph[operand].expects_negative;
    if operands.iter().any(|&operand| graph.as_number(operand).is_some()) {
        Form::Bits
    } else if operands.iter().all(lacks_sign) {
        Form::Magnitude
    } else {
        Form::Usual
    }
}
