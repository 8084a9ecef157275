// The chart of heap use and bytes copied, with a column for each collection of the run. It has no
// pauses: under the tracer they are many times the collector's own.
/* global byId, shape, formatBytes, count */
/* exported drawChart, markChart */

const PLOT = { left: 64, right: 356, useTop: 6, useBottom: 72, copiedTop: 84, copiedBottom: 116 };
const MOST_COLUMNS = 300;
/** @type {Kind[]} A column that merges several has the first of these that is among them. */
const KINDS = ["major", "step", "minor"];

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
      // A long run has samples of only some collections, and each stands for those up to the next.
      last: (samples[(index + 1) * size]?.collection ?? last.collection + 1) - 1,
      kind: KINDS.find((kind) => group.some((sample) => sample.kind === kind)) ?? "minor",
      before: group.reduce((most, sample) => Math.max(most, sample.before), 0),
      after: last.after,
      copied: group.reduce((most, sample) => Math.max(most, sample.copied), 0),
    };
  });
}

/**
 * @param {Trace} trace
 * @param {(index: number) => void} pick Called with the index of a recorded collection that is clicked.
 */
function drawChart(trace, pick) {
  if (trace.chart.length === 0) return;
  const { left, right, useTop, useBottom, copiedTop, copiedBottom } = PLOT;
  const columns = columnsOf(trace.chart);
  const width = (right - left) / columns.length;
  const mostBytes = Math.max(1, ...columns.map((column) => Math.max(column.before, column.after)));
  const mostCopied = Math.max(1, ...columns.map((column) => column.copied));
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
    shape("path", { class: "axis", d: `M${left},${useBottom} H${right} M${left},${copiedBottom} H${right}` }),
    tick(useTop + 6, formatBytes(mostBytes)),
    tick(useTop + 19, "in use"),
    tick(copiedTop + 6, formatBytes(mostCopied)),
    tick(copiedTop + 19, "copied"),
    shape("text", { x: left, y: 129 }, `collection ${columns[0].collection}`),
    shape(
      "text",
      { x: right, y: 129, "text-anchor": "end" },
      total > columns[0].collection ? String(total) : "",
    ),
  );
  byId("totals").textContent = count(total, "collection");

  byId("kinds").hidden = columns.every(({ kind }) => kind === "major");
  byId("step-kind").hidden = trace.collector !== "incremental";

  columns.forEach((column, index) => {
    const x = left + index * width;
    const bar = Math.min(12, width * 0.7);
    const height = Math.max(1, ((copiedBottom - copiedTop) * column.copied) / mostCopied);
    chart.append(
      shape("rect", {
        class: column.kind,
        x: x + (width - bar) / 2,
        y: copiedBottom - height,
        width: bar,
        height,
      }),
      columnArea(trace, column, x, width, pick),
    );
  });
  chart.addEventListener("keydown", onChartKey);
}

/** @returns {SVGElement[]} */
function columnAreas() {
  return [...byId("chart").querySelectorAll("rect")].filter((rect) => rect.matches(".column"));
}

/**
 * While a column has the focus, the arrow keys go from column to column, and not from step to step.
 * @param {KeyboardEvent} event
 */
function onChartKey(event) {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  const areas = columnAreas();
  const index = areas.findIndex((area) => area === event.target);
  /** @type {Record<string, number>} */
  const moves = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: areas.length - 1 };
  if (event.key in moves) areas[moves[event.key]]?.focus();
  else if (event.key === "Enter" || event.key === " ") areas[index]?.dispatchEvent(new MouseEvent("click"));
  else return;
  event.preventDefault();
  event.stopPropagation();
}

/**
 * The part of the chart that describes a column when pointed at, and picks it or says why it can't.
 * @param {Trace} trace
 * @param {Sample & {last: number}} column
 * @param {number} x
 * @param {number} width
 * @param {(index: number) => void} pick
 * @returns {SVGElement}
 */
function columnArea(trace, column, x, width, pick) {
  const area = shape("rect", { class: "column", x, y: 1, width, height: PLOT.copiedBottom });
  area.setAttribute("role", "button");
  area.tabIndex = -1;
  const sizes = `${formatBytes(column.before)} to ${formatBytes(column.after)}`;
  const summary = `Collection ${column.collection} (${column.kind}): ${sizes}, copying ${formatBytes(column.copied)}.`;
  area.append(shape("title", {}, summary));
  const recorded = trace.collections.findIndex(
    ({ number }) => column.collection <= number && number <= column.last,
  );
  const describe = () => {
    const excuse = recorded < 0 ? ` Its steps were not recorded. ${trace.unrecorded}` : "";
    byId("caption").textContent = summary + excuse;
  };
  area.addEventListener("focus", describe);
  if (recorded >= 0) {
    area.classList.add("recorded");
    Object.assign(area.dataset, { first: column.collection, last: column.last });
    area.addEventListener("click", () => pick(recorded));
  } else {
    area.classList.add("unrecorded");
    area.addEventListener("click", describe);
  }
  return area;
}

/**
 * Highlights the column of the collection that is on show. Tab stops at that column, and at the first of
 * each run of faded ones.
 * @param {number} number
 */
function markChart(number) {
  const hasGaps = byId("chart").querySelector(".unrecorded") !== null;
  byId("caption").textContent = hasGaps ? "The steps of the faded collections were not recorded." : "";
  columnAreas().forEach((area, index, areas) => {
    const isActive = Number(area.dataset.first) <= number && number <= Number(area.dataset.last);
    const startsGap = area.matches(".unrecorded") && !areas[index - 1]?.matches(".unrecorded");
    area.classList.toggle("active", isActive);
    area.tabIndex = isActive || startsGap ? 0 : -1;
  });
}
