// A download of the VM that is slow, or fails.
import assert from "node:assert/strict";
import { test } from "node:test";
import { open, page, press } from "../browser.js";
import { overrides } from "../server.js";

test("a slow download shows its progress, can be stopped, and is then used", async () => {
  let sendRest;
  overrides.set("cheney.wasm", (response, bytes) => {
    const half = Math.ceil(bytes.length * 0.55);
    response.writeHead(200, { "content-length": bytes.length }).write(bytes.subarray(0, half));
    sendRest = () => response.end(bytes.subarray(half));
  });
  await open("print 1;");
  await page.click("#run");
  await page.locator("#status", { hasText: "Downloading the VM… 50%" }).waitFor();
  assert.ok(await page.isVisible("#progress"));
  assert.equal(await press("#stop"), "Stopped.");
  await page.click("#run");
  sendRest();
  await page.locator("#status", { hasText: "Finished" }).waitFor();
  assert.equal(await page.isVisible("#progress"), false);
});

test("each way to fail has a plain message, and another try needs no reload", async () => {
  const notFound = (response) => response.writeHead(404).end();
  overrides.set("cheney.wasm", notFound);
  await open("print 1;");
  for (const [file, answer, reason] of [
    ["cheney.wasm", notFound, "the server answered 404"],
    ["cheney.wasm", (response) => response.destroy(), "the connection failed"],
    ["cheney.wasm", (response) => response.end("<h1>Log in</h1>"), "cheney.wasm is damaged"],
    ["worker.js", notFound, "worker.js did not load"],
  ]) {
    overrides.clear();
    overrides.set(file, answer);
    await press("#run");
    assert.match(await page.innerText("#notice"), new RegExp(`^The VM could not be downloaded: ${reason}`));
  }
  overrides.clear();
  assert.match(await press("#again"), /^Finished/);
  assert.deepEqual([await page.textContent("#output"), await page.isVisible("#notice")], ["1\n", false]);
});
