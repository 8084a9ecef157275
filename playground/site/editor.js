// The editor, with the compiler's errors in place as one types, and a failed run's error too.
import { syntaxHighlighting } from "@codemirror/language";
import { linter, lintGutter, setDiagnostics } from "@codemirror/lint";
import { EditorState, Prec } from "@codemirror/state";
import { keymap } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { basicSetup, EditorView } from "codemirror";
import { completion } from "./completion.js";
import { lineMarks, markLine } from "./lines.js";
import { lox } from "./lox.js";

/** @import { Diagnostic } from "@codemirror/lint" */
/** @import { Text } from "@codemirror/state" */
/** @import { Complete } from "./completion.js" */
/** @import { Mark } from "./lines.js" */
/** @import { Problem } from "./machine.js" */

/**
 * @typedef {object} Owner
 * @property {(source: string) => Promise<Problem[]>} check
 * @property {Complete} complete
 * @property {(before: string) => void} edited Given the text as it was.
 * @property {() => void} format
 * @property {(line: number | null) => void} pointed
 * @property {() => void} run
 */

export class Editor {
  /** @type {{doc: Text, problems: Problem[]} | undefined} */
  #lastRun;
  #extensions;

  /**
   * @param {HTMLElement} parent
   * @param {Owner} owner
   */
  constructor(parent, { check, complete, edited, format, pointed, run }) {
    const runKey = { key: "Mod-Enter", run: () => (run(), true) };
    const formatKey = { key: "Shift-Alt-f", run: () => (format(), true) };
    this.#extensions = [
      basicSetup,
      EditorView.lineWrapping,
      lox,
      syntaxHighlighting(classHighlighter),
      Prec.highest(keymap.of([runKey, formatKey])),
      completion(complete),
      lintGutter(),
      linter(async ({ state: { doc } }) => {
        // Without the VM, nothing is marked. A run says why.
        const problems = await check(doc.toString()).catch(() => []);
        return diagnose(doc, this.#lastRun?.doc === doc ? this.#lastRun.problems : problems);
      }),
      EditorView.updateListener.of(({ docChanged, startState }) => {
        if (docChanged) edited(startState.doc.toString());
      }),
      lineMarks(pointed),
      EditorView.contentAttributes.of({ "aria-label": "Program" }),
    ];
    this.view = new EditorView({ parent, extensions: this.#extensions });
  }

  get source() {
    return this.view.state.doc.toString();
  }

  /**
   * Shows another program. That is not an edit, so there is nothing to undo.
   * @param {string} source
   */
  load(source) {
    this.view.setState(EditorState.create({ doc: source, extensions: this.#extensions }));
    this.view.scrollDOM.scrollTop = 0;
  }

  /**
   * Replaces the text with the same code in another layout, as one edit. The cursor stays after as many
   * characters of code as it was.
   * @param {string} source
   */
  reformat(source) {
    const { doc, selection } = this.view.state;
    // The formatter adds and removes commas as well as white space.
    const code = /[^\s,]/g;
    const passed = doc.sliceString(0, selection.main.head).match(code)?.length ?? 0;
    const anchor = ([...source.matchAll(code)][passed - 1]?.index ?? -1) + 1;
    this.view.dispatch({
      changes: { from: 0, to: doc.length, insert: source },
      selection: { anchor },
      scrollIntoView: true,
      userEvent: "format",
    });
  }

  /** @param {number | null} line */
  textOf(line) {
    const { doc } = this.view.state;
    return line && line <= doc.lines ? doc.line(line).text : "";
  }

  /** @type {(mark: Mark, line: number | null) => void} */
  markLine(mark, line) {
    markLine(this.view, mark, line);
  }

  /**
   * Marks what went wrong in a run, unless the text has changed since.
   * @param {string} source
   * @param {Problem[]} problems
   */
  markProblems(source, problems) {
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
