//! What hot programs are made of, as patterns of source. To test something new, add a pattern.
//!
//! | In a pattern | Becomes |
//! | --- | --- |
//! | `$number`, `$text`... | An expression of that kind |
//! | `$=number` | A variable of that kind, which may be assigned |
//! | `$x`, `$y`, `$z` | A new name, the same throughout the pattern |
//! | `$x:number` | Nothing, but the rest of the pattern may use `$x` as a number |
//! | `$block`, `$loop`, `$body`, `$fiber` | Statements: plain, or of a loop, a function or a fiber |
//! | `$class`, `$moment` | A class, and a number that the hot loop's `i` reaches midway |

/// A kind of expression.
pub struct Kind {
    pub name: &'static str,
    /// The patterns that hold no expression.
    pub leaves: &'static [&'static str],
    pub patterns: &'static [&'static str],
    /// Families of values. A loop is fed from one family for a while, and then from another. The
    /// first is the plainest.
    pub families: &'static [&'static [&'static str]],
}

pub const KINDS: [&Kind; 13] = [
    &NUMBER, &WHOLE, &INDEX, &BOUND, &TRUTH, &TEXT, &LIST, &MAP, &OBJECT, &FUNCTION, &RANGE, &TREE,
    &ANY,
];

#[rustfmt::skip]
const NUMBER: Kind = Kind {
    name: "number",
    leaves: &["0", "1", "2", "3", "7", "-1", "-4", "0.5", "1000", "65536", "2147483647"],
    patterns: &[
        "($number + $number)", "($number - $number)", "($number * $number)", "($number / $number)",
        "($number + 1)", "($number - 1)", "($number * 2)", "($number * -3)", "($number / 4)",
        "($number % $number)", "($number % 8)", "($number % 1000003)", "($number % -3)",
        "($object.x * $object.y + $list[$index] * $number)", "($number * $list[0] - $list[1] / $any)",
        "($object.x - $list[$index] + $list.len() * $object.y)", "math.max($list[0] * $list[1], $list[2])",
        "(-($number))", "$whole", "$whole", "$whole", "$index",
        "math.floor($number / $number)", "math.floor($number)", "math.ceil($number / 2)",
        "math.trunc($number)", "math.round($number)", "math.abs($number)", "math.sqrt($number)",
        "math.min($number, $number)", "math.max($number, $number)", "math.max($number, 0, $number)",
        "math.pow($number, 2)", "math.sin($number)", "math.inf",
        "$list[$index]", "$list[$index]", "[$number, $number, $number][$index]",
        "($map[$text] or $number)", "$map.get($any, $number)", "#{\"a\": $number, \"b\": 2}[\"a\"]",
        "$object.x", "$object.y", "$object.a($number)", "$object.b($number)", "$object.f($number)",
        "$function($number)", "$function($number)", "down($number, $index)",
        "($truth ? $number : $number)", "($truth and $number or $number)",
        "($=number = $number)", "($=number += $number)", "($object.x += $number)",
        "$list.reduce(fun ($x, $y) => $x:number$y:number$number, $number)",
        "(yield($number) or 1)",
        "apply($function, $number)", "apply($function, $number)", "total($function, $list)",
        "ping($function, $number, $index + 2)", "$tree.weigh($function)", "Tagged($number).value",
        "apply(fun ($x) => $x:number$class($x, $number).x, $number)",
        "scaled($number)", "scaled($number, $number)", "scaled($number, 2, $number)",
        "Span($number).width()", "Span($number, $number).width($number)", "Wide($number).width()",
        "apply(fun ($x) => Tagged($x).value + Blank().count, $number)",
        "$list.map(fun ($x) => Tagged($x))[$index].value", "(num(str($number)) or 0)",
        "$list.sum()", "$list.max()", "($truth ? $list[$index] : $number + 1)", "pick($whole)",
        "guarded($function, $number)", "relay($number)", "$class($number, 1).moved(2).x",
    ],
    families: &[
        &["0", "1", "2", "3", "5", "10", "100"],
        &["1", "2", "3", "9"],
        &["-1", "-2", "-7", "0", "4"],
        &["2147483646", "2147483647", "2147483648", "-2147483648", "-2147483649", "4294967296"],
        &["9007199254740991", "9007199254740992", "-9007199254740991", "4503599627370497"],
        &["0.5", "-0.5", "2.25", "0.1", "1e-320"],
        &["0", "-0"],
        &["0 / 0", "1 / 0", "-1 / 0", "1e300", "9223372036854775808", "-9223372036854775808"],
    ],
};

#[rustfmt::skip]
const WHOLE: Kind = Kind {
    name: "whole",
    leaves: &["0", "1", "2", "5", "31", "255", "-2", "2147483647", "4294967295"],
    patterns: &[
        "($whole + $whole)", "($whole - $whole)", "($whole * $whole)", "($whole * 1103515245)",
        "($whole % $whole)", "($whole % 2147483648)", "($whole % 7)", "(-($whole))", "$index",
        "math.floor($whole / $whole)", "math.floor($whole / 2)", "math.floor($whole / 10)",
        "math.abs($whole)", "math.min($whole, $whole)", "math.max($whole, $whole)",
        "bits.band($whole, $whole)", "bits.bor($whole, $whole)", "bits.bxor($whole, $whole)",
        "bits.bnot($whole)", "bits.mul($whole, $whole)", "bits.shl($whole, math.abs($index) * 11)",
        "bits.shr($whole, 3)", "bits.sar($whole, $index + 3)", "bits.shl(1, $whole)",
        "$list.len()", "$text.len()", "$map.len()", "ord(($text + \"z\")[0])", "octets[$index]",
        "$list.indexOf($number)", "$map.keys().len()", "$text.split($text).len()",
        "($=whole += $whole)", "($truth ? $whole : $whole)",
        "($text.indexOf($text) or -1)", "$text.count($text)", "bits.shr($whole, $whole)", "bits.sar($whole, $whole)",
        "bits.shl($whole, 30 + $index)", "huge.count($text)", "octets.len()", "ord(wide[$whole % 70])",
    ],
    families: &[
        &["1", "2", "3", "12", "40"],
        &["0", "1", "6"],
        &["-1", "-5", "0", "-0", "8"],
        &["46341", "65536", "94906267", "2147483647", "2147483648", "4294967295", "-2147483648"],
        &["4503599627370495", "9007199254740991", "-9007199254740991", "9007199254740994"],
    ],
};

#[rustfmt::skip]
const INDEX: Kind = Kind {
    name: "index",
    leaves: &["0", "1", "2", "-1"],
    patterns: &["($whole % 3)", "(-1 - $whole % 3)", "bits.band($whole, 1)", "($truth ? 0 : -2)"],
    families: &[&["0", "1", "2"], &["-1", "-2", "-3", "0"], &["1", "3", "-4", "-0", "0.5"]],
};

/// A constant to compare with.
#[rustfmt::skip]
const BOUND: Kind = Kind {
    name: "bound",
    leaves: &["0", "-0", "0", "1", "2", "-1", "-2", "0.5", "-0.5", "math.inf", "-math.inf", "(0 / 0)"],
    patterns: &["0", "3", "-7"],
    families: &[&["0", "1"]],
};

#[rustfmt::skip]
const TRUTH: Kind = Kind {
    name: "truth",
    leaves: &["true", "false"],
    patterns: &[
        "($number < $number)", "($number >= $number)", "($number == $number)", "($whole > $whole)",
        "($whole <= $number)", "($whole != $whole)", "($whole % 2 == 0)", "($text < $text)",
        "($list[$index] < $list[$index])", "($object.x >= $object.y)", "($list[0] == $object.x)",
        "($list[$index] < $bound)", "($object.x <= $bound)", "($object.y > $bound)", "($bound <= $list[1])",
        "($number >= $bound)", "($number != $bound)", "($any == $bound)", "($bound > $number)",
        "(huge + $text == huge + $text)", "($text + wide < $text + wide)",
        "hasField($object, \"p\")", "hasField($object, \"a\")", "hasField($any, \"x\")", "hasField(stamped($object), \"stamp\")",
        "before($number, $number)", "before($text, $text)", "(before($text, $text) == before($whole, $whole))",
        "(wide[$whole % 70] == \"b\")",
        "($text == $text)", "($text[0] >= \"b\")", "($any == $any)", "($any != nil)", "!$any",
        "($object == $object)", "!$truth", "($truth and $truth)", "($truth or $truth)",
        "$map.has($any)", "isInstance($any, $class)",
        "isInstance($object, $class)", "isInstance($object, classOf($object))", "(type($any) == \"number\")",
        "(type($any) != \"string\")", "$text.startsWith($text)", "$list.contains($any)", "equal($any, $any)",
    ],
    families: &[&["true"], &["false"], &["true", "false"], &["nil", "0", "\"\""]],
};

#[rustfmt::skip]
const TEXT: Kind = Kind {
    name: "text",
    leaves: &["\"a\"", "\"b\"", "\"key\"", "\"hello\""],
    patterns: &[
        "(letters.find($text) or letters.find(wide)).text", "letters.find($text + wide).text()",
        "shown($any)", "crowd.map(shown)[$whole % 12]",
        "plus($text, str(plus($number, $whole)))",
        "($text + $text)", "($text + \"b\")", "$text[0]", "$text[-1]", "($text + \"xyz\")[$index]",
        "\"lookup\"[$index]", "chr(97 + $whole % 26)", "str($number)", "`${$whole}:${$text}`",
        "$text.slice($index, $whole)", "\"a line of some length\".slice($whole, $whole)",
        "$text.slice(0, 2)", "($truth ? $text : $text)", "type($any)",
        "$text.upper()", "$text.trim()", "$text.replace(\"a\", $text)", "$list.join($text)",
        "json.stringify($list)", "huge.slice($whole % 9, $whole % 80)", "huge.split($text)[$index]",
        "chr($whole % 300)", "wide[$whole % 70]", "(wide + huge)[$whole % 700]", "(huge + wide + $text)[$whole % 640]", "($text + wide)[$index]", "`${$any}`", "`${$tree}${$number}`",
        "$number.toFixed(1)", "$text.padStart(5)", "$text.repeat($index + 1)", "type($function)",
    ],
    families: &[
        &["\"a\"", "\"b\"", "\"c\""],
        &["\"key\"", "\"ab\"", "\"hello\"", "\"k\" + \"ey\"", "\"Q~\""],
        &["\"\"", "\"a\""],
        &["\"eight ch\"", "\"eight cH\"", "\"eight ch1\"", "\"eight ch2\"", "\"eight \" + \"ch1\""],
        &["\"é\"", "\"aé😀\"", "\"b\""],
        &["\"long \".repeat(7)", "\"long \".repeat(60)", "\"LONG \".repeat(60)", "\"long \".repeat(60) + \"tail\""],
    ],
};

#[rustfmt::skip]
const LIST: Kind = Kind {
    name: "list",
    leaves: &["[1, 2, 3]", "[0.5, -1, 4, 9]"],
    patterns: &[
        "[$number, $number, $number]", "[$whole, $whole, 1, 2]", "$list.map($function)",
        "$list.filter(fun ($x) => $x:number$truth).concat([1, 2, 3])", "List.filled(3, $number)",
        "($truth ? $list : $list)", "$map.values().concat([1, 2, 3])", "$list.slice(0, 3)",
    ],
    families: &[
        &["[1, 2, 3]", "[4, 5, 6, 7]"],
        &["[0.5, -0, 1e300]", "[2147483648, -1, 0 / 0]"],
        &["[]", "[1]", "[1, nil, \"a\"]"],
        &["\"abc\"", "#{0: 1, 1: 2, 2: 3}", "octets", "range(3)"],
    ],
};

#[rustfmt::skip]
const MAP: Kind = Kind {
    name: "map",
    leaves: &["#{}", "#{\"a\": 1, \"key\": 2}"],
    patterns: &[
        "#{\"a\": $number, \"key\": $number}", "#{[$text]: $number, \"a\": 1}", "#{[$whole]: 1, 2: $number}",
        "#{\"a\": 1, \"b\": $number, \"a\": $number}", "($truth ? $map : $map)",
        "packed(4, $index + 1)", "packed(8, 2)",
    ],
    families: &[
        &["#{\"a\": 1, \"b\": 2, \"key\": 3}"],
        &["#{\"key\": 4, \"b\": 5, \"a\": 6}", "#{\"b\": 0.5}", "#{}"],
        &["#{0: 1, 1: 2, 2.5: 3}", "#{true: 1, [\"k\" + \"ey\"]: 2}"],
        &["packed(4, 0)", "packed(4, 1)", "packed(8, 3)", "packed(16, 15)"],
    ],
};

#[rustfmt::skip]
const OBJECT: Kind = Kind {
    name: "object",
    leaves: &["C0(1, 2)"],
    patterns: &[
        "$class($number, $number)", "$class($whole, $number)", "$object.moved($number)",
        "($truth ? $object : $object)",
    ],
    families: &[
        &["C0(1, 2)", "C0(3, 4)"],
        &["C1(5, 6)"],
        &["C0(0.5, -0)", "C1(7, 8)", "C2(9, 1)"],
        &["widened(C0(1, 2), 0)", "widened(C1(3, 4), 1)", "shadowed(C0(5, 6))"],
        &[
            "$class(1, 2)", "widened($class(2, 3), 0)", "widened($class(3, 4), 1)",
            "widened($class(4, 5), 2)", "shadowed($class(5, 6))", "stranger(6)",
        ],
    ],
};

#[rustfmt::skip]
const FUNCTION: Kind = Kind {
    name: "function",
    leaves: &["math.abs", "twice"],
    patterns: &[
        "(fun ($x) => $x:number$number)", "(fun ($x) => $x:number$number)", "adder($number)",
        "(fun ($x, $y = $x:number$number) => $y:number$number)", "scaled",
        "$object.a", "$object.b", "($truth ? $function : $function)",
    ],
    families: &[
        &["twice"],
        &["adder(1)", "adder(0.5)"],
        &["fun (n) => n - 1", "fun (n) => -n", "fun (n) => n % 5", "twice", "adder(2)", "fun (n) => 0"],
        &["math.abs", "math.floor", "C0(1, 2).a", "C1(3, 4).a"],
        &["fun (n) => Tagged(n).value", "fun (n) => n + Blank().count", "fun (n) => C2(n, 1).x", "twice"],
        &["fun (n) => 1", "fun (n) => 2", "fun (n) => 3", "fun (n) => 4", "fun (n) => 5", "fun (n) => [n][0]"],
        &["fun () => 1", "C0", "fun (n) { throw n; }", "fun (n) => nil"],
    ],
};

#[rustfmt::skip]
const RANGE: Kind = Kind {
    name: "range",
    leaves: &["range(3)", "range(4, 0, -1)"],
    patterns: &[
        "range($index + 2)", "range($whole, $whole)", "range($whole, $whole, -1)",
        "range($whole, $whole, $whole)", "range($index, 9, 3)", "range(5, $index, -2)",
        "range($number, $number, $number)", "range(0, 1, 0.25)",
    ],
    families: &[
        &["range(3)", "range(1, 5)"],
        &["range(0)", "range(3, -3, -2)", "range(-0, 2)", "range(0, -2, -1)"],
        &["range(0.5, 2, 0.5)", "range(2147483646, 2147483650)", "range(0, 1 / 0)"],
        &["[1, 2]", "#{1: 2}"],
    ],
};

#[rustfmt::skip]
const TREE: Kind = Kind {
    name: "tree",
    leaves: &["Leaf(1)", "Branch(Leaf(2), Leaf(3))"],
    patterns: &["Leaf($number)", "Branch($tree, $tree)", "Wrapper($tree)"],
    families: &[
        &["Branch(Leaf(1), Leaf(2))"],
        &["Leaf(0.5)", "Wrapper(Wrapper(Leaf(4)))", "Branch(Wrapper(Leaf(1)), Branch(Leaf(2), Leaf(3)))"],
    ],
};

#[rustfmt::skip]
const ANY: Kind = Kind {
    name: "any",
    leaves: &["nil", "true", "1", "\"a\""],
    patterns: &["$number", "$whole", "$text", "$text", "$truth", "$object", "$list", "$map[$any]"],
    families: &[
        &["1", "2"],
        &["nil", "true", "false"],
        &["\"a\"", "\"key\"", "\"k\" + \"ey\"", "\"long \".repeat(60)"],
        &["0", "-0", "0 / 0", "0.5"],
        &["C0(1, 2)", "[1]", "twice", "C0", "range(2)", "C0(1, 2).a"],
    ],
};

#[rustfmt::skip]
pub const STATEMENTS: &[&str] = &[
    "seen.push($number);", "seen.push($number);", "seen.push($whole);", "seen.push($whole);",
    "seen.push($text);", "seen.push($truth);", "seen.push(1 / $whole);", "print $any;",
    "$=number = $number;", "$=number += $number;", "$=number *= $number;", "$=whole += $whole;",
    "$=whole = $whole;", "$=whole = ($whole * 31 + $whole) % 1000003;", "$=object = $object;",
    "$=text = $text.slice(0, 30);", "$=text += $text[0];", "$=list = $list;", "$=map = $map;",
    "$=any = $any;", "$=truth = $truth;",
    "$object.x = $number;", "$object.y += $number;", "$object.z = $any;", "$list[$index] = $number;",
    "$list[$index] += 1;", "$map[$text] = $number;", "$map[$any] = $number;", "$map.remove($text);",
    "octets[$index] = $whole % 256;", "octets[$index] = $index + 3;",
    "{ var $x = $list; $x.push($number); $x.push(1); seen.push($x.pop() - $x.pop()); }",
    "{ var $x = []; $x.push($any); if ($truth) $x.push($any); seen.push($x[-1]); }",
    "{ var $x = $map; var $y = $text; $x[$y] = $x.get($y, 0) + 1; seen.push($x[$y]); }",
    "{ var $x = $list; $x.sort(fun ($y, $z) => $y > $z); seen.push($x[0]); }",
    "{ var $x = $number; $x:number$block seen.push($x); }",
    "{ var $x = $whole; $x:whole$block seen.push($x); }",
    "{ var $x = $object; $x:object$block seen.push($x.x); }",
    "{ var $x = $class($number, 1); var $y = $x; $y:object$block if ($truth) kept = $x; seen.push($x.x); }",
    "{ var $x = $class(1, 2); var $y = $class($x, 3); $x.y = $y; $block seen.push($y.x.y == $y); }",
    "{ var $x = [$number, 2, 3]; $x:list$block seen.push($x[$index]); }",
    "{ var $x = $map; $x:map$block seen.push($x.len()); }",
    "{ var $x = $number; $x:number var $y = fun ($z) => $x += $z; $y:function$block seen.push($y(1)); }",
    "{ fun $x($y) { $y:number$body return $number; } seen.push($x($number)); }",
    "if ($truth) { $block }", "if ($truth) { $block } else { $block }",
    "if ($truth) break;", "if ($truth) continue;", "if ($truth) return $number;",
    "if ($whole % 5 == 0) throw $any;",
    "for (var $x = 0; $x < 3; $x += 1) { var $y = $x; $y:index$loop }",
    "for (var $x = 2; $x >= -2; $x -= 2) { var $y = $x; $y:whole$loop }",
    "{ var $x = $list; for (var $y = $index; $y < $x.len(); $y += 1) { seen.push($x[$y]); if ($truth) $x.pop(); } }",
    "{ var $x = $list; for (var $y = 0; $y <= $x.len() - $index; $y += 2) seen.push($x[$y]); }",
    "{ var $x = $list; for (var $y in range($x.len())) { seen.push($x[$y]); if ($truth) $x.pop(); } }",
    "{ var $x = $list; var $y = 0; var $z = $x.len() - 1; while ($y < $z) { [$x[$y], $x[$z]] = [$x[$z], $x[$y]]; $y += 1; $z -= 1; } }",
    "{ var $x = bits.bor($whole, 3); for (var $y = $x - 3; $y <= $x; $y += 2) seen.push(($y + 1) * $y % 7); }",
    "{ var $x = bits.sar($whole, 0); for (var $y = $x + 2; !($y < $x); $y -= 1) seen.push(bits.shr($y - 1, 1)); }",
    "for (var $y, $x in $range) { if ($y > 3) break; seen.push($x); $x:number$loop }",
    "for (var $y, $x in $list) { if ($y > 3) break; $x:number$loop }",
    "for (var $y, $x in $text) { if ($y > 3) break; $x:text$loop }",
    "for (var $x, $y in $map) { seen.push($y); $x:any$loop }",
    "try { $block } catch ($x) { seen.push(told($x)); }",
    "try { $block } catch ($x : Error) { seen.push(told($x)); }",
    "try { $block } catch ($x : $class) { seen.push($x.x); } catch ($y) { $block }",
    "[$=number, $=number] = [$number, $number];", "[$object.x, $list[$index]] = [$number, $number];",
    "[$=number, ...$=any] = $list;", "[$=number, $=number, $=number] = $list;",
    "{ var [$x, $y, ...$z] = $list; $x:number$y:number$block seen.push([$x, $y, $z]); }",
    "for (var [$x, [$y]] in [[$number, [$any]], [1, [2]]]) { seen.push($y); $x:number$loop }",
    "try { $block } finally { seen.push($number); }",
    "try { $block } catch ($x) { $block } finally { $block }",
    "for (var $x in Fiber(fun () { for (var $y in range(3)) { $fiber yield($y); } })) seen.push($x);",
    "seen.push(ticker.resume($number));",
    "$number;", "$whole;", "$range;", "$text;", "bits.bor($whole % $whole, 1);",
    "{ var $x = $list.slice(); $x.insert($index, $any); seen.push($x.remove(0)); $x.reverse(); seen.push($x); }",
    "{ var $x = $list; $x.insert(0, $number); seen.push($x[0] + $x.len()); $x.remove(0); seen.push($x[0]); }",
    "{ var $x = Bytes(); for (var $y in range(20)) $x.push($whole % 257); seen.push($x); }",
    "{ var $x = List.filled(70, $any); $x.clear(); seen.push($x); }", "seen.push(huge.split($text).len());",
    "{ var $x = #{}; for (var $y in range(9)) $x[`${$y}${$text}`] = $any; seen.push($x); }",
    "{ var $x = packed(32, 0); for (var $y in range($whole % 30)) $x.remove($y + 1); for (var $y in $x) kept = C0($y, 1); }",
    "for (var $y, $x in $text + wide) if ($y % 16 == 0) seen.push($x);",
    "{ math.seed($index); seen.push(math.random()); }",
    "{ var $x = Fiber(fun () { while (true) seen.push(relay($number)); }); $x.resume(); $x.resume($any); $x.resume(1); }",
    "seen.push(pump.resume($number));",
    "for (var $x in stepped(counting($index + 4), $number)) { $x:number$loop }",
    "for (var $x, $y in odd(stepped(counting(9), 3))) seen.push($x + $y);",
    "for (var $x in Fiber(fun () { for (var $y in range(7)) { $y:whole if ($truth) yield($number); } })) seen.push($x);",
    "for (var $x in Fiber(fun () { for (var $y in range(5)) { var $z = $any; yield($text); yield([$z, $y]); } return $any; })) seen.push($x);",
    "{ var $x = Fiber(fun ($y) { while ($y != 5) { var $z = Tagged($y); $y = yield($number) + relay($z.value); } return $number; }); for (var $y in range(12)) if (!$x.done()) seen.push($x.resume($y % 7)); }",
    "{ var $x; $x = Fiber(fun () { for (var $y in range(6)) yield($y == $index + 2 ? $x.resume() : $x.done()); }); for (var $y in $x) seen.push($y); }",
    "for (var $x in ring) seen.push($x.resume($number));", "seen.push(keeper.resume($any));", "seen.push(keeper.resume([$number]));",
    "{ var $x = packed(14, $index); for (var $y in range(5)) { $x[$any] = $y; $x.remove($whole); seen.push($x.has($y)); } seen.push($x); }",
    "for (var $x in crowd) seen.push(fields(stamped(classOf($x)($any))));", "seen.push(fields(stamped($object)).len());",
    "{ var $x = $list; $x = $x.slice($index); $x.extend($x); $x.extend($truth ? $text : [$any]); seen.push($x); }",
    "spill($any);", "spill([$number]);", "wall[$whole % 64] = $object;", "kept = $object;",
    "{ var $x = $map; for (var $y, $z in $x) { $y:any spill([$z]); $x[$y] = $any; seen.push($y); } }",
    "{ var $x = $map; for (var $y in $x) { $y:any$loop $x[$y] = $number; } seen.push($x); }",
    "{ var $x = $map; for (var $y in $x) { if ($truth) $x.remove($y); $y:any$loop } seen.push($x); }",
    "{ var $x = packed(8, $index + 1); for (var $y in $x) { spill([$y]); $x[$y] = $any; } seen.push($x); }",
    "{ var $x = packed(4, 1); for (var $y in $x) if ($y == 2) { $x[$any] = 1; break; } seen.push($x); }",
    "{ var $x = $list; spill([1]); $x.push($any); spill($x); seen.push($x.len()); $x.pop(); }",
    "{ var $x = $number; var $y = $number; var $z = $x; if ($y > $z) $z = $y; seen.push([1 / $z, 1 / ($x < $y ? $x : $y), 1 / ($x > $y ? $y : $x)]); }",
    "{ var $x = $whole % 9; for (var $y in $list) { if ($y > $bound) $x += 2147483647; else $x -= 1; } seen.push(octets[$x % 3]); }",
    "{ var $x = $any; var $y = $whole % 3; if ($truth) { $x = $y; $y += 1; } seen.push([$x, $list[$y % 3]]); }",
    "{ var $x = [$whole, $whole, $number]; var $y = $x.slice()[$index]; seen.push(bits.bxor($x.slice()[$index], 5) + $y); }",
    "{ var $x = [1, 2, $index].slice(); var $y = 0; for (var $z in range(4)) $y = $x[$y]; seen.push($y); }",
    "seen.push(crowded($number, $whole, $object, $function));", "seen.push(deep.resume($any));",
    "for (var $x in crowd.slice($index + 4, 9)) seen.push([$x.value, shown($x)]);",
    "{ var $x = Tagged($number); try { insist($truth, [$x, $any]); } catch ($y) { seen.push([$x.value, $y[0] == $x]); } }",
    "for (var $x in callbacks) seen.push(apply($x, $number));",
    "for (var $x in [$function, $function, $function]) seen.push(total($x, $list));",
];

/// What a loop does once, midway, to outdate its machine code.
#[rustfmt::skip]
pub const CHANGES: &[&str] = &[
    "$=number = $any;", "$=number = 0.5;", "$=number = -0;", "$=whole = 2147483640;",
    "$=whole = 9007199254740980;", "$=object = widened($object, 1);", "$=text = \"é\";",
    "$=function = fun (n) => n * n;", "$=function = math.floor;", "swapFunction();", "swapClass();",
    "swapConstant();", "swapLibrary();", "widened($object, 2);", "shadowed($object);", "$list.clear();",
    "$map.clear();", "gc.collect();", "seen.push(WeakRef(seen).get() == seen);",
];

/// What every program starts with, after its classes.
pub const PRELUDE: &str = r#"fun twice(n) { return n * 2; }
fun adder(n) { return fun (m) => n + m; }
fun down(n, depth) { if (!(depth > -3 and depth < 9)) return n; return down(n + 1, depth - 1) - depth; }
fun told(e) { return isInstance(e, Error) ? [e.message, e.trace] : e; }
fun widened(it, way) { if (way > 0) it.p = 1; if (way > 1) it.q = 2; it.r = 3; return it; }
fun shadowed(it) { it.a = fun (n) => n + 100; return it; }
fun stranger(n) { class Stranger < C0 { a(m) { return m + n; } } return Stranger(n, n); }
fun swapFunction() { twice = fun (n) => n * 3; }
fun swapClass() { C1 = C2; }
fun swapConstant() { fixed = 0.25; }
fun swapLibrary() { range = fun (n) => [n]; }
class Tagged { init(value) { this.value = value; this.tag = 777; this.mark = nil; } }
class Blank { init() { this.count = 0; this.isNew = true; } }
class Leaf { init(n) { this.n = n; this.size = 1; } weigh(f) { return f(this.n); } }
class Branch { init(a, b) { this.a = a; this.b = b; } weigh(f) { return this.a.weigh(f) - this.b.weigh(f); } }
class Wrapper { init(a) { this.a = a; } toString() { return `<${this.a}>`; } weigh(f) { return this.a.weigh(fun (n) => f(n) + Blank().count); } }
fun scaled(n, by = 2, plus = n > 5 ? by : 0) { return n * by + plus; }
class Span { init(low, high = 9) { this.low = low; this.high = high; } width(extra = this.low) { return this.high - this.low + extra; } }
class Wide < Span { width(extra = super.width()) { return super.width(extra) * 2; } }
// Each meets both numbers and strings.
fun before(a, b) { return a < b; }
fun plus(a, b) { return a + b; }
// These meet too many shapes to tell apart, so they use the lookup cache.
fun kin(n) { class Kin < Tagged { toString() { return `${n}${this.tag}`; } } return Kin(n); }
var crowd = List.from(range(11)).map(kin).concat([Tagged(1)]);
fun stamped(it) { it.stamp = 1; return it; }
fun shown(it) { return `<${it}>`; }
fun apply(f, n) { return f(n); }
fun total(f, items) { var sum = 0; for (var item in items) sum += f(item); return sum; }
fun ping(f, n, depth) { return depth > 0 and depth < 6 ? pong(f, n + 1, depth - 1) + 1 : f(n); }
fun pong(f, n, depth) { return ping(fun (m) => f(m) * 2, Tagged(n).value, depth); }
var callbacks = [twice, fun (n) => -n, fun (n) => 1, fun (n) => Tagged(n).value, fun (n) => 2, fun (n) => C1(n, 1).x];
// A map whose table is exactly full, and has holes at its start.
fun packed(size, holes) {
  var map = #{};
  for (var key in range(size)) map[key] = key;
  for (var key in range(size)) if (key < holes) map.remove(key);
  return map;
}
// Stores in an old list, so that the barrier's buffer fills just before whatever comes next.
var wall = List.filled(512, nil);
var spilt = 0;
fun spill(it) { wall[spilt] = it; wall[spilt + 1] = it; wall[spilt + 2] = it; spilt = (spilt + 4) % 512; }
var ticker = Fiber(fun (n) { var sum = 0; while (true) { sum += 1; n = yield([sum, n]); } });
// These go on in the middle of a loop, after a throw or a yield from a deeper call.
fun relay(n) { var sum = 0; for (var i in range(2)) sum += (yield(n + i) or 0) * i; return sum; }
var pump = Fiber(fun (n) { while (true) { try { n = relay(n) + 1; } catch { n = 0; } } });
// These make no calls, so whatever resumes them may inline them.
fun counting(count) { return Fiber(fun () { for (var i in range(count)) yield(i); }); }
fun stepped(source, by) { return Fiber(fun () { for (var n in source) yield(n * by); }); }
fun odd(source) { return Fiber(fun () { for (var n in source) if (n % 2 == 1) yield(n); }); }
var ring = [1, 2, 3].map(fun (step) => Fiber(fun (n) { while (true) n = yield(step == 3 ? [n] : n + step); }));
var keeper = Fiber(fun (it) {
  var older; var oldest;
  while (true) {
    var next = yield([oldest, older]);
    var held = it;
    it = nil;
    oldest = `${older}`.len() > 9 ? nil : older;
    older = held;
    it = next == nil ? held : next;
  }
});
fun guarded(f, n) {
  for (var i = 0; i < 3; i += 1) { try { n += apply(i == 1 ? refuse : f, n); } catch (e) { n -= i; } }
  return n;
}
fun insist(truth, it) { if (!truth) throw it; }
// It waits at the head of a loop, under frames that only return.
fun descend(depth, it) { if (depth == 0) return yield(it); return descend(depth - 1, it); }
var deep = Fiber(fun (it) { while (true) [it, 2].forEach(fun (item) { descend(3, item); }); });
// More values are live than there are registers, and they change places on each pass.
fun crowded(n, whole, it, f) {
  var [a, b, c, d, e, g, h] = [n, n + 1, n * 2, n - 3, n / 4, n * n, -n];
  var [j, k, l, m, o, p, q] = [whole % 7, whole % 11 + 1, 3, 5, [n], it, [it]];
  for (var i in range(3)) {
    [a, b, c, d, e, g, h] = [b, c + a, d, e * g, g, h, a + p.x];
    [j, k, l, m] = [bits.shl(k, l % 8) % (m + 1), l + j, m % (k + 1), j];
    if (j == 2) a = f(b) + o[0];
    [o, q] = [[q.len()], o];
  }
  return [a, b, c, d, e, g, h, j, k, l, m, o, q];
}
fun refuse(n) { throw n; }
fun pick(n) { return n == 0 ? 5 : n == 1 ? 0.5 : n == 2 ? -1 : n == 3 ? 7 : n == 12 ? 1 : n; }
var wide = "a".repeat(20) + "é" + "b".repeat(45) + "😀cde";
var letters = Regex("[a-z]+");
var huge = "key a b hello ".repeat(40);
"#;

/// The ways to write `init`, which give different shapes.
pub const INITIALIZERS: &[&str] = &[
    "this.x = x; this.y = y; this.f = math.abs;",
    "this.x = x; this.tag = 777; this.y = y;",
    "this.w = nil; this.y = y; this.x = x; this.v = 0.5;",
    "this.y = y; this.f = twice; this.x = x;",
    "this.w = 0; this.x = x; this.y = y; this.f = fun (n) => n + this.x;",
    "if (x == 1) this.w = x; this.f = twice; this.x = x; this.y = y;",
];
