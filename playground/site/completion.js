// Offers the names that fit at the cursor. The VM finds them, and the editor picks those that match.
import { lox } from "./lox.js";

/** @import { CompletionContext, CompletionResult } from "@codemirror/autocomplete" */
/** @import { Completion, Cursor } from "./machine.js" */
/** @typedef {(source: string, cursor: Cursor, signal: AbortSignal) => Promise<Completion[]>} Complete */

const WORD = /[\p{L}\p{N}\p{M}_]*$/u;
const WHOLE_WORD = new RegExp(`^${WORD.source}`, "u");
/** @type {Record<string, string>} The editor's names for its icons, where they aren't the VM's. */
const ICONS = { field: "property", module: "namespace" };

/** @param {Complete} complete */
export function completion(complete) {
  /** @type {(context: CompletionContext) => Promise<CompletionResult | null>} */
  async function autocomplete(context) {
    const { state, pos, explicit } = context;
    const line = state.doc.lineAt(pos);
    const from = context.matchBefore(WORD)?.from ?? pos;
    if (from === pos && !explicit && !context.matchBefore(/\.$/)) return null;

    const controller = new AbortController();
    context.addEventListener("abort", () => controller.abort());
    const cursor = { line: line.number - 1, column: pos - line.from };
    // Without the VM, nothing is offered. A run says why.
    const found = await complete(state.doc.toString(), cursor, controller.signal).catch(() => []);
    const options = found.map(({ name, kind, label, help, rank }) => ({
      label: name,
      type: ICONS[kind] ?? kind,
      info: `${label}\n${help}`.trim() || undefined,
      boost: -rank,
    }));
    return { from, options, validFor: WHOLE_WORD };
  }
  return lox.data.of({ autocomplete });
}
