// The editor, with the compiler's errors in place as one types, and a failed run's error too.
import { syntaxHighlighting } from "@codemirror/language";
import { linter, lintGutter, setDiagnostics } from "@codemirror/lint";
import { Prec } from "@codemirror/state";
import { keymap } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { basicSetup, EditorView } from "codemirror";
import { lox } from "./lox.js";

/** @import { Diagnostic } from "@codemirror/lint" */
/** @import { Text } from "@codemirror/state" */
/** @import { Problem } from "./machine.js" */

export class Editor {
  /** @type {{doc: Text, problems: Problem[]} | undefined} */
  #lastRun;

  /**
   * @param {HTMLElement} parent
   * @param {{check: (source: string) => Promise<Problem[]>, changed: () => void, run: () => void}} owner
   */
  constructor(parent, { check, changed, run }) {
    const runKey = { key: "Mod-Enter", run: () => (run(), true) };
    this.view = new EditorView({
      parent,
      extensions: [
        basicSetup,
        EditorView.lineWrapping,
        lox,
        syntaxHighlighting(classHighlighter),
        Prec.highest(keymap.of([runKey])),
        lintGutter(),
        linter(async ({ state: { doc } }) => {
          const problems = await check(doc.toString());
          return diagnose(doc, this.#lastRun?.doc === doc ? this.#lastRun.problems : problems);
        }),
        EditorView.updateListener.of((update) => update.docChanged && changed()),
        EditorView.contentAttributes.of({ "aria-label": "Program" }),
      ],
    });
  }

  get source() {
    return this.view.state.doc.toString();
  }

  /** Undo brings the old text back. */
  set source(text) {
    const changes = { from: 0, to: this.view.state.doc.length, insert: text };
    this.view.dispatch({ changes, selection: { anchor: 0 }, scrollIntoView: true, userEvent: "replace" });
  }

  /**
   * Marks what went wrong in a run, unless the text has changed since.
   * @param {string} source
   * @param {Problem[]} problems
   */
  mark(source, problems) {
    if (source !== this.source) return;
    const { state } = this.view;
    this.#lastRun = { doc: state.doc, problems };
    const diagnostics = diagnose(state.doc, problems);
    const effects = diagnostics.slice(0, 1).map(({ from }) => EditorView.scrollIntoView(from));
    this.view.dispatch(setDiagnostics(state, diagnostics), { effects });
  }
}

/** @type {(doc: Text, problems: Problem[]) => Diagnostic[]} */
function diagnose(doc, problems) {
  return problems.flatMap(({ message, hint, place }) => {
    if (!place) return [];
    // The VM counts code points, and the editor UTF-16 units.
    const line = doc.line(Math.min(place.line, doc.lines));
    const characters = [...line.text];
    /** @type {(column: number) => number} */
    const offset = (column) => line.from + characters.slice(0, column - 1).join("").length;
    // A runtime error has only a start. One character would be easy to miss, so the word is marked.
    const length =
      place.length || (/^\w+/.exec(line.text.slice(offset(place.column) - line.from))?.[0].length ?? 1);
    const [from, to] = [offset(place.column), offset(place.column + length)];
    return { from, to, severity: "error", message: hint ? `${message}\n${hint}` : message };
  });
}
