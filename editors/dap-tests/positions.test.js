// Lines and columns, which the protocol counts in UTF-16 code units.

import assert from "node:assert/strict";

import { session } from "./editor.js";

const LINES = [
  "// 👩‍👩‍👧 é",
  "fun face(text) { return text; }",
  'var a = "😀😀"; var b = "é漢"; a = "🙂" + face(b);',
  '"😀".nothing();',
];

const ENCODINGS = {
  LF: LINES.join("\n"),
  CRLF: LINES.join("\r\n"),
  "CRLF and a byte order mark": "\ufeff" + LINES.join("\r\n"),
  "CRLF in UTF-16": Buffer.from("\ufeff" + LINES.join("\r\n"), "utf16le"),
};

for (const [encoding, source] of Object.entries(ENCODINGS)) {
  for (const first of [0, 1]) {
    session(`places after emoji are right with ${encoding}, counting from ${first}`, async (editor) => {
      // JavaScript's own indexes are in code units.
      const at = (line, text) => ({ line: line + first, column: LINES[line].indexOf(text) + first });
      const place = ({ line, column }) => ({ line, column });
      await editor.load(source, {}, { linesStartAt1: first === 1, columnsStartAt1: first === 1 });

      const statements = [at(2, "var a"), at(2, "var b"), at(2, 'a = "🙂')];
      const range = { source: { path: editor.path("main.lox") }, line: 2 + first };
      assert.deepEqual((await editor.send("breakpointLocations", range)).body.breakpoints, statements);

      // The last column of one statement is not yet the next.
      const justBefore = { ...statements[2], column: statements[2].column - 1 };
      assert.deepEqual((await editor.breakAt([justBefore])).map(place), [statements[1]]);
      assert.deepEqual((await editor.breakAt([statements[2]])).map(place), [statements[2]]);
      assert.deepEqual(place((await editor.until("breakpoint", "configurationDone")).frame), statements[2]);
      assert.equal(await editor.evaluate('a + "🙂" + b'), '"😀😀🙂é漢"');

      await editor.until("step", "stepIn");
      assert.deepEqual((await editor.frames(1)).map(place), [at(1, "return"), at(2, "(b)")]);
      assert.deepEqual(place((await editor.until("exception")).frame), at(3, "nothing"));
    });
  }
}
