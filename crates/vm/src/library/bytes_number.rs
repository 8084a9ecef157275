//! The methods of bytes that read and write numbers of some kind, such as `"u32le"`.

use std::ops::Range;

use super::arguments::is_whole;
use super::number_text;
use super::show::leaf_text;
use crate::machine::Machine;
use crate::runtime::{Arguments, Fault, Result, Slot};

#[derive(Clone, Copy)]
enum Form {
    Unsigned,
    Signed,
    Float,
}

#[derive(Clone, Copy)]
struct Kind {
    form: Form,
    /// In bytes.
    size: usize,
    is_big_endian: bool,
}

impl Kind {
    #[inline]
    fn named(name: &[u8]) -> Option<Kind> {
        let (size, order): (_, &[u8]) = match name.get(1..)? {
            b"8" => (1, b"le"),
            [b'1', b'6', order @ ..] => (2, order),
            [b'3', b'2', order @ ..] => (4, order),
            [b'6', b'4', order @ ..] => (8, order),
            _ => return None,
        };
        let form = match name[0] {
            b'u' => Form::Unsigned,
            b'i' => Form::Signed,
            b'f' if size >= 4 => Form::Float,
            _ => return None,
        };
        matches!(order, b"le" | b"be").then_some(Kind { form, size, is_big_endian: order == b"be" })
    }

    #[inline]
    fn from_argument(machine: &Machine, arguments: Arguments) -> Result<Kind> {
        let name = machine.text_argument(arguments, 0)?.as_str();
        Kind::named(name.as_bytes()).ok_or_else(|| {
            let name = &name[..name.floor_char_boundary(20)];
            let kinds = r#""u8", "i16le", "u32be" or "f64le""#;
            machine.complaint(arguments, &format!("expects a kind such as {kinds}, not {name:?}"))
        })
    }

    /// The bytes that the second argument names.
    #[inline]
    fn place(self, machine: &Machine, arguments: Arguments) -> Result<Range<usize>> {
        let offset = machine.number_where(arguments, 1, "a whole number", is_whole)?;
        let (size, length) = (self.size, machine.bytes_at(arguments.this()).len());
        let start = if offset < 0.0 { offset + length as f64 } else { offset };
        if start < 0.0 || start + size as f64 > length as f64 {
            let (name, offset) = (machine.text_at(arguments.at(0)).as_str(), number_text(offset));
            return Err(Fault::runtime(format!(
                "Bytes offset {offset} is out of range for \"{name}\" in length {length}."
            )));
        }
        Ok(start as usize..start as usize + size)
    }

    /// Pushes the number that is at a place in some bytes.
    #[inline]
    fn decode(self, machine: &mut Machine, bytes: Slot, place: Range<usize>) -> Result<Slot> {
        let bytes = &machine.bytes_at(bytes)[place];
        let push = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        let bits = match self.is_big_endian {
            true => bytes.iter().fold(0, push),
            false => bytes.iter().rev().fold(0, push),
        };
        let unused = 64 - 8 * self.size;
        match self.form {
            Form::Unsigned => machine.integer(bits),
            Form::Signed => machine.integer((bits << unused).cast_signed() >> unused),
            Form::Float if self.size == 4 => Ok(machine.number(f32::from_bits(bits as u32).into())),
            Form::Float => Ok(machine.number(f64::from_bits(bits))),
        }
    }

    /// An argument as this kind, in the first of eight bytes.
    #[inline]
    fn encode(self, machine: &Machine, arguments: Arguments, index: usize) -> Result<[u8; 8]> {
        let bits = match self.form {
            Form::Unsigned => self.integer_bits(machine, arguments, index, 0)?,
            Form::Signed => {
                self.integer_bits(machine, arguments, index, -1 << (8 * self.size - 1))?
            }
            Form::Float => self.float_bits(machine, arguments, index)?,
        };
        Ok(match self.is_big_endian {
            true => (bits << (64 - 8 * self.size)).to_be_bytes(),
            false => bits.to_le_bytes(),
        })
    }

    #[inline]
    fn integer_bits(
        self,
        machine: &Machine,
        arguments: Arguments,
        index: usize,
        least: i128,
    ) -> Result<u64> {
        let value = machine.get(arguments.at(index));
        let most = least + (1 << (8 * self.size)) - 1;
        if let Some(integer) = value.as_integer().filter(|it| (least..=most).contains(it)) {
            return Ok(integer as u64);
        }
        if value.as_bigint().is_none() {
            machine.number_argument(arguments, index)?;
        }
        let got = leaf_text(value);
        Err(machine.complaint(
            arguments,
            &format!("expects a whole number from {least} to {most}, not {got}"),
        ))
    }

    #[inline]
    fn float_bits(self, machine: &Machine, arguments: Arguments, index: usize) -> Result<u64> {
        let number = machine.number_argument(arguments, index)?;
        Ok(match self.size {
            // The bits of a NaN differ from one processor to the next.
            4 if number.is_nan() => 0x7fc0_0000,
            _ if number.is_nan() => 0x7ff8 << 48,
            4 if number.is_finite() && (number as f32).is_infinite() => {
                let wanted = "a number that fits in 32 bits";
                return Err(machine.wrong_number(arguments, wanted, arguments.at(index)));
            }
            4 => (number as f32).to_bits().into(),
            _ => number.to_bits(),
        })
    }
}

pub(super) fn get(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let kind = Kind::from_argument(machine, arguments)?;
    let place = kind.place(machine, arguments)?;
    kind.decode(machine, arguments.this(), place)
}

pub(super) fn set(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let kind = Kind::from_argument(machine, arguments)?;
    let (place, encoded) = (kind.place(machine, arguments)?, kind.encode(machine, arguments, 2)?);
    machine.bytes_mut(arguments.this(), place).copy_from_slice(&encoded[..kind.size]);
    Ok(machine.nil())
}

pub(super) fn add(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let kind = Kind::from_argument(machine, arguments)?;
    let encoded = kind.encode(machine, arguments, 1)?;
    machine.bytes_append(arguments.this(), &encoded[..kind.size])?;
    Ok(machine.nil())
}
