// One page in Chromium, or in Firefox if FIREFOX is set. An error, a dialog or a request fails the test.
import assert from "node:assert/strict";
import { after, afterEach, before } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium, firefox } from "playwright-core";
import { scratch, vm } from "./vm.mjs";

let browser;
export let page;
const problems = [];

before(async () => {
  // This channel drives an ordinary Firefox, and not Playwright's own build. Playwright 1.66 sends it a
  // command that Debian's Firefox 153 lacks, which is why package.json has an older one.
  browser = process.env.FIREFOX
    ? await firefox.launch({ channel: "moz-firefox", executablePath: process.env.FIREFOX })
    : await chromium.launch({ executablePath: process.env.CHROMIUM, args: ["--disable-quic"] });
  page = await browser.newPage({ offline: !process.env.FIREFOX });
  // Only a page that hangs comes near this many milliseconds, however busy the machine is.
  page.setDefaultTimeout(120_000);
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
export async function open(path, { options = [], fragment = "", width = 1280, height = 800, status } = {}) {
  const output = scratch("html");
  const record = () => vm("trace", path, "-o", output, ...options);
  if (status) assert.throws(record, { status });
  else record();
  await page.setViewportSize({ width, height });
  await page.goto(pathToFileURL(output) + fragment);
  const trace = JSON.parse(await page.textContent("#trace"));
  return { ...trace, steps: trace.collections.flatMap((collection) => collection.steps) };
}

export const shown = (selector) => page.locator(selector).count();
export const visit = (step) => page.evaluate((step) => (location.hash = `#step=${step}`), step);

export async function expectStep(steps, number) {
  await page.getByText(`Step ${number} of ${steps.length}`, { exact: true }).waitFor();
  assert.equal(await page.textContent("#sentence"), steps[number - 1].text);
  await page.waitForFunction((hash) => location.hash === hash, `#step=${number}`, { polling: 20 });
}
