//! Host types with operators, constructors and static members.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use cheney_vm::{
    Call, Context, Error, ErrorKind, HostObject, Members, Operator, Rest, Result, Suspend, Value,
    Vm,
};

use crate::fixture::{assert_works, eval, failure, finish, shown, spawn, stressed};

/// Its arithmetic writes down what was done.
#[derive(Clone, PartialEq)]
struct Term(String);

impl HostObject for Term {
    const NAME: &str = "Term";

    fn define(members: &mut Members<Self>) {
        use Operator::*;
        members.constructor(Term).constructor(|| Term("_".to_owned())).equality();
        members.method("toString", |term: &Term| term.0.clone());
        for (operator, sign) in
            [(Add, '+'), (Subtract, '-'), (Multiply, '*'), (Divide, '/'), (Modulo, '%')]
        {
            members.operator(operator, move |a: &Term, b: &Term| {
                Term(format!("({}{sign}{})", a.0, b.0))
            });
            members.operator(operator, move |a: &Term, b: f64| Term(format!("({}{sign}{b})", a.0)));
            members.operator(operator, move |a: f64, b: &Term| Term(format!("({a}{sign}{})", b.0)));
        }
        members.operator(Add, |a: &str, b: &Term| format!("{a}{}", b.0));
        members.operator(Negate, |a: &Term| Term(format!("-{}", a.0)));
    }

    fn duplicate(&self) -> Option<Self> {
        Some(self.clone())
    }
}

#[derive(PartialEq)]
struct Grade(f64);

impl PartialOrd for Grade {
    fn partial_cmp(&self, other: &Grade) -> Option<Ordering> {
        assert!(self.0 != 13.0 && other.0 != 13.0, "unlucky");
        self.0.partial_cmp(&other.0)
    }
}

impl HostObject for Grade {
    const NAME: &str = "Grade";

    fn define(members: &mut Members<Self>) {
        members.constructor(Grade).ordering().getter("mark", |grade: &Grade| grade.0);
    }
}

#[derive(Default)]
struct Bag(BTreeMap<String, f64>);

impl Bag {
    fn get(&self, name: &str) -> Result<f64> {
        self.0.get(name).copied().ok_or_else(|| Error::runtime(format!("No {name}.")))
    }

    fn set(&mut self, name: String, value: f64) {
        self.0.insert(name, value);
    }
}

impl HostObject for Bag {
    const NAME: &str = "Bag";

    fn define(members: &mut Members<Self>) {
        members.constructor(Bag::default).getter("size", |bag: &Bag| bag.0.len());
        members.method("iterator", |bag: &Bag| bag.0.clone());
        members.operator(Operator::Index, Bag::get).operator(Operator::SetIndex, Bag::set);
        members.operator(Operator::Index, |bag: &Bag, nth: usize| bag.0.keys().nth(nth).cloned());
        members.operator(Operator::Property, Bag::get).operator(Operator::SetProperty, Bag::set);
        members.operator(Operator::Call, |bag: &Bag, name: &str| bag.0.contains_key(name));
        members.operator(Operator::Call, |_: &Bag, callee: Value, Rest(rest): Rest<Value>| {
            Call::new(callee, rest)
        });
        members.operator(Operator::Negate, |_: &Bag| Suspend::new(()));
        members.operator(Operator::Divide, |_: &Bag, callee: Value| Call::new(callee, ()));
        members.operator(Operator::Add, |context: &mut Context, _: Value, callee: Value| {
            context.call::<Value>(&callee, ())
        });
    }
}

fn equip(mut vm: Vm) -> Vm {
    vm.register_type::<Term>().unwrap();
    vm.register_type::<Grade>().unwrap();
    vm.register_type::<Bag>().unwrap();
    eval::<()>(&mut vm, r#"var x = Term("x"); var y = Term("y");"#);
    vm
}

#[test]
fn arithmetic_gets_its_operands_as_they_are_written() {
    for builder in [Vm::builder().gc_stress(1), Vm::builder().fusion(false).caches(false)] {
        let mut vm = equip(builder.gc_verify(true).build().unwrap());
        for (source, expected) in [
            ("x + y * 2", "(x+(y*2))"),
            ("2 * x + 1", "((2*x)+1)"),
            ("1 + (3 - x) / (y % 2)", "(1+((3-x)/(y%2)))"),
            ("-x * -(2 * 3) - 7 % y", "((-x*-6)-(7%y))"),
            (r#""a" + x"#, "ax"),
            ("(fun (a, n) { a *= n + 1; a = 2 + a; return n * n * a; })(x, 2)", "(4*(2+(x*3)))"),
            ("(fun () { x += 1; x = 2 * x; return x; })()", "(2*(x+1))"),
        ] {
            assert_eq!(eval::<String>(&mut vm, &format!("str({source})")), expected);
        }
    }
}

#[test]
fn code_that_has_met_only_numbers_takes_host_objects() {
    let builder = Vm::builder();
    #[cfg(feature = "jit")]
    let builder = builder.jit(cheney_vm::Jit::Eager);
    let mut vm = equip(builder.build().unwrap());
    let source = "fun f(a, b) { return a == b ? nil : 2 * a - -b / 4; }
                  var sum = 0; for (var i in range(1e5)) sum += f(i, -4);
                  [sum, str(f(x, y)), f(x, Term(`x`))]";
    assert_eq!(shown(&mut vm, source), r#"[9999800000, "((2*x)-(-y/4))", nil]"#);
}

#[test]
fn operands_that_suit_no_function_are_named() {
    let mut vm = equip(stressed());
    for (source, message) in [
        ("x * nil", "No Term.multiply() takes a Term and nil."),
        (r#"x + "a""#, "No Term.add() takes a Term and a string."),
        ("Term(1, 2)", "No Term() takes a number and a number."),
        ("Grade(nil)", "Argument 1 of Grade(): Expected a number, not nil."),
        ("Grade()", "Grade() takes 1 argument but got 0."),
        ("Bag()[true]", "No Bag.index() takes a bool."),
        ("Grade(1) * 2", "Can't apply '*' to a Grade and a number."),
        ("x < y", "Can't compare a Term with a Term."),
        ("Grade(1) < 2", "Can't compare a Grade with a number."),
        ("x()", "Can't call a Term."),
        ("Bag().size = 1", "Can't set 'size' on a Bag."),
    ] {
        assert_eq!(failure(&mut vm, source).message(), message);
    }
}

#[test]
fn equality_is_by_value_if_the_type_asks() {
    let mut vm = equip(stressed());
    let source = r#"var twin = Term("x"); var grade = Grade(1);
        fun same(a, b) { if (a == b) return true; return false; }
        [x == twin, x != twin, x == y, x == "x", x == grade, grade == Grade(1), same(x, twin), same(x, y),
         [1, y, x].indexOf(twin), [y].contains(twin), #{[x]: 1}.has(twin)]"#;
    let expected = "[true, false, false, false, false, false, true, false, 2, false, false]";
    assert_eq!(shown(&mut vm, source), expected);
    let mut fork = {
        eval::<()>(&mut vm, "grade = nil;");
        vm.snapshot().unwrap().fork().unwrap()
    };
    let [x, twin] = ["x", "twin"].map(|name| fork.global::<Value>(name).unwrap());
    assert!(fork.equals(&x, &twin).unwrap());
    assert_eq!(eval::<String>(&mut fork, "str(2 * Term())"), "(2*_)");
}

#[test]
fn an_order_may_be_partial() {
    let mut vm = equip(stressed());
    let source = "fun values(a, b) { return [a < b, a <= b, a > b, a >= b]; }
                  fun jumps(a, b) { return [a < b ? 1 : 0, a <= b ? 1 : 0, !(a > b) ? 0 : 1, a >= b ? 1 : 0]; }";
    eval::<()>(&mut vm, source);
    for (left, expected) in
        [("1", [1, 1, 0, 0]), ("2", [0, 1, 0, 1]), ("3", [0, 0, 1, 1]), ("0 / 0", [0; 4])]
    {
        let operands = format!("(Grade({left}), Grade(2))");
        assert_eq!(eval::<[u8; 4]>(&mut vm, &format!("jumps{operands}")), expected);
        assert_eq!(
            eval::<[bool; 4]>(&mut vm, &format!("values{operands}")),
            expected.map(|it| it == 1)
        );
    }
    let source = "var all = [3, 1, 2].map(Grade); all.sort(); all.map(fun (it) => it.mark)";
    assert_eq!(eval::<Vec<u8>>(&mut vm, source), [1, 2, 3]);
    assert_eq!(
        failure(&mut vm, "try { Grade(13) < Grade(1); } catch (e) {}").kind(),
        ErrorKind::Panic
    );
    assert_works(&mut vm);
}

#[test]
fn indexes_calls_unknown_properties_and_iteration() {
    let mut vm = equip(stressed());
    let source = r#"var bag = Bag(); bag["a"] = 1; bag.b = 2; bag["b"] *= 2; bag.a += 2;
        var all = []; for (var name, n in bag) all.push(`${name}${n}`);
        [all, bag[1], bag.size, bag("a"), ["a", "c"].map(bag), bag(math.max, 1, 2), Fiber(bag).resume("b")]"#;
    assert_eq!(shown(&mut vm, source), r#"[["a3", "b4"], "b", 2, true, [true, false], 2, true]"#);
    assert_eq!(failure(&mut vm, "bag.c").message(), "No c.");
    assert_eq!(failure(&mut vm, "bag.a()").message(), "Can't call a number.");

    let bag: Value = vm.global("bag").unwrap();
    vm.set_item(&bag, "c", 5).unwrap();
    vm.set_field(&bag, "d", 6).unwrap();
    assert_eq!((vm.field(&bag, "c").unwrap(), vm.item(&bag, "d").unwrap()), (5, 6));
    assert!(vm.call::<bool>(&bag, ("d",)).unwrap());
    let task = spawn(&mut vm, "fun () => bag(fun () { for (var i in range(50)) {} return 1; })");
    assert!(matches!(finish::<u8>(&mut vm, &task, 10), (1, 4..)));
}

#[test]
fn an_operator_can_call_back_only_directly() {
    let mut vm = equip(stressed());
    assert_eq!(shown(&mut vm, "[1, Bag() + fun () => [x + y == x + y], 2]"), "[1, [true], 2]");
    let task = spawn(&mut vm, "fun () => -Bag()");
    assert_eq!(
        vm.resume::<()>(&task, 99).unwrap_err().message(),
        "An operator can't suspend a task."
    );
    assert_eq!(failure(&mut vm, "Bag() / fun () {}").message(), "An operator can't return a Call.");
    assert_works(&mut vm);
}

#[test]
fn a_registered_type_is_a_class() {
    struct Handle;

    impl HostObject for Handle {
        const NAME: &str = "Handle";
    }

    let mut vm = equip(stressed());
    vm.register_in("Handle", "open", || Handle).unwrap();
    vm.register_type::<Handle>().unwrap();
    vm.register_value_in("Term", "ONE", Term("1".to_owned())).unwrap();
    vm.register_type::<Term>().unwrap();
    let source = "class A {}
        [isInstance(x, Term), isInstance(x, Grade), isInstance(A(), Term), isInstance(x, A), isInstance(1, Term),
         isInstance(Handle.open(), Handle), str(Term.ONE + x), Term, type(Term), x]";
    let expected =
        r#"[true, false, false, false, false, true, "(1+x)", Term, "class", Term instance]"#;
    assert_eq!(shown(&mut vm, source), expected);
    assert_eq!(failure(&mut vm, "Handle()").message(), "Handle has no constructor.");
    assert_eq!(
        failure(&mut vm, "class B < Term {}").message(),
        "Can't inherit from the host's type Term."
    );
}
