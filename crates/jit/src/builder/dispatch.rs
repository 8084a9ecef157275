//! Polymorphic dispatch on an object's header.

use cheney_layout::kind;
use cheney_layout::object::Header;
use smallvec::{SmallVec, smallvec};

use super::Builder;
use crate::ir::{Headers, Interval, Op, Type, Value};
use crate::{Kinds, Known, Reason, SeenHeaders};

/// An operation with more cases than this is treated as megamorphic.
const MAX_CASES: usize = 8;

type HeaderList = SmallVec<[Header; MAX_CASES]>;

/// Builds the fallback for an unexpected object, given its address and its header.
type Other<'f, B> = &'f mut dyn FnMut(&mut B, Value, Value);

/// What an operation does for the headers that it expects.
pub struct Cases<T> {
    /// Each case, with the headers that share it.
    groups: Vec<(T, HeaderList)>,
    /// Whether other values are expected too, so that they need a fallback and not a side exit.
    is_open: bool,
}

impl<T> Cases<T> {
    pub fn len(&self) -> usize {
        self.groups.len()
    }

    /// Expects other values too.
    pub fn open(&mut self) {
        self.is_open = true;
    }
}

impl Builder<'_> {
    pub fn header_set(&mut self, headers: &[Header]) -> Headers {
        let may_change = headers.iter().any(|&header| self.program.is_shape(header));
        self.graph.set(headers, may_change)
    }

    /// The headers that a value may have, if it is known to be an object with one of a few.
    pub fn known_headers(&self, value: Value) -> Option<HeaderList> {
        let value = self.current(value);
        if self.is_virtual(value) {
            return Some(smallvec![self.state.virtual_named(value).header]);
        }
        if let Some(set) = self.fact_in(&self.state, value).and_then(|fact| fact.headers) {
            return Some(HeaderList::from_slice(&self.graph[set]));
        }
        let header = match (self.graph[value].op, self.known_object(value)) {
            (Op::New(header), _) if !self.program.is_shape(header) => header,
            (_, Some(Known::ShortText(..))) => kind::TEXT,
            (_, Some(&Known::Object(_, header))) => header?,
            _ => return None,
        };
        Some(smallvec![header])
    }

    /// The address of an object with one of some headers, which is checked unless it is known.
    pub fn object(&mut self, value: Value, headers: &[Header]) -> Value {
        let known = self.known_headers(value);
        if known.is_some_and(|known| known.iter().all(|header| headers.contains(header))) {
            return self.address(self.refined(value));
        }
        let set = self.header_set(headers);
        let object = self.emit(Op::Check(set), Type::Object, &[self.refined(value)]);
        self.record_fact(object, Some(set))
    }

    /// Groups the first operand's expected headers by the case that `classify` gives each.
    pub fn cases<T: PartialEq>(
        &mut self,
        value: Value,
        classify: impl FnMut(&mut Self, Header) -> Option<T>,
    ) -> Cases<T> {
        let seen = self.feedback().headers;
        let saw_non_object = !self.feedback().operands[0].is_only(Kinds::REFERENCE);
        self.cases_among(value, &seen, saw_non_object, classify)
    }

    /// Like [`Builder::cases`], for any value with the feedback `seen`. If it `saw_others`, the
    /// cases are open.
    pub fn cases_among<T: PartialEq>(
        &mut self,
        value: Value,
        seen: &SeenHeaders,
        saw_others: bool,
        classify: impl FnMut(&mut Self, Header) -> Option<T>,
    ) -> Cases<T> {
        let is_open = seen.all().is_none() || self.feedback().avoids_exits || saw_others;
        let Some(known) = self.known_headers(value) else {
            return self.group_headers(seen.all().unwrap_or_default(), is_open, classify);
        };
        let mut likely = HeaderList::from_slice(&known);
        likely.retain(|header| seen.contains(header));
        let expected = if likely.is_empty() || is_open { known } else { likely };
        self.group_headers(&expected, false, classify)
    }

    fn group_headers<T: PartialEq>(
        &mut self,
        headers: &[Header],
        is_open: bool,
        mut classify: impl FnMut(&mut Self, Header) -> Option<T>,
    ) -> Cases<T> {
        let mut cases = Cases { groups: Vec::new(), is_open };
        for &header in headers {
            let Some(case) = classify(self, header) else {
                cases.is_open = true;
                continue;
            };
            match cases.groups.iter_mut().find(|(other, _)| *other == case) {
                Some((_, headers)) => headers.push(header),
                None => cases.groups.push((case, smallvec![header])),
            }
        }
        if cases.groups.is_empty() || cases.groups.len() > MAX_CASES {
            cases = Cases { groups: Vec::new(), is_open: true };
        }
        cases
    }

    /// Calls `build` for each case, with the object's address. Any other value takes a side exit,
    /// unless the cases are open. Then an object goes to `other`, and anything else to a runtime
    /// call.
    pub fn dispatch<T>(
        &mut self,
        value: Value,
        Cases { mut groups, is_open }: Cases<T>,
        mut build: impl FnMut(&mut Self, Value, T),
        other: Option<Other<Self>>,
    ) -> Option<()> {
        if groups.is_empty() && other.is_none() {
            self.call_runtime();
            return None;
        }
        let last = groups.pop_if(|_| !is_open);
        if is_open || !groups.is_empty() {
            if self.known_headers(value).is_none() {
                let is_object = self.is_object(value);
                if self.feedback().operands[0].is_only(Kinds::REFERENCE) {
                    self.require(is_object, Reason::WrongHeader)?;
                } else {
                    self.when(is_object, false, Builder::call_runtime)?;
                }
            }
            let (object, header) = self.object_and_header(value);
            for (case, headers) in groups {
                let set = self.header_set(&headers);
                let is_in = self.emit(Op::IsIn(set), Type::Bool, &[header]);
                self.when(is_in, true, |builder| {
                    let object = builder.emit(Op::AssumeObject, Type::Object, &[object]);
                    builder.record_fact(object, Some(set));
                    build(builder, object, case);
                })?;
            }
            match (is_open, other) {
                (true, Some(other)) => other(self, object, header),
                (true, None) => self.call_runtime(),
                (false, _) => {
                    let (case, headers) = last?;
                    let set = self.header_set(&headers);
                    let is_in = self.emit(Op::IsIn(set), Type::Bool, &[header]);
                    self.guard(is_in, true, Reason::WrongHeader);
                    let object = self.emit(Op::AssumeObject, Type::Object, &[object]);
                    self.record_fact(object, Some(set));
                    build(self, object, case);
                }
            }
            return Some(());
        }
        let (case, headers) = last?;
        let object = self.object(value, &headers);
        build(self, object, case);
        Some(())
    }

    /// The address and the header of a value that earlier branches have shown to be an object.
    pub fn object_and_header(&mut self, value: Value) -> (Value, Value) {
        let object = self.emit(Op::AssumeObject, Type::Object, &[self.refined(value)]);
        (object, self.emit_int(Op::Header, Interval::UNSIGNED, &[object]))
    }

    pub fn is_object(&mut self, value: Value) -> Value {
        let value = self.refined(value);
        match self.graph[value].of_type {
            Type::Word if self.graph.as_constant(value).is_none() => {
                self.emit(Op::IsObject, Type::Bool, &[value])
            }
            Type::Word => self.boolean(self.known_object(value).is_some()),
            of_type => self.boolean(matches!(of_type, Type::Object | Type::Char)),
        }
    }
}
