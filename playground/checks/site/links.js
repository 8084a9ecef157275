// What an address opens.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  append,
  expectStep,
  frame,
  linkTo,
  open,
  page,
  press,
  showTrace,
  source,
  until,
  visit,
} from "../browser.js";
import { origin } from "../server.js";

test("the address shares the program and its settings, and doesn't run it", async () => {
  const program = 'print "a+b & 100% #שלום 😀";';
  await open("");
  await page.click(".cm-content");
  await page.keyboard.insertText(program);
  await page.selectOption("#heap", "4096");
  await page.click("#share");
  await visit(await page.evaluate("location.href"));
  assert.equal(await page.textContent(".cm-content"), program);
  assert.equal(await page.inputValue("#heap"), "4096");
  assert.deepEqual([await page.textContent("#status"), await page.isVisible("#welcome")], ["", true]);
  await press("#run");
  assert.equal(await page.textContent("#output"), "a+b & 100% #שלום 😀\n");
});

test("a new address wins over a change that the address has yet to show", async () => {
  await open("print 1;");
  await page.evaluate(() => {
    const [original, due] = [setTimeout, []];
    window.setTimeout = (callback) => due.push(callback);
    document.getElementById("gc").dispatchEvent(new Event("change"));
    window.setTimeout = original;
    location.hash = "#program=print+2;";
    // A browser may run a timer that is due before it sends `hashchange`.
    for (const callback of due) callback();
  });
  await page.locator(".cm-content", { hasText: "print 2;" }).waitFor();
});

test("a damaged address still opens", async () => {
  await visit(`${origin}#gc=other&heap=-1&program=print%201;%E0%A4%`);
  assert.match(await page.textContent(".cm-content"), /^print 1;/);
  assert.equal(await page.inputValue("#gc"), "semispace");
});

test("a step that is added to a link opens the trace there, in a new tab or in this one", async () => {
  const program = 'var pair = [[1], "#step=9"];';
  await visit(`${linkTo(program)}#step=3`);
  await expectStep(3);
  assert.equal(await source(), program);
  await until(() => location.hash.includes("view=trace&step=3&"));
  await page.evaluate(() => (location.href += "#step=5"));
  await expectStep(5);
  await page.evaluate(() => history.back());
  await expectStep(3);
  assert.equal(await source(), program);
});

test("a copied link opens the view and the step that were on show, until the program changes", async () => {
  await open("var pair = [[1], 2];", { order: "depth-first" });
  await showTrace();
  await frame().locator("#next").click();
  await until(() => location.hash.includes("step=2"));
  await visit(await page.evaluate("location.href"));
  await expectStep(2);
  assert.match(await frame().locator("#settings").textContent(), /depth-first/);

  await press("#disassemble");
  await page.click("#share");
  await visit(await page.evaluate("location.href"));
  await page.locator("#bytecode", { hasText: "define_global pair" }).waitFor();
  await append("print 1;");
  await page.click("#share");
  assert.doesNotMatch(await page.evaluate("location.hash"), /view=/);
});
