// An editor's side of a debugging session, in a temporary folder.

import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { test } from "node:test";

import { DebugClient } from "@vscode/debugadapter-testsupport";

// Only a hung adapter comes near this many milliseconds.
const PATIENCE = 120_000;

export class Editor extends DebugClient {
  folder = realpathSync(mkdtempSync(join(tmpdir(), "cheney-dap-")));
  printed = { stdout: "", stderr: "", console: "" };
  defaultTimeout = PATIENCE;

  constructor() {
    super(process.env.VM, "dap", "lox");
    this.on("output", ({ body }) => (this.printed[body.category] += body.output));
  }

  path(name) {
    return join(this.folder, name);
  }

  write(name, contents) {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    writeFileSync(this.path(name), contents);
  }

  // Unlike `waitForEvent`, this leaves no timer behind to keep the process alive.
  next(event) {
    return new Promise((resolve) => this.once(event, ({ body }) => resolve(body)));
  }

  // Loads `source` as main.lox, ready for breakpoints.
  async load(source, launch = {}, capabilities = {}) {
    this.write("main.lox", source);
    await this.initializeRequest({ adapterID: "lox", pathFormat: "path", ...capabilities });
    const initialized = this.next("initialized");
    await this.launchRequest({ program: this.path("main.lox"), cwd: this.folder, ...launch });
    await initialized;
  }

  async breakAt(breakpoints, name = "main.lox") {
    const response = await this.setBreakpointsRequest({ source: { path: this.path(name) }, breakpoints });
    return response.body.breakpoints;
  }

  // Sends a request that lets the program run, and gives the next stop with its innermost frame.
  async until(reason, command = "continue") {
    const stopped = this.next("stopped");
    await this.send(command, { threadId: 1 });
    const stop = await stopped;
    assert.equal(stop.reason, reason);
    return { ...stop, frame: (await this.frames(stop.threadId))[0] };
  }

  // Likewise, but gives the exit status.
  async untilEnd(command = "continue") {
    const ended = Promise.all([this.next("exited"), this.next("terminated")]);
    await this.send(command, { threadId: 1 });
    return (await ended)[0].exitCode;
  }

  async frames(threadId, page = {}) {
    return (await this.stackTraceRequest({ threadId, ...page })).body.stackFrames;
  }

  async scopes(frame) {
    const { scopes } = (await this.scopesRequest({ frameId: frame.id })).body;
    return Object.fromEntries(scopes.map((scope) => [scope.name, scope]));
  }

  // The variables of a scope, or the parts of a value, by name.
  async expand({ variablesReference }, page = {}) {
    const { variables } = (await this.variablesRequest({ variablesReference, ...page })).body;
    return Object.fromEntries(variables.map((variable) => [variable.name, variable]));
  }

  async values(parent, page) {
    return Object.values(await this.expand(parent, page)).map(({ name, value }) => `${name} = ${value}`);
  }

  async evaluate(expression, frame) {
    return (await this.evaluateRequest({ expression, frameId: frame?.id, context: "repl" })).body.result;
  }
}

// Declares a test that has an adapter of its own.
export function session(name, body) {
  test(name, { timeout: PATIENCE }, async (context) => {
    const editor = new Editor();
    await editor.start();
    context.after(() => {
      editor.stopAdapter();
      rmSync(editor.folder, { recursive: true, force: true });
    });
    await body(editor);
  });
}
