//! What operations name: slots, constants, globals, and the parts of a module.

/// A slot of the frame. Slot 0 holds the closure or `this`, and the parameters follow it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot(pub u32);

impl std::ops::Add<u32> for Slot {
    type Output = Slot;

    #[inline]
    fn add(self, offset: u32) -> Slot {
        Slot(self.0 + offset)
    }
}

/// Consecutive slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Row {
    /// The lowest of them.
    pub first: Slot,
    /// How many there are.
    pub count: u32,
}

impl Row {
    /// The slots, in rising order.
    pub fn slots(self) -> impl DoubleEndedIterator<Item = Slot> {
        (0..self.count).map(move |offset| self.first + offset)
    }
}

macro_rules! indexes {
    ($($(#[$doc:meta])* $name:ident;)+) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl $name {
            /// The number, for indexing.
            #[inline]
            pub fn get(self) -> usize {
                self.0 as usize
            }
        }
    )+};
}

indexes! {
    /// One of the module's strings, as a value or as the name of a global, field or method.
    /// Two indexes may hold the same text, and then name the same thing.
    StringIndex;
    /// One of the module's functions.
    FunctionIndex;
    /// One of the module's classes.
    ClassIndex;
    /// One of the program's modules.
    ModuleIndex;
    /// One of the captures of the running closure, or of the running method's class.
    CaptureIndex;
    /// One of the function's operations.
    OperationIndex;
}

/// A number that is compared by its bits, so that `0` and `-0` differ and NaN equals itself.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(Rust, packed(4))]
pub struct Number(u64);

impl Number {
    /// Wraps a number.
    pub fn new(value: f64) -> Number {
        Number(value.to_bits())
    }

    /// The number. The verifier has made any NaN the canonical one.
    #[inline]
    pub fn get(self) -> f64 {
        f64::from_bits(self.0)
    }
}

impl std::fmt::Debug for Number {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.get().fmt(formatter)
    }
}

/// A value that is not in the heap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Constant {
    Nil,
    Boolean(bool),
    Number(Number),
}

/// Where an operation finds a value. Reading one never fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    /// In a live slot.
    Slot(Slot),
    /// In the operation itself.
    Constant(Constant),
    /// In the global of this name, which is sure to be defined.
    Global(StringIndex),
    /// In the module's strings.
    String(StringIndex),
}

/// Where arithmetic puts its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// In a slot.
    Slot(Slot),
    /// In the global of this name, which is sure to be defined.
    Global(StringIndex),
}
