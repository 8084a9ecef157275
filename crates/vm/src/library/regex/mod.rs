//! `Regex`, and its methods.
//!
//! `cheney-regex` does the compiling and the searching. A regex is an opaque object that holds its
//! pattern and its compiled data, which regexes with the same pattern share.

pub(super) mod found;
pub(super) mod remake;
mod store;

use std::ops::Range;

use self::found::{bounds_of, push_match};
use self::store::search;
use super::scratch::{Scratch, with_scratch};
use super::table::builtins;
use crate::machine::Machine;
use crate::runtime::{Arguments, Opaque, OpaqueKind, Result, Slot};

builtins! {
    pub(super) static GLOBALS {
        /// Compiles a regular expression.
        Regex(pattern) -> Regex, Mutates = Native(new);
    }

    pub(super) static METHODS {
        /// Tells whether the text has a match.
        test(text) -> Bool, Caches = Native(test);
        /// Gives the first match from start on, or nil.
        find(text [, start]) -> Match | Nil, Caches = Native(find);
        /// Gives a list of the matches.
        findAll(text) -> List, Caches = Native(find_all);
        /// Gives a list of the parts between the matches.
        split(text) -> List, Caches = Native(split);
        /// Gives the text with each match replaced by a string, or by a function's result.
        replace(text, with) -> String, Calls = PreludeMethod("RegexMethods");
    }

    pub(super) static PRIVATE {
        /// Replaces each match by a string. It gives nil for a function, which only the prelude can call.
        _replace(regex, text, with) as "regex.replace" -> String | Nil, Caches = Native(replace);
        /// Puts each string in the place of its match.
        _splice(text, matches, strings) as "regex.replace" -> String, Pure = Native(splice);
    }
}

/// The slots of a regex.
const PATTERN: usize = 0;
const COMPILED: usize = 1;

fn new(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    machine.text_argument(arguments, 0)?;
    remake::regex(machine, arguments.at(0))
}

/// What `print` shows of a regex or a match.
pub(super) fn shown_part(opaque: Opaque<'_>) -> Option<&str> {
    match opaque.kind {
        OpaqueKind::Regex => opaque.get(PATTERN).as_text().map(|pattern| pattern.as_str()),
        OpaqueKind::Match => Some(found::matched(opaque)),
        OpaqueKind::OpenFile => None,
    }
}

/// A regex, and the text that it is to search.
#[derive(Clone, Copy)]
struct Subject {
    regex: Slot,
    text: Slot,
}

impl Subject {
    /// The receiver, and the first argument.
    fn of(machine: &Machine, arguments: Arguments) -> Result<Subject> {
        machine.text_argument(arguments, 0)?;
        Ok(Subject { regex: arguments.this(), text: arguments.at(0) })
    }

    /// The bounds of the first match from an offset on. Its groups are left in the compiled data.
    fn find(
        self,
        machine: &mut Machine,
        start: usize,
        with_groups: bool,
    ) -> Result<Option<Range<usize>>> {
        search(machine, self.regex, self.text, |matcher, text, offsets, meter| {
            let is_found = matcher.find(text, start, with_groups, offsets, meter)?;
            Ok(is_found.then(|| offsets[0] as usize..offsets[1] as usize))
        })
    }

    /// Visits each match in turn. An empty one is skipped where the one before it has just ended.
    fn for_each(
        self,
        machine: &mut Machine,
        with_groups: bool,
        mut visit: impl FnMut(&mut Machine, Range<usize>) -> Result<()>,
    ) -> Result<()> {
        let (mut start, mut last_end) = (0, None);
        while let Some(bounds) = self.find(machine, start, with_groups)? {
            machine.spend(1)?;
            let (end, is_empty) = (bounds.end, bounds.is_empty());
            if last_end.replace(end) != Some(end) {
                visit(machine, bounds)?;
            }
            let text = machine.text_at(self.text).as_str();
            if is_empty && end == text.len() {
                break;
            }
            start = if is_empty { text.ceil_char_boundary(end + 1) } else { end };
        }
        Ok(())
    }
}

fn test(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let Subject { regex, text } = Subject::of(machine, arguments)?;
    let is_found = search(machine, regex, text, cheney_regex::Matcher::test)?;
    Ok(machine.boolean(is_found))
}

fn find(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let subject = Subject::of(machine, arguments)?;
    let text = machine.text_at(subject.text);
    let start = machine.clamped_argument(arguments, 1, text.size().characters)?.unwrap_or(0);
    match subject.find(machine, text.offset(start), true)? {
        Some(_) => push_match(machine, subject),
        None => Ok(machine.nil()),
    }
}

fn find_all(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let (subject, matches) = (Subject::of(machine, arguments)?, machine.list(4)?);
    subject.for_each(machine, true, |machine, _| {
        let found = push_match(machine, subject)?;
        machine.move_to_list(matches, found)
    })?;
    Ok(matches)
}

fn split(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let (subject, parts, mut start) = (Subject::of(machine, arguments)?, machine.list(4)?, 0);
    let mut cut = |machine: &mut Machine, gap: Range<usize>| {
        let part = machine.substring(subject.text, start..gap.start)?;
        start = gap.end;
        machine.move_to_list(parts, part)
    };
    subject.for_each(machine, false, &mut cut)?;
    let end = machine.text_at(subject.text).size().bytes;
    cut(machine, end..end)?;
    Ok(parts)
}

/// A copy of a text, in which parts are being replaced.
struct Splice<'s> {
    scratch: &'s mut Scratch,
    text: Slot,
    /// How much of the text has been dealt with.
    done: usize,
}

impl Splice<'_> {
    fn run(
        machine: &mut Machine,
        text: Slot,
        work: impl FnOnce(&mut Machine, &mut Splice) -> Result<()>,
    ) -> Result<Slot> {
        with_scratch(machine, |machine, scratch| {
            let mut splice = Splice { scratch, text, done: 0 };
            work(machine, &mut splice)?;
            if splice.done == 0 && splice.scratch.text.is_empty() {
                return Ok(text);
            }
            splice.keep_to(machine, machine.text_at(text).size().bytes)?;
            scratch.finish(machine)
        })
    }

    fn keep_to(&mut self, machine: &mut Machine, end: usize) -> Result<()> {
        self.scratch.reserve_text(machine, end - self.done)?;
        self.scratch.text.push_str(&machine.text_at(self.text).as_str()[self.done..end]);
        Ok(())
    }

    fn replace(&mut self, machine: &mut Machine, part: Range<usize>, with: Slot) -> Result<()> {
        self.keep_to(machine, part.start)?;
        self.done = part.end;
        self.scratch.copy(machine, with)
    }
}

fn replace(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    machine.text_argument(arguments, 1)?;
    if machine.get(arguments.at(0)).as_opaque().is_none_or(|it| it.kind != OpaqueKind::Regex) {
        return Err(machine.wrong_type(arguments, "a regex", arguments.at(0)));
    }
    let (subject, with) =
        (Subject { regex: arguments.at(0), text: arguments.at(1) }, arguments.at(2));
    if machine.is_callable(with) {
        return Ok(machine.nil());
    }
    if machine.get(with).as_text().is_none() {
        return Err(machine.wrong_type(arguments, "a string or a function", with));
    }
    Splice::run(machine, subject.text, |machine, splice| {
        subject.for_each(machine, false, |machine, bounds| splice.replace(machine, bounds, with))
    })
}

fn splice(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    machine.text_argument(arguments, 0)?;
    let count = machine.list_argument(arguments, 1)?.min(machine.list_argument(arguments, 2)?);
    Splice::run(machine, arguments.at(0), |machine, splice| {
        for index in 0..count {
            machine.spend(1)?;
            let [found, with] = [1, 2].map(|list| machine.push_item(arguments.at(list), index));
            let opaque = machine.get(found).as_opaque().filter(|it| it.kind == OpaqueKind::Match);
            let bounds = opaque.and_then(|found| bounds_of(found, 0)).filter(|bounds| {
                let text = machine.text_at(splice.text).as_str();
                let is_next = bounds.start >= splice.done && text.get(bounds.clone()).is_some();
                is_next && machine.get(with).as_text().is_some()
            });
            let misused = || machine.complaint(arguments, "expects matches in order, and strings");
            let bounds = bounds.ok_or_else(misused)?;
            splice.replace(machine, bounds, with)?;
            machine.pop_to(found);
        }
        Ok(())
    })
}
