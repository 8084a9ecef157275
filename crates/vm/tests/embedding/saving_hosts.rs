//! The host's own functions, types and values in a saved state.

use cheney_vm::{Call, Error, ErrorKind, HostObject, Members, Result, Suspend, Value, Vm};

use crate::fixture::{assert_works, eval, shown, spawn, stressed};
use crate::saving::{again, state_of};

/// A type that can be saved, and that has so many slots.
struct Pet<const SLOTS: usize>(String);

impl<const SLOTS: usize> HostObject for Pet<SLOTS> {
    const NAME: &str = "Pet";
    const SLOTS: usize = SLOTS;

    fn define(members: &mut Members<Self>) {
        members.constructor(Pet::<SLOTS>).method("name", |pet: &Self| pet.0.clone());
        members.saving(
            |pet| match &*pet.0 {
                "shy" => Err("it is shy".into()),
                "wild" => panic!("it bit"),
                name => Ok(name.into()),
            },
            |bytes| match bytes {
                b"lost" => Err("it is lost".into()),
                name => Ok(Pet(str::from_utf8(name)?.to_owned())),
            },
        );
    }
}

struct Socket(u32);

impl HostObject for Socket {
    const NAME: &str = "Socket";

    fn define(members: &mut Members<Self>) {
        members.method("port", |socket: &Socket| socket.0);
    }
}

/// What version N of a host registers.
fn host(version: u32) -> impl Fn(&mut Vm) -> Result<()> {
    move |vm| {
        vm.register("version", move || version)?;
        vm.register("unused", || ())?;
        vm.register_in("world", "size", move || 10 * version)?;
        vm.register_in("math", "twice", |n: u32| 2 * n)?;
        vm.register_value("socket", Socket(version))?;
        vm.register_type::<Pet<1>>()?;
        let loose = vm.function("loose", move || 100 * version)?;
        vm.set_global("loose", loose)
    }
}

fn hosted(source: &str) -> Vm {
    let mut vm = stressed();
    host(1)(&mut vm).unwrap();
    eval::<()>(&mut vm, source);
    vm
}

#[track_caller]
fn refusal(vm: &mut Vm) -> String {
    let mut output = Vec::new();
    let error = vm.save(&mut output).unwrap_err();
    assert_eq!((error.kind(), output.len()), (ErrorKind::State, 0));
    assert_works(vm);
    error.message().to_owned()
}

#[test]
fn functions_types_and_registered_objects_are_matched_by_name() {
    let mut vm = hosted(
        r#"var rex = Pet("Rex");
           var all = [version, world.size, loose, socket.port, rex.name, fun () => math.twice(version())];
           var same = [world, Pet, socket, math.sqrt];"#,
    );
    let (rex, all): (Value, Value) = (vm.global("rex").unwrap(), vm.global("all").unwrap());
    vm.set_slot(&rex, 0, all).unwrap();

    let mut vm = again(&mut vm, host(2));
    assert_eq!(shown(&mut vm, "all.map(fun (f) => f())"), r#"[2, 20, 200, 2, "Rex", 4]"#);
    let checks =
        "[same[0] == world, isInstance(rex, same[1]), same[2] == socket, same[3] == math.sqrt]";
    assert_eq!(shown(&mut vm, checks), "[true, true, true, true]");
    let (rex, all) = (vm.global("rex").unwrap(), vm.global("all").unwrap());
    let slot = vm.slot(&rex, 0).unwrap();
    assert!(vm.equals(&slot, &all).unwrap());
}

#[test]
fn all_that_is_lacking_is_named_even_if_it_has_yet_to_be_called() {
    let mut vm =
        hosted(r#"var name = Pet("Rex").name; fun later() { return world.size() + version(); }"#);
    let state = state_of(&mut vm);
    let error = Vm::builder().restore(&state[..], |_| Ok(())).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::State);
    assert_eq!(
        error.missing_names(),
        ["Pet", "Pet.name", "loose", "version", "world", "world.size"]
    );

    let partly = |vm: &mut Vm| {
        vm.register("loose", || ()).and(vm.register_in("world", "other", || ()))?;
        vm.register_type::<Pet<1>>()
    };
    let error = Vm::builder().restore(&state[..], partly).unwrap_err();
    assert_eq!(error.message(), "The saved state needs what this VM lacks: version, world.size.");
}

#[test]
fn what_cannot_be_saved_is_given_with_its_path() {
    let at = |source: &str| {
        let mut vm = hosted("");
        vm.register("open", || Socket(0)).unwrap();
        eval::<()>(&mut vm, source);
        let message = refusal(&mut vm);
        let path = message.strip_prefix("Can't save an object of type Socket at ");
        let path = path.and_then(|it| it.strip_suffix(": its type has no way to be saved."));
        path.unwrap_or_else(|| panic!("{message}")).to_owned()
    };
    let nested = r#"class A {} var a = A(); a.peers = [1, #{"home": open()}];"#;
    assert_eq!(at(nested), r#"a.peers[1]["home"]"#);
    assert_eq!(
        at("fun f() { var s; s = open(); return fun () => s; } var g = f();"),
        "g -> captured s"
    );
    let fiber = "fun serve() { var s = open(); yield(); } var f = Fiber(serve); f.resume();";
    assert_eq!(at(fiber), "f -> s in serve");
    let class = "fun f(s) { class C { m() { return s; } } return C; } var c = f(open());";
    assert_eq!(at(class), "class C -> captured s");
    assert_eq!(at("var m = #{[open().port]: 1};"), "m -> a key -> its receiver");
    let deep = at("var l = open(); for (var i in range(99)) l = [l];");
    assert_eq!(deep, format!("l{} (76 more steps) {}", "[0]".repeat(11), "[0]".repeat(12)));
}

#[test]
fn an_open_file_is_reopened_under_the_new_grants() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, b"a\n\x82\xa0\nc\n").unwrap();
    let mut vm = Vm::builder().allow_files().build().unwrap();
    vm.set_global("path", file.path().to_str().unwrap()).unwrap();
    eval::<()>(&mut vm, "var log = io.lines(path, `shift_jis`); log.resume();");
    let (snapshot, mut state, mut copy) = (vm.snapshot().unwrap(), Vec::new(), Vec::new());
    vm.save(&mut state).unwrap();
    eval::<()>(&mut vm, "log.close();");
    snapshot.save(&mut copy).unwrap();
    for state in [&state, &copy] {
        let refusal = Vm::builder().restore(&state[..], |_| Ok(())).unwrap_err();
        assert!(refusal.message().starts_with("Can't reopen '"), "{refusal}");
        let mut vm = Vm::builder().allow_files().restore(&state[..], |_| Ok(())).unwrap();
        assert_eq!(eval::<String>(&mut vm, "List.from(log).join()"), "あc");
    }
    assert!(eval::<bool>(&mut again(&mut vm, |_| Ok(())), "log.done()"));
}

#[test]
fn a_waiting_call_can_be_saved_but_its_continuation_cannot() {
    let calling = |vm: &mut Vm| {
        vm.register("ask", || Suspend::new(()))?;
        vm.register("each", |all: Vec<Value>| Call::each(all, ()))?;
        vm.register("then", |f: Value| Call::new(f, ()).then(|_, it: Result<Value>| it))
    };
    let mut vm = stressed();
    calling(&mut vm).unwrap();
    let task = spawn(&mut vm, "var n = 0; fun () { each([ask, fun () => n += 1]); then(ask); }");
    let _ = vm.resume::<()>(&task, 100).unwrap();
    vm.keep_task("job", &task).unwrap();

    let mut vm = again(&mut vm, calling);
    let task = vm.kept_task("job").unwrap();
    let _ = vm.answer::<()>(&task, (), 100).unwrap();
    assert_eq!(eval::<u32>(&mut vm, "n"), 1);
    let message = refusal(&mut vm);
    assert!(
        message
            .contains(r#" at kept "job": the closure that a native function gave to Call::then"#),
        "{message}"
    );
}

#[test]
fn a_name_must_mean_one_thing() {
    let mut vm = hosted("");
    let twin = vm.function("loose", || ()).unwrap();
    vm.keep("twin", twin).unwrap();
    let why = "another native function has the same name.";
    assert_eq!(
        refusal(&mut vm),
        format!(r#"Can't save the native function loose at kept "twin": {why}"#)
    );

    let mut vm = hosted(r#"var rex = Pet("Rex");"#);
    let both = |vm: &mut Vm| host(1)(vm).and(vm.declare_type::<Pet<2>>());
    let error = Vm::builder().restore(&state_of(&mut vm)[..], both).unwrap_err();
    assert!(error.message().ends_with("two types are named Pet."));
    vm.set_global("other", Pet::<2>("Tom".into())).unwrap();
    assert!(refusal(&mut vm).ends_with("at other: another type has the same name."));
}

#[test]
fn a_type_may_gain_slots_but_not_lose_them() {
    let mut vm = stressed();
    vm.keep("rex", Pet::<1>("Rex".into())).unwrap();
    let mut more = again(&mut vm, |vm| vm.declare_type::<Pet<2>>());
    let rex = more.kept("rex").unwrap();
    assert!(more.slot::<Value>(&rex, 1).unwrap().is_nil());
    let fewer = Vm::builder().restore(&state_of(&mut vm)[..], |vm| vm.declare_type::<Pet<0>>());
    assert!(fewer.unwrap_err().message().ends_with("it was saved with 1 slots, and now has 0."));
}

#[test]
fn the_hosts_own_code_may_fail_or_panic() {
    let message = refusal(&mut hosted(r#"var p = Pet("shy");"#));
    assert_eq!(message, "Can't save an object of type Pet at p: it is shy.");
    let error = hosted(r#"var p = Pet("wild");"#).save(Vec::new()).unwrap_err();
    assert_eq!((error.kind(), error.message().ends_with("it bit.")), (ErrorKind::Panic, true));

    let state = state_of(&mut hosted(r#"var p = Pet("lost");"#));
    let error = Vm::builder().restore(&state[..], host(1)).unwrap_err();
    assert_eq!(error.message(), "Can't restore an object of type Pet: it is lost.");
    let error = Vm::builder().restore(&state[..], |_| Err(Error::runtime("No."))).unwrap_err();
    assert_eq!((error.kind(), error.message()), (ErrorKind::Runtime, "No."));
}

#[cfg(feature = "serde")]
#[test]
fn old_records_and_new_ones_have_one_class() {
    #[derive(serde::Serialize)]
    struct Point {
        x: u32,
    }
    let mut vm = stressed();
    vm.set_global("old", cheney_vm::Record(Point { x: 1 })).unwrap();
    let mut vm = again(&mut again(&mut vm, |_| Ok(())), |_| Ok(()));
    vm.set_global("new", cheney_vm::Record(Point { x: 2 })).unwrap();
    assert_eq!(shown(&mut vm, "[old.x, classOf(old) == classOf(new)]"), "[1, true]");
    assert_eq!(shown(&mut vm, "json.stringify([old, new])"), r#"[{"x":1},{"x":2}]"#);
}
