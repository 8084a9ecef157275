//! What the code that the macros write calls.

use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::context::Place;
use super::convert::{MAX_NESTING, into_value};
use super::parameter::Parameter;
use super::{Context, FromValue, HostError, HostObject, IntoValue, Members, Result, Value};
use crate::runtime::Use;

/// Stands in for the function that `#[members]` makes, in a type that has no such block.
pub trait NoMembers: HostObject {
    fn script_members(_: &mut Members<Self>, _type_help: &str) {}
}

impl<T: HostObject> NoMembers for T {}

/// A type whose `define` calls the function that `#[members]` makes.
#[diagnostic::on_unimplemented(message = "`#[members]` needs `#[derive(HostObject)]` on `{Self}`")]
pub trait Derived {}

pub fn is_derived<T: Derived>() {}

/// The items of an iterator that borrows from a function's parameters.
pub struct List(Value);

into_value!([] List as "list", |List(list), context| context.push(list)?);

/// Reads the iterator while what it borrows is still there, and within the VM's limits.
pub fn list(context: &mut Context, items: impl Iterator<Item: IntoValue>) -> Result<List> {
    context.produce(|context| context.push_items(items)).map(List)
}

/// Compiles only if a native function can take a `T`.
pub fn takes<T: Parameter<Kind>, Kind>() {}

pub fn field_getter<T: HostObject, F: IntoValue + Clone>(
    members: &mut Members<T>,
    name: &str,
    field: impl Fn(&T) -> &F + Send + Sync + 'static,
) {
    members.getter(name, move |object: &T| field(object).clone());
}

pub fn field_setter<T: HostObject, F: FromValue>(
    members: &mut Members<T>,
    name: &str,
    field: impl Fn(&mut T) -> &mut F + Send + Sync + 'static,
) {
    members.setter(name, move |object: &mut T, value: F| *field(object) = value);
}

/// Describes the constructor that was just added. Editors show the parameters of the longest, so
/// only that one is described.
pub fn describe_constructor<T: HostObject>(
    members: &mut Members<T>,
    parameters: &str,
    type_help: &str,
    help: &str,
) {
    let constructors = members.overloads.iter().filter(|it| it.0 == Use::Construction);
    let mut lengths = constructors.map(|(.., native)| native.arity.1);
    if lengths.next_back() >= lengths.max() {
        let (start, help) = (format!("{}(", T::NAME), format!("{type_help}\n\n{help}"));
        members.host.descriptions.retain(|earlier| !earlier.signature.starts_with(&start));
        members.describe(&format!("{start}{parameters})"), help.trim());
    }
}

/// Saves values as MessagePack with the names of fields. Unlike JSON, that keeps every number, and
/// a later version of the type can still read it.
pub fn save_by_serde<T: HostObject + Serialize + DeserializeOwned>(members: &mut Members<T>) {
    members.saving(
        |value| {
            let bytes = rmp_serde::to_vec_named(value)?;
            // A state that could never be restored is refused now, while the value still exists.
            decode::<IgnoredAny>(&bytes).map(|_| bytes)
        },
        decode,
    );
}

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, HostError> {
    let mut reader = rmp_serde::Deserializer::from_read_ref(bytes);
    reader.set_max_depth(MAX_NESTING);
    Ok(T::deserialize(&mut reader)?)
}
