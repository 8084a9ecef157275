import assert from "node:assert/strict";
import { after, afterEach, before, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { program, scratch, vm, watching } from "./vm.mjs";

const CHURN = `
  class Node { init(next) { this.next = next; } }
  var old = Node(nil);
  gc.collect();
  old.next = Node(nil);
  for (var i = 0; i < 20000; i += 1) Node(nil);`;

let browser;
let page;
const problems = [];

before(async () => {
  browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: ["--disable-quic"] });
  page = await browser.newPage({ offline: true });
  page.on("pageerror", (error) => problems.push(error.message));
  page.on(
    "request",
    (request) => /^(file:.*\.html|data:)/.test(request.url()) || problems.push(request.url()),
  );
  page.on("dialog", (dialog) => {
    problems.push(`dialog: ${dialog.message()}`);
    dialog.dismiss();
  });
});
afterEach(() => assert.deepEqual(problems.splice(0), []));
after(() => browser.close());

/** Opens the program's page, and returns the trace that it holds. */
async function open(path, { options = [], fragment = "", width = 1280 } = {}) {
  const output = scratch("html");
  vm("trace", path, "-o", output, ...options);
  await page.setViewportSize({ width, height: 800 });
  await page.goto(pathToFileURL(output) + fragment);
  const trace = JSON.parse(await page.textContent("#trace"));
  return { ...trace, steps: trace.collections.flatMap((collection) => collection.steps) };
}

const shown = (selector) => page.locator(selector).count();
const visit = (step) => page.goto(`${page.url().split("#")[0]}#step=${step}`);

async function expectStep(steps, number) {
  await page.getByText(`Step ${number} of ${steps.length}`, { exact: true }).waitFor();
  assert.equal(await page.textContent("#sentence"), steps[number - 1].text);
  assert.equal(await page.evaluate("location.hash"), `#step=${number}`);
}

for (const [name, live, garbage] of [
  ["list", 3, 1],
  ["cycle", 3, 3],
  ["shared", 4, 1],
  ["tree", 7, 0],
]) {
  test(`every step of ${name} is drawn as the collector recorded it`, async () => {
    const { steps } = await open(watching(name));
    for (const [index, step] of steps.entries()) {
      await expectStep(steps, index + 1);
      assert.equal(await shown("#code .active"), 1);
      assert.equal(await shown("#destination .black"), step.scan);
      assert.equal(await shown("#destination .grey"), step.free - step.scan);
      await page.keyboard.press("ArrowRight");
    }
    assert.equal(await shown("#heap .black"), live);
    assert.equal(await shown("#heap .heart"), live);
    assert.equal(await shown("#heap .garbage"), garbage);
    assert.equal(await shown("#arrows .forwarding"), live);
    assert.equal(await shown("#arrows g[class='']"), 0, "a live slot still points into from-space");
  });
}

test("the keyboard, the mouse and the fragment all move through the steps", async () => {
  const { steps } = await open(watching("tree"), { fragment: "#step=12" });
  await expectStep(steps, 12);
  for (const [key, step] of [
    ["ArrowLeft", 11],
    ["End", steps.length],
    ["Home", 1],
    ["ArrowLeft", 1],
  ]) {
    await page.keyboard.press(key);
    await expectStep(steps, step);
  }
  for (const [button, step] of [
    ["#next", 2],
    ["#last", steps.length],
    ["#back", steps.length - 1],
    ["#first", 1],
  ]) {
    await page.click(button);
    await expectStep(steps, step);
  }
  await page.fill("#scrub", "7");
  await expectStep(steps, 7);
  for (const [fragment, step] of [
    [5, 5],
    [99999, steps.length],
    ["nonsense", 1],
  ]) {
    await visit(fragment);
    await expectStep(steps, step);
  }
});

test("playing runs to the end and stops", async () => {
  const { steps } = await open(watching("list"));
  await page.fill("#scrub", String(steps.length - 2));
  await page.click("#play");
  await expectStep(steps, steps.length);
  assert.equal(await page.textContent("#play"), "Play");
});

test("a collection is picked from the list, the chart or the keyboard", async () => {
  const { steps, collections } = await open(program("var a = [1]; gc.collect(); var b = [a]; gc.collect();"));
  const second = collections[0].steps.length + 1;
  await page.selectOption("#collection", { index: 1 });
  await expectStep(steps, second);
  await page.locator("#chart .recorded").first().click();
  await expectStep(steps, 1);
  await page.keyboard.press("]");
  await expectStep(steps, second);
});

test("a depth-first trace shows its stack and its layout", async () => {
  const { steps } = await open(watching("tree"), { options: ["--copy-order", "depth-first"] });
  await visit(steps.findIndex((step) => step.act === "advance"));
  await page.getByText("depth 3, top first").waitFor();
  await page.keyboard.press("End");
  const names = await page.locator("#destination .object .slot:first-child .value").allTextContents();
  assert.equal(names.join("").replaceAll(`"`, ""), "abdecfg");
});

test("a minor collection shows the nursery and the remembered set", async () => {
  const { collections } = await open(program(CHURN), { options: ["--gc", "generational"] });
  const index = collections.findIndex(({ roots }) => roots.some((root) => root.group === "remembered"));
  await page.selectOption("#collection", { index });
  assert.match(await page.textContent("#source h2"), /^Nursery/);
  assert.ok((await shown("#roots section:has-text('Remembered set') .slot")) > 0);
  assert.ok((await shown("#destination .resting")) > 0);
});

test("a large run keeps its chart, and says what it left out", async () => {
  const { note, chart, collections } = await open(program(CHURN));
  assert.ok(chart.length > collections.length);
  assert.equal(await page.innerText("#note"), note);
  assert.equal(await page.textContent("#totals"), `${chart.at(-1).collection} collections`);
});

test("a script's markup stays text", async () => {
  const markup = "</script><img src=x onerror=alert(1)>";
  await open(program(`var text = "${markup}"; var built = [text + "!", "<!--<script>", "/*SCRIPT*/"];`));
  await page.keyboard.press("End");
  assert.ok((await page.innerText("#heap")).includes(markup));
  assert.equal(await shown("img"), 0);
});

test("the page fits a phone", async () => {
  await open(watching("tree"), { fragment: "#step=20", width: 360 });
  assert.equal(await page.evaluate("document.documentElement.scrollWidth"), 360);
});
