// Runs the binary under test, with a scratch directory for its input and output.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const directory = mkdtempSync(join(tmpdir(), "cheney-page-"));
process.on("exit", () => rmSync(directory, { recursive: true }));
let files = 0;

/** @type {(...args: string[]) => string} */
export const vm = (...args) =>
  execFileSync(process.env.VM, args, { stdio: "pipe", encoding: "utf8", maxBuffer: 1 << 28 });

/** @type {(extension: string) => string} */
export const scratch = (extension) => join(directory, `${++files}.${extension}`);

/** @type {(name: string) => string} */
export const watching = (name) =>
  fileURLToPath(new URL(`../../../../programs/watching/${name}.lox`, import.meta.url));

/** @type {(name: string) => string} */
export const sample = (name) => fileURLToPath(new URL(`programs/${name}.lox`, import.meta.url));

/** @type {(source: string) => string} */
export function program(source) {
  const path = scratch("lox");
  writeFileSync(path, source);
  return path;
}
