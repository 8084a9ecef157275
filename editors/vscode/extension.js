// Starts `vm lsp` for Lox files, and `vm dap` for each debugging session. All the rest is theirs.
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

/** @type {LanguageClient | undefined} */
let client;
/** Restarts wait for each other, so that only one server runs. */
let restarting = Promise.resolve();

/** @returns {string} */
function vmPath() {
  return vscode.workspace.getConfiguration("lox").get("vmPath") || "vm";
}

async function stopServer() {
  const stopping = client;
  client = undefined;
  // A server that has died can't be stopped, and needn't be.
  await stopping?.dispose().catch(() => {});
}

async function startServer() {
  const command = vmPath();
  const documentSelector = ["file", "untitled"].map((scheme) => ({ scheme, language: "lox" }));
  client = new LanguageClient("lox", "Lox", { command, args: ["lsp"] }, { documentSelector });
  try {
    await client.start();
  } catch {
    vscode.window.showErrorMessage(`Can't start '${command} lsp'. Install Cheney, or set lox.vmPath.`);
  }
}

function restartServer() {
  restarting = restarting.then(stopServer).then(startServer);
  return restarting;
}

/** @type {vscode.DebugConfigurationProvider} */
const defaultLaunch = {
  // With no launch.json, F5 gives an empty configuration.
  resolveDebugConfiguration(folder, configuration) {
    if (configuration.type) return configuration;
    const cwd = folder ? "${workspaceFolder}" : "${fileDirname}";
    return { ...configuration, type: "lox", request: "launch", name: "Lox", program: "${file}", cwd };
  },
};

/** @param {vscode.ExtensionContext} context */
exports.activate = (context) => {
  context.subscriptions.push(
    vscode.commands.registerCommand("lox.restartServer", restartServer),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("lox.vmPath")) restartServer();
    }),
    vscode.debug.registerDebugConfigurationProvider("lox", defaultLaunch),
    vscode.debug.registerDebugAdapterDescriptorFactory("lox", {
      createDebugAdapterDescriptor: () => new vscode.DebugAdapterExecutable(vmPath(), ["dap"]),
    }),
  );
  return restartServer();
};

exports.deactivate = () => restarting.then(stopServer);
