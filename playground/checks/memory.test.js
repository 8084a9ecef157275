// An instance's memory never shrinks, so its size at the end is its peak, holes and all.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { serve } from "../site/machine.js";

const LIMIT = 64 << 20;
const module = await WebAssembly.compile(
  readFileSync(new URL("../../target/playground/site/cheney.wasm", import.meta.url)),
);

const BLOCK = "List.filled(100000, 0)";
const FILL_AND_DROP = "for (var i in range(300000)) all = [all]; all = nil;";

// Refusing early would keep memory low too. So each has the turns that it must get through first:
// about nine tenths of what x86-64 Linux manages with the collector that manages fewest.
const HEAPS = [
  ["a chain", "", "all = [all];", 570_000],
  ["one list", "all = [];", "all.push(i);", 1_800_000],
  ["large lists", "all = [];", `all.push(${BLOCK});`, 33],
  ["large lists, after a chain", `${FILL_AND_DROP} all = [];`, `all.push(${BLOCK});`, 33],
  ["a chain with large links", "", `all = [all, i % 20000 == 0 and ${BLOCK}];`, 310_000],
  ["a map of strings", "all = #{};", "all[`key ${i}`] = i;", 380_000],
  ["fibers", "all = [];", "all.push(Fiber(fun () => yield())); all[-1].resume();", 230_000],
  ["a string that doubles", 'all = "x";', "all += all;", 23],
  ["a string that creeps", 'all = ""; var more = "x".repeat(300000);', "all += more;", 34],
  ["joined strings", 'all = "xyz";', 'all = [all, all, all].join("");', 12],
];
// What lies outside the heap can't use its holes, so these get a third.
const OTHERS = [
  ["classes", "", "class Link { method() {} } all = [all, Link];", 23_000],
  ["frames", "fun down() { if (turn(i += 1)) down(); }", "down();", 240_000],
];

for (const [name, start, body, least] of [...HEAPS, ...OTHERS]) {
  const source = `
    var all; var i = 0;
    fun turn(count) { if (count == ${least}) print "enough"; return true; }
    ${start}
    for (; turn(i); i += 1) { ${body} }`;
  for (const gc of ["generational", "semispace", "incremental"]) {
    test(`filling the ${gc} heap with ${name} stays within 1.25 times the limit`, async () => {
      const options = { gc, "max-memory": LIMIT, "max-depth": 100_000_000 };
      let output = "";
      const request = { task: "run", name, source, options };
      const { problems, memory } = await serve(module, request, (_, text) => (output += text));
      assert.match(problems[0].message, /^Out of memory.*limit/);
      assert.equal(output, "enough\n");
      assert.ok(memory <= 1.25 * LIMIT, `${(memory / LIMIT).toFixed(2)} times the limit`);
    });
  }
}
