//! Chooses the kind of register for each value that could go in either.
//!
//! A word and a double have the same bits. Arithmetic wants them in a floating-point register. But
//! loading and comparing are quicker in a general register, and a mispredicted branch waits for
//! both. So a number from memory stays in a general register if it is only moved, or if it can be
//! compared by its bits.

use crate::ir::{Graph, Op, Type, Value};

/// How a value is held.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    /// Whichever kind suits the value's type.
    Usual,
    /// A word that is only checked to be a number for arithmetic, and so is loaded as a double.
    Double,
    /// A double other than NaN, in a general register.
    Bits,
    /// The same, and guarded to have no sign. Such doubles are in the same order as their bits.
    Magnitude,
}

/// The form of each value.
pub fn choose(graph: &Graph) -> Vec<Form> {
    let mut forms = vec![Form::Usual; graph.instructions.len()];
    let is_passed = passed_on(graph);
    choose_for_numbers(graph, is_passed.clone(), &mut forms);
    choose_for_loads(graph, is_passed, &mut forms);
    forms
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

/// Finds the numbers that stay in general registers.
fn choose_for_numbers(graph: &Graph, mut is_used_as_number: Vec<bool>, forms: &mut [Form]) {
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
}

/// Finds the words that are loaded straight into floating-point registers.
fn choose_for_loads(graph: &Graph, mut needs_word: Vec<bool>, forms: &mut [Form]) {
    let is_number = |value: Value| matches!(graph[value].op, Op::NUMBER_NOT_NAN | Op::AssumeNumber);
    for user in placed(graph) {
        let gives_double = is_number(user) && forms[user.0 as usize] == Form::Usual;
        graph[user].args.iter().for_each(|arg| needs_word[arg.0 as usize] |= !gives_double);
    }
    for word in placed(graph).filter(|&value| is_number(value)).map(|value| graph[value].args[0]) {
        let is_load =
            matches!(graph[word].op, Op::Slot(_) | Op::Load(..) | Op::Item(..) | Op::Global(_));
        if is_load && graph[word].of_type == Type::Word && !needs_word[word.0 as usize] {
            forms[word.0 as usize] = Form::Double;
        }
    }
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
