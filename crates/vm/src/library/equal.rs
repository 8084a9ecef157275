//! `equal` and `assertEqual`, which compare values by their structure, without recursion.
//!
//! Two containers are taken to be equal from the moment that the comparison enters them, which is
//! what makes it end on cycles. Those that have been so joined are kept as disjoint sets (Hopcroft
//! and Karp), so shared parts are compared once.

use foldhash::HashMap;

use super::inspect::inspected_within;
use super::scratch::{Scratch, refused, with_scratch};
use super::table::builtins;
use crate::machine::Machine;
use crate::runtime::{Arguments, BYTES_PER_UNIT, Fault, Result, Slot, Val, View};

builtins! {
    pub(super) static GLOBALS {
        /// Tells whether two values have the same structure.
        equal(a, b) -> Bool, Pure = Native(equal);
        /// Raises an error unless two values have the same structure.
        assertEqual(got, wanted) -> Nil, Validates = Native(assert_equal);
    }
}

/// The most that a joined pair takes in a hash table.
const PAIR_BYTES: usize = 5 * size_of::<usize>();

/// The most items that are compared between checks of the fuel and the interrupt.
const MOST_SKIPPED: usize = 1024;
/// About how many bytes a failure shows of each value, and how many parts at each end of a path.
const SHOWN_BYTES: usize = 500;
const SHOWN_PARTS: usize = 10;

/// A failure also names the first character that differs in strings longer than this.
const LONG_TEXT: usize = 40;

fn equal(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let are_equal = compare(machine, arguments, |_, _| Ok(()))?.is_none();
    Ok(machine.boolean(are_equal))
}

fn assert_equal(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let Some(place) = compare(machine, arguments, |comparison, pair| comparison.describe(pair))?
    else {
        return Ok(machine.nil());
    };
    let got = inspected_within(machine, arguments.at(0), SHOWN_BYTES)?;
    let wanted = inspected_within(machine, arguments.at(1), SHOWN_BYTES)?;
    Err(Fault::runtime(format!("Expected {wanted} but got {got}.{place}")))
}

/// A part of the first value and its counterpart, in the topmost slots. One may be missing.
type Pair = [Option<Slot>; 2];

/// Gives what `report` makes of the first pair that differs, if any does.
fn compare<T>(
    machine: &mut Machine,
    arguments: Arguments,
    report: impl FnOnce(&mut Comparison, Pair) -> Result<T>,
) -> Result<Option<T>> {
    with_scratch(machine, |machine, scratch| {
        let (base, levels, joined) = (machine.top(), Vec::new(), HashMap::default());
        let pair = [0, 1].map(|index| Some(machine.get(arguments.at(index)).push()));
        let mut comparison = Comparison { machine, scratch, base, levels, joined };
        let outcome = comparison.run(pair)?.map(|pair| report(&mut comparison, pair)).transpose();
        machine.pop_to(base);
        outcome
    })
}

/// Two containers that the comparison is inside.
#[derive(Clone, Copy)]
struct Level {
    /// The position of the next part.
    next: usize,
    /// Which container's keys or fields are being visited: 1 if the second has more, and otherwise
    /// 0.
    side: usize,
}

/// One comparison. The containers that it is inside are in stack slots, two to a level, so that the
/// collector can move them.
struct Comparison<'a> {
    machine: &'a mut Machine,
    scratch: &'a mut Scratch,
    base: Slot,
    levels: Vec<Level>,
    /// From a container's address to that of another in its set.
    joined: HashMap<usize, usize>,
}

impl Comparison<'_> {
    fn run(&mut self, mut pair: Pair) -> Result<Option<Pair>> {
        loop {
            self.machine.spend(1)?;
            if !matches!(pair, [Some(first), Some(second)] if self.visit(first, second)?) {
                return Ok(Some(pair));
            }
            pair = loop {
                let Some(depth) = self.levels.len().checked_sub(1) else { return Ok(None) };
                self.machine.pop_to(self.base + 2 * (depth + 1));
                match self.next_pair(depth)? {
                    Some(pair) => break pair,
                    None => _ = self.levels.pop(),
                }
            };
        }
    }

    /// Tells whether two values may be equal, and enters them if that depends on their parts.
    fn visit(&mut self, first: Slot, second: Slot) -> Result<bool> {
        let values = [first, second].map(|slot| self.machine.get(slot));
        let mut counted = 0;
        let [first_count, second_count] = match values.map(Val::view) {
            [View::List(_), View::List(_)] => [0, 0],
            [View::Map(first), View::Map(second)] => [first.len(), second.len()],
            [View::Instance(first), View::Instance(second)] if first.class() == second.class() => {
                [first, second].map(|instance| instance.fields().inspect(|_| counted += 1).count())
            }
            _ => return self.are_equal_leaves(first, second),
        };
        self.machine.spend_on_values(counted)?;
        self.make_room()?;
        let [first, second] = [first, second].map(|slot| self.set_of(slot));
        if first != second {
            self.joined.insert(first, second);
            self.levels.push(Level { next: 0, side: usize::from(second_count > first_count) });
        }
        Ok(true)
    }

    fn are_equal_leaves(&mut self, first: Slot, second: Slot) -> Result<bool> {
        let values = [first, second].map(|slot| self.machine.get(slot));
        let (are_equal, bytes) = match values.map(Val::view) {
            [View::Number(a), View::Number(b)] => (a == b || a.is_nan() && b.is_nan(), 0),
            [View::Bytes(a), View::Bytes(b)] => (a == b, a.len().min(b.len())),
            [View::Range(a), View::Range(b)] => {
                ((a.start, a.end, a.step) == (b.start, b.end, b.step), 0)
            }
            _ => return self.machine.are_equal(first, second),
        };
        self.machine.spend_on_bytes(bytes)?;
        Ok(are_equal)
    }

    /// Makes room for one more level and one more joined pair. Taking memory may collect and move
    /// objects, so the joined addresses are then forgotten. That repeats work only when the room
    /// doubles.
    fn make_room(&mut self) -> Result<()> {
        let more_levels = self.levels.len().max(16);
        if self.levels.len() == self.levels.capacity() {
            self.scratch.take(self.machine, more_levels * size_of::<Level>())?;
            self.machine.reserve_slots(2 * more_levels)?;
            self.levels.try_reserve_exact(more_levels).map_err(|_| refused(self.machine))?;
            self.joined.clear();
        }
        if self.joined.len() == self.joined.capacity() {
            let capacity = 2 * self.joined.len().max(14);
            self.scratch.take(self.machine, (capacity - self.joined.len()) * PAIR_BYTES)?;
            self.joined = HashMap::default();
            self.joined.try_reserve(capacity).map_err(|_| refused(self.machine))?;
        }
        Ok(())
    }

    /// The address that stands for a container's set. It halves the path as it goes.
    fn set_of(&mut self, container: Slot) -> usize {
        let mut address = self.machine.get(container).address().expect("it is an object");
        while let Some(&parent) = self.joined.get(&address) {
            let Some(&further) = self.joined.get(&parent) else { return parent };
            self.joined.entry(address).and_modify(|parent| *parent = further);
            address = further;
        }
        address
    }

    /// If the containers at a depth are lists, steps over their next items for as long as those are
    /// equal numbers or equal short strings.
    fn skip_equal_items(&mut self, depth: usize) -> Result<()> {
        let list = |side: usize| self.machine.get(self.base + (2 * depth + side)).as_list();
        let Some((first, second)) = list(0).zip(list(1)) else { return Ok(()) };
        let is_cheap = |item: Val| {
            item.as_number().is_some()
                || item.compared_bytes().is_some_and(|it| it < BYTES_PER_UNIT)
        };
        let pairs = (self.levels[depth].next..).map_while(|at| first.get(at).zip(second.get(at)));
        let count =
            pairs.take(MOST_SKIPPED).take_while(|&(a, b)| is_cheap(a) && a.equals(b)).count();
        self.levels[depth].next += count;
        self.machine.spend(count)
    }

    /// Pushes the next parts of the containers at a depth.
    fn next_pair(&mut self, depth: usize) -> Result<Option<Pair>> {
        self.skip_equal_items(depth)?;
        let Level { next, side } = self.levels[depth];
        let [own, other] = [side, 1 - side].map(|side| self.base + (2 * depth + side));
        let mut position = next;
        let parts = match [own, other].map(|slot| self.machine.get(slot).view()) {
            [View::List(own), View::List(other)] => {
                [own, other].map(|it| it.get(next).map(Val::push))
            }
            [View::Instance(own), View::Instance(other)] => {
                let field = own.field_from(&mut position);
                [field.map(|(_, value)| value), field.and_then(|(name, _)| other.field(name))]
                    .map(|value| value.map(Val::push))
            }
            [View::Map(own), _] => {
                let mut rest = next.max(own.positions().start)..own.positions().end;
                let (start, entry) = (rest.start, rest.find_map(|position| own.entry(position)));
                let entry = entry.map(|(key, value)| (key.push(), value.push()));
                position = rest.start.saturating_sub(1);
                self.machine.spend_on_values(rest.start - start)?;
                let Some((key, value)) = entry else { return Ok(None) };
                [Some(value), self.machine.map_get(other, key)?]
            }
            _ => unreachable!("only like containers are entered"),
        };
        self.levels[depth].next = position + 1;
        // The parts go in the slots that the next level would use, so both are read before either
        // is pushed.
        let values = [parts[side], parts[1 - side]].map(|it| it.map(|slot| self.machine.get(slot)));
        self.machine.pop_to(self.base + 2 * (depth + 1));
        Ok(Some(values.map(|value| value.map(Val::push))).filter(|pair| *pair != [None, None]))
    }

    /// The part of the path, such as `.x` or `[0]`, that the comparison has taken at a depth.
    fn path_part(&mut self, depth: usize) -> Result<String> {
        let Level { next, side } = self.levels[depth];
        let key = match self.machine.get(self.base + (2 * depth + side)).view() {
            View::Instance(instance) => {
                let name = instance.field_from(&mut (next - 1)).map_or("", |(name, _)| name);
                return Ok(format!(".{name}"));
            }
            View::Map(map) => map.entry(next - 1).map(|(key, _)| key.push()),
            _ => None,
        };
        let key = key.unwrap_or_else(|| self.machine.number((next - 1) as f64));
        Ok(format!("[{}]", inspected_within(self.machine, key, LONG_TEXT)?))
    }

    /// A sentence on where the values differ, unless they differ as a whole.
    fn describe(&mut self, pair: Pair) -> Result<String> {
        let (depth, mut path) = (self.levels.len(), String::new());
        for level in 0..depth {
            if level < SHOWN_PARTS || level + SHOWN_PARTS >= depth {
                path += &self.path_part(level)?;
            } else if level == SHOWN_PARTS {
                path += "...";
            }
        }
        let [got, wanted] = self.narrow(pair, &mut path)?.map(|part| match part {
            Some(part) => inspected_within(self.machine, part, SHOWN_BYTES),
            None => Ok("nothing".to_owned()),
        });
        let (got, wanted) = (got?, wanted?);
        Ok(match path.is_empty() {
            true => path,
            false => format!(" They differ at {path}: expected {wanted} but got {got}."),
        })
    }

    /// Narrows a pair of bytes or long strings to where they first differ, and adds that to `path`.
    fn narrow(&mut self, pair: Pair, path: &mut String) -> Result<Pair> {
        let [Some(first), Some(second)] = pair else { return Ok(pair) };
        let machine = &mut *self.machine;
        let shared = |a: &[u8], b: &[u8]| a.iter().zip(b).take_while(|(a, b)| a == b).count();
        match [first, second].map(|slot| machine.get(slot).view()) {
            [View::Bytes(a), View::Bytes(b)] => {
                let offset = shared(a, b);
                *path += &format!("[{offset}]");
                Ok([a, b].map(|bytes| bytes.get(offset).map(|&byte| machine.number(byte.into()))))
            }
            [View::Text(a), View::Text(b)] if a.size().bytes.max(b.size().bytes) > LONG_TEXT => {
                let offset = shared(a.as_str().as_bytes(), b.as_str().as_bytes());
                let start = a.as_str().floor_char_boundary(offset);
                *path += &format!("[{}]", a.position(start));
                machine.spend_on_bytes(offset)?;
                let [first, second] = [first, second].map(|text| {
                    let end = machine.text_at(text).as_str().floor_char_boundary(start + LONG_TEXT);
                    (start < end).then(|| machine.substring(text, start..end)).transpose()
                });
                Ok([first?, second?])
            }
            _ => Ok(pair),
        }
    }
}
