//! Each of the verifier's rules, and what lies just inside it.

use super::{SAMPLE, assemble_lines, assert_refused};
use crate::{
    Function, FunctionKind, Instruction, MAX_NAME, MAX_STACK, Module, Program, TryKind, TryRange,
    Verified, assemble, verify,
};

#[track_caller]
fn refuses(text: &str, cause: &str) {
    assert_refused(assemble_lines(text), cause);
}

#[track_caller]
fn has_depths(text: &str, depths: &[u16]) {
    let program = assemble_lines(text).unwrap();
    assert_eq!(program.depths(0, 0), depths);
    let deepest = *depths.iter().max().unwrap();
    assert_eq!(program.max_depth(0, 0), u32::from(deepest));
}

/// For mistakes that the text form can't make.
#[track_caller]
fn refuses_change(cause: &str, change: impl FnOnce(&mut Module)) {
    let mut program = assemble(SAMPLE).unwrap().program().clone();
    change(&mut program.modules[0]);
    assert_refused(verify(program), cause);
}

#[test]
fn verified_can_be_shared_between_threads() {
    fn shared<T: Send + Sync + Clone + std::fmt::Debug>(value: &T) -> T {
        value.clone()
    }
    let program: Verified = assemble(SAMPLE).unwrap();
    assert!(std::ptr::eq(shared(&program).program(), program.program()));
}

#[test]
fn an_error_names_the_module_function_instruction_and_cause() {
    let error = assemble_lines(".module \"m.lox\"|nil|return|.function f|nil|  add").unwrap_err();
    assert_eq!(
        error.to_string(),
        "6:3: Invalid bytecode in module 0 \"m.lox\", function 1 \"f\", instruction 1 (add): \
         stack underflow: it takes 2 of the 1 values above slot 0."
    );
}

#[test]
fn finds_depths() {
    has_depths("nil|return|pop|pop", &[1, 2, 0, 0]);
    has_depths("a: jump a", &[1]);
    has_depths("true|jump_if_false_or_pop a|nil|a: return", &[1, 2, 1, 2]);
    has_depths("true|jump_if_true a|a: nil|throw", &[1, 2, 1, 2]);
    has_depths("concat 0|new_list 0|new_map 0|return", &[1, 2, 3, 4]);
    has_depths(
        "nil|iter_start|iter_next a|iter_next_pair b|return|a: return|b: return",
        &[1, 2, 4, 4, 4, 5, 6],
    );
    let program = assemble_lines("nil|return|.function f arity 255|return").unwrap();
    assert_eq!(program.depths(0, 1), [256]);
}

#[test]
fn indexes_are_in_range_even_in_unreachable_code() {
    for (instruction, cause) in [
        (Instruction::Number(6), "number 6 is out of range"),
        (Instruction::String(8), "string 8 is out of range"),
        (Instruction::Invoke(8, 0), "string 8 is out of range"),
        (Instruction::GetCapture(0), "capture 0 is out of range"),
        (Instruction::GetCell(MAX_STACK), "slot 65500 is out"),
        (Instruction::SetLocal(0), "slot 0 can't be assigned"),
        (Instruction::IterNext(13), "instruction 13 is out of range"),
        (Instruction::Closure(3, 0), "function 3 is out of range"),
        (Instruction::Class(1, 0), "class 1 is out of range"),
        (Instruction::Import(2), "module 2 is out of range"),
        (Instruction::Subclass(0, u32::MAX), "but 1 are declared"),
    ] {
        refuses_change(cause, |module| {
            module.functions[0].positions.clear();
            module.functions[0].code.push(instruction);
        });
    }
}

#[test]
fn declarations_and_debug_tables_are_in_range() {
    refuses_change("string 8 is out", |module| module.functions[1].name = 8);
    refuses_change("string 8 is out", |module| module.classes[0].name = 8);
    refuses_change("function 3 is out", |module| {
        module.classes[0].methods.push(3);
    });
    refuses_change("11 positions for 12", |module| {
        module.functions[0].positions.pop();
    });
    let body = "a: nil|b: return|c:";
    refuses(&format!(".variable #9 slot 1 from a to b|{body}"), "string 9 is out");
    refuses(&format!(".variable x slot 65500 from a to c|{body}"), "slot 65500 is out");
    refuses(&format!(".variable x slot 1 from b to a|{body}"), "1..0 is not a run");
    refuses_change("1..13 is not a run", |module| {
        module.functions[0].variables[0].end = 13;
    });
    refuses(".capture_names a|nil|return", "1 names for 0 captures");
    refuses_change("string 8 is out", |module| {
        module.functions[1].capture_names[0] = 8;
    });
}

#[test]
fn names_are_limited_but_strings_are_not() {
    let (longest, too_long) = ("x".repeat(MAX_NAME), "é".repeat(MAX_NAME / 2 + 1));
    for text in [
        ".module \"NAME\"|nil|return",
        "get_global NAME|return",
        "nil|invoke NAME 0|return",
        "nil|return|.function f name NAME|nil|return",
        "nil|return|.class C name NAME",
        ".variable NAME slot 1 from a to a|a: nil|return",
        "nil|return|.function f captures 1|.capture_names NAME|nil|return",
    ] {
        assemble_lines(&text.replace("NAME", &longest)).unwrap();
        refuses(&text.replace("NAME", &too_long), "over the limit of 4096 bytes");
    }
    assemble_lines(&format!("string \"{too_long}\"|return")).unwrap();
}

#[test]
fn the_script_is_function_zero() {
    assert_refused(verify(Program::default()), "no module");
    refuses_change("no script", |module| module.functions.clear());
    for (index, kind) in [(0, FunctionKind::Function), (2, FunctionKind::Script)] {
        refuses_change("must be the script", |module| {
            module.functions[index].kind = kind;
        });
    }
    refuses_change("a script can't", |module| module.functions[0].arity = 1);
    refuses_change("a script can't", |module| module.functions[0].captures = 1);
    refuses(".script", "no instructions");
}

#[test]
fn slot_zero_is_only_read() {
    has_depths("get_local 0|return", &[1, 2]);
    for text in ["pop", "return", "dup", "not", "call 0", "nil|add"] {
        refuses(text, "stack underflow");
    }
    refuses("nil|nil|a: iter_next a", "takes 3 of the 2");
    refuses("nil|set_local 0|return", "slot 0 can't be assigned");
}

#[test]
fn slots_lie_below_the_operands() {
    has_depths("nil|get_cell 1|set_local 1|set_cell 1|return", &[1, 2, 3, 3, 3]);
    for access in ["get_local 2", "get_cell 2", "set_local 1", "set_cell 1"] {
        refuses(&format!("nil|{access}|return"), "are in reach");
    }
}

#[test]
fn depth_is_limited() {
    let pushes = "nil|".repeat(MAX_STACK as usize - 1);
    let fullest = assemble_lines(&format!("{pushes}return")).unwrap();
    assert_eq!(fullest.max_depth(0, 0), MAX_STACK);
    for more in ["nil|return", "iter_next a|return|a: return"] {
        refuses(&format!("{pushes}{more}"), "more than 65500 slots");
    }
}

#[test]
fn paths_agree_and_end() {
    refuses("a: nil|jump a", "instruction 0 at depth 2");
    refuses("true|jump_if_true a|nil|a: nil|return", "another path");
    refuses("nil", "runs off the end");
    refuses("a: nil|jump_if_false a", "runs off the end");
    refuses("jump a|a:", "instruction 1 is out of range");
}

#[test]
fn a_shorter_function_differs_only_by_one_parameter() {
    let program = |declarations: &[&str]| {
        let functions = declarations.iter().map(|it| format!("|{it}|nil|return"));
        format!(".class C captures 1 methods m|nil|return{}", String::from_iter(functions))
    };
    assemble_lines(&program(&[".method m arity 1 shorter n", ".method n"])).unwrap();
    for (declarations, cause) in [
        (&[".method m arity 2 shorter n", ".method n"][..], "one parameter less"),
        (&[".method m shorter m"], "one parameter less"),
        (&[".method m arity 1 shorter f", ".function f"], "the same kind"),
        (&[".method m", ".function f arity 1 shorter g", ".function g captures 1"], "and captures"),
        (
            &[
                ".method m",
                ".function f arity 1 shorter h",
                ".function g arity 1 shorter h",
                ".function h",
            ],
            "already belongs",
        ),
    ] {
        refuses(&program(declarations), cause);
    }
    refuses_change("function 9 is out", |module| module.functions[1].shorter = Some(9));
}

#[test]
fn closures_and_classes_match_their_declarations() {
    let rest = "|return|.function f captures 1|nil|return|.method m|nil|return";
    for (start, cause) in [
        (".class C methods m|closure m", "is a script or a method"),
        (".class C methods m|closure f 0", "passes 0 captures"),
        (".class C methods m|closure f", "stack underflow"),
        (".class C methods m|nil|class C 1", "passes 1 captures"),
        (".class C methods m|subclass C", "stack underflow"),
        (".class C methods m f|nil", "function 1 is not a method"),
        (".class C methods m m|nil", "already listed"),
        (".class C methods m|.class D methods m|nil", "already listed"),
        (".class C captures 65536 methods m|nil", "limit is 65535"),
        ("nil", "no class lists this method"),
    ] {
        refuses(&format!("{start}{rest}"), cause);
    }
    refuses("nil|return|.function f captures 65536", "limit is 65535");
    refuses_change("its method, function 1, has 2", |module| {
        module.functions[1].captures = 2;
    });
    refuses_change("is a script or a method", |module| {
        module.functions[1].code[1] = Instruction::Closure(0, 0);
    });
}

#[test]
fn scripts_import_later_modules() {
    let other = ".module \"other\"";
    refuses("import #0|return", "doesn't come after");
    refuses(&format!("nil|return|{other}|import \"main\"|return"), "doesn't come after");
    refuses(
        &format!("nil|return|.function f|import #1|return|{other}|nil|return"),
        "only a script can import",
    );
}

/// Code at depth 3 from `a` to `e`, under ranges written `START END DEPTH`.
fn with_ranges(ranges: &[&str]) -> String {
    let mut text = "nil|nil|a: nil|b: pop|c: nil|d: return|e:".to_owned();
    for (index, range) in ranges.iter().enumerate() {
        let [start, end, depth] = range.split(' ').collect::<Vec<_>>()[..] else {
            panic!("{range} is not a range");
        };
        text += &format!("|.try from {start} to {end} depth {depth} catch h{index}");
        text += &format!("|h{index}: throw");
    }
    text
}

#[test]
fn try_ranges_nest_inner_first() {
    for ranges in [
        &["c d 1", "a b 1"][..],
        &["a c 1", "c e 1", "a e 1"],
        &["b c 3", "b c 2", "a e 1"],
        &["a b 1", "a e 3"],
    ] {
        assemble_lines(&with_ranges(ranges)).unwrap();
    }
    for ranges in [
        ["a e 1", "b c 1"],
        ["a e 1", "a c 1"],
        ["a e 1", "c e 1"],
        ["a c 1", "b d 1"],
        ["b d 1", "a c 1"],
    ] {
        refuses(&with_ranges(&ranges), "ranges must nest");
    }
}

#[test]
fn try_ranges_have_sound_bounds() {
    refuses(&with_ranges(&["a a 1"]), "is empty");
    refuses(&with_ranges(&["b a 1"]), "is empty");
    refuses(&with_ranges(&["a b 0"]), "its depth is 0");
    refuses(&with_ranges(&["a b 65500"]), "its depth is 65500");
    refuses_change("runs past", |module| module.functions[0].tries[1].end = 13);
    refuses_change("instruction 12 is out", |module| {
        module.functions[0].tries[0].handler = 12;
    });
}

#[test]
fn try_ranges_keep_their_slots() {
    refuses(&with_ranges(&["a b 4"]), "that keeps 4 slots");
    refuses(&with_ranges(&["b c 4"]), "down to depth 3");
    refuses(&with_ranges(&["b c 1", "b c 4"]), "that keeps 4 slots");
}

#[test]
fn every_handler_is_reachable() {
    let range = ".try from a to b depth 5 finally b";
    has_depths(&format!("{range}|nil|return|a: nil|b: rethrow"), &[1, 2, 0, 6]);
    refuses(&format!("{range}|nil|return|a: nil|b: pop"), "off the end");
    refuses(".try from a to b depth 1 catch a|a: nil|b: return", "another path");
}

#[test]
fn nans_become_canonical() {
    let mut program = assemble(SAMPLE).unwrap().program().clone();
    let chosen = [0xffff_0000_dead_beef, 0x7ff0_0000_0000_0001];
    program.modules[1].numbers = chosen.map(f64::from_bits).to_vec();
    let program = verify(program).unwrap();
    let numbers = program.program().modules[1].numbers.iter();
    let bits: Vec<u64> = numbers.map(|number| number.to_bits()).collect();
    assert_eq!(bits, [0x7ff8_0000_0000_0000; 2]);
}

#[test]
fn handles_very_deep_nesting_and_long_chains_of_jumps() {
    const COUNT: u32 = 200_000;
    let mut code = vec![Instruction::Jump(2 * COUNT), Instruction::Throw];
    code.extend((2..=2 * COUNT).map(|index| Instruction::Jump(index - 1)));
    code[2] = Instruction::Jump(0);
    let range = |reach| TryRange {
        start: COUNT - reach,
        end: COUNT + reach,
        handler: 1,
        depth: 1,
        kind: TryKind::Catch,
    };
    let script = Function { code, tries: (1..=COUNT).map(range).collect(), ..Function::default() };
    let modules =
        vec![Module { strings: vec!["".into()], functions: vec![script], ..Module::default() }];
    let program = verify(Program { modules }).unwrap();
    assert!(!program.depths(0, 0).contains(&0));
}
