// Running programs.
import assert from "node:assert/strict";
import { test } from "node:test";
import { frame, open, page, press, textsOf, until, visit } from "../browser.js";

const MARKUP = "</script><img src=x onerror=alert(1)>";

test("each example runs", async () => {
  await visit();
  const count = await page.locator("#examples option").count();
  assert.ok(count > 5);
  for (let index = 1; index < count; index++) {
    await page.selectOption("#examples", { index });
    assert.match(await press("#run"), /^Finished/);
  }
  assert.match(await page.textContent("#output"), /\d \d \d/);
});

test("typing is highlighted, and a compile error is marked where it is", async () => {
  await open("");
  await page.click(".cm-content");
  await page.keyboard.insertText('var a = `😀 ${1}`; // note\nprint "😀" oops;');
  await page.waitForSelector(".cm-lintRange-error");
  assert.deepEqual(await textsOf(".cm-lintRange-error"), ["oops"]);
  assert.deepEqual(await textsOf(".tok-keyword"), ["var", "print"]);
  assert.deepEqual(await textsOf(".tok-number"), ["1"]);
  assert.deepEqual(await textsOf(".tok-comment"), ["// note"]);
  assert.match(await press("#run"), /^Failed/);
  assert.match(await page.textContent("#output"), /^\[line 2\] Error at 'oops'/);
});

test("a runtime error follows the output, and is marked on its line", async () => {
  await open("print 1;\nprint nil.field;");
  await page.focus(".cm-content");
  await page.keyboard.press("ControlOrMeta+Enter");
  await page.waitForSelector(".cm-line:nth-child(2) .cm-lintRange-error");
  assert.equal(await page.textContent(".cm-lintRange-error"), "field");
  assert.match(await page.textContent("#output"), /^1\nCan't read.*\n\[line 2\] in script/);
});

test("Stop ends an endless loop, even one that floods the output, and the next run works", async () => {
  for (const [body, last] of [
    ["{}", "begun"],
    ["print 1;", "too much to show"],
  ]) {
    await open(`print "begun"; while (true) ${body}`);
    await page.click("#run");
    await page.locator("#output", { hasText: last }).waitFor();
    assert.equal(await press("#stop"), "Stopped.");
  }
  await page.selectOption("#examples", "Shared structure");
  await press("#run");
  assert.equal(await page.textContent("#output"), "true\n");
});

test("Stop leaves the last lines in view, whether the program was still printing or had gone quiet", async () => {
  const isAtEnd = (pane) => pane.scrollHeight - pane.scrollTop - pane.clientHeight < 2;
  for (const [program, end] of [
    // Stop may come between a number and its line's end.
    ["for (var i = 0; true; i += 1) print i;", /\n\d{5,}\n?$/],
    ['for (var i in range(30000)) print i; print "last"; while (true) {}', /\n29999\nlast\n$/],
  ]) {
    await open(program);
    await page.click("#run");
    await until(`${end}.test(document.querySelector("#output .tail")?.textContent)`);
    assert.equal(await press("#stop"), "Stopped.");
    assert.match(await page.textContent("#output"), end);
    assert.ok(await page.locator("#output").evaluate(isAtEnd));
  }
});

test("long output keeps its end", async () => {
  await open("for (var i in range(50000)) print i;");
  await press("#run");
  assert.match(await page.textContent("#output"), /^0\n1\n[^]*will follow.\n\d{5}\n[^]*\n49999\n$/);
});

test("running out of memory or of stack is an error of the program", async () => {
  for (const [program, message] of [
    ["var all = []; while (true) all.push(List.filled(1000000, 0));", /^Out of memory/],
    ["fun again() { again(); } again();", /^Stack overflow/],
  ]) {
    await open(program);
    assert.match(await press("#run"), /^Failed/);
    assert.match(await page.textContent("#output"), message);
  }
});

test("a script's markup stays text", async () => {
  await open(`var text = "${MARKUP}"; print text; throw text;`);
  for (const [button, pane] of [
    ["#run", page.locator("#output")],
    ["#disassemble", page.locator("#bytecode")],
    ["#trace", frame().locator("#note:visible")],
  ]) {
    await press(button);
    assert.ok((await pane.innerText()).includes(MARKUP), button);
    assert.equal(await page.locator("img[src=x]").count(), 0);
  }
  assert.equal(await frame().locator("img").count(), 0);
});
