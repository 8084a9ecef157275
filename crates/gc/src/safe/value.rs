//! What a slot holds, and how it is packed into a word.

use crate::raw::{Object, Word};

// Like references, these live among the NaNs that no float is stored as.
pub(super) const NIL: Word = Word(0x7FFC << 48);
const FALSE: Word = Word(NIL.0 + 1);
const TRUE: Word = Word(NIL.0 + 2);
const INT_TAG: u64 = 0x7FFD << 48;
const CANONICAL_NAN: Word = Word(0x7FF8 << 48);

/// The contents of a slot: an immediate, which takes no memory of its own, or an object.
///
/// Slots are written as `Value<&Root>` and read as `Value<View>`. A `Value<Root>` can be kept.
/// There will be no more variants, so a runtime can match on them all.
///
/// ```
/// # use cheney_gc::{Config, Heap, Root, Value, View};
/// # let mut heap = Heap::new(Config::default())?;
/// let first = heap.allocate(0, &[Value::Float(1.5)], &[])?;
/// let kept: Value<Root> = heap.view(&first)?.get(0)?.map(View::root);
/// let second = heap.allocate(0, &[kept.as_ref()], &[])?;
/// assert_eq!(heap.view(&second)?.get(0)?, Value::Float(1.5));
/// # Ok::<(), cheney_gc::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Value<O> {
    /// Nothing.
    #[default]
    Nil,
    /// True or false.
    Bool(bool),
    /// An integer.
    Int(i32),
    /// A float. Every NaN is read back as the same NaN.
    Float(f64),
    /// A reference to an object.
    Object(O),
}

impl<O> Value<O> {
    /// The object, if this is one.
    pub fn object(self) -> Option<O> {
        if let Value::Object(object) = self { Some(object) } else { None }
    }

    /// Applies `convert` to an object, and leaves an immediate as it is.
    pub fn map<P>(self, convert: impl FnOnce(O) -> P) -> Value<P> {
        match self {
            Value::Nil => Value::Nil,
            Value::Bool(truth) => Value::Bool(truth),
            Value::Int(number) => Value::Int(number),
            Value::Float(number) => Value::Float(number),
            Value::Object(object) => Value::Object(convert(object)),
        }
    }

    /// Converts `&Value<O>` to `Value<&O>`.
    pub fn as_ref(&self) -> Value<&O> {
        match *self {
            Value::Nil => Value::Nil,
            Value::Bool(truth) => Value::Bool(truth),
            Value::Int(number) => Value::Int(number),
            Value::Float(number) => Value::Float(number),
            Value::Object(ref object) => Value::Object(object),
        }
    }
}

pub(super) fn pack(value: Value<Object>) -> Word {
    match value {
        Value::Nil => NIL,
        Value::Bool(false) => FALSE,
        Value::Bool(true) => TRUE,
        Value::Int(number) => Word(INT_TAG | u64::from(number.cast_unsigned())),
        // The bits of some other NaN could pass for a reference.
        Value::Float(number) if number.is_nan() => CANONICAL_NAN,
        Value::Float(number) => Word(number.to_bits()),
        Value::Object(object) => Word::reference(object),
    }
}

pub(super) fn unpack(word: Word) -> Value<Object> {
    match word {
        NIL => Value::Nil,
        FALSE => Value::Bool(false),
        TRUE => Value::Bool(true),
        Word(bits) if bits >> 32 == INT_TAG >> 32 => Value::Int(bits as i32),
        Word(bits) => word.object().map_or(Value::Float(f64::from_bits(bits)), Value::Object),
    }
}
