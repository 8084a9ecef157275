//! Handlers agree with the slow paths on awkward operands.

use cheney_vm::Program;

use crate::outcome::run;

const OPERANDS: &str = r#"[0, -0, 1, -1, 2, -4, 0.5, -0.5, 31, 32, 4294967295, 4294967296,
    math.pow(2, 52) - 0.5, math.pow(2, 53), math.pow(2, 63), -math.pow(2, 63), 1 / 0, -1 / 0, 0 / 0,
    nil, true, "", "a", "a" + chr(0), "é", "abcdefgh", "abcdefghi", "x".repeat(70) + "y",
    [1, 2], #{0: 1, "a": nil}, 255, 256, 2.5, -1.5, 0.49999999999999994, -4294967297,
    Bytes([7, 255]), "a€b😀", "é" + "x".repeat(70) + "ü".repeat(40)]"#;

const EXPRESSIONS: &str = "a + b; a - b; a * b; a / b; a % b; a % 2; -a; a < b; a <= b; a == b;
    a * 1 == b; a == 0; a == \"a\"; pick(a, b); a[b]; a[0]; a[-1]; a[-0]; a.len(); a.has(b);
    a.get(b, 7); ord(a); math.sqrt(a); math.floor(a); math.abs(a); math.min(a, b); math.max(a, b);
    bits.band(a, b); bits.bor(a, b); bits.bxor(a, b); bits.shl(a, b); bits.shr(a, b);
    bits.sar(a, b); bits.mul(a, b); bits.bnot(a); math.ceil(a); math.round(a); math.trunc(a);
    math.min(1, a, b); math.max(a, -0, b, 0); walk(a); poke(a, b); grow(b)";

#[test]
fn caches_change_no_result() {
    for expression in EXPRESSIONS.split(';') {
        // The reciprocal tells the two zeros apart.
        let source = format!(
            "fun pick(a, b) {{
               if (a == b) return 1;
               if (a < b) return 2;
               if (a >= b) return 3;
             }}
             fun walk(a) {{
               var seen = [];
               for (var position, item in a) seen.push([position, item]);
               return seen;
             }}
             fun poke(a, b) {{
               var bytes = Bytes(3);
               bytes[a] = b;
               return bytes;
             }}
             fun grow(b) {{
               var bytes = Bytes();
               for (var i in range(3)) bytes.push(b);
               return bytes;
             }}
             var operands = {OPERANDS};
             for (var a in operands) for (var b in operands) try {{
               var result = {expression};
               print [a, b, result, type(result) == \"number\" and 1 / result];
             }} catch (error) {{ print [a, b, error.message]; }}"
        );
        let program = Program::compile("operands", &source).expect("it compiles");
        let [fast, slow] = [true, false]
            .map(|is_on| run(&program, |it| it.fuel(1 << 20).caches(is_on).fusion(is_on)));
        assert_eq!(slow.error_kind(), None, "{:?}", slow.result);
        for (fast, slow) in fast.output.lines().zip(slow.output.lines()) {
            assert_eq!(fast, slow, "{expression}");
        }
        assert_eq!((fast.result, fast.fuel), (slow.result, slow.fuel), "{expression}");
    }
}
