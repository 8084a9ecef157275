//! Standard output and standard error.

use std::io::{self, Write};
use std::sync::Arc;

use super::World;
use super::scratch::with_scratch;
use super::show::write_value;
use crate::machine::Machine;
use crate::runtime::{Arguments, Cause, Fault, Result, Slot};

/// The most text that is written at once, between checks of the fuel and the interrupt.
const PIECE_BYTES: usize = 64 << 10;

type Stream = fn(&mut World) -> &mut Option<Box<dyn Write + Send>>;

const OUTPUT: Stream = |world| &mut world.grants.output;
const ERROR_OUTPUT: Stream = |world| &mut world.grants.error_output;

/// The `print` statement.
pub(crate) fn print(machine: &mut Machine, value: Slot) -> Result<()> {
    send(machine, OUTPUT, value, "\n")
}

/// Sends on whatever standard output has buffered.
pub(crate) fn flush(machine: &mut Machine) -> Result<()> {
    attempt(machine, OUTPUT, |output| output.flush())
}

/// `io.write(value)`.
pub(super) fn write(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    if machine.world.grants.output.is_none() {
        return Err(machine.io_not_granted(arguments, "standard output"));
    }
    match machine.get(arguments.at(0)).as_bytes() {
        Some(_) => send_bytes(machine, arguments.at(0))?,
        None => send(machine, OUTPUT, arguments.at(0), "")?,
    }
    Ok(machine.nil())
}

fn send_bytes(machine: &mut Machine, bytes: Slot) -> Result<()> {
    let length = machine.bytes_at(bytes).len();
    for start in (0..length).step_by(PIECE_BYTES) {
        let piece = machine.bytes_at(bytes)[start..length.min(start + PIECE_BYTES)].to_vec();
        machine.spend_on_bytes(piece.len())?;
        attempt(machine, OUTPUT, |output| output.write_all(&piece))?;
    }
    Ok(())
}

pub(super) fn print_error(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    if machine.world.grants.error_output.is_none() {
        return Err(machine.io_not_granted(arguments, "standard error"));
    }
    flush(machine)?;
    send(machine, ERROR_OUTPUT, arguments.at(0), "\n")?;
    attempt(machine, ERROR_OUTPUT, |output| output.flush())?;
    Ok(machine.nil())
}

fn send(machine: &mut Machine, stream: Stream, value: Slot, ending: &str) -> Result<()> {
    with_scratch(machine, |machine, scratch| {
        match machine.get(value).as_text().map(|text| text.size().bytes) {
            // A long string goes out a piece at a time, so that it is never copied whole.
            Some(length) if length > PIECE_BYTES => {
                scratch.reserve_text(machine, PIECE_BYTES)?;
                let mut start = 0;
                while start < length {
                    let text = machine.text_at(value).as_str();
                    let end = text.floor_char_boundary(start + PIECE_BYTES);
                    scratch.text.push_str(&text[start..end]);
                    send_text(machine, stream, &scratch.text)?;
                    scratch.text.clear();
                    start = end;
                }
            }
            _ => write_value(machine, scratch, value)?,
        }
        scratch.write(machine, ending)?;
        send_text(machine, stream, &scratch.text)
    })
}

fn send_text(machine: &mut Machine, stream: Stream, text: &str) -> Result<()> {
    machine.spend_on_bytes(text.len())?;
    attempt(machine, stream, |output| output.write_all(text.as_bytes()))
}

/// Runs `action` on a stream, if the host has granted that stream. Scripts can't catch a failure.
fn attempt(
    machine: &mut Machine,
    stream: Stream,
    action: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let Some(output) = stream(&mut machine.world) else { return Ok(()) };
    action(output).or_else(|error| {
        let mut fault = Fault::new(Cause::Output, format!("Can't write the output: {error}."));
        fault.source = Some(Arc::new(error));
        machine.stop_or_defer(fault)
    })
}
