import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { after, afterEach, before, test } from "node:test";
import { context } from "esbuild";
import { chromium } from "playwright-core";

const SITE = fileURLToPath(new URL("../../target/playground/site", import.meta.url));
const MARKUP = "</script><img src=x onerror=alert(1)>";

let server, origin, browser, page;
const problems = [];

before(async () => {
  server = await context({});
  const { port } = await server.serve({ host: "127.0.0.1", port: 0, servedir: SITE });
  origin = `http://127.0.0.1:${port}/`;
  browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: ["--disable-quic"] });
  page = await browser.newPage();
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("request", (request) => request.url().startsWith(origin) || problems.push(request.url()));
  page.on("dialog", (dialog) => {
    problems.push(`dialog: ${dialog.message()}`);
    dialog.dismiss();
  });
});
afterEach(() => assert.deepEqual(problems.splice(0), []));
after(() => Promise.all([browser.close(), server.dispose()]));

async function visit(address) {
  await page.goto("about:blank");
  await page.goto(address);
  await page.waitForSelector(".cm-line");
}

const open = (program) => visit(`${origin}#${new URLSearchParams({ program })}`);
const frame = () => page.frameLocator("iframe");

/** Gives the status, once the task has ended. */
async function press(button) {
  await page.click(button);
  await page.waitForSelector("#stop:disabled");
  return page.textContent("#status");
}

/** Waits for the trace's script too, since its buttons are there before it listens to them. */
async function showTrace() {
  await press("#trace");
  await frame().locator("#position", { hasText: "Step 1 of" }).waitFor();
}

test("each example runs", async () => {
  await visit(origin);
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
  const textOf = (selector) => page.locator(selector).allTextContents();
  await page.waitForSelector(".cm-lintRange-error");
  assert.deepEqual(await textOf(".cm-lintRange-error"), ["oops"]);
  assert.deepEqual(await textOf(".tok-keyword"), ["var", "print"]);
  assert.deepEqual(await textOf(".tok-number"), ["1"]);
  assert.deepEqual(await textOf(".tok-comment"), ["// note"]);
  assert.match(await press("#run"), /^Failed/);
  assert.match(await page.textContent("#output"), /^\[line 2\] Error at 'oops'/);
});

test("a runtime error follows the output, and is marked on its line", async () => {
  await open("print 1;\nprint nil.field;");
  await page.focus(".cm-content");
  await page.keyboard.press("ControlOrMeta+Enter");
  await page.waitForSelector(".cm-line:nth-child(2) .cm-lintRange-error");
  assert.equal(await page.textContent(".cm-lintRange-error"), "field");
  assert.match(await page.textContent("#output"), /^1\nOnly instances.*\n\[line 2\] in script/);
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

test("one click shows the bytecode, and runs nothing", async () => {
  await open("print 12345; while (true) {}");
  await press("#disassemble");
  assert.match(await page.innerText("#bytecode"), /12345[^]*print/);
});

test("another steps through the collections, with the chosen collector and heap", async () => {
  await visit(origin);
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

test("it fits a phone", async () => {
  await page.setViewportSize({ width: 360, height: 700 });
  await visit(origin);
  await press("#run");
  assert.ok(await page.evaluate("document.documentElement.scrollHeight <= innerHeight"));
  await showTrace();
  assert.equal(await page.evaluate("document.documentElement.scrollWidth"), 360);
  const next = await frame().locator("#next").boundingBox();
  assert.ok(next.y + next.height <= 700);
});
