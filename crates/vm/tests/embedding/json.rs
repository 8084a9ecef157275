//! `json.parse` against another parser, and the bigints that it makes.

use cheney_vm::{Value, Vm};
use serde_json::Value as Json;

use crate::fixture::{eval, shown, stressed};

/// Makes every number a double, since a script can't tell `1.0` from `1`.
fn with_doubles(json: Json) -> Json {
    match json {
        Json::Number(number) => number.as_f64().into(),
        Json::Array(items) => items.into_iter().map(with_doubles).collect(),
        Json::Object(map) => map.into_iter().map(|(key, it)| (key, with_doubles(it))).collect(),
        other => other,
    }
}

#[test]
fn damaged_texts_are_read_as_serde_json_reads_them() {
    let sample = r#" {"a": [1, -20.5e-1, 0, 1E+2, true, false, null, [], {}], "é\n": "\u00e9\ud83d\ude00\\\/\"\b\f\r\t"} "#;
    let alphabet: Vec<char> = "{}[]:,\"\\/-+.019eEudtn \n\t\0é😀".chars().collect();
    let mut vm = Vm::new().unwrap();
    let copy: Value = eval(&mut vm, "fun (text) => json.stringify(json.parse(text))");
    let mut random = fastrand::Rng::with_seed(1);
    let mut accepted = 0;
    for _ in 0..20_000 {
        let mut text: Vec<char> = sample.chars().collect();
        for _ in 0..random.usize(1..4) {
            let start = random.usize(..text.len());
            let end = (start + random.usize(..3)).min(text.len());
            let new = random.choice(&alphabet).copied().filter(|_| random.bool());
            text.splice(start..end, new);
        }
        let text = String::from_iter(text);
        let read = |text: &str| serde_json::from_str(text).ok().map(with_doubles);
        match vm.call::<String>(&copy, (text.as_str(),)) {
            Ok(written) => {
                assert_eq!(Some(read(&written).unwrap()), read(&text), "{text}");
                accepted += 1;
            }
            Err(error) => {
                assert!(error.message().starts_with("Invalid JSON at line "), "{text}: {error}");
                assert_eq!(read(&text), None, "{text}: {error}");
            }
        }
    }
    assert!(accepted > 1000, "{accepted}");
}

#[test]
fn bigints_survive_a_fork_and_a_save() {
    let mut vm = stressed();
    let source = r#"var ids = json.parse("[9007199254740993, -123456789012345678901234567890]");
        var names = #{[ids[0]]: "a", [json.parse(str(ids[1]))]: "b"};
        var weak = WeakRef(ids[1]);"#;
    eval::<()>(&mut vm, source);
    let mut state = Vec::new();
    vm.save(&mut state).unwrap();
    let restored =
        Vm::builder().gc_stress(1).gc_verify(true).restore(&state[..], |_| Ok(())).unwrap();
    for mut vm in [vm.snapshot().unwrap().fork().unwrap(), restored] {
        assert_eq!(
            shown(&mut vm, r#"[names[json.parse("9007199254740993")], names[ids[1]], weak.get()]"#),
            r#"["a", "b", -123456789012345678901234567890]"#
        );
    }
}
