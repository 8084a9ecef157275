//! The codes of the format. A later format may add codes, but none may ever change its meaning.

use cheney_slots::Phase;

/// Declares an enum whose variants are stored as one byte.
macro_rules! codes {
    ($($(#[$doc:meta])* $name:ident, $what:literal { $($(#[$note:meta])* $variant:ident = $code:literal,)+ })+) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(super) enum $name {
            $($(#[$note])* $variant = $code,)+
        }

        impl Code for $name {
            const WHAT: &str = $what;

            #[inline(always)]
            fn byte(self) -> u8 {
                self as u8
            }

            #[inline(always)]
            fn of(byte: u8) -> Option<$name> {
                match byte {
                    $($code => Some($name::$variant),)+
                    _ => None,
                }
            }
        }
    )+};
}

/// What is stored as one byte.
pub(super) trait Code: Sized {
    /// The name of this kind of code in an error message.
    const WHAT: &str;

    fn byte(self) -> u8;
    fn of(byte: u8) -> Option<Self>;
}

codes! {
    /// How a value starts.
    Tag, "value" {
        Nil = 0x00,
        False = 0x01,
        True = 0x02,
        Integer = 0x03,
        NegativeInteger = 0x04,
        Number = 0x05,
        /// A number whose bits make a small integer, as the counters of a `for` loop do.
        Count = 0x06,

        EarlierString = 0x08,
        EarlierObject = 0x09,
        Named = 0x0a,
        Module = 0x0b,
        Class = 0x0c,
        /// A module's own copy of one of its strings.
        Constant = 0x0d,

        /// A string that starts as an earlier one does.
        SharedString = 0x0f,
        String = 0x10,
        List = 0x11,
        Map = 0x12,
        Instance = 0x13,
        Closure = 0x14,
        Box = 0x15,
        Bound = 0x16,
        Fiber = 0x17,
        Task = 0x18,
        Pending = 0x19,
        Host = 0x1a,
        Range = 0x1b,
        Bytes = 0x1c,
        Weak = 0x1d,
        Origin = 0x1e,
        Regex = 0x1f,
        Match = 0x20,
        BigInt = 0x28,
        OpenFile = 0x29,

        /// In place of a key and its value, which have been removed.
        Gap = 0x30,
    }

    /// The kind of root that comes next.
    Root, "root" {
        End = 0,
        Registered = 1,
        RegisteredMember = 2,
        Kept = 3,
        Global = 4,
        ModuleGlobal = 5,
        Captures = 6,
        /// The slots of a registered host object.
        Slots = 7,
        /// The checksum of a global's initialiser.
        Initializer = 8,
        /// The checksum of the name of a program that has run in the main globals.
        Program = 9,
        /// Nothing has seeded `math.random`, so the state's random bytes mean nothing.
        Unseeded = 10,
        /// The seed that the host gave.
        Seed = 11,
    }

    /// Where a name is looked up.
    NameKind, "name" {
        Library = 0,
        LibraryMember = 1,
        Registered = 2,
        RegisteredMember = 3,
        Function = 4,
        Type = 5,
        Method = 6,
        Record = 7,
    }

    ModuleKind, "module" {
        Entry = 0,
        Imported = 1,
        Prelude = 2,
    }

    /// Which globals a module uses.
    Scope, "scope" {
        Main = 0,
        Own = 1,
        /// The globals of the module's first version.
        Home = 2,
    }

    ClassKind, "class" {
        Declared = 0,
        Named = 1,
    }

    BoundKind, "bound method" {
        Declared = 0,
        /// A method of the library or of a host type.
        Named = 1,
    }

    FiberKind, "fiber" {
        New = 0,
        Done = 1,
        Waiting = 2,
        Paused = 3,
        Resuming = 4,
    }
}

impl Code for Phase {
    const WHAT: &str = "frame";

    fn byte(self) -> u8 {
        match self {
            Phase::Before => 0,
            Phase::Calling => 1,
            Phase::Returned => 2,
        }
    }

    fn of(byte: u8) -> Option<Phase> {
        [Phase::Before, Phase::Calling, Phase::Returned].get(usize::from(byte)).copied()
    }
}

impl Code for bool {
    const WHAT: &str = "flag";

    fn byte(self) -> u8 {
        self.into()
    }

    fn of(byte: u8) -> Option<bool> {
        (byte < 2).then_some(byte == 1)
    }
}

/// The bound on a [`Tag::Count`], and on a map's count of additions.
pub(super) const COUNT_LIMIT: u64 = 1 << 48;
