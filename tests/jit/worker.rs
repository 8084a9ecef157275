//! The compiling thread, which all the VMs of a process share.

#![cfg(unix)]

use cheney_vm::{Jit, Vm};

use crate::subject::{heat, heated, hot, run};

const SOURCE: &str = "fun hot(n) { var sum = 0; for (var i in range(n)) sum += i; return sum; }";

/// The parent forks with a job under way. Under a seed the child would wait for it, for good.
#[test]
fn the_child_of_a_fork_compiles_on_a_thread_of_its_own() {
    heated(Jit::Eager, Vm::builder(), SOURCE);
    let mut waiting = Vec::from_iter((0..24).map(|seed| {
        let mut vm = Vm::builder().jit(Jit::Seeded(seed)).build().unwrap();
        run(&mut vm, SOURCE);
        hot(&mut vm, 3.0).unwrap();
        vm
    }));
    // SAFETY: the child only runs VMs of its own, and leaves without unwinding into the harness.
    let child = unsafe { libc::fork() };
    if child == 0 {
        let work = std::panic::AssertUnwindSafe(|| {
            waiting.iter_mut().for_each(|vm| assert_eq!(hot(vm, 200.0).unwrap(), 19900.0));
            for jit in [Jit::Eager, Jit::On] {
                let mut vm = Vm::builder().jit(jit).build().unwrap();
                run(&mut vm, SOURCE);
                heat(&mut vm, jit);
            }
        });
        // SAFETY: neither call has a precondition. The alarm ends a child that hangs.
        unsafe {
            libc::alarm(300);
            libc::_exit(std::panic::catch_unwind(work).is_err().into());
        }
    }
    let mut status = -1;
    // SAFETY: the pointer is to a local.
    assert_eq!(unsafe { libc::waitpid(child, &raw mut status, 0) }, child);
    assert_eq!(status, 0);
}
