//! What an inline cache can hold.

use cheney_gc::raw::{Descriptor, Header, RootHandle, Word, WordIndex};

use super::{Family, Ip};

/// Where a field is, in the instances that have some header.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Field {
    /// In a word of the instance.
    Inline(WordIndex),
    /// At the word `item` of the array that the instance's word `array` refers to.
    Overflow { array: WordIndex, item: WordIndex },
    /// A new field. Storing it at `word` gives the instance the new `header`.
    Added { word: WordIndex, header: Header },
    /// Under the key `number`, if the instance has the field at all, in the dictionary that its
    /// word `dictionary` refers to. Only a table holds this kind.
    InDictionary { dictionary: WordIndex, number: usize },
}

/// The result of a slow path's lookup, which holds for every object with the same header.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Cache {
    GetField(Field),
    SetField(Field),
    /// A member of a module or of a part of the library.
    GetMember(RootHandle),
    /// The native function that reads a property.
    Getter(Descriptor),
    Setter(Descriptor),

    /// A closure, whose code starts here.
    Call(Ip),
    /// A class, whose `init` starts here.
    Construct(Ip),
    /// A class whose `init` only stores, with the plan that the class owns.
    Build(*const Word),
    /// A class whose `init` only stores from one to six arguments in order, in an instance that has
    /// this header and no other slots.
    BuildFromArguments(Header),
    /// A native function, with the family of its intrinsic if it has one.
    CallNative(Option<Family>),

    /// A method, whose code starts here.
    Invoke(Ip),
    InvokeSuper(Ip),
    /// A field that holds something to call.
    InvokeField(WordIndex),
    /// A module's global that holds something to call.
    InvokeMember(RootHandle),
    /// A native method, with the family of its intrinsic if it has one.
    InvokeNative(Descriptor, Option<Family>),
}

impl Cache {
    /// The most arguments that [`Cache::BuildFromArguments`] is for.
    pub const MOST_BUILT_ARGUMENTS: usize = 6;

    /// The family whose handler reads this cache.
    pub(super) fn family(self) -> Family {
        use Family::*;
        match self {
            Cache::GetField(Field::InDictionary { .. }) => GetAnyField,
            Cache::SetField(Field::InDictionary { .. }) => SetAnyField,
            Cache::GetField(Field::Inline(_)) => GetField,
            Cache::GetField(_) => GetOverflow,
            Cache::SetField(Field::Inline(_)) => SetField,
            Cache::SetField(Field::Overflow { .. }) => SetOverflow,
            Cache::SetField(Field::Added { .. }) => AddField,
            Cache::GetMember(_) => GetMember,
            Cache::Getter(_) => Getter,
            Cache::Setter(_) => Setter,
            Cache::Call(_) => Call,
            Cache::Construct(_) => Construct,
            Cache::Build(_) => Build,
            Cache::BuildFromArguments(header) => {
                [Build1, Build2, Build3, Build4, Build5, Build6][header.short_slots() - 1]
            }
            Cache::CallNative(intrinsic) => intrinsic.unwrap_or(CallNative),
            Cache::Invoke(_) => Invoke,
            Cache::InvokeSuper(_) => InvokeSuper,
            Cache::InvokeField(_) => InvokeField,
            Cache::InvokeMember(_) => InvokeMember,
            Cache::InvokeNative(_, intrinsic) => intrinsic.unwrap_or(InvokeNative),
        }
    }

    /// The family for a polymorphic site, if there is one. All but `CallAny` have a table.
    pub(super) fn family_for_many(self) -> Option<Family> {
        match self {
            Cache::GetField(_) => Some(Family::GetAnyField),
            Cache::SetField(_) => Some(Family::SetAnyField),
            Cache::Invoke(_) | Cache::InvokeField(_) => Some(Family::InvokeAny),
            Cache::InvokeSuper(_) => Some(Family::InvokeSuperOfAny),
            _ => (self.family().uncached() == Some(Family::Call)).then_some(Family::CallAny),
        }
    }

    pub(super) fn found(self) -> Found {
        let pair = |low: WordIndex, high: u32| u64::from(high) << 32 | low.0 as u64;
        Found(match self {
            Cache::GetField(field) | Cache::SetField(field) => match field {
                Field::Inline(word) => pair(word, 0),
                Field::Overflow { array, item } => pair(array, 4 * item.0 as u32),
                Field::InDictionary { dictionary, number } => {
                    pair(dictionary, 4 * number as u32 + 2)
                }
                Field::Added { word, header } => pair(word, header.0),
            },
            Cache::InvokeField(word) => pair(WordIndex(1), word.0 as u32),
            Cache::GetMember(root) | Cache::InvokeMember(root) => root.0.into(),
            Cache::Call(entry)
            | Cache::Construct(entry)
            | Cache::Invoke(entry)
            | Cache::InvokeSuper(entry) => entry.word().0,
            Cache::Build(plan) => plan.expose_provenance() as u64,
            Cache::BuildFromArguments(header) => header.0.into(),
            Cache::CallNative(_) => 0,
            Cache::InvokeNative(native, _) | Cache::Getter(native) | Cache::Setter(native) => {
                native.0.into()
            }
        })
    }
}

/// A [`Cache`]'s contents, packed in one word. The operation's family says which method unpacks it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Found(pub(super) u64);

impl Found {
    /// Unpacks a field of any kind. The two low bits of the upper half tell the kinds apart, since
    /// a header is always odd.
    #[inline(always)]
    pub fn field(self) -> Field {
        match self.0 >> 32 {
            0 => Field::Inline(self.word()),
            high if high % 2 == 1 => {
                let (word, header) = self.added();
                Field::Added { word, header }
            }
            high if high % 4 == 2 => {
                Field::InDictionary { dictionary: self.word(), number: high as usize / 4 }
            }
            _ => {
                let (array, item) = self.overflow();
                Field::Overflow { array, item }
            }
        }
    }

    /// Unpacks a [`Field::Inline`].
    #[inline(always)]
    pub fn word(self) -> WordIndex {
        WordIndex(self.0 as u32 as usize)
    }

    /// Unpacks a [`Field::Overflow`].
    #[inline(always)]
    pub fn overflow(self) -> (WordIndex, WordIndex) {
        (self.word(), WordIndex((self.0 >> 34) as usize))
    }

    /// Unpacks a [`Field::Added`].
    #[inline(always)]
    pub fn added(self) -> (WordIndex, Header) {
        (self.word(), Header((self.0 >> 32) as u32))
    }

    /// Whether this is a [`Cache::InvokeField`], which is odd, rather than a method's entry, which
    /// is even.
    #[inline(always)]
    pub fn is_invoked_field(self) -> bool {
        self.0 % 2 == 1
    }

    #[inline(always)]
    pub fn invoked_field(self) -> WordIndex {
        WordIndex((self.0 >> 32) as usize)
    }

    #[inline(always)]
    pub fn root_value(self) -> RootHandle {
        RootHandle(self.0 as u32)
    }

    /// # Safety
    /// The cache holds the entry of code that is still alive.
    #[allow(unsafe_code)]
    #[inline(always)]
    pub unsafe fn entry(self) -> Ip {
        // SAFETY: `Cache::found` made the word with `Ip::word`, and the caller keeps that code
        // alive.
        unsafe { Ip::from_word(Word(self.0)) }
    }

    #[inline(always)]
    pub fn plan(self) -> *const Word {
        std::ptr::with_exposed_provenance(self.0 as usize)
    }

    /// Unpacks a [`Cache::BuildFromArguments`], as the first word of an instance.
    #[inline(always)]
    pub fn header_word(self) -> Word {
        Word(self.0)
    }

    #[inline(always)]
    pub fn native(self) -> Descriptor {
        Descriptor(self.0 as u32)
    }
}
