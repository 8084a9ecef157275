//! Compiling a pattern. The parser and the NFA's compiler can't be stopped,
//! so each stage is paid for before it begins.

use std::fmt::Display;

use regex_automata::nfa::thompson::{Compiler, Config, NFA, WhichCaptures};
use regex_syntax::ast::{self, Ast, ClassSetBinaryOp, ClassSetItem, Flag, Flags, Span};
use regex_syntax::hir::Hir;
use regex_syntax::hir::translate::Translator;

use crate::matcher::Matcher;
use crate::threads::Threads;

/// The most bytes in a pattern.
pub const LONGEST_PATTERN: usize = 64 << 10;

/// The NFA's compiler recurses, so these bound the native stack. Without optimisation it takes
/// about 12 KiB for each repetition, and 4 KiB for anything else, and must fit in 256 KiB.
const MOST_NESTING: u32 = 32;
const MOST_REPETITIONS: usize = 8;

/// The most bytes in an NFA, as in the regex crate, and in its threads.
const LARGEST_NFA: usize = 10 << 20;
const LARGEST_THREADS: usize = 64 << 20;

/// The most fuel that a pattern's classes may cost. It bounds the wait for an interrupt.
const MOST_CLASS_FUEL: usize = 1 << 21;

/// The most that a byte of a pattern takes in its syntax trees.
const TREE_BYTES: usize = 400;

/// The most ranges in one of Unicode's classes, and the bytes that each may take.
const UNICODE_RANGES: usize = 1000;
const RANGE_BYTES: usize = 16;

/// The first limit on an NFA's size, and how many of its bytes a unit of fuel pays to build.
const FIRST_NFA_BYTES: usize = 2560;
const NFA_BYTES_PER_UNIT: usize = 32;

/// The compiler's tables for turning Unicode's classes into bytes.
const COMPILER_BYTES: usize = 400 << 10;

/// The message for a pattern that is malformed or too large.
pub struct BadPattern(pub String);

/// Pays for compiling a pattern, and stops it by failing.
pub trait Budget {
    /// Why compiling stopped.
    type Error: From<BadPattern>;

    /// Pays for work that is about to be done.
    fn spend(&mut self, fuel: usize) -> Result<(), Self::Error>;

    /// Pays for memory that is in use until compiling ends.
    fn take(&mut self, bytes: usize) -> Result<(), Self::Error>;

    /// Checks that there is room for memory that is freed before the next payment.
    fn check_room(&mut self, bytes: usize) -> Result<(), Self::Error>;
}

/// Compiles a pattern.
pub fn compile<B: Budget>(pattern: &str, budget: &mut B) -> Result<Matcher, B::Error> {
    if pattern.len() > LONGEST_PATTERN {
        return Err(too_large(&format!("it has more than {LONGEST_PATTERN} bytes")));
    }
    budget.spend(pattern.len())?;
    budget.take(pattern.len() * TREE_BYTES)?;
    let meaning = parse(pattern, budget)?;
    let nfa = build(&meaning, Config::new(), budget)?;
    if Threads::bytes(&nfa) > LARGEST_THREADS {
        return Err(too_large("it has too many groups for its length"));
    }
    let reverse = Config::new().reverse(true).which_captures(WhichCaptures::None);
    Ok(Matcher::new(nfa, build(&meaning, reverse, budget)?))
}

fn too_large<E: From<BadPattern>>(reason: &str) -> E {
    BadPattern(format!("The pattern is too large: {reason}.")).into()
}

/// The error for a bad pattern, with the part of its line that is near the mistake.
fn invalid(pattern: &str, span: &Span, reason: impl Display) -> BadPattern {
    const AROUND: usize = 40;
    let (before, after) = pattern.split_at(span.start.offset);
    let position = before.chars().count();
    let is_shown = |character: &char| !matches!(character, '\n' | '\r');
    let before: Vec<char> = before.chars().rev().take(AROUND).take_while(is_shown).collect();
    let after = after.chars().take(AROUND).take_while(is_shown);
    let shown: String = before.iter().rev().copied().chain(after).collect();
    let (shown, indent) = (shown.replace(char::is_control, " "), " ".repeat(before.len()));
    BadPattern(format!(
        "Invalid pattern at position {position}: {reason}.\n    {shown}\n    {indent}^"
    ))
}

fn parse<B: Budget>(pattern: &str, budget: &mut B) -> Result<Hir, B::Error> {
    let tree = ast::parse::ParserBuilder::new().nest_limit(MOST_NESTING).build().parse(pattern);
    let tree = tree.map_err(|error| invalid(pattern, error.span(), error.kind()))?;
    let Ok(classes) = ast::visit(&tree, Classes::default());
    if classes.most_repetitions > MOST_REPETITIONS {
        return Err(too_large(&format!(
            "repetitions are nested more than {MOST_REPETITIONS} deep"
        )));
    }
    if classes.fuel > MOST_CLASS_FUEL {
        return Err(too_large("its classes hold too many characters"));
    }
    budget.spend(classes.fuel)?;
    budget.take(classes.bytes)?;
    let meaning = Translator::new().translate(pattern, &tree);
    meaning.map_err(|error| invalid(pattern, error.span(), error.kind()).into())
}

/// An NFA's size can't be told beforehand, so this pays for a larger one each time until it fits.
fn build<B: Budget>(meaning: &Hir, config: Config, budget: &mut B) -> Result<NFA, B::Error> {
    let mut limit = FIRST_NFA_BYTES;
    while limit <= LARGEST_NFA {
        budget.spend(limit / NFA_BYTES_PER_UNIT)?;
        // The compiler's own vectors grow by doubling, and the NFA is then made from them.
        budget.check_room(3 * limit + COMPILER_BYTES)?;
        let config = config.clone().nfa_size_limit(Some(limit));
        match Compiler::new().configure(config).build_from_hir(meaning) {
            Ok(nfa) => return budget.take(nfa.memory_usage()).map(|()| nfa),
            Err(error) if error.size_limit().is_some() => limit *= 4,
            Err(error) => return Err(too_large(&error.to_string())),
        }
    }
    Err(too_large(&format!("it compiles to more than {} MiB", LARGEST_NFA >> 20)))
}

/// A bound on what working out a pattern's classes costs. A few bytes such as `\pL` stand for
/// hundreds of ranges, and ignoring case visits each character of a class.
#[derive(Default)]
struct Classes {
    fuel: usize,
    bytes: usize,
    /// Whether `i` has been turned on anywhere so far.
    may_ignore_case: bool,
    /// The ranges, and the characters, in the brackets that are being visited.
    ranges: usize,
    characters: usize,
    /// The same walk counts the repetitions that it is inside, and the most that there have been.
    repetitions: usize,
    most_repetitions: usize,
}

const ALL_CHARACTERS: usize = char::MAX as usize;

impl Classes {
    fn note_flags(&mut self, flags: Option<&Flags>) {
        self.may_ignore_case |=
            flags.and_then(|it| it.flag_state(Flag::CaseInsensitive)) == Some(true);
    }

    /// Counts the cost of adding to a class, which sorts all the ranges that the class has.
    fn add(&mut self, ranges: usize, characters: usize) {
        self.ranges += ranges;
        self.characters = ALL_CHARACTERS.min(self.characters + characters);
        self.fuel = self.fuel.saturating_add(self.ranges / 64 + ranges / 8);
        self.bytes = self.bytes.saturating_add(ranges * RANGE_BYTES);
    }

    /// Pays to add the other case of each character so far.
    fn fold(&mut self) {
        if self.may_ignore_case {
            self.fuel = self.fuel.saturating_add(self.characters / 64);
            self.add(self.characters.min(3 * UNICODE_RANGES), 0);
        }
    }
}

impl ast::Visitor for Classes {
    type Output = Classes;
    type Err = std::convert::Infallible;

    fn finish(self) -> Result<Classes, Self::Err> {
        Ok(self)
    }

    fn visit_pre(&mut self, tree: &Ast) -> Result<(), Self::Err> {
        self.ranges = 0;
        self.characters = 0;
        match tree {
            Ast::Flags(set) => self.note_flags(Some(&set.flags)),
            Ast::Group(group) => self.note_flags(group.flags()),
            Ast::Repetition(_) => {
                self.repetitions += 1;
                self.most_repetitions = self.most_repetitions.max(self.repetitions);
            }
            Ast::ClassPerl(_) => self.add(UNICODE_RANGES, 0),
            Ast::ClassUnicode(_) => self.add(UNICODE_RANGES, ALL_CHARACTERS),
            _ => {}
        }
        Ok(())
    }

    fn visit_post(&mut self, tree: &Ast) -> Result<(), Self::Err> {
        match tree {
            Ast::ClassUnicode(_) | Ast::ClassBracketed(_) => self.fold(),
            Ast::Repetition(_) => self.repetitions -= 1,
            _ => {}
        }
        Ok(())
    }

    fn visit_class_set_item_post(&mut self, item: &ClassSetItem) -> Result<(), Self::Err> {
        match item {
            ClassSetItem::Empty(_) | ClassSetItem::Union(_) => {}
            ClassSetItem::Literal(_) => self.add(1, 1),
            ClassSetItem::Range(range) => {
                self.add(1, range.end.c as usize - range.start.c as usize + 1)
            }
            ClassSetItem::Ascii(class) => {
                self.add(4, if class.negated { ALL_CHARACTERS } else { 128 })
            }
            ClassSetItem::Perl(_) => self.add(UNICODE_RANGES, ALL_CHARACTERS),
            ClassSetItem::Unicode(_) => {
                self.add(UNICODE_RANGES, ALL_CHARACTERS);
                self.fold();
            }
            ClassSetItem::Bracketed(inner) => {
                self.fold();
                self.add(0, if inner.negated { ALL_CHARACTERS } else { 0 });
            }
        }
        Ok(())
    }

    fn visit_class_set_binary_op_post(&mut self, _: &ClassSetBinaryOp) -> Result<(), Self::Err> {
        self.add(0, 0);
        (0..2).for_each(|_| self.fold());
        Ok(())
    }
}
