//! Numbers as text, and back.

use super::arguments::is_whole;
use super::scratch::with_scratch;
use super::table::builtins;
use crate::machine::Machine;
use crate::runtime::{Arguments, Result, Slot, View};

builtins! {
    pub(super) static GLOBALS {
        /// Gives the number in a string or nil, or the number nearest to a bigint.
        num(value) -> Number | Nil, Pure = Native(num);
    }

    pub(super) static METHODS {
        /// Gives the text with 0 to 100 digits after the point.
        toFixed(digits) -> String, Pure = Native(to_fixed);
        /// Gives the digits of a whole number in a base from 2 to 36.
        toRadix(base) -> String, Pure = Native(to_radix);
    }
}

/// Every whole number up to this is exact, so it is printed as an integer.
const MOST_EXACT: u64 = 1 << 53;

/// Room for the text of a number.
pub(super) struct Digits {
    whole: itoa::Buffer,
    shortest: ryu_js::Buffer,
}

impl Digits {
    #[inline]
    pub fn new() -> Digits {
        Digits { whole: itoa::Buffer::new(), shortest: ryu_js::Buffer::new() }
    }

    /// The shortest digits that read back exactly, laid out as JavaScript does.
    #[inline]
    pub fn of(&mut self, number: f64) -> &str {
        let whole = number as i64;
        if (whole as f64).to_bits() == number.to_bits() && whole.unsigned_abs() <= MOST_EXACT {
            return self.whole.format(whole);
        }
        match number {
            0.0 => "-0",
            f64::INFINITY => "inf",
            f64::NEG_INFINITY => "-inf",
            _ if number.is_nan() => "nan",
            _ => self.shortest.format_finite(number),
        }
    }
}

/// A number as `print` shows it.
pub(crate) fn number_text(number: f64) -> String {
    Digits::new().of(number).to_owned()
}

/// The argument of `toFixed`.
pub(super) fn places_argument(machine: &Machine, arguments: Arguments) -> Result<u8> {
    Ok(machine.bounded_argument(arguments, 0, "a whole number from 0 to 100", 100)? as u8)
}

/// The argument of `toRadix`.
pub(super) fn base_argument(machine: &Machine, arguments: Arguments) -> Result<u64> {
    let is_base = |base: f64| is_whole(base) && (2.0..=36.0).contains(&base);
    Ok(machine.number_where(arguments, 0, "a base from 2 to 36", is_base)? as u64)
}

fn to_fixed(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let places = places_argument(machine, arguments)?;
    let number = machine.get(arguments.this()).as_number().expect("it is a method of numbers");
    if number.is_finite() {
        machine.text(ryu_js::Buffer::new().format_to_fixed(number, places))
    } else {
        machine.text(Digits::new().of(number))
    }
}

fn to_radix(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let base = base_argument(machine, arguments)?;
    let number = machine.get(arguments.this()).as_number().filter(|&number| is_whole(number));
    let number = number
        .ok_or_else(|| machine.wrong_number(arguments, "a whole number", arguments.this()))?;
    let digits = digits_in(base, number.abs());
    machine.spend(digits.len().pow(2) / 1024)?;
    radix_text(machine, number < 0.0, &digits)
}

/// Pushes the text of an integer whose digits are given with the least first.
pub(super) fn radix_text(machine: &mut Machine, is_negative: bool, digits: &[u8]) -> Result<Slot> {
    let digits = digits.iter().rev().filter_map(|&digit| char::from_digit(digit.into(), 36));
    machine.text(&is_negative.then_some('-').into_iter().chain(digits).collect::<String>())
}

/// The exact digits of a whole number, the least first.
fn digits_in(base: u64, mut number: f64) -> Vec<u8> {
    // A large number is an integer of 64 bits times a power of this factor.
    const FACTOR: f64 = 256.0;
    let mut power = 0;
    while number >= u64::MAX as f64 {
        number /= FACTOR;
        power += 1;
    }
    let mut digits = Vec::new();
    scale(&mut digits, base, 1, number as u64);
    for _ in 0..power {
        scale(&mut digits, base, FACTOR as u64, 0);
    }
    digits
}

/// Multiplies an integer by `factor` and adds `carry`. Its digits are in `base`, the least first.
pub(super) fn scale(digits: &mut Vec<u8>, base: u64, factor: u64, mut carry: u64) {
    for digit in digits.iter_mut() {
        carry += u64::from(*digit) * factor;
        *digit = (carry % base) as u8;
        carry /= base;
    }
    while carry > 0 || digits.is_empty() {
        digits.push((carry % base) as u8);
        carry /= base;
    }
}

/// Accepts a number too, since an integer from JSON may be a number or a bigint.
fn num(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let value = arguments.at(0);
    machine.runtime.spend_on_bytes(machine.get(value).compared_bytes().unwrap_or(0))?;
    match machine.get(value).view() {
        View::Text(_) => parse_argument(machine, arguments),
        View::Number(number) => Ok(machine.number(number)),
        View::BigInt(bigint) => Ok(machine.number(bigint.rounded())),
        _ => Err(machine.wrong_type(arguments, "a string", value)),
    }
}

#[inline]
fn parse_argument(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let text = machine.text_at(arguments.at(0)).as_str();
    let number = if let Some(whole) = parse_small_whole(text) {
        Some(whole)
    } else if text.contains('_') {
        parse_grouped(machine, arguments.at(0))?
    } else {
        parse(text.trim())
    };
    Ok(number.map_or_else(|| machine.nil(), |number| machine.number(number)))
}

/// The commonest case: nothing but digits, and too few to need rounding.
#[inline]
fn parse_small_whole(text: &str) -> Option<f64> {
    const MOST_DIGITS: usize = MOST_EXACT.ilog10() as usize;
    (1..=MOST_DIGITS).contains(&text.len()).then_some(())?;
    let add = |sum: i64, byte: u8| byte.is_ascii_digit().then(|| 10 * sum + i64::from(byte - b'0'));
    text.bytes().try_fold(0, add).map(|whole| whole as f64)
}

/// Parses a number that has underscores, each of which must be between two digits.
fn parse_grouped(machine: &mut Machine, text: Slot) -> Result<Option<f64>> {
    with_scratch(machine, |machine, scratch| {
        scratch.reserve_text(machine, machine.text_at(text).size().bytes)?;
        let text = machine.text_at(text).as_str().trim();
        let radix = if text.contains(['x', 'X']) { 16 } else { 10 };
        let is_digit = |character: char| character.is_digit(radix);
        let is_between_digits =
            |(at, _)| text[..at].ends_with(is_digit) && text[at + 1..].starts_with(is_digit);
        scratch.text.extend(text.split('_'));
        Ok(parse(&scratch.text).filter(|_| text.match_indices('_').all(is_between_digits)))
    })
}

fn parse(text: &str) -> Option<f64> {
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let magnitude = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', _, ..] => parse_hexadecimal(&unsigned[2..])?,
        // The first character rules out a second sign, and the words that Rust would accept.
        [b'0'..=b'9' | b'.', ..] => unsigned.parse().ok()?,
        _ => return None,
    };
    Some(if text.starts_with('-') { -magnitude } else { magnitude })
}

/// Rounds only once, as a literal does: past the first digits, it matters only whether all are zero.
fn parse_hexadecimal(digits: &str) -> Option<f64> {
    if !digits.bytes().all(|digit| digit.is_ascii_hexdigit()) {
        return None;
    }
    let digits = digits.trim_start_matches('0');
    let (first, rest) = digits.split_at(digits.len().min(16));
    let is_inexact = rest.bytes().any(|digit| digit != b'0');
    let mantissa = u64::from_str_radix(first, 16).unwrap_or(0) | u64::from(is_inexact);
    Some(mantissa as f64 * 16_f64.powi(rest.len() as i32))
}
