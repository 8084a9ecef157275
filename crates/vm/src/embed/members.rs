//! What scripts can do with a host type.

use std::any::TypeId;
use std::cmp::Ordering;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use super::function::native;
use super::guard::catch_panic;
use super::object::{object_in, push_as};
use super::{Context, Error, HostError, HostObject, NativeFunction, Operator, Result};
use crate::runtime::{
    self, Cause, Description, Fault, HostType, HostTypeId, Inline, Native, Saving, Use, Val, Wanted,
};

/// The methods, properties and operators of a [`HostObject`].
///
/// Each is a [`NativeFunction`] whose first argument is the object, as `&T`, `&mut T` or a
/// [`Value`](super::Value).
pub struct Members<T> {
    pub(super) host: HostType,
    pub(super) overloads: Vec<(Use, &'static [Wanted], Arc<Native>)>,
    _of: PhantomData<fn(T)>,
}

impl<T: HostObject> Members<T> {
    /// Adds `object.name(...)`. One named `toString` is used by `str` and templates, and one named
    /// `iterator` by `for`.
    pub fn method<Form>(&mut self, name: &str, method: impl NativeFunction<Form>) -> &mut Self {
        self.host.methods.insert(name.into(), Self::wrap(name, method));
        self
    }

    /// Adds `object.name`.
    pub fn getter<Form>(&mut self, name: &str, getter: impl NativeFunction<Form>) -> &mut Self {
        self.host.getters.insert(name.into(), Self::wrap(name, getter));
        self
    }

    /// Adds `object.name = value`.
    pub fn setter<Form>(&mut self, name: &str, setter: impl NativeFunction<Form>) -> &mut Self {
        self.host.setters.insert(name.into(), Self::wrap(name, setter));
        self
    }

    /// Adds an operator, whose function takes the operands in the order in which they are written.
    ///
    /// An operator may be given several functions. The first whose parameters suit the number and
    /// the types of the operands is called. The left operand's functions are tried before the
    /// right's.
    ///
    /// ```
    /// use cheney_vm::{HostObject, Members, Operator, Vm};
    ///
    /// #[derive(PartialEq, PartialOrd)]
    /// struct Cents(i64);
    ///
    /// impl HostObject for Cents {
    ///     const NAME: &str = "Cents";
    ///
    ///     fn define(members: &mut Members<Self>) {
    ///         members.constructor(Cents).equality().ordering();
    ///         members.operator(Operator::Multiply, |price: &Cents, n: i64| Cents(price.0 * n));
    ///         members.operator(Operator::Multiply, |n: i64, price: &Cents| Cents(n * price.0));
    ///     }
    /// }
    ///
    /// let mut vm = Vm::new()?;
    /// vm.register_type::<Cents>()?;
    /// # #[cfg(feature = "compiler")]
    /// assert!(vm.eval::<bool>("2 * Cents(3) == Cents(2) * 3 and Cents(1) < Cents(2)")?);
    /// # Ok::<(), cheney_vm::Error>(())
    /// ```
    pub fn operator<Form, F: NativeFunction<Form>>(
        &mut self,
        operator: Operator,
        function: F,
    ) -> &mut Self {
        let native = match operator.is_binary_arithmetic() {
            true => native::<_, _, false>(format!("{}.{}", T::NAME, operator.name()), function),
            false => Self::wrap(operator.name(), function),
        };
        self.overloads.push((Use::Operator(operator), F::WANTED, native));
        self
    }

    /// Adds what calling the [registered type](Context::register_type) does. There may be several,
    /// as for an [operator](Self::operator). Its first argument is the script's first.
    pub fn constructor<Form, F: NativeFunction<Form>>(&mut self, function: F) -> &mut Self {
        let native = native::<_, _, false>(T::NAME.to_owned(), function);
        self.overloads.push((Use::Construction, F::WANTED, native));
        self
    }

    /// Keeps each value in the heap itself, which makes objects several times cheaper to create.
    ///
    /// It suits a small type, such as a vector. Forks then copy objects without
    /// [`HostObject::duplicate`], and [`HostObject::owned_bytes`] is not charged. The type may have no
    /// [slots](HostObject::SLOTS), and an alignment of at most 8.
    pub fn inline(&mut self) -> &mut Self
    where
        T: Copy,
    {
        const { assert!(T::SLOTS == 0, "an inline type can't have slots") };
        self.host.inline = Some(Inline::of::<Option<T>>());
        self
    }

    /// Makes `==`, `!=` and a list's searches compare two objects of this type by their values.
    ///
    /// An object is always equal to itself, and as a map's key only to itself.
    pub fn equality(&mut self) -> &mut Self
    where
        T: PartialEq,
    {
        self.host.equality = Some(|left, right| compare(left, right, T::eq));
        self
    }

    /// Makes `<`, `<=`, `>`, `>=` and `sort` order two objects of this type.
    pub fn ordering(&mut self) -> &mut Self
    where
        T: PartialOrd,
    {
        self.host.ordering =
            Some(|left, right| compare::<T, Option<Ordering>>(left, right, T::partial_cmp));
        self
    }

    /// Lets objects of this type be [saved](super::Vm::save), as bytes of the host's choosing. Their
    /// [slots](HostObject::SLOTS) are saved for them.
    ///
    /// A state knows the type by its [name](HostObject::NAME), so the VM that restores it must have
    /// [been told of it](Context::declare_type). `restore` may be given what an earlier version of
    /// the host wrote, or what a damaged file has. `save` may be called more than once in one save,
    /// and is called when an object is registered, to tell later whether it has changed.
    ///
    /// ```
    /// use cheney_vm::{HostObject, Members, Value, Vm};
    ///
    /// struct Cents(i64);
    ///
    /// impl HostObject for Cents {
    ///     const NAME: &str = "Cents";
    ///
    ///     fn define(members: &mut Members<Self>) {
    ///         members.saving(
    ///             |cents| Ok(cents.0.to_le_bytes().to_vec()),
    ///             |bytes| Ok(Cents(i64::from_le_bytes(bytes.try_into()?))),
    ///         );
    ///     }
    /// }
    ///
    /// let (mut vm, mut state) = (Vm::new()?, Vec::new());
    /// vm.set_global("price", Cents(250))?;
    /// vm.save(&mut state)?;
    ///
    /// let mut vm = Vm::builder().restore(&state[..], |vm| vm.declare_type::<Cents>())?;
    /// let price: Value = vm.global("price")?;
    /// assert_eq!(vm.object::<Cents>(&price)?.0, 250);
    /// # Ok::<(), cheney_vm::Error>(())
    /// ```
    pub fn saving(
        &mut self,
        save: fn(&T) -> Result<Vec<u8>, HostError>,
        restore: fn(&[u8]) -> Result<T, HostError>,
    ) -> &mut Self {
        self.host.saving = Some(Saving {
            save: Box::new(move |object| {
                let value = object_in::<T>(object).map_err(Error::into_fault)?;
                guarded(|| save(value))
            }),
            restore: Box::new(move |machine, known, bytes| {
                push_as(machine, known, guarded(|| restore(bytes))?)
            }),
        });
        self
    }

    /// Gives editors the help for a member, as [`Vm::describe`](super::Vm::describe) does for a
    /// builtin. The type's own name, as in `Counter(start)`, stands for the type and its constructor.
    pub fn describe(&mut self, signature: &str, help: &str) -> &mut Self {
        self.host.descriptions.push(Description::new(signature, help));
        self
    }

    /// All that [`HostObject::define`] lists.
    fn defined() -> Members<T> {
        let host = HostType::new(TypeId::of::<T>(), T::NAME, T::SLOTS);
        let mut members = Members { host, overloads: Vec::new(), _of: PhantomData };
        T::define(&mut members);
        members
    }

    /// The type without its operators and constructors, which need a VM.
    pub(super) fn outline() -> HostType {
        Members::<T>::defined().host
    }

    fn wrap<Form>(name: &str, function: impl NativeFunction<Form>) -> Arc<Native> {
        native::<_, _, true>(format!("{}.{name}", T::NAME), function)
    }
}

/// Runs one of the functions that [`Members::saving`] was given.
fn guarded<R>(work: impl FnOnce() -> Result<R, HostError>) -> runtime::Result<R> {
    match catch_panic(work) {
        Ok(outcome) => outcome.map_err(|why| Error::host(why).into_fault()),
        Err(why) => Err(Fault::new(Cause::Panic, format!("the host panicked: {why}"))),
    }
}

fn compare<T: HostObject, R>(left: Val, right: Val, by: fn(&T, &T) -> R) -> runtime::Result<R> {
    let object = |value| object_in::<T>(value).map_err(|error| error.into_fault());
    let (left, right) = (object(left)?, object(right)?);
    catch_panic(|| by(left, right))
        .map_err(|why| Fault::new(Cause::Panic, format!("Comparing {} panicked: {why}", T::NAME)))
}

impl<T> fmt::Debug for Members<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Members").field("name", &self.host.name).finish_non_exhaustive()
    }
}

impl Context<'_> {
    /// The machine's record of a type, which is made when it is first wanted.
    #[inline]
    pub(super) fn host_type<T: HostObject>(&mut self) -> Result<HostTypeId> {
        self.machine.host_type(TypeId::of::<T>()).map_or_else(|| self.define_type::<T>(), Ok)
    }

    #[cold]
    fn define_type<T: HostObject>(&mut self) -> Result<HostTypeId> {
        let Members { mut host, overloads, .. } = Members::<T>::defined();
        for (used_for, wanted, native) in overloads {
            host.overloads.push(self.machine.overload(used_for, wanted, native)?);
        }
        Ok(self.machine.define_host_type(host)?)
    }
}
