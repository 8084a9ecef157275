//! What a class's `init` is going to store, read from its bytecode.
//!
//! That tells how many slots to give instances. And an `init` that does nothing but store its
//! arguments and constants need not be called at all: the instance can be built directly.

use std::sync::Arc;

use cheney_bytecode::{self as bytecode, Instruction};
use cheney_gc::raw::{Descriptor, Header, Object, Word};

use super::FieldKey;
use crate::runtime::Name;
use crate::runtime::descriptors::Descriptors;
use crate::runtime::value::{Bits, FALSE, NIL, TRUE};

/// A longer `init` is read no further, so that making a class is quick.
const MAX_INSTRUCTIONS: usize = 2048;

/// The instructions in `this.field = argument;`.
const STORE_LENGTH: usize = 4;

pub(crate) struct Initializer {
    /// The fields that this `init` and those of the superclasses store, in order.
    pub fields: Vec<FieldKey>,
    /// If `init` only stores, the plan for a call with every argument. Then comes one for each
    /// argument fewer, for as long as the defaults are constants or earlier parameters.
    plans: Vec<Box<Plan>>,
    /// The number of parameters of `init`.
    arity: u8,
}

/// How to build an instance: the number of fields, and then a word for each. The word is a constant,
/// or a reference whose "address" is the slot of an argument.
type Plan = [Word];

impl Initializer {
    pub fn bytes(&self) -> usize {
        let of_plans = self.plans.iter().map(|plan| size_of_val(plan) + size_of_val(&**plan));
        size_of::<Initializer>() + size_of_val(&self.fields[..]) + of_plans.sum::<usize>()
    }

    pub fn has_plan(&self) -> bool {
        !self.plans.is_empty()
    }

    /// The plan for a call with `count` arguments.
    pub fn plan(&self, count: u8) -> Option<&Plan> {
        Some(self.plans.get(usize::from(self.arity.checked_sub(count)?))?)
    }

    /// Whether the fields are exactly the `count` arguments, in order.
    pub fn only_stores_arguments(&self, count: u8) -> bool {
        let arguments = (1..=count.into()).map(argument);
        self.plan(count).is_some_and(|plan| plan[1..].iter().copied().eq(arguments))
    }
}

fn argument(slot: usize) -> Word {
    Word::reference(Object::at(slot))
}

/// The names of the fields that code stores to `this`, with repeats.
fn stored_fields<'a>(code: &'a [Instruction], depths: &'a [u16]) -> impl Iterator<Item = u32> {
    // The depths at which `this` has been pushed, and has not yet been used up, in rising order.
    let mut receivers = Vec::new();
    code.iter().zip(depths).take(MAX_INSTRUCTIONS).filter_map(move |(&instruction, &depth)| {
        let first_operand = u32::from(depth).saturating_sub(instruction.pops());
        let used = std::iter::from_fn(|| receivers.pop_if(|receiver| *receiver >= first_operand));
        let is_on_this = used.last() == Some(first_operand);
        match instruction {
            Instruction::GetLocal(0) => receivers.push(depth.into()),
            Instruction::SetProperty(name) if is_on_this => return Some(name),
            _ => {}
        }
        None
    })
}

/// The word for what `instruction` pushes in `function`, if that is an argument or a constant.
fn planned(
    instruction: Instruction,
    function: &bytecode::Function,
    numbers: &[f64],
) -> Option<Word> {
    use Instruction::*;
    Some(match instruction {
        GetLocal(slot) if (1..=function.arity.into()).contains(&slot) => argument(slot as usize),
        Number(index) => Word::number(numbers[index as usize]),
        Nil => NIL,
        True => TRUE,
        False => FALSE,
        _ => return None,
    })
}

/// The value of each store, if code is nothing but `this.field = argument or constant;`.
fn stored_values(function: &bytecode::Function, numbers: &[f64]) -> Option<Vec<Word>> {
    use Instruction::*;
    let (mut code, mut values) = (&function.code[..], Vec::new());
    while let [GetLocal(0), value, SetProperty(_), Pop, rest @ ..] = code {
        if values.len() == Header::MAX_SLOTS {
            return None;
        }
        values.push(planned(*value, function, numbers)?);
        code = rest;
    }
    matches!(code, [GetLocal(0), Return, ..]).then_some(values)
}

/// The plans of the function `init` and of its shorter ones, given the `values` that it stores.
fn plans(module: &bytecode::Module, init: usize, values: Vec<Word>) -> Vec<Box<Plan>> {
    // The stores, and the two instructions that return `this`.
    let mut length = STORE_LENGTH * values.len() + 2;
    let whole: Box<Plan> = [Word::from_count(values.len())].into_iter().chain(values).collect();
    let mut longer = &module.functions[init];
    let mut shorten = |plan: &Plan| {
        let shorter = &module.functions[longer.shorter? as usize];
        let (&first, rest) = shorter.code.split_first()?;
        rest.starts_with(&longer.code[..length]).then_some(())?;
        let (left_out, default) =
            (argument(longer.arity.into()), planned(first, shorter, &module.numbers)?);
        longer = shorter;
        length += 1;
        let values = plan[1..].iter().map(|&word| if word == left_out { default } else { word });
        Some([plan[0]].into_iter().chain(values).collect())
    };
    std::iter::successors(Some(whole), |plan| shorten(plan)).collect()
}

impl Descriptors {
    /// The initializer of a class with these methods of its own.
    pub(super) fn initializer_of(
        &self,
        methods: &[(Name, Descriptor)],
        superclass: Option<Descriptor>,
    ) -> Arc<Initializer> {
        let inherited = superclass.map(|class| &self.class(class).initializer);
        let Some(&(_, init)) = methods.iter().rfind(|(name, _)| &**name == "init") else {
            let empty =
                || Initializer { fields: Vec::new(), plans: vec![[Word(0)].into()], arity: 0 };
            return inherited.cloned().unwrap_or_else(|| Arc::new(empty()));
        };
        let function = self.function(init);
        let module = self.module(function.module);
        let source = &module.source().functions[function.index];
        let values = stored_values(source, &module.source().numbers);

        // An `init` that only stores does not call the superclass's.
        let inherited = inherited.filter(|_| values.is_none());
        let mut fields = inherited.map(|inherited| inherited.fields.clone()).unwrap_or_default();
        let depths = module.program.depths(module.index, function.index);
        // Nor does it run what follows its `return`, whose stores must stay out of the plan.
        let end = values.as_ref().map_or(source.code.len(), |values| STORE_LENGTH * values.len());
        let names = stored_fields(&source.code[..end], depths).map(|name| module.string(name));
        for key in names.filter_map(|name| FieldKey::named(name).ok()) {
            if fields.len() < Header::MAX_SLOTS && !fields.contains(&key) {
                fields.push(key);
            }
        }
        let values = values.filter(|values| values.len() == fields.len());
        let plans =
            values.map_or_else(Vec::new, |values| plans(module.source(), function.index, values));
        Arc::new(Initializer { fields, plans, arity: function.arity })
    }
}
