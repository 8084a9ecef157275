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
    /// If `init` only stores, how to build an instance: the number of fields, and then a word for
    /// each. The word is a constant, or a reference whose "address" is the slot of an argument.
    pub plan: Option<Box<[Word]>>,
}

impl Initializer {
    pub fn bytes(&self) -> usize {
        size_of::<Initializer>() + self.fields.len() * (size_of::<FieldKey>() + size_of::<Word>())
    }

    /// Whether the fields are exactly the `count` arguments, in order.
    pub fn only_stores_arguments(&self, count: u8) -> bool {
        let arguments = (1..=count.into()).map(argument);
        self.plan.as_ref().is_some_and(|plan| plan[1..].iter().copied().eq(arguments))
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

/// The value of each store, if code is nothing but `this.field = argument or constant;`.
fn stored_values(function: &bytecode::Function, numbers: &[f64]) -> Option<Vec<Word>> {
    use Instruction::*;
    let (mut code, mut values) = (&function.code[..], Vec::new());
    while let [GetLocal(0), value, SetProperty(_), Pop, rest @ ..] = code {
        values.push(match *value {
            _ if values.len() == Header::MAX_SLOTS => return None,
            GetLocal(slot) if (1..=function.arity.into()).contains(&slot) => {
                argument(slot as usize)
            }
            Number(index) => Word::number(numbers[index as usize]),
            Nil => NIL,
            True => TRUE,
            False => FALSE,
            _ => return None,
        });
        code = rest;
    }
    matches!(code, [GetLocal(0), Return, ..]).then_some(values)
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
            let empty = || Initializer { fields: Vec::new(), plan: Some([Word(0)].into()) };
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
        let plan = values.filter(|values| values.len() == fields.len());
        let plan =
            plan.map(|values| [Word::from_count(values.len())].into_iter().chain(values).collect());
        Arc::new(Initializer { fields, plan })
    }
}
