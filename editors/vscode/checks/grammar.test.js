// The grammar, under the engine that VS Code highlights with.
const assert = require("node:assert/strict");
const { readFileSync } = require("node:fs");
const { test } = require("node:test");
const oniguruma = require("vscode-oniguruma");
const textmate = require("vscode-textmate");

const wasm = readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm"));
const path = require.resolve("../lox.tmLanguage.json");
const registry = new textmate.Registry({
  onigLib: oniguruma.loadWASM(wasm).then(() => oniguruma),
  loadGrammar: async () => textmate.parseRawGrammar(readFileSync(path, "utf8"), path),
});

/**
 * The pieces of a source whose innermost scope starts with `scope`.
 * @type {(scope: string, source: string) => Promise<string[]>}
 */
async function piecesIn(scope, source) {
  const grammar = await registry.loadGrammar("source.lox");
  assert.ok(grammar);
  const pieces = [];
  let state = textmate.INITIAL;
  for (const line of source.split("\n")) {
    const { tokens, ruleStack } = grammar.tokenizeLine(line, state);
    const inScope = tokens.filter(({ scopes }) => scopes.at(-1)?.startsWith(scope));
    pieces.push(...inScope.map(({ startIndex, endIndex }) => line.slice(startIndex, endIndex).trim()));
    state = ruleStack;
  }
  return pieces;
}

test("a string has no escapes, and a template has escapes and holes", async () => {
  assert.deepEqual(await piecesIn("constant", 'f("C:\\", 1, "\\n 2");'), ["1"]);
  const template = "`\\` 1 \\u{e9} ${#{a: 2}[`${3}`] + 4} 5` + 0xff";
  assert.deepEqual(await piecesIn("constant", template), ["\\`", "\\u{e9}", "2", "3", "4", "0xff"]);
});

test("comments and strings span lines", async () => {
  assert.deepEqual(await piecesIn("constant", '/* 1\n2 */ 3 // 4\n"5\n6" 1_000.5e3'), ["3", "1_000.5e3"]);
});

test("words that aren't reserved are keywords only in their places", async () => {
  const keywords = 'import "a" as b; try {} catch (e) { throw e; } for (var x in xs) break;';
  const expected = ["import", "as", "try", "catch", "throw", "for", "in", "break"];
  assert.deepEqual(await piecesIn("keyword.control", keywords), expected);
  assert.deepEqual(await piecesIn("keyword.control", "var in = try + as; task.catch(import); iffy;"), []);
});

test("patterns and typed clauses", async () => {
  const source = "for (var [a, ...rest] in xs) try {} catch (e: IoError) {}";
  assert.deepEqual(await piecesIn("keyword", source), ["for", "...", "in", "try", "catch"]);
  assert.deepEqual(await piecesIn("variable.other.lox", source), ["a", "rest", "xs", "e"]);
  assert.deepEqual(await piecesIn("entity.name.type", source), ["IoError"]);
});

test("declarations and calls are named", async () => {
  const source = "class Café < Base { brew() { return this.cups.len() + größe(x); } } fun main() {}";
  assert.deepEqual(await piecesIn("entity.name.type", source), ["Café", "Base"]);
  assert.deepEqual(await piecesIn("entity.name.function", source), ["brew", "len", "größe", "main"]);
});
