// The extension's own logic, with stand-ins for VS Code and its client, which can't run outside it.
const assert = require("node:assert/strict");
const { readFileSync } = require("node:fs");
const { test } = require("node:test");
const { runInNewContext } = require("node:vm");

/** Activates the extension, and gives what it then starts and registers. */
async function activate(/** @type {{vmPath: string}} */ settings) {
  /** @type {{events: string[], onChange?: any, launch?: any, adapter?: any}} */
  const seen = { events: [] };
  class LanguageClient {
    /** @param {[string, string, {command: string, args: string[]}]} parameters */
    constructor(...[, , { command, args }]) {
      this.line = [command, ...args].join(" ");
    }
    async start() {
      if (this.line.startsWith("missing")) throw new Error("ENOENT");
      seen.events.push(`start ${this.line}`);
    }
    async dispose() {
      seen.events.push(`stop ${this.line}`);
    }
  }
  /** @type {(name: "onChange" | "launch" | "adapter") => (...given: unknown[]) => unknown} */
  const keep =
    (name) =>
    (...given) =>
      (seen[name] = given.at(-1));
  const vscode = {
    commands: { registerCommand() {} },
    window: { showErrorMessage: (/** @type {string} */ message) => seen.events.push(message) },
    workspace: {
      getConfiguration: () => new Map(Object.entries(settings)),
      onDidChangeConfiguration: keep("onChange"),
    },
    debug: {
      registerDebugConfigurationProvider: keep("launch"),
      registerDebugAdapterDescriptorFactory: keep("adapter"),
    },
    DebugAdapterExecutable: Array,
  };
  /** @type {any} */
  const extension = {};
  runInNewContext(readFileSync(require.resolve("../extension.js"), "utf8"), {
    exports: extension,
    require: (/** @type {string} */ name) => (name === "vscode" ? vscode : { LanguageClient }),
  });
  await extension.activate({ subscriptions: [] });
  return { ...seen, extension };
}

test("both servers are the configured command, and a new setting restarts the language server", async () => {
  const settings = { vmPath: "/my tools/vm" };
  const { events, onChange, adapter, extension } = await activate(settings);
  assert.deepEqual(adapter.createDebugAdapterDescriptor().flat(), ["/my tools/vm", "dap"]);
  settings.vmPath = "";
  onChange({ affectsConfiguration: () => true });
  await extension.deactivate();
  assert.deepEqual(events, [
    "start /my tools/vm lsp",
    "stop /my tools/vm lsp",
    "start vm lsp",
    "stop vm lsp",
  ]);
});

test("a missing command names the setting", async () => {
  assert.match((await activate({ vmPath: "missing" })).events[0], /'missing lsp'.*lox\.vmPath/);
});

test("with no launch.json, the open file is debugged", async () => {
  const { launch } = await activate({ vmPath: "vm" });
  assert.equal(launch.resolveDebugConfiguration(undefined, {}).program, "${file}");
  assert.equal(
    launch.resolveDebugConfiguration(undefined, { type: "lox", program: "a.lox" }).program,
    "a.lox",
  );
});
