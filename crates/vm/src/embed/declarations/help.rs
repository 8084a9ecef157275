//! Adds a host's help, and its names for parameters, to the declarations that they describe.

use cheney_analysis::{Declaration, Declarations};

use super::library_declarations;
use crate::runtime::Description;

/// The parts of a signature such as `world.spawn(kind) -> Monster`.
struct Signature<'a> {
    path: &'a str,
    parameters: Option<Vec<&'a str>>,
    gives: Option<&'a str>,
}

/// Adds one description, which the type `owner` gave if there is one. An error is a phrase.
pub(super) fn add(
    declarations: &mut Declarations,
    owner: Option<&str>,
    description: &Description,
) -> Result<(), String> {
    let Signature { path, parameters, gives } = split(&description.signature)?;
    if let Some(name) = gives
        && !declarations.types.contains_key(name)
        && !library_declarations().types.contains_key(name)
    {
        return Err(format!("the VM knows no type '{name}', so call 'declare_type' first"));
    }
    let (name, member) = match (owner, path.split_once('.')) {
        (Some(owner), _) if owner != path => (owner, Some(path)),
        (_, Some((name, member))) => (name, Some(member)),
        _ => (path, None),
    };
    // A type's name may also be that of a builtin, which makes its objects.
    let Declarations { builtins, globals, types } = declarations;
    let named = [builtins, globals, types].into_iter().filter_map(|names| names.get_mut(name));
    let mut described: Vec<&mut Declaration> = match member {
        Some(member) => named.filter_map(|owner| owner.members.get_mut(member)).collect(),
        None => named.collect(),
    };
    if described.is_empty() {
        return Err("nothing of that name is registered".to_owned());
    }
    for declaration in &mut described {
        declaration.help.clone_from(&description.help);
        if let Some(name) = gives {
            declaration.gives = vec![name.to_owned()];
        }
        if let Some(names) = &parameters {
            name_parameters(declaration, names)?;
        }
    }
    Ok(())
}

fn split(signature: &str) -> Result<Signature<'_>, String> {
    let (call, gives) = match signature.split_once("->") {
        Some((call, gives)) => (call.trim(), Some(gives.trim())),
        None => (signature.trim(), None),
    };
    let Some((path, list)) = call.split_once('(') else {
        return Ok(Signature { path: call, parameters: None, gives });
    };
    let list = list.strip_suffix(')').ok_or("its parameters don't end with ')'")?;
    // The function itself says which parameters are optional, so marks for that are dropped.
    let names = list.split(',').map(|name| name.trim_matches([' ', '.', '?', '[', ']']));
    let parameters = Some(names.filter(|name| !name.is_empty()).collect());
    Ok(Signature { path: path.trim(), parameters, gives })
}

fn name_parameters(declaration: &mut Declaration, names: &[&str]) -> Result<(), String> {
    let (Some(arity), Some(parameters)) = (declaration.arity(), &declaration.parameters) else {
        return Ok(());
    };
    if parameters.len() != names.len() {
        return Err(format!("it takes {arity}"));
    }
    declaration.parameters = Declaration::function(arity, names).parameters;
    Ok(())
}
