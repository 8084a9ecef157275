// The chart of heap use and pauses, with a column for each collection of the run.
/* global byId, shape, formatBytes, count */
/* exported drawChart, markChart */

const PLOT = { left: 56, right: 356, useTop: 6, useBottom: 72, pauseTop: 84, pauseBottom: 116 };
const MOST_COLUMNS = 300;

/**
 * @param {number} nanoseconds
 * @returns {string}
 */
function formatPause(nanoseconds) {
  return nanoseconds < 1e6 ? `${(nanoseconds / 1e3).toFixed(0)} µs` : `${(nanoseconds / 1e6).toFixed(1)} ms`;
}

/**
 * Merges neighbours until each has a column wide enough to see. Peaks survive the merging.
 * @param {Sample[]} samples
 * @returns {(Sample & {last: number})[]}
 */
function columnsOf(samples) {
  const size = Math.ceil(samples.length / MOST_COLUMNS);
  return Array.from({ length: Math.ceil(samples.length / size) }, (_, index) => {
    const group = samples.slice(index * size, (index + 1) * size);
    const last = group[group.length - 1];
    return {
      collection: group[0].collection,
      last: last.collection,
      kind: group.some((sample) => sample.kind === "major") ? "major" : "minor",
      before: group.reduce((most, sample) => Math.max(most, sample.before), 0),
      after: last.after,
      pause_ns: group.reduce((most, sample) => Math.max(most, sample.pause_ns), 0),
    };
  });
}

/**
 * @param {Trace} trace
 * @param {(index: number) => void} pick Called with the index of a recorded collection that is clicked.
 */
function drawChart(trace, pick) {
  if (trace.chart.length === 0) return;
  const { left, right, useTop, useBottom, pauseTop, pauseBottom } = PLOT;
  const columns = columnsOf(trace.chart);
  const width = (right - left) / columns.length;
  const mostBytes = Math.max(1, ...columns.map((column) => Math.max(column.before, column.after)));
  const longest = Math.max(1, ...columns.map((column) => column.pause_ns));
  const total = columns[columns.length - 1].last;
  /** @type {(bytes: number) => number} */
  const heightOf = (bytes) => useBottom - ((useBottom - useTop) * bytes) / mostBytes;
  /** @type {(y: number, text: string) => SVGElement} */
  const tick = (y, text) => shape("text", { x: left - 5, y, "text-anchor": "end" }, text);

  const teeth = columns.map(({ before, after }, index) => {
    return `L${left + (index + 0.5) * width},${heightOf(before)} V${heightOf(after)}`;
  });
  const chart = byId("chart");
  chart.append(
    shape("path", { class: "use", d: `M${left},${useBottom} ${teeth.join(" ")} H${right} V${useBottom}` }),
    shape("path", { class: "axis", d: `M${left},${useBottom} H${right} M${left},${pauseBottom} H${right}` }),
    tick(useTop + 6, formatBytes(mostBytes)),
    tick(useTop + 19, "in use"),
    tick(pauseTop + 6, formatPause(longest)),
    tick(pauseTop + 19, "pause"),
    shape("text", { x: left, y: 129 }, `collection ${columns[0].collection}`),
    shape(
      "text",
      { x: right, y: 129, "text-anchor": "end" },
      total > columns[0].collection ? String(total) : "",
    ),
  );
  byId("totals").textContent = count(total, "collection");

  columns.forEach((column, index) => {
    const x = left + index * width;
    const bar = Math.min(12, width * 0.7);
    const height = Math.max(1, ((pauseBottom - pauseTop) * column.pause_ns) / longest);
    chart.append(
      shape("rect", {
        class: column.kind,
        x: x + (width - bar) / 2,
        y: pauseBottom - height,
        width: bar,
        height,
      }),
      columnArea(trace, column, x, width, pick),
    );
  });
}

/**
 * The part of the chart that describes a column when pointed at, and picks it if it was recorded.
 * @param {Trace} trace
 * @param {Sample & {last: number}} column
 * @param {number} x
 * @param {number} width
 * @param {(index: number) => void} pick
 * @returns {SVGElement}
 */
function columnArea(trace, column, x, width, pick) {
  const area = shape("rect", { class: "column", x, y: 1, width, height: PLOT.pauseBottom, rx: 3 });
  const sizes = `${formatBytes(column.before)} to ${formatBytes(column.after)}`;
  area.append(
    shape(
      "title",
      {},
      `Collection ${column.collection} (${column.kind}): ${sizes} in ${formatPause(column.pause_ns)}`,
    ),
  );
  const recorded = trace.collections.findIndex(
    ({ number }) => column.collection <= number && number <= column.last,
  );
  if (recorded >= 0) {
    area.classList.add("recorded");
    Object.assign(area.dataset, { first: column.collection, last: column.last });
    area.addEventListener("click", () => pick(recorded));
  }
  return area;
}

/**
 * Highlights the column of the collection that is on show.
 * @param {number} number
 */
function markChart(number) {
  for (const area of byId("chart").querySelectorAll("rect")) {
    area.classList.toggle(
      "active",
      Number(area.dataset.first) <= number && number <= Number(area.dataset.last),
    );
  }
}
