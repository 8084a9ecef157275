// Nothing that the reader types is lost.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  append,
  context,
  expectSource,
  frame,
  linkTo,
  open,
  page,
  showTrace,
  source,
  textsOf,
  until,
  visit,
} from "../browser.js";
import { origin } from "../server.js";

const MINE = "print 1 + 2;";

async function reload() {
  await page.reload();
  await page.waitForSelector(".cm-line");
}

test("a program outlives picking an example: in the history, at the bare address and in the list", async () => {
  await open("");
  await append(MINE);
  await page.selectOption("#examples", "Young and old");
  assert.match(await source(), /^\/\/ Under the generational/);
  await page.evaluate(() => history.back());
  await expectSource(MINE);
  assert.equal(await page.inputValue("#gc"), "semispace");
  await page.evaluate(() => history.forward());
  await until(() => document.getElementById("gc").value === "generational");

  await visit();
  assert.equal(await source(), MINE);
  await page.selectOption("#examples", "A list");
  await append("// A newer draft.");
  const drafts = await textsOf("#examples optgroup option");
  assert.deepEqual(
    drafts.map((title) => title.endsWith(MINE)),
    [false, true],
  );
  await page.selectOption("#examples", { label: drafts[1] });
  assert.equal(await source(), MINE);
});

test("opening someone's link leaves the draft alone", async () => {
  await open("");
  await append(MINE);
  await open("print 0;");
  await page.selectOption("#gc", "incremental");
  await visit();
  assert.equal(await source(), MINE);
});

test("two tabs that edit one draft each keep their own", async () => {
  await open("");
  await append(MINE);
  const other = await context.newPage();
  await other.goto(origin);
  await other.click(".cm-content");
  await other.keyboard.insertText("// theirs");
  await other.close();
  await append("// mine");
  await reload();
  assert.equal(await source(), `${MINE}// mine`);
  await until(() => document.querySelectorAll("#examples optgroup option").length === 2);
});

test("undo takes back typing, but not the loading of a program", async () => {
  await open(MINE);
  await reload();
  await append("// typed");
  for (let count = 0; count < 3; count++) await page.keyboard.press("ControlOrMeta+z");
  assert.equal(await source(), MINE);
  await page.click("#share");
  assert.ok((await page.evaluate("location.href")).endsWith(linkTo(MINE).split("#")[1]));
});

test("a reload finds what was typed, even if the address has yet to show it", async () => {
  await open("");
  await page.evaluate(() => (history.replaceState = () => {}));
  await page.focus(".cm-content");
  await page.keyboard.type(MINE);
  await reload();
  assert.equal(await source(), MINE);
});

test("without storage, the address has each change at once", async () => {
  await open("");
  await page.evaluate(() => {
    Storage.prototype.setItem = () => {
      throw new DOMException("", "QuotaExceededError");
    };
    window.setTimeout = () => 0;
  });
  await append(MINE);
  await until(() => location.hash.endsWith("2%3B"));
  await reload();
  assert.equal(await source(), MINE);
});

test("a trace takes the focus only from the button that asked for it", async () => {
  const focused = () => page.evaluate(() => document.activeElement.id || document.activeElement.tagName);
  await open(MINE);
  await showTrace();
  await until(() => location.hash.includes("view=trace") && document.activeElement.tagName === "IFRAME");

  await page.focus("#gc");
  await page.selectOption("#gc", "generational");
  await frame().locator("#settings", { hasText: "generational" }).waitFor();
  await page.waitForSelector(".cm-line.began");
  assert.equal(await focused(), "gc");

  await page.evaluate(() => {
    document.getElementById("trace").click();
    document.querySelector(".cm-content").focus();
  });
  await page.waitForSelector(".cm-line.began");
  await page.keyboard.type("//");
  assert.equal(await source(), `//${MINE}`);
});
