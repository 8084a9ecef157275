// One page in Chromium, or in Firefox if FIREFOX is set. An error, a dialog or a request to another site
// fails the test.
import assert from "node:assert/strict";
import { after, afterEach } from "node:test";
import { chromium, firefox } from "playwright-core";
import { origin, overrides, server } from "./server.js";

export const LAPTOP = { width: 1280, height: 720 };
export const isFirefox = Boolean(process.env.FIREFOX);

// `crates/inspect/page/checks/browser.mjs` explains the channel, and the version of Playwright.
const browser = isFirefox
  ? await firefox.launch({ channel: "moz-firefox", executablePath: process.env.FIREFOX })
  : await chromium.launch({ executablePath: process.env.CHROMIUM, args: ["--disable-quic"] });
export const context = await browser.newContext({ viewport: LAPTOP });
// Only a page that hangs comes near this many milliseconds, however busy the machine is.
context.setDefaultTimeout(120_000);
export const page = await context.newPage();

const problems = [];
page.on("pageerror", (error) => problems.push(error.message));
page.on("request", (request) => {
  if (![origin, `blob:${origin}`, "data:"].some((start) => request.url().startsWith(start))) {
    problems.push(request.url());
  }
});
page.on("dialog", (dialog) => {
  problems.push(`dialog: ${dialog.message()}`);
  dialog.dismiss();
});
afterEach(async () => {
  overrides.clear();
  await page.evaluate(() => localStorage.clear());
  assert.deepEqual(problems.splice(0), []);
});
after(async () => {
  await browser.close();
  server.close();
  server.closeAllConnections();
});

let visits = 0;

/** Loads the site afresh. Without a new query, a browser would only change the fragment. */
export async function visit(address = origin) {
  await page.goto(Object.assign(new URL(address), { search: `visit=${++visits}` }).href);
  await page.waitForSelector(".cm-line");
}

export const linkTo = (program, rest = {}) => `${origin}#${new URLSearchParams({ ...rest, program })}`;
export const open = (program, rest) => visit(linkTo(program, rest));
export const frame = () => page.frameLocator("iframe");
export const textsOf = (selector) => page.locator(selector).allTextContents();
export const source = async () => (await textsOf(".cm-line")).join("\n");

/** Waits until a function in the page gives something true. */
export const until = (condition, argument) => page.waitForFunction(condition, argument, { polling: 20 });

export function expectSource(text) {
  const lines = () => [...document.querySelectorAll(".cm-line")].map((line) => line.textContent);
  return until(`(${lines})().join("\\n") === ${JSON.stringify(text)}`);
}

/** Adds to the end of the program. */
export async function append(text) {
  await page.focus(".cm-content");
  await page.keyboard.press("ControlOrMeta+End");
  await page.keyboard.insertText(text);
}

/** Gives the status, once the task has ended. */
export async function press(button) {
  await page.click(button);
  await until(() => document.getElementById("stop").disabled);
  return page.textContent("#status");
}

/** Waits for the trace's script too, since its buttons are there before it listens to them. */
export const expectStep = (step) =>
  frame()
    .locator("#position", { hasText: `Step ${step} of` })
    .waitFor();

export async function showTrace() {
  await press("#trace");
  await expectStep(1);
}
