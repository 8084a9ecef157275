import js from "@eslint/js";
import globals from "globals";

const message = "A program's text must stay text: build nodes, and set textContent.";
const markupSinks = ["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTMLUnsafe"];

export default [
  js.configs.recommended,
  { languageOptions: { globals: { ...globals.node, ...globals.browser } } },
  {
    rules: {
      "no-restricted-properties": ["error", ...markupSinks.map((property) => ({ property, message }))],
    },
  },
];
