//! Seeded random programs. Whatever compiles has also passed the verifier.

use crate::{compile_script, module};

/// In a rule, `S` is a statement, `L` one inside a loop, `E` an expression and `V` a variable.
const STATEMENTS: &[&str] = &[
    "E;",
    "return E;",
    "throw E;",
    "{}",
    "{ S S }",
    "{ var v = fun () { S }; S S }",
    "{ var w = [fun () => w]; S S }",
    "{ var x; S S }",
    "if (E) S",
    "if (E) S else S",
    "while (E) L",
    "for (var i = 0; E; E) L",
    "for (var k, v in E) L",
    "try { S } catch (x) { S }",
    "try { S } finally { S }",
    "try { S } catch { S } finally { S }",
    "try { S } catch (x: D) { S } catch (v: D) { S }",
    "try { S } catch (x: D) { S } catch { S } finally { S }",
    "{ var [p, [q], ...r] = [E, fun () => q = p, E]; S S }",
    "for (var [k], [v, w] in E) L",
    "[V, V.a] = [E, E];",
    "{ class C < D { m(w) { super.m(this, C, E); } } S }",
];
const EXPRESSIONS: &[&str] = &[
    "V",
    "true",
    "false",
    "(V = E)",
    "(V.a += E)",
    "(E and E)",
    "(E or E)",
    "!E",
    "(E ? E : E)",
    "(E < E)",
    "V.m(E)",
    "(fun (i) => E)",
    "(fun (i = E, k = E) => E)",
    "([V, ...V] = E)",
    "`${E}${E}`",
    "#{[E]: E}",
];
const VARIABLES: &[&str] = &["v", "w", "x", "i", "k"];

struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 33) as usize % limit
    }

    /// With no fuel left, takes one of the first three rules, which end soonest.
    fn expand(&mut self, rules: &[&str], fuel: usize, in_loop: bool) -> String {
        let rule = rules[self.below(if fuel == 0 { 3 } else { rules.len() })];
        let fuel = fuel.saturating_sub(1);
        let in_loop = in_loop && !rule.contains("fun");
        let mut text = String::new();
        for symbol in rule.chars() {
            text += &match symbol {
                'S' if in_loop && self.below(4) == 0 => {
                    ["break;", "continue;"][self.below(2)].into()
                }
                'S' | 'L' => self.expand(STATEMENTS, fuel, in_loop || symbol == 'L'),
                'E' => self.expand(EXPRESSIONS, fuel.min(2), false),
                'V' => self.expand(VARIABLES, 1, false),
                other => other.into(),
            };
        }
        text
    }

    fn program(&mut self) -> String {
        format!("fun f(k) {{ {} }}", self.expand(STATEMENTS, 6, false))
    }
}

#[test]
fn valid_programs_give_valid_code() {
    let mut random = Random(1);
    for _ in 0..1000 {
        module(&random.program());
    }
}

#[test]
fn damaged_programs_give_errors_in_order() {
    let mut random = Random(2);
    let noise: Vec<char> = "(){}[];,.`\"\\$#/*=é“\n".chars().collect();
    let mut refused = 0;
    for _ in 0..2000 {
        let mut text: Vec<char> = random.program().chars().collect();
        for _ in 0..=random.below(4) {
            let at = random.below(text.len());
            text[at] = noise[random.below(noise.len())];
        }
        let source = String::from_iter(text);
        if let Err(errors) = compile_script(&source) {
            refused += 1;
            assert!(
                errors.iter().all(|error| error.source_text().is_some()),
                "{source}: {errors:?}"
            );
            assert!(
                errors.is_sorted_by_key(|error| (error.position().line, error.position().column))
            );
        }
    }
    assert!(refused > 1500);
}
