//! Checks a module's functions, classes and debug tables, all but their code.

use super::fault::{Fault, Part, check_name, in_range, require};
use crate::{Class, Function, FunctionKind, MAX_CAPTURES, MAX_NAME, MAX_STACK, Module, Variable};

pub(super) fn check(module: &Module) -> Result<(), Fault> {
    if module.name.len() > MAX_NAME {
        return Err(Part::Whole.blame(format!("its name is over the limit of {MAX_NAME} bytes")));
    }
    if module.functions.is_empty() {
        return Err(Part::Whole.blame("it has no script"));
    }
    let mut has_class = vec![false; module.functions.len()];
    for (index, class) in module.classes.iter().enumerate() {
        check_class(module, class, &mut has_class)
            .map_err(|cause| Part::Class(index).blame(cause))?;
    }
    for (index, function) in module.functions.iter().enumerate() {
        check_shorter(module, function, &mut has_class)
            .map_err(|cause| Part::Whole.blame(cause).in_function(index))?;
    }
    for (index, function) in module.functions.iter().enumerate() {
        let blame = |part: Part, cause| part.blame(cause).in_function(index);
        check_kind(function, index, has_class[index])
            .and_then(|()| check_function(module, function))
            .map_err(|cause| blame(Part::Whole, cause))?;
        for (index, variable) in function.variables.iter().enumerate() {
            check_variable(module, function, variable)
                .map_err(|cause| blame(Part::Variable(index), cause))?;
        }
    }
    Ok(())
}

fn check_class(module: &Module, class: &Class, has_class: &mut [bool]) -> Result<(), String> {
    check_name_and_captures(module, class.name, class.captures)?;
    for &index in &class.methods {
        in_range("function", index, module.functions.len())?;
        let method = &module.functions[index as usize];
        require!(method.kind == FunctionKind::Method, "function {index} is not a method");
        require!(
            method.captures == class.captures,
            "the class has {} captures, but its method, function {index}, has {}",
            class.captures,
            method.captures
        );
        require!(
            !std::mem::replace(&mut has_class[index as usize], true),
            "function {index} is already listed as a method"
        );
    }
    Ok(())
}

/// A shorter method belongs to the class of the longer one, and so counts as listed.
fn check_shorter(
    module: &Module,
    function: &Function,
    is_listed: &mut [bool],
) -> Result<(), String> {
    let Some(index) = function.shorter else { return Ok(()) };
    in_range("function", index, module.functions.len())?;
    let shorter = &module.functions[index as usize];
    require!(
        (shorter.kind, shorter.captures) == (function.kind, function.captures)
            && function.arity.checked_sub(1) == Some(shorter.arity),
        "its shorter function, {index}, must have the same kind and captures, and one parameter less"
    );
    require!(
        !std::mem::replace(&mut is_listed[index as usize], true),
        "its shorter function, {index}, already belongs to a class or to another function"
    );
    Ok(())
}

fn check_kind(function: &Function, index: usize, has_class: bool) -> Result<(), String> {
    require!(
        (function.kind == FunctionKind::Script) == (index == 0),
        "the first function, and no other, must be the script"
    );
    require!(
        index > 0 || (function.arity == 0 && function.captures == 0),
        "a script can't have parameters or captures"
    );
    require!(function.kind != FunctionKind::Method || has_class, "no class lists this method");
    Ok(())
}

fn check_function(module: &Module, function: &Function) -> Result<(), String> {
    check_name_and_captures(module, function.name, function.captures)?;
    let length = function.code.len();
    require!(length > 0, "it has no instructions");
    require!(u32::try_from(length).is_ok(), "it has too many instructions");
    let positions = function.positions.len();
    require!(
        positions == 0 || positions == length,
        "it has {positions} positions for {length} instructions"
    );
    let names = function.capture_names.len();
    let captures = function.captures;
    require!(
        names == 0 || names == captures as usize,
        "it has {names} names for {captures} captures"
    );
    (function.capture_names.iter()).try_for_each(|&name| check_name(module, name))
}

fn check_name_and_captures(module: &Module, name: u32, captures: u32) -> Result<(), String> {
    require!(
        captures <= MAX_CAPTURES,
        "it has {captures} captures, and the limit is {MAX_CAPTURES}"
    );
    check_name(module, name)
}

fn check_variable(module: &Module, function: &Function, variable: &Variable) -> Result<(), String> {
    let Variable { start, end, .. } = *variable;
    require!(
        start <= end && end as usize <= function.code.len(),
        "{start}..{end} is not a run of the function's instructions"
    );
    in_range("slot", variable.slot, MAX_STACK as usize)?;
    check_name(module, variable.name)
}
