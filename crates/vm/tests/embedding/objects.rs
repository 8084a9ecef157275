//! Host objects.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use cheney_vm::{Context, ErrorKind, HostObject, Members, Result, Value, Vm};

use crate::fixture::{assert_works, eval, failure, shown, stressed};

struct Account {
    balance: f64,
    drops: Arc<AtomicUsize>,
}

impl Account {
    fn notify(&mut self, context: &mut Context) -> Result<Value> {
        let this = context.this()?;
        let listener = context.slot(&this, 0)?;
        context.call(&listener, (self.balance,))
    }
}

impl HostObject for Account {
    const NAME: &str = "Account";
    const SLOTS: usize = 1;

    fn define(members: &mut Members<Self>) {
        members
            .getter("balance", |account: &Account| account.balance)
            .setter("balance", |account: &mut Account, balance: f64| account.balance = balance)
            .method("toString", |account: &Account| format!("${}", account.balance))
            .method("add", |account: &mut Account, other: &Account| {
                account.balance += other.balance
            })
            .method("listen", |context: &mut Context, this: Value, listener: Value| {
                context.set_slot(&this, 0, listener)
            })
            .method("notify", Account::notify)
            .method("explode", |_: &mut Account| -> f64 { panic!("boom") });
    }
}

impl Drop for Account {
    fn drop(&mut self) {
        self.drops.fetch_add(1, Ordering::Relaxed);
    }
}

fn bank() -> (Vm, impl Fn() -> usize) {
    let (mut vm, drops) = (stressed(), Arc::new(AtomicUsize::new(0)));
    let counter = drops.clone();
    vm.register("Account", move |balance: f64| Account { balance, drops: drops.clone() }).unwrap();
    (vm, move || counter.load(Ordering::Relaxed))
}

#[test]
fn methods_and_properties() {
    let (mut vm, _) = bank();
    let source = "var a = Account(1); a.balance += 2; var add = a.add; add(Account(4));
                  [a.balance, str(a), type(a)]";
    assert_eq!(shown(&mut vm, source), r#"[7, "$7", "Account"]"#);
    assert_eq!(
        failure(&mut vm, "a.add(1)").message(),
        "Argument 1 of Account.add(): Expected an object of type Account, not a number."
    );
    let account = vm.global("a").unwrap();
    vm.object_mut::<Account>(&account).unwrap().balance = 9.0;
    assert_eq!(vm.field::<f64>(&account, "balance").unwrap(), 9.0);
    vm.set_field(&account, "balance", 10).unwrap();
    assert_eq!(vm.object::<Account>(&account).unwrap().balance, 10.0);
    assert!(vm.object_mut::<Account>(&Value::default()).is_err());
    assert!(vm.set_slot(&account, 1, ()).is_err());
}

#[test]
fn a_cycle_through_a_slot_is_collected_and_dropped_once() {
    let (mut vm, drops) = bank();
    let source = "fun open() { var a = Account(5); a.listen(fun (n) => [n, type(a)]); return a; }
                  var kept = open(); var lost = open(); lost.notify()";
    assert_eq!(shown(&mut vm, source), r#"[5, "Account"]"#);
    vm.collect_garbage();
    assert_eq!(drops(), 0);
    vm.set_global("lost", ()).unwrap();
    vm.collect_garbage();
    vm.collect_garbage();
    assert_eq!(drops(), 1);
    drop(vm);
    assert_eq!(drops(), 2);
}

#[test]
fn reentering_a_mutably_borrowed_object_is_an_error() {
    let (mut vm, _) = bank();
    eval::<()>(&mut vm, "var a = Account(1);");
    for source in [
        "a.add(a)",
        "a.listen(fun (n) => a.balance); a.notify()",
        "a.listen(fun (n) => a.notify()); a.notify()",
    ] {
        let error = failure(&mut vm, source);
        assert!(error.message().ends_with("This Account is already mutably borrowed."), "{error}");
        assert_eq!(eval::<f64>(&mut vm, "a.balance"), 1.0);
    }
}

#[test]
fn a_panic_gives_the_object_back() {
    let (mut vm, drops) = bank();
    assert_eq!(failure(&mut vm, "var a = Account(1); a.explode()").kind(), ErrorKind::Panic);
    assert_eq!((eval::<f64>(&mut vm, "a.balance"), drops()), (1.0, 0));
}

#[test]
fn what_an_object_owns_counts_against_the_limit() {
    struct Buffer(Vec<u8>);

    impl HostObject for Buffer {
        const NAME: &str = "Buffer";

        fn owned_bytes(&self) -> usize {
            self.0.capacity()
        }
    }

    let mut vm = Vm::builder().max_memory(4 << 20).build().unwrap();
    vm.register("Buffer", || Buffer(vec![0; 100_000])).unwrap();
    eval::<()>(&mut vm, "for (var i in range(100)) Buffer();");
    let error = failure(&mut vm, "{ var all = []; for (var i in range(100)) all.push(Buffer()); }");
    assert_eq!(error.kind(), ErrorKind::OutOfMemory);
    assert_works(&mut vm);
}

#[test]
fn an_object_is_charged_as_it_grows_and_shrinks() {
    struct Pages(usize);

    impl HostObject for Pages {
        const NAME: &str = "Pages";

        fn define(members: &mut Members<Self>) {
            members.setter("count", |pages: &mut Pages, count: usize| pages.0 = count);
        }

        fn owned_bytes(&self) -> usize {
            self.0 << 12
        }
    }

    let mut vm = Vm::builder().max_memory(4 << 20).build().unwrap();
    vm.register("Pages", Pages).unwrap();
    eval::<()>(&mut vm, "for (var i in range(20)) Pages(0).count = 500;");
    eval::<()>(&mut vm, "var a = Pages(0); var b = Pages(0); a.count = 600;");
    assert_eq!(failure(&mut vm, "b.count = 600;").kind(), ErrorKind::OutOfMemory);
    eval::<()>(&mut vm, "a.count = 0; b.count = 600;");
}
