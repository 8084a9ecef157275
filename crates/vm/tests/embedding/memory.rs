//! What the host holds on a script's behalf counts against the memory limit.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use cheney_vm::{Context, ErrorKind, HostObject, Members, Result, Value, Vm};

use crate::fixture::{assert_works, eval, failure, stressed};

const MIB: usize = 1 << 20;

/// It claims to own so many bytes.
struct Store(usize);

impl HostObject for Store {
    const NAME: &str = "Store";

    fn define(members: &mut Members<Self>) {
        members.method("grow", |store: &mut Store, bytes: usize| store.0 += bytes);
        members.method("clear", |store: &mut Store| store.0 = 0);
        members.method("growAndPanic", |store: &mut Store, bytes: usize| {
            store.0 += bytes;
            assert_eq!(bytes, 0);
        });
        members.method("growByHandle", |context: &mut Context, this: Value, bytes: usize| {
            context.object_mut::<Store>(&this).map(|store| store.0 += bytes)
        });
    }

    fn owned_bytes(&self) -> usize {
        self.0
    }
}

fn limited() -> (Vm, Value) {
    let mut vm = Vm::builder().max_memory(8 * MIB).build().unwrap();
    vm.register("Store", Store).unwrap();
    let store = eval(&mut vm, "var store = Store(0); store");
    (vm, store)
}

fn has_room(vm: &mut Vm) -> bool {
    vm.eval::<()>("Store(3e6);").is_ok()
}

#[test]
fn no_number_of_calls_grows_an_object_far_past_the_limit() {
    for method in ["grow", "growByHandle"] {
        let (mut vm, store) = limited();
        let source = format!("for (var i in range(200)) store.{method}(1e6);");
        for _ in 0..20 {
            assert_eq!(failure(&mut vm, &source).kind(), ErrorKind::OutOfMemory);
        }
        assert!((6 * MIB..10 * MIB).contains(&vm.object::<Store>(&store).unwrap().0));
        drop(store);
        eval::<()>(&mut vm, "store = Store(0); store.grow(5e6);");
        assert_works(&mut vm);
    }
}

#[test]
fn growth_past_the_limit_is_charged_until_it_is_undone() {
    for method in ["grow", "growByHandle", "growAndPanic"] {
        let (mut vm, _) = limited();
        failure(&mut vm, &format!("store.{method}(2e8);"));
        assert!(!has_room(&mut vm) && !has_room(&mut vm), "{method}");
        assert_works(&mut vm);
        eval::<()>(&mut vm, "store.clear();");
        assert!(has_room(&mut vm));
    }
}

#[test]
fn what_the_host_adds_to_an_object_is_charged_at_the_next_use() {
    let (mut vm, store) = limited();
    vm.object_mut::<Store>(&store).unwrap().0 = 6 * MIB;
    assert_works(&mut vm);
    assert!(!has_room(&mut vm));
    vm.object_mut::<Store>(&store).unwrap().0 = 200 * MIB;
    assert_eq!(failure(&mut vm, "nil").kind(), ErrorKind::OutOfMemory);
    vm.object_mut::<Store>(&store).unwrap().0 = 0;
    assert!(has_room(&mut vm));
}

#[test]
fn a_script_pays_for_the_errors_that_it_keeps() {
    #[derive(Debug)]
    struct Wrapper(cheney_vm::Error);

    impl std::fmt::Display for Wrapper {
        fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            formatter.write_str("It failed.")
        }
    }

    impl std::error::Error for Wrapper {
        fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
            Some(&self.0)
        }
    }

    for (call, mistake) in [("run", "print;"), ("wrap", "print;"), ("run", "nil();")] {
        let (mut vm, _) = limited();
        vm.register("run", |context: &mut Context, source: &str| context.eval::<()>(source))
            .unwrap();
        vm.register("wrap", |context: &mut Context, source: &str| {
            context.eval::<()>(source).map_err(Wrapper)
        })
        .unwrap();
        vm.set_global("source", format!("{mistake} // {}", "x".repeat(MIB / 4))).unwrap();
        let attempts = |then: &str| {
            format!("for (var i in range(40)) try {{ {call}(source); }} catch (e) {{ {then} }}")
        };
        eval::<()>(&mut vm, &attempts(""));
        let keeping = format!("{{ var kept = []; {} }}", attempts("kept.push(e);"));
        assert_eq!(failure(&mut vm, &keeping).kind(), ErrorKind::OutOfMemory, "{call} {mistake}");
        assert_works(&mut vm);
    }
}

#[test]
fn a_copy_is_measured_by_what_it_takes_in_rust() {
    fn is_refused<T: cheney_vm::FromValue>(rows: usize, item: &str) -> bool {
        let source = format!("List.filled({rows}, List.filled(1000, {item}))");
        let copy: Result<Vec<Vec<T>>> = limited().0.eval(&source);
        copy.map_err(|error| assert_eq!(error.kind(), ErrorKind::OutOfMemory)).is_err()
    }
    assert!(is_refused::<BTreeMap<String, String>>(20, r#"#{a: ""}"#));
    assert!(!is_refused::<BTreeMap<String, String>>(5, r#"#{a: ""}"#));
    assert!(is_refused::<Option<[f64; 100]>>(20, "nil"));
    assert!(!is_refused::<Option<[f64; 100]>>(5, "nil"));
}

#[test]
fn rolling_back_runs_in_flat_memory() {
    let (mut vm, _) = limited();
    eval::<()>(&mut vm, "store = nil;");
    let mut state: Value = eval(&mut vm, "[0]");
    let mut sizes = Vec::new();
    for frame in 0..200 {
        let snapshot = vm.snapshot().unwrap();
        sizes.push(snapshot.heap_bytes());
        vm = snapshot.fork().unwrap();
        state = vm.adopt(&state).unwrap();
        assert_eq!(vm.item::<usize>(&state, 0).unwrap(), frame);
        state = vm.value(vec![frame + 1; 10_000]).unwrap();
    }
    assert_eq!(sizes[2], sizes[199]);
}

#[test]
fn a_fork_keeps_its_copy_of_a_value_as_long_as_the_host_keeps_the_original() {
    for drops_parent in [false, true] {
        let mut parent = stressed();
        let [kept, dropped] = ["a", "b"].map(|name| {
            eval::<Value>(&mut parent, &format!("var {name} = [1]; var strong = {name};
                {name} = WeakRef({name}); fun take() {{ var it = strong; strong = nil; return it; }} take()"))
        });
        let mut fork = parent.snapshot().unwrap().fork().unwrap();
        let mut parent = (!drops_parent).then_some(parent);
        drop(dropped);
        assert!(eval::<Value>(&mut fork, "gc.collect(); b.get()").is_nil());
        let kept = fork.adopt(&kept).unwrap();
        assert_eq!(fork.show(&kept).unwrap(), "[1]");
        if let Some(parent) = &mut parent {
            let later: Vec<_> = (0..100).map(|n| parent.value([n]).unwrap()).collect();
            assert!(later.iter().all(|value| fork.adopt(value).is_err()));
        }
        assert_works(&mut fork);
    }
}

#[test]
fn pauses_are_measured_by_the_host_s_timer_in_forks_too() {
    const HOUR: Duration = Duration::from_secs(3600);
    static READINGS: AtomicU32 = AtomicU32::new(0);
    let timer = || HOUR * READINGS.fetch_add(1, Ordering::Relaxed);
    let mut vm = Vm::builder().gc_timer(timer).build().unwrap();
    let mut fork = vm.snapshot().unwrap().fork().unwrap();
    for vm in [&mut vm, &mut fork] {
        vm.collect_garbage();
        assert!(vm.gc_stats().longest_pause() >= HOUR);
    }
}

#[test]
fn growth_through_a_shared_reference_is_charged() {
    struct Log(std::cell::RefCell<Vec<u8>>);

    impl cheney_vm::HostObject for Log {
        const NAME: &str = "Log";

        fn define(members: &mut cheney_vm::Members<Self>) {
            members.method("grow", |log: &Log| log.0.borrow_mut().extend([0; 1 << 16]));
        }

        fn owned_bytes(&self) -> usize {
            self.0.borrow().len()
        }
    }

    let mut vm = Vm::builder().max_memory(2 << 20).build().unwrap();
    vm.set_global("log", Log(Default::default())).unwrap();
    let error = vm.eval::<()>("for (var i in range(100)) log.grow();").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::OutOfMemory);
}
