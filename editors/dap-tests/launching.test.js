// Launching and ending a program, its streams and grants, and wrong messages.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { session } from "./editor.js";

session("a program gets its arguments, folder and input", async (editor) => {
  editor.write("work/data.txt", "data");
  editor.write("work/input.txt", "first\nsecond\n");
  const source = 'print [os.args(), io.readFile("data.txt"), io.readLine()]; print_error("warned"); exit(3);';
  await editor.load(source, { args: ["--fuel", "a b"], cwd: editor.path("work"), stdin: "input.txt" });
  assert.equal(await editor.untilEnd("configurationDone"), 3);
  const stdout = '[["--fuel", "a b"], "data", "first"]\n';
  assert.deepEqual(editor.printed, { stdout, stderr: "warned\n", console: "" });
});

session("no stream of the program touches the protocol", async (editor) => {
  await editor.load(`io.write("Content-Length: 2" + chr(13) + chr(10) + chr(13) + chr(10) + "{}");
for (var byte in [240, 159, 152, 128, 255]) io.write(Bytes([byte]));
io.writeFile("/dev/stdout", "Content-Length: 99" + chr(13) + chr(10) + chr(13) + chr(10));
print [io.readLine(), io.readFile("/dev/stdin")];`);
  assert.equal(await editor.untilEnd("configurationDone"), 0);
  assert.equal(editor.printed.stdout, 'Content-Length: 2\r\n\r\n{}😀\ufffd[nil, ""]\n');
});

session("the sandbox binds the program and what is evaluated", async (editor) => {
  editor.write("open/a.txt", "open");
  editor.write("closed/a.txt", "closed");
  await editor.load("1;", { allowRead: ["open"], stopOnEntry: true });
  await editor.until("entry", "configurationDone");
  assert.equal(await editor.evaluate('io.readFile("open/a.txt")'), '"open"');
  await assert.rejects(editor.evaluate('io.readFile("closed/a.txt")'));
  await assert.rejects(editor.evaluate('io.writeFile("open/a.txt", "")'));
});

session("noDebug runs without stopping", async (editor) => {
  await editor.load("print 1;\n-nil;", { noDebug: true, stopOnEntry: true });
  assert.equal((await editor.breakAt([{ line: 1 }]))[0].verified, false);
  assert.equal(await editor.untilEnd("configurationDone"), 70);
});

const CLEANS_UP = `try {
  print "started";
  while (true) {}
} finally { io.writeFile("cleaned", "yes"); }`;

for (const request of ["terminate", "disconnect"]) {
  for (const state of ["running", "stopped", "evaluating"]) {
    session(`${request} runs the finally blocks of a program that is ${state}`, async (editor) => {
      await editor.load(CLEANS_UP);
      await Promise.all([editor.next("output"), editor.configurationDoneRequest()]);
      if (state !== "running") await editor.until("pause", "pause");
      let evaluation;
      if (state === "evaluating") {
        evaluation = assert.rejects(editor.evaluate("print 1; while (true) {}"), /Interrupted/);
        await editor.next("output");
      }
      await Promise.all([editor.untilEnd(request), evaluation]);
      assert.equal(readFileSync(editor.path("cleaned"), "utf8"), "yes");
    });
  }
}

session("a launch that fails says why, and another can follow", async (editor) => {
  await assert.rejects(editor.load("print 1 +;"), /main\.lox:1:10: Expect expression\./);
  assert.match(editor.printed.stderr, /1 \| print 1 \+;/);
  editor.write("main.lox", "print 1;");
  const refusals = [
    [{ program: "" }, /needs the path/],
    [{ program: "-" }, /must be a file/],
    [{ program: "missing.lox" }, /can't read missing\.lox/],
    [{ args: "a b" }, /arguments of 'launch' are wrong/],
    [{ cwd: "missing" }, /can't enter the folder/],
    [{ stdin: "missing" }, /can't read missing/],
    [{ options: ["--fast"] }, /'options' are wrong/],
    [{ options: ["other.lox"] }, /belongs to no option/],
  ];
  for (const [launch, why] of refusals) {
    await assert.rejects(editor.launchRequest({ program: "main.lox", ...launch }), why);
  }
  await assert.rejects(editor.configurationDoneRequest(), /No program/);
  await assert.rejects(editor.send("stepBack", {}), /no request 'stepBack'/);
  await editor.launchRequest({ program: "main.lox" });
  await assert.rejects(editor.launchRequest({ program: "main.lox" }), /already/);
  assert.equal(await editor.untilEnd("configurationDone"), 0);
});

test("a broken frame ends the adapter with an error, and bad JSON does not", () => {
  const adapter = (input) => spawnSync(process.env.VM, ["dap"], { input, encoding: "utf8" });
  const broken = ["Hello\r\n\r\n", "x".repeat(9999), "Content-Length: 9\r\n\r\n{"];
  for (const input of [...broken, "Content-Length: 99999999999\r\n\r\n"]) {
    const { status, stderr } = adapter(input);
    assert.deepEqual([status, stderr.startsWith("error: can't read the editor's message")], [74, true]);
  }
  const { status, stdout } = adapter("Content-Length: 1\r\n\r\n[");
  assert.deepEqual([status, stdout.includes("not a request")], [0, true]);
});
