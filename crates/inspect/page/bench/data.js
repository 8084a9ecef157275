// The benchmark's data, and how its figures are written. Nothing here touches the page.
/* global formatBytes */
/* exported CRITERIA, formatTime, formatPercent */

/**
 * @typedef {{time_ns: number, collector_ns: number, pauses: number, median_pause_ns: number,
 *   p99_pause_ns: number, longest_pause_ns: number, peak_memory: number}} Figures
 * @typedef {{pauses: number[][], utilisation: number[][], heap: number[][],
 *   minor_survival: number[][], major_survival: number[][]}} Timeline
 * @typedef {{collector: string, limit: string, multiple: number | null, options: string,
 *   is_default: boolean, median: Figures, runs: Figures[], timeline: Timeline}} Setting
 * @typedef {{best: number, ties: number[], remark: string}} Verdict
 * @typedef {{fastest: Verdict, leanest: Verdict, pauses_least: Verdict}} Verdicts
 * @typedef {{name: string, error: string | null, notes: string[], settings: Setting[],
 *   verdicts: Verdicts | null}} Program
 * @typedef {{version: string, command: string[], runs: number, memory: "resident" | "footprint",
 *   programs: Program[]}} Benchmark
 * @typedef {{key: keyof Verdicts, title: string, show: (figures: Figures) => string}} Criterion
 */

/** @type {Criterion[]} */
const CRITERIA = [
  { key: "fastest", title: "Fastest", show: (figures) => formatTime(figures.time_ns) },
  { key: "leanest", title: "Leanest", show: (figures) => formatBytes(figures.peak_memory) },
  { key: "pauses_least", title: "Pauses least", show: (figures) => formatTime(figures.longest_pause_ns) },
];

/**
 * @param {number} nanoseconds
 * @returns {string}
 */
function formatTime(nanoseconds) {
  const rounded = Number(nanoseconds.toPrecision(3));
  if (rounded === 0) return "0";
  if (rounded < 1e6) return `${rounded / 1e3} µs`;
  return rounded < 1e9 ? `${rounded / 1e6} ms` : `${rounded / 1e9} s`;
}

/**
 * @param {number} fraction
 * @returns {string}
 */
function formatPercent(fraction) {
  return `${Math.round(100 * fraction)}%`;
}
