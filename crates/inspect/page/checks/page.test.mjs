import assert from "node:assert/strict";
import { test } from "node:test";
// Importing those tests lets them share this browser.
import "./bench.mjs";
import { expectStep, open, page, shown, visit } from "./browser.mjs";
import { program, sample, watching } from "./vm.mjs";

const CHURN = `
  class Node { init(next) { this.next = next; } }
  var old = Node(nil);
  gc.collect();
  old.next = Node(nil);
  for (var i = 0; i < 20000; i += 1) Node(nil);`;

for (const [name, live, garbage] of [
  ["list", 3, 1],
  ["cycle", 3, 3],
  ["shared", 4, 1],
  ["tree", 7, 0],
]) {
  test(`every step of ${name} is drawn as the collector recorded it`, async () => {
    const { steps } = await open(watching(name));
    for (const [index, step] of steps.entries()) {
      assert.equal(await page.textContent("#position"), `Step ${index + 1} of ${steps.length}`);
      assert.equal(await page.textContent("#sentence"), step.text);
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

test("a new fragment wins over a step that the address has yet to show", async () => {
  const { steps } = await open(watching("tree"));
  await page.evaluate(() => {
    const [original, due] = [setTimeout, []];
    window.setTimeout = (callback) => due.push(callback);
    document.getElementById("last").click();
    window.setTimeout = original;
    location.hash = "#step=5";
    // A browser may run a timer that is due before it sends `hashchange`.
    for (const callback of due) callback();
  });
  await expectStep(steps, 5);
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
  assert.ok((await page.evaluate("document.documentElement.scrollWidth")) <= 360);
});

const LAPTOP = { width: 1280, height: 720 };
const PHONE = { width: 390, height: 720 };
const SIDEWAYS = { width: 740, height: 360 };
const GENERATIONAL = ["--gc", "generational"];
const INCREMENTAL = ["--gc", "incremental"];
const TREES = `
  class Node { init(left, right) { this.left = left; this.right = right; } }
  fun build(depth) { return depth == 0 ? Node(nil, nil) : Node(build(depth - 1), build(depth - 1)); }
  var kept = build(8);
  build(7);`;

const boxOf = (selector) =>
  page.evaluate((selector) => document.querySelector(selector).getBoundingClientRect().toJSON(), selector);

test("strings read as print shows them", async () => {
  await open(sample("text"));
  const text = await page.textContent("#roots");
  for (const string of ["I ❤️ Lox", "⚠️ careful", "שָׁלוֹם", "C:\\new"]) assert.ok(text.includes(string), text);
});

test("a long error wraps on a phone, and says where it happened", async () => {
  await open(sample("long_error"), { ...PHONE, status: 70 });
  assert.match(await page.textContent("#note"), /long_error\.lox:2\)$/);
  assert.equal(await page.evaluate("scrollX + document.body.scrollWidth - document.body.clientWidth"), 0);
});

for (const [name, screen] of Object.entries({ LAPTOP, PHONE, SIDEWAYS })) {
  test(`on a ${name.toLowerCase()} screen, the buttons stay put and the collector stays in view`, async () => {
    for (const options of [[], GENERATIONAL]) {
      await open(program(TREES), { ...screen, options });
      const faults = await page.evaluate(() => {
        const box = (node) => node.getBoundingClientRect();
        const [scrub, next, controls] = ["scrub", "next", "console"].map((id) => document.getElementById(id));
        const place = JSON.stringify(box(next));
        const faults = [];
        for (let step = Number(scrub.max); step > 0; step -= 131) {
          scrub.value = step;
          scrub.dispatchEvent(new Event("input"));
          if (JSON.stringify(box(next)) !== place) faults.push(`${step}: Next moved`);
          const foot = box(controls).left < 20 ? box(controls).top : innerHeight;
          for (const mark of document.querySelectorAll(".slot.active, .cursor")) {
            if (box(mark).top < 0 || box(mark).bottom > foot) faults.push(`${step}: ${mark.textContent}`);
          }
          // The time that a step takes follows this count.
          if (document.querySelectorAll("#heap *").length > 2000) faults.push(`${step}: too much is drawn`);
        }
        return faults;
      });
      assert.deepEqual(faults, []);
    }
  });
}

test("the controls leave the picture its full height on a phone held sideways", async () => {
  await open(watching("tree"), SIDEWAYS);
  assert.ok((await boxOf("#picture")).right <= (await boxOf("#console")).left);
  assert.ok((await boxOf("#sentence")).bottom <= SIDEWAYS.height);
});

test("a remembered slot and its field point at one place", async () => {
  const { steps } = await open(sample("remembered"), { options: GENERATIONAL });
  const first = steps.findIndex(({ text }) => text.includes("remembered slot Box #1.v")) + 1;
  // Each of the two slots has an arrow from its row and from its field.
  for (const [offset, updated] of [0, 0, 2, 2, 4].entries()) {
    await visit(first + offset);
    await expectStep(steps, first + offset);
    assert.equal(await shown("#arrows .updated"), updated);
    assert.equal(await shown(".slot.active"), 2);
  }
});

test("a minor collection has its own order of spaces, legend and pseudocode", async () => {
  await open(watching("generations"), { options: GENERATIONAL });
  await page.keyboard.press("]");
  assert.match(await page.textContent("#destination"), /^Old generation.*To-space/);
  assert.ok(await page.isVisible(".legend .resting"));
  assert.match(await page.textContent("#code .active"), /end of the old generation/);
  await page.keyboard.press("End");
  assert.match(await page.textContent("#code"), /^flip the spaces/);
});

test("a card with a long name shows its number, and a long list opens", async () => {
  await open(sample("long_names"), PHONE);
  const isCut = (node) => node.scrollWidth > node.clientWidth || !/#\d+$/.test(node.textContent);
  for (const title of await page.locator(".title").all()) assert.equal(await title.evaluate(isCut), false);

  await open(program("var many = List.filled(100, 7);"));
  await page.keyboard.press("End");
  const list = page.locator("#source .object", { hasText: "[0]" });
  while (await list.locator(".fold").count()) await list.locator(".fold").click();
  assert.equal(await list.locator(".slot").count(), 100);
});

test("a fold of objects opens", async () => {
  await open(program(TREES));
  await page.keyboard.press("End");
  const before = await shown("#source .object");
  await page.locator("#source section > .fold").first().click();
  assert.equal(await shown("#source .object"), before + 40);
});

test("a column that was not recorded looks different, and says why", async () => {
  const { unrecorded } = await open(program(CHURN));
  const fill = (selector) =>
    page
      .locator(selector)
      .last()
      .evaluate((node) => getComputedStyle(node).fill);
  assert.notEqual(await fill("#chart .unrecorded"), await fill("#chart .recorded"));
  await page.locator("#chart .unrecorded").last().dispatchEvent("click");
  assert.ok((await page.textContent("#caption")).endsWith(`not recorded. ${unrecorded}`));
});

test("a cycle shows an original with its replica, a write being replayed, and the flip", async () => {
  const { steps } = await open(watching("replicas"), { options: INCREMENTAL });
  const replay = steps.findIndex(({ text }) => /^Replay.*value/.test(text)) + 1;
  const flip = steps.findIndex(({ act }) => act === "adopt") + 1;
  for (const [step, stale, isFlipped] of [
    [replay - 1, 2, false],
    [replay, 0, false],
    [flip, 0, true],
  ]) {
    await visit(step);
    await expectStep(steps, step);
    assert.equal(await shown("#heap .stale"), stale);
    assert.equal((await shown("#source .original")) === 0, isFlipped);
  }
});

test("the lesson's first replica is one press away, and stays in view during a minor collection", async () => {
  await open(watching("replicas"), { options: INCREMENTAL });
  for (const key of ["]", "ArrowRight", "ArrowRight"]) await page.keyboard.press(key);
  assert.equal(await shown("#destination .grey"), 1);
  await page.keyboard.press("]");
  assert.match(await page.textContent("#source"), /^Replicas.*Nursery/);
  assert.equal(await shown("#source section:first-child .object"), 2);
  assert.equal(await shown("#heap .stale"), 2);
  assert.equal(await shown("#arrows .updated"), 1);
});

test("a replayed pointer has its own line of pseudocode", async () => {
  const { steps } = await open(watching("replicas"), { options: INCREMENTAL });
  const repair = steps.findIndex(({ act }) => act === "repair") + 1;
  await visit(repair);
  await expectStep(steps, repair);
  assert.match(await page.textContent("#code .active"), /if it is a pointer/);
  assert.match(await page.textContent(".black .slot.active"), /^next/);
});

test("a depth-first trace has a stack wherever its words and pseudocode have one", async () => {
  const options = [...INCREMENTAL, "--copy-order", "depth-first"];
  const { steps } = await open(watching("replicas"), { options });
  for (const words of [/Pop it/, /Advance scan/]) {
    const number = steps.findIndex(({ text }) => words.test(text)) + 1;
    await visit(number);
    await expectStep(steps, number);
    const pops = words.test("Pop it");
    assert.match(await page.textContent("#code .active"), pops ? /pop/ : /advance scan/);
    assert.equal(await shown("h2:has-text('top first')"), Number(pops));
  }
});

test("a collection says where the program was", async () => {
  await open(program("fun tidy() {\n  gc.collect(); // now\n}\ntidy();"));
  assert.match(await page.textContent("#place span"), /at line 2, in tidy\(\)$/);
  assert.equal(await page.textContent("#place code"), "gc.collect(); // now");
});

test("a string can't turn the text after it round", async () => {
  await open(program('var text = "ab\u202ecd";'));
  assert.equal(await page.textContent("#roots .value"), '"ab\\u{202e}cd"');
  assert.ok(!(await page.innerText("body")).includes("\u202e"));
});

test("the keyboard reaches the chart's faded columns, and picks a recorded one", async () => {
  const { unrecorded, steps } = await open(program(CHURN));
  await page.focus("#chart .active");
  await page.keyboard.press("Tab");
  assert.equal(await shown(".unrecorded:focus"), 1);
  assert.ok((await page.textContent("#caption")).endsWith(unrecorded));
  for (const key of ["End", "Enter"]) await page.keyboard.press(key);
  await expectStep(steps, steps.findLastIndex(({ act }) => act === "flip") + 1);
});

test("a fold keeps the focus as it opens and as the steps go by, and then hands it to what it held", async () => {
  await open(program("var many = List.filled(70, 7);"));
  await page.keyboard.press("End");
  await page.locator("#source .fold").focus();
  for (const key of ["ArrowLeft", "Enter"]) {
    await page.keyboard.press(key);
    assert.equal(await shown("#source .fold:focus"), 1);
  }
  await page.keyboard.press("Enter");
  assert.equal(await shown("#source .slot:focus"), 1);
});

test("Space plays after a click on Next", async () => {
  await open(watching("tree"));
  await page.click("#next");
  await page.keyboard.press("Space");
  assert.equal(await page.textContent("#play"), "Pause");
});

// Firefox can't yet be told which theme to prefer.
for (const colorScheme of process.env.FIREFOX ? ["light"] : ["light", "dark"]) {
  test(`text has enough contrast in the ${colorScheme} theme`, async () => {
    if (colorScheme === "dark") await page.emulateMedia({ colorScheme });
    await open(sample("remembered"), { options: GENERATIONAL, fragment: "#step=15" });
    const { paper, faint } = await page.evaluate(() => {
      const luminance = (colour) => {
        const parts = colour.match(/[\d.]+/g).map((part) => ((part / 255 + 0.055) / 1.055) ** 2.4);
        return 0.2126 * parts[0] + 0.7152 * parts[1] + 0.0722 * parts[2];
      };
      const ground = (node) => {
        const colour = getComputedStyle(node).backgroundColor;
        return colour === "rgba(0, 0, 0, 0)" ? ground(node.parentElement) : luminance(colour);
      };
      const faint = [...document.querySelectorAll("main *, #notes div, #next")].filter((node) => {
        const [ink, behind] = [luminance(getComputedStyle(node).color) + 0.05, ground(node) + 0.05];
        const isFaint = Math.max(ink / behind, behind / ink) < 4.5 || getComputedStyle(node).opacity < 1;
        return node.textContent && isFaint;
      });
      return { paper: ground(document.body), faint: faint.map((node) => node.textContent) };
    });
    assert.deepEqual(faint, []);
    assert.equal(paper < 0.1, colorScheme === "dark");
  });
}
