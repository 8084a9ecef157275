// The programs that were typed in this browser, newest first. They outlive the tab.
import { EXAMPLES } from "./examples.js";
import { recall, store } from "./storage.js";

/** @typedef {{program: string, gc: string, heap: string, order: string}} Work A program and its settings. */
/** @typedef {Work & {time: number}} Draft */

const KEY = "cheney-drafts";
const MOST_DRAFTS = 20;

/** @returns {Draft[]} */
export function readDrafts() {
  try {
    const drafts = /** @type {Draft[]} */ (JSON.parse(recall("localStorage", KEY) ?? "[]"));
    return drafts.filter((draft) => typeof draft?.program === "string");
  } catch {
    return [];
  }
}

/**
 * Replaces the draft whose text was `before`, or adds one. A draft is known by its text, so two tabs that
 * edit the same one end up with a draft each.
 * @param {string} before
 * @param {Work} work
 */
export function keepDraft(before, work) {
  const drafts = readDrafts();
  const others = drafts.filter(({ program }) => program !== before && program !== work.program);
  const isTyped = before !== work.program || others.length < drafts.length;
  if (!isTyped) return;
  const isOwn = work.program.trim() !== "" && EXAMPLES.every(({ source }) => source !== work.program);
  const kept = isOwn ? [{ ...work, time: Date.now() }, ...others] : others;
  store("localStorage", KEY, JSON.stringify(kept.slice(0, MOST_DRAFTS)));
}
