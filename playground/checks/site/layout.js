// How the site looks, and how it is used with the keyboard.
import assert from "node:assert/strict";
import { test } from "node:test";
import { append, frame, LAPTOP, open, page, press, showTrace, visit } from "../browser.js";

/** The ratio of contrast between a node's text and the nearest background behind it. */
function contrastOf(node) {
  const luminance = (colour) => {
    const parts = colour.match(/[\d.]+/g).map((part) => ((part / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * parts[0] + 0.7152 * parts[1] + 0.0722 * parts[2] + 0.05;
  };
  const ink = luminance(getComputedStyle(node).color);
  while (getComputedStyle(node).backgroundColor === "rgba(0, 0, 0, 0)") node = node.parentElement;
  const { backgroundColor, backgroundImage } = getComputedStyle(node);
  const ground = luminance(backgroundImage === "none" ? backgroundColor : backgroundImage.split("(")[2]);
  return Math.max(ink / ground, ground / ink);
}

test("the editor has a focus ring, and its search panel can be read in both themes", async () => {
  await open("print 1;");
  const ring = () => page.locator("#editor").evaluate((node) => getComputedStyle(node).outlineStyle);
  await page.focus("#share");
  assert.equal(await ring(), "none");
  await page.keyboard.press("Tab");
  assert.equal(await ring(), "solid");

  await page.keyboard.press("ControlOrMeta+f");
  await page.waitForSelector(".cm-search");
  // Firefox can't yet be told which theme to prefer.
  for (const theme of ["light", "dark"]) {
    await page.evaluate((theme) => (document.documentElement.style.colorScheme = theme), theme);
    for (const control of await page.locator(".cm-search :is(.cm-textfield, button, label)").all()) {
      assert.ok((await control.evaluate(contrastOf)) >= 4.5, `${theme}: ${await control.textContent()}`);
    }
  }
});

test("the first picture of a small heap has all its objects, even if the frame is sized late", async () => {
  await visit();
  const style = await page.addStyleTag({ content: "iframe { height: 1px !important; }" });
  await showTrace();
  await style.evaluate((node) => node.remove());
  await frame().locator("#source .object").nth(4).waitFor();
  assert.equal(await frame().locator(".fold").count(), 0);
});

test("it fits a phone", async (t) => {
  t.after(() => page.setViewportSize(LAPTOP));
  await page.setViewportSize({ width: 360, height: 700 });
  await visit();
  const box = (selector) => page.locator(selector).boundingBox();
  assert.equal((await box("#share")).y, (await box("#examples")).y);
  await press("#run");
  assert.ok(await page.evaluate("document.documentElement.scrollHeight <= innerHeight"));
  await showTrace();
  assert.ok((await page.evaluate("document.documentElement.scrollWidth")) <= 360);
  const next = await frame().locator("#next").boundingBox();
  assert.ok(next.y + next.height <= 700);

  await append("[1].s");
  await page.keyboard.type("o");
  await page.waitForSelector(".cm-completionInfo[class*=narrow]");
  const [names, help] = [await box(".cm-tooltip-autocomplete ul"), await box(".cm-completionInfo")];
  assert.ok(help.x >= 0 && help.x + help.width <= 360);
  assert.ok(help.y >= names.y + names.height - 1 || help.y + help.height <= names.y + 1);
});
