//! The methods of bytes that read and write numbers of some kind, such as `"u32le"`.

use std::ops::Range;

use super::arguments::is_whole;
use super::number_text;
use crate::machine::{Arguments, Fault, Machine, Result, Slot};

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

    #[inline]
    fn decode(self, bytes: &[u8]) -> f64 {
        let push = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        let bits = match self.is_big_endian {
            true => bytes.iter().fold(0, push),
            false => bytes.iter().rev().fold(0, push),
        };
        let unused = 64 - 8 * self.size;
        match self.form {
            Form::Unsigned => bits as f64,
            Form::Signed => ((bits << unused).cast_signed() >> unused) as f64,
            Form::Float if self.size == 4 => f32::from_bits(bits as u32).into(),
            Form::Float => f64::from_bits(bits),
        }
    }

    /// An argument as this kind, in the first of eight bytes.
    #[inline]
    fn encode(self, machine: &Machine, arguments: Arguments, index: usize) -> Result<[u8; 8]> {
        let number = machine.number_argument(arguments, index)?;
        let whole = |least: i128| {
            let most = least + (1 << (8 * self.size)) - 1;
            if is_whole(number) && (least..=most).contains(&(number as i128)) {
                return Ok(number as i128 as u64);
            }
            let wanted = format!("a whole number from {least} to {most}");
            Err(machine.wrong_number(arguments, &wanted, arguments.at(index)))
        };
        let bits = match self.form {
            Form::Unsigned => whole(0)?,
            Form::Signed => whole(-1 << (8 * self.size - 1))?,
            // The bits of a NaN differ from one processor to the next.
            Form::Float if self.size == 4 && number.is_nan() => 0x7fc0_0000,
            Form::Float if number.is_nan() => 0x7ff8 << 48,
            Form::Float if self.size == 4 => (number as f32).to_bits().into(),
            Form::Float => number.to_bits(),
        };
        Ok(match self.is_big_endian {
            true => (bits << (64 - 8 * self.size)).to_be_bytes(),
            false => bits.to_le_bytes(),
        })
    }
}

pub(super) fn get(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let kind = Kind::from_argument(machine, arguments)?;
    let place = kind.place(machine, arguments)?;
    Ok(machine.number(kind.decode(&machine.bytes_at(arguments.this())[place])))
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
