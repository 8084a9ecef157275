// Breakpoints, steps, pauses and errors.

import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";

import { session } from "./editor.js";

const SQUARES = `fun square(n) {
  var result = n * n;
  return result;
}
var total = 0;

for (var i in range(5))
  total += square(i);
print total;
`;

session("the client's own scenario hits a breakpoint", async (editor) => {
  editor.write("main.lox", SQUARES);
  const path = editor.path("main.lox");
  await editor.hitBreakpoint({ program: path }, { path, line: 3 });
  assert.equal(await editor.evaluate("result"), "0");
});

session("it stops on entry, and steps over, in and out", async (editor) => {
  await editor.load(SQUARES, { stopOnEntry: true });
  const lines = [(await editor.until("entry", "configurationDone")).frame.line];
  for (const step of ["next", "next", "next", "stepIn", "next", "stepOut", "next", "next", "next"]) {
    lines.push((await editor.until("step", step)).frame.line);
  }
  assert.deepEqual(lines, [1, 5, 7, 8, 2, 3, 8, 7, 8, 7]);
  assert.equal(await editor.untilEnd(), 0);
  assert.equal(editor.printed.stdout, "30\n");
});

session("a breakpoint moves to a statement, or says why it can't", async (editor) => {
  await editor.load(SQUARES);
  const wanted = [{ line: 6 }, { line: 99 }, { line: 2, hitCondition: "often" }, { line: -(2 ** 40) }];
  const [moved, ...others] = await editor.breakAt(wanted);
  assert.deepEqual([moved.verified, moved.line], [true, 7]);
  assert.deepEqual(
    others.map(({ verified }) => verified),
    [false, false, true],
  );
  assert.match(others[1].message, /hit count/);
  const [elsewhere] = await editor.breakAt([{ line: 1 }], "other.lox");
  assert.match(elsewhere.message, /does not import/);
  await editor.breakAt([]);
  assert.equal(await editor.untilEnd("configurationDone"), 0);
});

session("conditions, hit counts, messages and names choose the stops", async (editor) => {
  await editor.load(SQUARES);
  const [conditional] = await editor.breakAt([
    { line: 3, condition: "result == 4" },
    { line: 8, hitCondition: "4", logMessage: "{i} adds to {total}" },
  ]);
  await editor.setFunctionBreakpointsRequest({ breakpoints: [{ name: "square", condition: "n > 3" }] });
  const first = await editor.until("breakpoint", "configurationDone");
  assert.deepEqual([first.hitBreakpointIds, await editor.evaluate("n")], [[conditional.id], "2"]);
  assert.equal((await editor.until("breakpoint")).frame.line, 2);
  await editor.untilEnd();
  assert.equal(editor.printed.console, "3 adds to 5\n4 adds to 14\n");
});

session("it stops in an import, which the editor may know through a link", async (editor) => {
  editor.write("lib/twice.lox", "fun twice(x) {\n  return 2 * x;\n}");
  symlinkSync(editor.path("lib"), editor.path("link"));
  await editor.load('import "lib/twice.lox" as lib;\nprint lib.twice(4);', { program: "main.lox" });
  await editor.breakAt([{ line: 2 }], "link/twice.lox");
  await editor.until("breakpoint", "configurationDone");
  const frames = (await editor.frames(1)).map(({ name, source, line }) => [name, source.path, line]);
  assert.deepEqual(frames, [
    ["twice", editor.path("lib/twice.lox"), 2],
    ["script", editor.path("main.lox"), 2],
  ]);
});

session("a running program can be paused, and be given a breakpoint", async (editor) => {
  await editor.load('var spins = 0;\nprint "started";\nwhile (true) {\n  spins += 1;\n}');
  await Promise.all([editor.next("output"), editor.configurationDoneRequest()]);
  assert.deepEqual((await editor.threadsRequest()).body.threads, [{ id: 1, name: "main" }]);
  await assert.rejects(editor.evaluate("spins"), /not stopped/);
  await editor.until("pause", "pause");
  await editor.continueRequest({ threadId: 1 });
  const [stop] = await Promise.all([editor.next("stopped"), editor.breakAt([{ line: 4 }])]);
  assert.equal(stop.reason, "breakpoint");
});

const FAILING = `fun check(size) {
  if (size > 1) throw Error("too big");
}
try { check(2); } catch {}
try { check(3); } finally { print "cleaned"; }`;

session("an uncaught error stops where it is thrown", async (editor) => {
  await editor.load(FAILING);
  const { frame, text } = await editor.until("exception", "configurationDone");
  assert.deepEqual([frame.line, frame.column, text, editor.printed.stdout], [2, 17, "too big", ""]);
  const { body } = await editor.exceptionInfoRequest({ threadId: 1 });
  assert.deepEqual([body.description, body.breakMode], ["too big", "unhandled"]);
  const { Locals, Thrown } = await editor.scopes(frame);
  assert.deepEqual(await editor.values(Locals), ["size = 3"]);
  assert.equal((await editor.expand(Thrown)).message.value, '"too big"');
  assert.equal(await editor.untilEnd(), 70);
  assert.equal(editor.printed.stdout, "cleaned\n");
  assert.match(editor.printed.stderr, /^error: too big\n/);
});

session("the filters choose all errors, or none", async (editor) => {
  await editor.load(FAILING);
  await editor.setExceptionBreakpointsRequest({ filters: ["all"] });
  await editor.until("exception", "configurationDone");
  assert.equal(await editor.evaluate("size"), "2");
  await editor.setExceptionBreakpointsRequest({ filters: [] });
  assert.equal(await editor.untilEnd(), 70);
});
