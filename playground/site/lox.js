// Highlighting. It only colours words: the real compiler finds the errors.
import { StreamLanguage } from "@codemirror/language";

/** @import { StringStream } from "@codemirror/language" */
/** @typedef {{open: string[]}} State What has been opened and not yet closed, innermost last. */

const KEYWORDS = new Set(
  `and as break catch class continue else finally for fun if import in or print return super this throw
  try var while`.split(/\s+/),
);
const ATOMS = new Set(["nil", "true", "false"]);
const OPENERS = { "/*": "comment", '"': "string", "`": "string", "{": null };
const NAME = /^[\p{L}_][\p{L}\p{N}\p{M}_]*/u;
const NUMBER = /^(0x[\da-f_]+|\d[\d_]*(\.\d[\d_]*)?(e[+-]?\d+)?)/i;

/** @type {(stream: StringStream, state: State) => string | null} */
function token(stream, state) {
  const { open } = state;
  switch (open.at(-1)) {
    case "/*":
      if (stream.match(/^.*?\*\//)) open.pop();
      else stream.skipToEnd();
      return "comment";
    case '"':
      if (stream.match(/^[^"]*"/)) open.pop();
      else stream.skipToEnd();
      return "string";
    case "`":
      if (stream.match("`")) open.pop();
      else if (stream.match("${")) open.push("${");
      else if (!stream.match(/^\\./)) stream.next();
      return "string";
    default:
      return codeToken(stream, state);
  }
}

/** @type {(stream: StringStream, state: State) => string | null} */
function codeToken(stream, { open }) {
  if (stream.match(/^\/\/.*/)) return "comment";
  if (stream.match(NUMBER)) return "number";
  if (stream.match(NAME)) {
    const word = stream.current();
    if (KEYWORDS.has(word)) return "keyword";
    if (ATOMS.has(word)) return "atom";
    return /^\p{Lu}/u.test(word) ? "className" : "variableName";
  }
  for (const [opener, style] of Object.entries(OPENERS)) {
    if (!stream.match(opener)) continue;
    open.push(opener);
    return style;
  }
  return stream.next() === "}" && open.pop() === "${" ? "string" : null;
}

export const lox = StreamLanguage.define({
  startState: () => /** @type {State} */ ({ open: [] }),
  token,
  indent: ({ open }, after, { unit }) =>
    open.every((opener) => opener === "{") ? (open.length - Number(after.startsWith("}"))) * unit : null,
  languageData: {
    commentTokens: { line: "//" },
    closeBrackets: { brackets: ["(", "[", "{", '"', "`"] },
    indentOnInput: /^\s*\}$/,
  },
});
