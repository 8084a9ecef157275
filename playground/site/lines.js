// Ties the editor's lines to the results: marks lines, and tells which one the reader is pointing at.
import { StateEffect, StateField } from "@codemirror/state";
import { Decoration, EditorView } from "@codemirror/view";

/** @import { Extension } from "@codemirror/state" */
/** @typedef {"pointed" | "began"} Mark A line that is pointed at, or at which a collection began. */
/** @typedef {Partial<Record<Mark, number | null>>} Marks */

/** @type {import("@codemirror/state").StateEffectType<Marks>} */
const setMarks = StateEffect.define();

/** @type {StateField<Marks>} An edit clears the marks, as the results are then of another text. */
const marks = StateField.define({
  create: () => ({}),
  update(old, { docChanged, effects }) {
    const changes = effects.filter((effect) => effect.is(setMarks)).map((effect) => effect.value);
    if (docChanged) return {};
    return changes.length > 0 ? Object.assign({}, old, ...changes) : old;
  },
});

const decorations = EditorView.decorations.compute([marks], (state) => {
  const ranges = Object.entries(state.field(marks)).flatMap(([name, line]) =>
    line && line <= state.doc.lines ? Decoration.line({ class: name }).range(state.doc.line(line).from) : [],
  );
  return Decoration.set(ranges, true);
});

/**
 * @param {(line: number | null) => void} pointed Told of the line under the mouse, or of the cursor's.
 * @returns {Extension}
 */
export function lineMarks(pointed) {
  /** @type {(view: EditorView) => number | null} */
  const cursorLine = ({ state, hasFocus }) =>
    hasFocus ? state.doc.lineAt(state.selection.main.head).number : null;
  return [
    marks,
    decorations,
    EditorView.domEventObservers({
      mousemove({ clientY }, view) {
        const height = clientY - view.documentTop;
        const block = view.lineBlockAtHeight(height);
        pointed(height <= block.bottom ? view.state.doc.lineAt(block.from).number : null);
      },
      mouseleave: (_, view) => pointed(cursorLine(view)),
    }),
    EditorView.updateListener.of(({ view, selectionSet, focusChanged }) => {
      if (selectionSet || (focusChanged && view.hasFocus)) pointed(cursorLine(view));
    }),
  ];
}

/**
 * Marks a line, or none, and scrolls to it. `scrollIntoView` would move the whole page too, which on a
 * phone would take the results off the screen.
 * @type {(view: EditorView, mark: Mark, line: number | null) => void}
 */
export function markLine(view, mark, line) {
  if ((view.state.field(marks)[mark] ?? null) === line) return;
  view.dispatch({ effects: setMarks.of({ [mark]: line }) });
  if (line === null || line > view.state.doc.lines) return;
  const { top, bottom } = view.lineBlockAt(view.state.doc.line(line).from);
  const { scrollTop, clientHeight } = view.scrollDOM;
  const isHidden = bottom < scrollTop || top > scrollTop + clientHeight;
  if (isHidden) view.scrollDOM.scrollTop = top - clientHeight / 3;
}
