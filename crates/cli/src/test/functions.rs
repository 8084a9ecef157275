//! Finding the tests of one file, including those that a later statement has hidden.

use std::collections::{BTreeMap, HashMap};

use cheney_vm::inspect::declarations;
use cheney_vm::{Program, Vm};

/// The name of each test, with the reason if it can't be run.
pub type Tests = BTreeMap<String, Option<Hidden>>;

/// How a later statement hid a test. The hidden test might have failed, so it counts as a failure.
#[derive(Clone, Copy)]
pub enum Hidden {
    Redeclared,
    Assigned,
}

impl Hidden {
    pub fn message(self, name: &str) -> String {
        match self {
            Hidden::Redeclared => {
                format!(
                    "{name} is declared more than once, which hides a test. Give each its own name"
                )
            }
            Hidden::Assigned => {
                format!("{name} has been assigned another value, which hides the test")
            }
        }
    }
}

/// The tests of a program whose top level has run in `vm`.
pub fn tests(program: &Program, vm: &mut Vm) -> Tests {
    // For each name, whether each of its declarations has a function as its value.
    let mut declared: HashMap<&str, Vec<bool>> = HashMap::new();
    for (name, is_function) in declarations(program) {
        declared.entry(name).or_default().push(is_function);
    }
    let mut tests = Tests::new();
    for name in vm.global_names().into_iter().filter(|name| name.starts_with("test")) {
        let declarations = declared.get(&*name).map_or(&[][..], Vec::as_slice);
        let is_function = is_function(vm, &name);
        if !is_function && !declarations.contains(&true) {
            continue;
        }
        let hidden = match declarations.len() {
            2.. => Some(Hidden::Redeclared),
            _ => (!is_function).then_some(Hidden::Assigned),
        };
        tests.insert(name, hidden);
    }
    tests
}

fn is_function(vm: &mut Vm, name: &str) -> bool {
    vm.global(name).is_ok_and(|value| vm.type_name(&value).is_ok_and(|it| it == "function"))
}
