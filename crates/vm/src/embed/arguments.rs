//! Lists of arguments, to a script and from one.

use super::collections::for_tuples;
use super::{Context, Error, IntoValue, Result, Value};

/// The arguments of a call: a tuple of up to eight values, or a `Vec` or slice of up to 255.
///
/// It can't be implemented outside this crate.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a list of arguments",
    note = "write `()` for no arguments, and `(value,)` for one"
)]
pub trait IntoArguments {
    #[doc(hidden)]
    fn push_arguments(self, context: &mut Context) -> Result<Count>;
}

/// How many arguments were pushed. Hosts can't name it, which seals [`IntoArguments`].
#[derive(Debug)]
pub struct Count(pub(super) u8);

/// As a native function's last parameter, all the arguments that are left.
///
/// ```
/// use cheney_vm::{Rest, Vm};
///
/// let mut vm = Vm::new()?;
/// let join = vm.function("join", |glue: &str, Rest(words): Rest<String>| words.join(glue))?;
/// assert_eq!(vm.call::<String>(&join, ("-", "a", "b", "c"))?, "a-b-c");
/// # Ok::<(), cheney_vm::Error>(())
/// ```
///
/// Anywhere else it doesn't compile:
///
/// ```compile_fail,E0080
/// # use cheney_vm::{Rest, Vm};
/// Vm::new()?.function("join", |Rest(words): Rest<String>, glue: &str| words.join(glue))?;
/// # Ok::<(), cheney_vm::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rest<T>(pub Vec<T>);

fn push_all(
    context: &mut Context,
    mut values: impl ExactSizeIterator<Item: IntoValue>,
) -> Result<Count> {
    let count = u8::try_from(values.len())
        .map_err(|_| Error::runtime("Can't have more than 255 arguments."))?;
    context.machine.reserve_slots(values.len())?;
    values.try_for_each(|value| context.push(value).map(drop))?;
    Ok(Count(count))
}

impl IntoArguments for &[Value] {
    fn push_arguments(self, context: &mut Context) -> Result<Count> {
        push_all(context, self.iter())
    }
}

impl<T: IntoValue> IntoArguments for Vec<T> {
    fn push_arguments(self, context: &mut Context) -> Result<Count> {
        push_all(context, self.into_iter())
    }
}

macro_rules! tuple_as_arguments {
    ($count:literal: $($type:ident $index:tt)*) => {
        impl<$($type: IntoValue),*> IntoArguments for ($($type,)*) {
            #[inline]
            fn push_arguments(self, _context: &mut Context) -> Result<Count> {
                $(_context.push(self.$index)?;)*
                Ok(Count($count))
            }
        }
    };
}
tuple_as_arguments!(0:);
for_tuples!(tuple_as_arguments);
