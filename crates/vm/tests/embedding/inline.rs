//! Host objects that live in the heap itself.

use cheney_vm::{Collector, Context, HostObject, Members, Operator, Value, Vm};

use crate::fixture::{assert_works, eval, failure, program, shown, stress};

/// It has padding, and a field with a reference's bits, which the collector must not follow.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Cell(u8, u64);

const LIKE_A_REFERENCE: u64 = 0x7FFF_0000_0000_1000;

impl HostObject for Cell {
    const NAME: &str = "Cell";

    fn define(members: &mut Members<Self>) {
        members.inline().constructor(|count: u8| Cell(count, LIKE_A_REFERENCE));
        members.getter("count", |cell: Cell| cell.0);
        members.method("add", |cell: &mut Cell, other: &Cell| cell.0 += other.0);
        members.method("during", |_: &mut Cell, context: &mut Context, action: Value| {
            context.call::<()>(&action, ())
        });
        members.operator(Operator::Add, |a: Cell, b: &Cell| Cell(a.0 + b.0, a.1));
        members.saving(|cell| Ok(vec![cell.0]), |bytes| Ok(Cell(bytes[0], LIKE_A_REFERENCE)));
    }
}

fn with_cells(collector: Collector) -> Vm {
    let mut vm = stress().collector(collector).build().unwrap();
    vm.register_type::<Cell>().unwrap();
    eval::<()>(&mut vm, "var cell = Cell(1); var alias = cell; var names = #{[cell]: \"one\"};");
    vm
}

#[test]
fn an_object_keeps_its_identity_and_its_changes_under_each_collector() {
    for collector in [Collector::default(), Collector::Semispace, Collector::Incremental] {
        let mut vm = with_cells(collector);
        eval::<()>(&mut vm, "for (var _ in range(100)) alias.add(Cell(0) + Cell(1));");
        let cell: Value = vm.global("cell").unwrap();
        for _ in 0..100 {
            vm.object_mut::<Cell>(&cell).unwrap().0 += 1;
            vm.value(vec![0]).unwrap();
        }
        assert_eq!(vm.global::<Cell>("alias").unwrap(), Cell(201, LIKE_A_REFERENCE));
        let facts =
            "[names[alias], cell == alias, Cell(1) == Cell(1), type(cell), isInstance(cell, Cell)]";
        assert_eq!(shown(&mut vm, facts), r#"["one", true, false, "Cell", true]"#);
        assert!(vm.slot::<()>(&cell, 0).is_err());
        assert_works(&mut vm);
    }
}

#[test]
fn a_mutable_borrow_is_still_exclusive() {
    let mut vm = with_cells(Collector::default());
    for source in ["cell.add(alias)", "cell.during(fun () => cell.count)"] {
        assert!(failure(&mut vm, source).message().ends_with("already mutably borrowed."));
        assert_eq!(eval::<u8>(&mut vm, "cell.count"), 1);
    }
}

#[test]
fn a_failed_reload_leaves_its_value_as_it_does_any_host_objects() {
    let mut vm = with_cells(Collector::default());
    vm.run(&program("")).unwrap();
    vm.reload(&program("var added = cell.add(Cell(1)) + 1;")).unwrap_err();
    assert_eq!(eval::<u8>(&mut vm, "cell.count"), 2);
}

#[test]
fn forks_and_saved_states_have_copies_of_their_own() {
    let mut vm = with_cells(Collector::default());
    let mut state = Vec::new();
    vm.save(&mut state).unwrap();
    let restored = stress().restore(&state[..], |vm| vm.register_type::<Cell>()).unwrap();
    let snapshot = vm.snapshot().unwrap();
    for mut copy in [snapshot.fork().unwrap(), snapshot.fork().unwrap(), restored, vm] {
        assert_eq!(
            shown(&mut copy, "cell.add(Cell(2)); [alias.count, names[alias]]"),
            r#"[3, "one"]"#
        );
    }
}
