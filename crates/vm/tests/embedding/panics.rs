//! The host's code may panic anywhere.

use std::io::{self, Write};
use std::panic::panic_any;
use std::sync::Arc;
use std::{fmt, mem};

use cheney_vm::{Context, ErrorKind, HostObject, Value, Vm};

use crate::fixture::{assert_works, eval, failure, stressed};

#[test]
fn a_panic_ends_the_call_and_leaves_the_vm_sound() {
    let mut vm = stressed();
    vm.register("explode", |context: &mut Context, first: Value| -> f64 {
        context.call::<()>(&first, ()).unwrap();
        panic!("boom")
    })
    .unwrap();
    let error =
        failure(&mut vm, "try { [1].map(fun (n) => explode(fun () => [n])); } catch (e) {}");
    assert_eq!((error.kind(), error.message()), (ErrorKind::Panic, "explode() panicked: boom"));
    assert_works(&mut vm);
}

#[test]
fn a_panic_in_the_output_is_an_output_error() {
    struct Broken;

    impl Write for Broken {
        fn write(&mut self, _: &[u8]) -> io::Result<usize> {
            panic!("boom")
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    let mut vm = Vm::builder().output(Broken).build().unwrap();
    let error = failure(&mut vm, "try { print 1; } catch (e) {}");
    assert_eq!(error.kind(), ErrorKind::Output);
    assert!(error.downcast_ref::<io::Error>().is_some());
    assert_works(&mut vm);
}

/// It panics as it is dropped, and may hold a handle.
#[derive(Debug)]
struct Bomb {
    _alive: Arc<()>,
    _held: Value,
}

fn bomb(alive: &Arc<()>) -> Bomb {
    Bomb { _alive: alive.clone(), _held: Value::NIL }
}

impl Drop for Bomb {
    fn drop(&mut self) {
        panic!("boom");
    }
}

impl HostObject for Bomb {
    const NAME: &str = "Bomb";

    fn duplicate(&self) -> Option<Bomb> {
        Some(bomb(&self._alive))
    }
}

impl fmt::Display for Bomb {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("A bomb.")
    }
}

impl std::error::Error for Bomb {}

/// A closure that owns a bomb.
fn holding(bomb: Bomb) -> impl Fn() -> f64 + Send + Sync {
    move || mem::size_of_val(&bomb) as f64
}

#[test]
fn whatever_the_vm_owns_may_panic_as_it_is_dropped() {
    let alive = Arc::new(());
    let (listener, weak) = (holding(bomb(&alive)), Arc::downgrade(&alive));
    let builder = Vm::builder().gc_stress(1).gc_verify(true).clock(holding(bomb(&alive)));
    let mut vm = builder.on_collection(move |_| assert!(listener() > 0.0)).build().unwrap();
    let make = move |held: Value| Bomb { _alive: weak.upgrade().unwrap(), _held: held };
    vm.register("Bomb", make.clone()).unwrap();
    vm.register("fail", move || Err::<(), _>(make(Value::NIL))).unwrap();
    for _ in 0..3 {
        vm.register("replaced", holding(bomb(&alive))).unwrap();
    }
    let source = "var kept = [Bomb([]), Bomb(Bomb(nil))];
        for (var i in range(3)) try { Bomb([i]); fail(); } catch (e) { kept[0] = [kept[0], e]; }
        try { fail(); } catch (e) {}";
    eval::<()>(&mut vm, source);
    failure(&mut vm, "fail();");
    let snapshot = vm.snapshot().unwrap();
    assert_works(&mut snapshot.fork().unwrap());
    assert_works(&mut vm);
    drop((vm, snapshot));
    assert_eq!(Arc::strong_count(&alive), 1);
}

#[test]
fn a_panics_payload_may_panic_as_it_is_dropped() {
    let mut vm = stressed();
    vm.register("explode", || -> f64 { panic_any(bomb(&Arc::default())) }).unwrap();
    assert_eq!(failure(&mut vm, "explode()").message(), "explode() panicked: no message");
    assert_works(&mut vm);
}

#[test]
fn a_panic_in_a_clock_a_listener_or_a_copy_is_contained() {
    struct Fragile;

    impl HostObject for Fragile {
        const NAME: &str = "Fragile";

        fn duplicate(&self) -> Option<Fragile> {
            panic!("boom")
        }
    }

    let builder = Vm::builder().clock(|| panic!("boom")).on_collection(|_| panic!("boom"));
    let mut vm = builder.build().unwrap();
    assert!(eval::<f64>(&mut vm, "gc.collect(); clock()").is_nan());
    vm.set_global("fragile", Fragile).unwrap();
    assert_eq!(vm.snapshot().unwrap_err().kind(), ErrorKind::Panic);
    assert_works(&mut vm);
}
