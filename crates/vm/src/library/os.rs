//! `os`, `clock` and `exit`.

use std::env::{self, VarError};

use super::flush;
use super::table::builtins;
use crate::machine::Machine;
use crate::runtime::{Arguments, Cause, Fault, Result, Slot};

builtins! {
    pub(super) static GLOBALS {
        /// Gives a time in seconds, for measuring intervals.
        clock() -> Number, Io = Native(clock);
        /// Stops the script with a status from 0 to 255.
        exit([code]) -> Nil, Io = Native(exit);
        /// The command line and the environment.
        os -> Module, Pure = Namespace(MEMBERS);
    }

    static MEMBERS {
        /// Gives a list of the arguments after the script's name.
        args() -> List, Io = Native(args);
        /// Gives the path by which the script was run, or nil if it is in no file.
        scriptPath() -> String | Nil, Io = Native(script_path);
        /// Gives an environment variable, or nil.
        env(name) -> String | Nil, Io = Native(variable);
    }
}

/// The most bytes in a path or a variable's name. No system takes more, and the system call's copy
/// is not counted against the memory limit.
const LONGEST_NAME: usize = 32 << 10;

/// An argument that names a file or a variable.
pub(super) fn name_argument(
    machine: &mut Machine,
    arguments: Arguments,
    index: usize,
) -> Result<String> {
    let name = machine.text_argument(arguments, index)?.as_str();
    if name.len() > LONGEST_NAME {
        let predicate =
            format!("expects a name of at most {LONGEST_NAME} bytes, not {}", name.len());
        return Err(machine.complaint(arguments, &predicate));
    }
    let name = name.to_owned();
    machine.spend_on_bytes(name.len())?;
    Ok(name)
}

fn clock(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let seconds = machine.world.read_clock();
    Ok(machine.number(seconds.ok_or_else(|| machine.not_granted(arguments, "a clock"))?))
}

fn exit(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let code = match arguments.count() {
        0 => 0,
        _ => machine.bounded_argument(arguments, 0, "a whole number from 0 to 255", 255)? as i32,
    };
    flush(machine)?;
    Err(machine
        .halt(Fault::new(Cause::Exit(code), format!("The script exited with status {code}."))))
}

fn args(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let words = machine.world.grants.arguments.clone();
    let words = words.ok_or_else(|| machine.not_granted(arguments, "the command line"))?;
    machine.spend_on_values(words.len())?;
    let list = machine.list(words.len())?;
    for word in words {
        let word = machine.text(&word)?;
        machine.move_to_list(list, word)?;
    }
    Ok(list)
}

fn script_path(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let grants = &machine.world.grants;
    match (&grants.arguments, &grants.script_path) {
        (None, _) => Err(machine.not_granted(arguments, "the command line")),
        (_, Some(path)) => machine.runtime.text(path),
        (_, None) => Ok(machine.nil()),
    }
}

fn variable(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    if !machine.world.grants.allow_environment {
        return Err(machine.not_granted(arguments, "the environment"));
    }
    let name = name_argument(machine, arguments, 0)?;
    match env::var(&name) {
        Ok(value) => machine.text(&value),
        Err(VarError::NotPresent) => Ok(machine.nil()),
        Err(VarError::NotUnicode(_)) => Err(Fault::runtime(format!(
            "Can't read the variable '{name}': it is not valid Unicode."
        ))
        .of_kind(super::failure::ENCODING)),
    }
}
