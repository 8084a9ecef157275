// Frames, fibers, variables and evaluation.

import assert from "node:assert/strict";

import { session } from "./editor.js";

const DATA = `class Point { init(x) { this.x = x; this.tags = #{"big": [x]}; } }
var squares = [];
for (var n in range(500)) squares.push(n * n);
fun counter(count) {
  return fun (point) {
    count += 1;
    print [count, point.x, point.tags, squares[301]];
  };
}
counter(10)(Point(7));`;

async function stopInClosure(editor) {
  await editor.load(DATA);
  await editor.breakAt([{ line: 7 }]);
  return (await editor.until("breakpoint", "configurationDone")).frame;
}

session("locals, captures and globals expand", async (editor) => {
  const { Locals, Captures, Globals } = await editor.scopes(await stopInClosure(editor));
  assert.deepEqual(await editor.values(Captures), ["count = 11"]);
  const { point } = await editor.expand(Locals);
  assert.deepEqual([point.type, point.value], ["instance", 'Point {x: 7, tags: #{"big": [7]}}']);
  const { x, tags } = await editor.expand(point);
  assert.equal(x.variablesReference, 0);
  assert.deepEqual(await editor.values((await editor.expand(tags))['["big"]']), ["[0] = 7"]);

  const { squares, ...others } = await editor.expand(Globals);
  assert.deepEqual([Object.keys(others), squares.indexedVariables], [["Point", "counter"], 500]);
  const page = { filter: "indexed", start: 498, count: 100 };
  assert.deepEqual(await editor.values(squares, page), ["[498] = 248004", "[499] = 249001"]);
  assert.deepEqual(await editor.values(squares, { filter: "named" }), []);
});

session("variables, fields, entries and items can be set", async (editor) => {
  const { Locals, Captures, Globals } = await editor.scopes(await stopInClosure(editor));
  const set = async (parent, name, value) => {
    await editor.expand(parent);
    const { variablesReference } = parent;
    return (await editor.setVariableRequest({ variablesReference, name, value })).body.value;
  };
  const { point } = await editor.expand(Locals);
  assert.equal(await set(Captures, "count", "count * 2"), "22");
  await set(point, "x", '"seven"');
  await set((await editor.expand(point)).tags, '["big"]', "nil");
  await set((await editor.expand(Globals)).squares, "[301]", "-1");
  await assert.rejects(set(point, "x", "nothing"), /Undefined variable/);
  await editor.untilEnd();
  assert.equal(editor.printed.stdout, '[22, "seven", #{"big": nil}, -1]\n');
});

session("an evaluation is in its frame, and its result expands", async (editor) => {
  const frame = await stopInClosure(editor);
  const { body } = await editor.evaluateRequest({ expression: "[point.x, count]", frameId: frame.id });
  assert.deepEqual(await editor.values(body), ["[0] = 7", "[1] = 11"]);
  await assert.rejects(editor.evaluate("point", (await editor.frames(1))[1]), /Undefined variable 'point'/);
  await assert.rejects(editor.evaluate("1 +"), /Expect expression/);
  await editor.evaluate('print "aside"');
  assert.equal(editor.printed.stdout, "aside\n");

  await editor.until("step", "next");
  await assert.rejects(editor.expand(body), /at this stop/);
  await assert.rejects(editor.scopes(frame), /at this stop/);
});

session("each fiber is a thread, with frames of its own", async (editor) => {
  await editor.load(`fun produce(seed) { yield(seed); }
var waiting = Fiber(produce);
waiting.resume(5);
Fiber(fun () {
  print 1;
}).resume();`);
  await editor.breakAt([{ line: 5 }]);
  const { threadId } = await editor.until("breakpoint", "configurationDone");
  const { threads } = (await editor.threadsRequest()).body;
  assert.deepEqual(threads, [
    { id: 1, name: "main" },
    { id: threadId, name: "fiber 2, running in <fn>" },
    { id: 3, name: "fiber 3, waiting in produce" },
  ]);
  assert.deepEqual(
    (await editor.frames(1)).map(({ name, line }) => [name, line]),
    [["script", 6]],
  );
  assert.equal(await editor.evaluate("seed", (await editor.frames(3))[0]), "5");
  await assert.rejects(editor.frames(9), /no fiber 9/);
});

session("a stack that has overflowed comes in pages", async (editor) => {
  await editor.load("fun down(n) { down(n + 1); }\ndown(0);", { options: ["--max-depth", "300"] });
  await editor.until("exception", "configurationDone");
  const { body } = await editor.stackTraceRequest({ threadId: 1, startFrame: 298, levels: 20 });
  assert.deepEqual([body.totalFrames, body.stackFrames.map(({ name }) => name)], [300, ["down", "script"]]);
  assert.equal(await editor.evaluate("n", body.stackFrames[0]), "0");
});
