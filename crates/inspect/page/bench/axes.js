// The scales of the charts.
/* global formatBytes, formatPercent */
/* exported linearAxis, logarithmicAxis, bytesAxis, percentAxis */

/**
 * `place` maps a value to a fraction of the axis's length.
 * @typedef {{title: string, ticks: number[], place: (value: number) => number,
 *   format: (value: number) => string}} Axis
 */

const MOST_INTERVALS = 5;

/**
 * An axis from zero to the first round number that is at least `most`.
 * @param {string} title
 * @param {number} most
 * @param {(value: number) => string} format
 * @returns {Axis}
 */
function linearAxis(title, most, format) {
  const least = Math.max(most, MOST_INTERVALS) / MOST_INTERVALS;
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((multiple) => multiple * power >= least) ?? 10);
  return steppedAxis(title, 0, most, step, format);
}

/**
 * An axis that encloses the sizes from `least` to `most`. It is never so short that a slight
 * difference looks large.
 * @param {string} title
 * @param {number} least
 * @param {number} most
 * @returns {Axis}
 */
function bytesAxis(title, least, most) {
  const step = 2 ** Math.ceil(Math.log2(Math.max((most - least) / MOST_INTERVALS, most / 8, 1)));
  return steppedAxis(title, least, most, step, (bytes) =>
    bytes ? formatBytes(bytes).replace(".0", "") : "0",
  );
}

/**
 * @param {string} title
 * @returns {Axis}
 */
function percentAxis(title) {
  return steppedAxis(title, 0, 1, 0.25, formatPercent);
}

/**
 * @param {string} title
 * @param {number} least
 * @param {number} most
 * @param {number} step
 * @param {(value: number) => string} format
 * @returns {Axis}
 */
function steppedAxis(title, least, most, step, format) {
  const first = Math.floor(least / step) * step;
  const intervals = Math.max(Math.ceil((most - first) / step), 1);
  const ticks = Array.from({ length: intervals + 1 }, (_, index) => first + index * step);
  return { title, ticks, format, place: (value) => (value - first) / (intervals * step) };
}

/**
 * An axis of the powers of ten that enclose `values`. A value below 1 is placed at 1.
 * @param {string} title
 * @param {number[]} values
 * @param {(value: number) => string} format
 * @returns {Axis}
 */
function logarithmicAxis(title, values, format) {
  /** @type {(value: number) => number} */
  const exponent = (value) => Math.log10(Math.max(value, 1));
  const first = Math.floor(exponent(Math.min(...values)));
  const intervals = Math.max(Math.ceil(exponent(Math.max(...values))) - first, 1);
  const ticks = Array.from({ length: intervals + 1 }, (_, index) => 10 ** (first + index));
  return { title, ticks, format, place: (value) => (exponent(value) - first) / intervals };
}
