// Stands in for `vm run --error-format short`, so that the language tests can run on the module.
//
//   node vm.js MODULE.wasm run [OPTIONS] FILE [-- ARGS]
import { readdirSync, readFileSync, writeSync } from "node:fs";
import { parseArgs } from "node:util";
import { serve } from "./site/machine.js";

/** The status that makes the tests' harness count a test as ignored. */
const UNSUPPORTED = 77;
/** The module has no files and no environment. */
const NEEDS_A_SYSTEM = /\b(io\.\w+File|fs\.\w+|os\.env)\b/;
const NUMBERS = ["heap", "max-memory", "max-depth", "fuel", "gc-stress"];

/** @type {(text: string) => number} */
const parseNumber = (text) => parseInt(text) * 1024 ** ("KMG".indexOf(text.at(-1)) + 1);

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    ...Object.fromEntries(["error-format", "gc", ...NUMBERS].map((name) => [name, { type: "string" }])),
    "gc-verify": { type: "boolean" },
  },
});
const { "error-format": format, ...options } = values;
for (const name of NUMBERS.filter((name) => name in options)) options[name] = parseNumber(options[name]);
const [path, command, name, ...words] = positionals;
const source = readFileSync(name, "utf8");
if (command !== "run" || format !== "short" || NEEDS_A_SYSTEM.test(source)) process.exit(UNSUPPORTED);

const files = /\bimport\b/.test(source) ? readdirSync(".", { recursive: true }) : [];
const modules = Object.fromEntries(
  files.filter((file) => file.endsWith(".lox")).map((file) => [file, readFileSync(file, "utf8")]),
);
const { status, problems } = await serve(
  await WebAssembly.compile(readFileSync(path)),
  { task: "run", name, source, modules, options, input: readFileSync(0, "utf8"), arguments: words },
  (stream, text) => writeSync(stream === "output" ? 1 : 2, text),
);
for (const { message, book_message, report } of problems) {
  writeSync(2, `${book_message ? book_message + report.slice(message.length) : report}\n`);
}
process.exit(status);
