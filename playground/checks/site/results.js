// The results, and how they are tied to the source.
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import {
  append,
  expectStep,
  frame,
  isFirefox,
  open,
  page,
  press,
  showTrace,
  textsOf,
  visit,
} from "../browser.js";

test("one click shows the bytecode, and runs nothing", async () => {
  await open("print 12345; while (true) {}");
  await press("#disassemble");
  assert.match(await page.innerText("#bytecode"), /12345[^]*print/);
});

test("another steps through the collections, with the chosen collector and heap", async () => {
  await visit();
  await showTrace();
  await frame().locator("#next").click();
  assert.match(await frame().locator("#sentence").textContent(), /^Forward the root left/);

  await page.selectOption("#examples", "Young and old");
  await press("#trace");
  await frame().locator("#source h2", { hasText: "Nursery" }).waitFor();
  await page.selectOption("#gc", "semispace");
  await frame().locator("#settings", { hasText: "semispace" }).waitFor();
  await page.selectOption("#heap", { label: "Heap of 64 KiB" });
  await frame()
    .locator("#totals", { hasText: /^1 collection$/ })
    .waitFor();
});

test("results are marked as old while the program or the settings differ", async () => {
  await open("print 111;");
  await press("#disassemble");
  await page.selectOption("#gc", "generational");
  assert.equal(await page.isVisible("#notice"), false);
  await append("print 222;");
  assert.match(await page.innerText("#notice"), /^The program has changed/);
  await page.keyboard.press("ControlOrMeta+z");
  assert.equal(await page.isVisible("#notice"), false);
  await append("print 333;");
  await press("#again");
  assert.match(await page.textContent("#bytecode"), /333/);
  assert.equal(await page.isVisible("#notice"), false);

  await press("#run");
  await page.selectOption("#gc", "semispace");
  assert.match(await page.innerText("#notice"), /^The settings have changed/);
});

test("a change of collector starts a trace again, even one that is still running", async () => {
  await open("var list = [1];");
  await page.evaluate(() => {
    document.getElementById("trace").click();
    Object.assign(document.getElementById("gc"), { value: "incremental" }).dispatchEvent(new Event("change"));
  });
  await expectStep(1);
  assert.match(await frame().locator("#settings").textContent(), /^incremental/);
});

test("the order of copying changes the layout, as the example of a tree says", async () => {
  await visit();
  await page.selectOption("#examples", "A tree");
  await showTrace();
  await page.selectOption("#order", "Depth-first");
  await frame().locator("#settings", { hasText: "depth-first" }).waitFor();
  await frame().locator("#last").click();
  await frame().locator("#sentence", { hasText: "Finish" }).waitFor();
  const names = await frame().locator("#destination .object .slot:first-child .value").allTextContents();
  assert.match("abdecfg", new RegExp(names.join("").replaceAll('"', "")));
  assert.ok(names.length >= 3);
});

test("a trace has the program's output and error beside it, and can be downloaded", async () => {
  await open('print "begun";\nprint nil.field;');
  await showTrace();
  assert.ok(await page.isVisible("#output"));
  assert.match(await page.textContent("#output"), /^begun\nCan't read/);

  const expected = await page.getAttribute("iframe", "srcdoc");
  // Playwright is not told of Firefox's downloads.
  if (isFirefox) {
    const contents = await page.locator("#download").evaluate(async ({ href }) => (await fetch(href)).text());
    return assert.equal(contents, expected);
  }
  const [download] = await Promise.all([page.waitForEvent("download"), page.click("#download")]);
  assert.equal(download.suggestedFilename(), "trace.html");
  assert.equal(await readFile(await download.path(), "utf8"), expected);
});

const expectMarked = (mark, text) => page.locator(`.cm-line.${mark}`, { hasText: text }).waitFor();

test("an instruction and its line of source each mark the other", async () => {
  await open('var a = " @3:1";\nprint a;\nprint 2;');
  await press("#disassemble");
  await page.hover("#bytecode span:has-text('string \" @3:1')");
  await expectMarked("pointed", "var a");
  await page.hover(".cm-line:nth-child(2)");
  await expectMarked("pointed", "print a");
  assert.match((await textsOf("#bytecode .pointed")).join(""), /^ +get_global a.*\n +print.*\n$/);

  await append(" ");
  await page.hover("#bytecode span:has-text('get_global')");
  assert.deepEqual(await textsOf(".pointed"), []);
});

test("an object and its line each mark the other, and a collection marks where it began", async () => {
  await open("class A {} class B {}\nvar a = A();\nvar b = B();\ngc.collect();\nb = nil;");
  await showTrace();
  await expectMarked("began", "gc.collect()");
  await frame().locator(".object", { hasText: "B #2" }).hover();
  await expectMarked("pointed", "var b");
  await page.hover(".cm-line:nth-child(2)");
  await frame().locator(".object.pointed", { hasText: "A #1" }).waitFor();
  assert.equal(await frame().locator(".pointed").count(), 1);
  await page.focus(".cm-content");
  for (let count = 0; count < 2; count++) await page.keyboard.press("ArrowDown");
  await frame().locator(".object.pointed", { hasText: "B #2" }).waitFor();
  await frame().locator("#last").click();
  await expectMarked("began", "b = nil");
});
