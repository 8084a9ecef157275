//! The random numbers of VMs, forks and restored VMs.

use std::collections::HashSet;

use cheney_vm::{Builder, Vm};

use crate::fixture::eval;
use crate::saving::state_of;

fn draw(vm: &mut Vm) -> u64 {
    eval::<f64>(vm, "math.random()").to_bits()
}

fn seeded(seed: u64) -> Vm {
    Vm::builder().seed(seed).build().unwrap()
}

fn restored(builder: Builder, state: &[u8]) -> Vm {
    builder.restore(state, |_| Ok(())).unwrap()
}

#[test]
fn without_a_seed_no_two_vms_draw_the_same() {
    let mut parent = Vm::new().unwrap();
    let (snapshot, state) = (parent.snapshot().unwrap(), state_of(&mut parent));
    let mut all = vec![parent];
    for _ in 0..3 {
        all.extend([Vm::new().unwrap(), snapshot.fork().unwrap(), restored(Vm::builder(), &state)]);
    }
    assert_eq!(all.iter_mut().map(draw).collect::<HashSet<_>>().len(), all.len());
}

#[test]
fn the_forks_of_a_seeded_vm_differ_from_each_other_but_not_from_run_to_run() {
    let run = || {
        let snapshot = seeded(7).snapshot().unwrap();
        snapshot.save(Vec::new()).unwrap();
        [(); 4].map(|()| draw(&mut snapshot.fork().unwrap()))
    };
    assert_eq!(run(), run());
    assert_eq!(HashSet::from(run()).len(), 4);
    assert_eq!(run()[0], draw(&mut seeded(7)));
}

#[test]
fn a_fork_can_replay_the_numbers_or_take_a_seed() {
    let mut vm = Vm::new().unwrap();
    let snapshot = vm.snapshot().unwrap();
    let next = draw(&mut vm);
    for _ in 0..2 {
        assert_eq!(draw(&mut Vm::builder().replay_random().fork(&snapshot).unwrap()), next);
        assert_eq!(draw(&mut Vm::builder().seed(3).fork(&snapshot).unwrap()), draw(&mut seeded(3)));
    }
}

#[test]
fn a_seeded_sequence_goes_on_after_a_restore_unless_another_seed_is_given() {
    for (builder, source) in [(Vm::builder().seed(5), ""), (Vm::builder(), "math.seed(5);")] {
        let mut vm = builder.build().unwrap();
        eval::<()>(&mut vm, source);
        draw(&mut vm);
        let state = state_of(&mut restored(Vm::builder(), &state_of(&mut vm)));
        let next = draw(&mut vm);
        assert_eq!(draw(&mut restored(Vm::builder(), &state)), next);
        assert_eq!(draw(&mut restored(Vm::builder().seed(6), &state)), draw(&mut seeded(6)));
        if source.is_empty() {
            assert_eq!(draw(&mut restored(Vm::builder().seed(5), &state)), next);
        }
    }
    let template = state_of(&mut Vm::new().unwrap());
    assert_eq!(draw(&mut restored(Vm::builder().seed(0), &template)), draw(&mut seeded(0)));
}
