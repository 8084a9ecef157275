//! What `cheney-inspect` and the `vm` command need. It is outside the compatibility promise.

use std::fs::File;
use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;

use crate::Vm;
pub use crate::census::{
    Census, Field, Group, Kind, Label, Line, Listener, Moment, Object, Reason, Root, Running,
    Space, Value,
};
use crate::census::{Probe, collect_and_take_census};
pub use crate::embed::container::default_max_memory;
pub use crate::interpreter::samples::{Cost, Place, Samples};

/// From now on, notes the line that allocates each object. Allocation is then slower.
pub fn track_lines(vm: &mut Vm) {
    vm.probe.get_or_insert_with(|| Probe::attach(&mut vm.machine));
}

/// Sets or removes the listener, and tracks lines. A new listener gets a last collection when the
/// next outermost call ends.
pub fn listen(vm: &mut Vm, listener: Option<Box<dyn Listener>>) {
    let probe = vm.probe.get_or_insert_with(|| Probe::attach(&mut vm.machine));
    probe.listen(&mut vm.machine, listener);
}

/// Whether a VM that tracks lines collects as if its heap had started very small.
pub fn start_small(vm: &mut Vm, small: bool) {
    vm.machine.heap.start_small(small);
}

/// Collects, and describes the objects that are left and the references between them.
pub fn census(vm: &mut Vm) -> Census {
    collect_and_take_census(&mut vm.machine, vm.probe.as_ref())
}

/// Restores a state in order to report on it. Each function and type of the host that saved it is
/// replaced by a placeholder.
pub fn restore(builder: crate::Builder, input: &mut dyn io::Read) -> crate::Result<Vm> {
    let vm = builder.build()?;
    let body = vm.read_body(input)?;
    vm.with_state(&body, crate::saving::Lacking::Placeholder)
}

/// Starts to sample a VM's time and allocation. The caller must add to `ticks` at a steady rate.
pub fn start_sampling(vm: &mut Vm, ticks: Arc<AtomicU32>) {
    vm.machine.start_sampling(ticks);
}

/// Stops sampling, and gives what was found.
pub fn stop_sampling(vm: &mut Vm) -> Samples {
    vm.machine.stop_sampling()
}

/// The slot code of a program, as text.
pub fn slot_code(program: &crate::Program) -> String {
    cheney_slots::disassemble(&program.0)
}

/// A number as `print` shows it.
pub fn number_text(number: f64) -> String {
    crate::library::number_text(number)
}

/// The settings of a VM's heap.
pub fn config(vm: &Vm) -> cheney_gc::Config {
    vm.machine.options().heap
}

/// The globals that a program's own top level declares, in order and with repeats. Each comes with
/// whether its value is a function that is written there.
pub fn declarations(program: &crate::Program) -> Vec<(&str, bool)> {
    use cheney_bytecode::Instruction::{Closure, DefineGlobal};

    let module = &program.0.program().modules[0];
    let declared = module.functions[0].code.windows(2).filter_map(|pair| match *pair {
        [value, DefineGlobal(name)] => {
            Some((&*module.strings[name as usize], matches!(value, Closure(..))))
        }
        _ => None,
    });
    declared.collect()
}

/// Gives a VM the process's standard input, and goes on from an [`input_bookmark`] if there is one.
/// `file` is a copy of the descriptor. If it is a plain file, only [`release_input`] moves it.
/// With `is_rest`, each input is taken to start where the saved program left off.
pub fn attach_input(
    vm: &mut Vm,
    file: Option<File>,
    bookmark: Option<&[u8]>,
    is_rest: bool,
) -> io::Result<()> {
    vm.machine.world.attach_input(file, bookmark, is_rest)
}

/// How far the attached input has been read, with what was read ahead, unless a later run needn't
/// know. `is_drained` tells that it is a pipe that has ended.
pub fn input_bookmark(vm: &Vm, is_drained: bool) -> io::Result<Option<Vec<u8>>> {
    vm.machine.world.input_bookmark(is_drained)
}

/// The attached input, if it is a pipe.
pub fn input_pipe(vm: &Vm) -> Option<&cheney_files::Pipe> {
    vm.machine.world.input_pipe()
}

/// If the attached input is a file, leaves its descriptor just after what has been read.
pub fn release_input(vm: &Vm) -> io::Result<()> {
    vm.machine.world.release_input()
}

/// Replaces what `os.scriptPath` gives.
pub fn set_script_path(vm: &mut Vm, path: Option<String>) {
    vm.machine.world.set_script_path(path);
}

/// Replaces what `os.args` gives.
pub fn set_arguments(vm: &mut Vm, arguments: Vec<String>) {
    vm.machine.world.set_arguments(arguments);
}

/// What `clock` gives now, if it has been granted.
pub fn read_clock(vm: &mut Vm) -> Option<f64> {
    vm.machine.world.read_clock()
}

/// Adds to what `clock` gives from now on, if it has been granted.
pub fn advance_clock(vm: &mut Vm, seconds: f64) {
    vm.machine.world.advance_clock(seconds);
}
