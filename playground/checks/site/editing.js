// Formatting, completion, and the tour.
import assert from "node:assert/strict";
import { test } from "node:test";
import { append, expectSource, open, page, source, textsOf, visit } from "../browser.js";
import { origin } from "../server.js";

const MARKUP = "<img src=x onerror=alert(1)>";

const expectStatus = (text) => page.locator("#status", { hasText: text }).waitFor();

test("Format is one edit, which keeps the cursor's place and can be undone", async () => {
  const ugly = 'if(true){print "😀";// note\nprint  1+2;}';
  await open(ugly);
  await page.focus(".cm-content");
  await page.keyboard.press("ControlOrMeta+End");
  for (let count = 0; count < 2; count++) await page.keyboard.press("ArrowLeft");
  await page.click("#format");
  await expectSource('if (true) {\n  print "😀"; // note\n  print 1 + 2;\n}\n');
  await page.focus(".cm-content");
  await page.keyboard.press("ControlOrMeta+z");
  await expectSource(ugly);
  await page.keyboard.press("Shift+Alt+F");
  await page.locator(".cm-line", { hasText: "1 + 2" }).waitFor();
  await page.keyboard.insertText("0");
  assert.match(await source(), /print 1 \+ 20;/);
});

test("Format leaves a program with a syntax error alone, and says so", async () => {
  await open("print  1;\nprint  ;");
  await page.click("#format");
  await expectStatus("Not formatted: line 2 has an error.");
  assert.equal(await source(), "print  1;\nprint  ;");
});

test("completion follows a class after a dot, and shows a comment as text", async () => {
  const program = `class Till {\n  // ${MARKUP}\n  add(x) {}\n  empty() {}\n}\nprint "😀" + Till()`;
  await open(program);
  await append("");
  await page.keyboard.type(".");
  await page.waitForSelector(".cm-completionInfo");
  assert.deepEqual(await textsOf(".cm-completionLabel"), ["add", "empty"]);
  assert.equal(await page.textContent(".cm-completionInfo"), `Till.add(x)\n${MARKUP}`);
  await page.locator(".cm-completionLabel", { hasText: "empty" }).click();
  await expectSource(`${program}.empty`);
});

test("completion has the library's help", async () => {
  await open("");
  await append("");
  await page.keyboard.type("math.sq");
  await page.locator(".cm-completionInfo", { hasText: "Gives the square root." }).waitFor();
  assert.deepEqual(await textsOf(".cm-completionLabel"), ["sqrt"]);
});

test("the tour is linked, and all its links lead somewhere", async () => {
  await visit();
  await page.goto(origin + (await page.getAttribute("#tour", "href")));
  assert.match(await page.textContent("h1"), /tour/);
  const links = await page.locator("a").evaluateAll((all) => all.map((link) => link.href.split("#")[0]));
  assert.ok(links.includes(`${origin}language.html`));
  for (const link of new Set(links)) assert.ok((await fetch(link)).ok, link);
});
