// The five charts. All but the first compare one run of each collector.
/* global element, plot, legend, linearAxis, logarithmicAxis, bytesAxis, percentAxis */
/* global formatBytes, formatTime, formatPercent */
/* exported tradeOffChart, pauseChart, utilisationChart, survivalChart, heapChart */

/** @typedef {Setting & {style: number}} Styled */

const TALL = 300;
const SHORT = 220;

/**
 * @param {string} name
 * @param {string} title
 * @param {string} explanation
 * @param {HTMLElement[]} contents
 * @returns {HTMLElement}
 */
function figure(name, title, explanation, ...contents) {
  const node = element("figure", `panel ${name}`);
  node.append(element("h3", "", title), ...contents, element("figcaption", "quiet", explanation));
  return node;
}

/** @type {(name: string, title: string) => HTMLElement} */
const noCollections = (name, title) => figure(name, title, "These runs needed no collection.");

/** @type {(settings: Styled[]) => Axis} */
const runAxis = (settings) =>
  linearAxis(
    "Time since the start",
    Math.max(...settings.flatMap((setting) => setting.timeline.heap.map(([time]) => time))),
    formatTime,
  );

/**
 * @param {Styled[]} settings
 * @returns {HTMLElement}
 */
function tradeOffChart(settings) {
  const collectors = [...new Map(settings.map(({ style, collector }) => [style, collector]))];
  const series = collectors.map(([style]) => {
    const markers = settings.filter((setting) => setting.style === style).map(tradeOffMarker);
    return { style, markers, curve: markers.map(({ x, y }) => [x, y]) };
  });
  const peaks = settings.map(({ median }) => median.peak_memory);
  const x = bytesAxis("Peak memory", Math.min(...peaks), Math.max(...peaks));
  const times = settings.flatMap(({ runs }) => runs.map((run) => run.time_ns));
  const y = linearAxis("Time", Math.max(...times), formatTime);
  return figure(
    "trade-off",
    "Time against memory",
    "Lower and further left is better. Each line goes from a collector's least limit to the highest, " +
      "whose mark is hollow. A bar spans the times of the runs.",
    legend(collectors.map(([style, name]) => ({ style, name }))),
    plot({ x, y, series, height: TALL }),
  );
}

/**
 * @param {Setting} setting
 * @returns {Marker}
 */
function tradeOffMarker({ options, multiple, median, runs }) {
  const times = runs.map((run) => run.time_ns);
  return {
    x: median.peak_memory,
    y: median.time_ns,
    hint: `${options}: ${formatTime(median.time_ns)}, ${formatBytes(median.peak_memory)}`,
    isHollow: multiple === null,
    range: [Math.min(...times), Math.max(...times)],
  };
}

/**
 * @param {Styled[]} settings
 * @returns {HTMLElement}
 */
function pauseChart(settings) {
  const title = "Distribution of pauses";
  const paused = settings.filter(({ timeline }) => timeline.pauses.length > 0);
  if (paused.length === 0) return noCollections("pauses", title);
  const series = paused.map(({ style, timeline }) => {
    const [[longest]] = timeline.pauses;
    const markers = [{ x: longest, y: 1, hint: `Longest pause: ${formatTime(longest)}` }];
    return { style, markers, curve: timeline.pauses };
  });
  const points = series.flatMap(({ curve }) => curve);
  const lengths = points.map(([length]) => length);
  const counts = points.map(([, pauses]) => pauses);
  const x = logarithmicAxis("Length of a pause", lengths, formatTime);
  const y = logarithmicAxis("Pauses at least that long", counts, (pauses) => pauses.toLocaleString("en"));
  const explanation = "Further left is better. The mark is the longest pause.";
  return figure("pauses", title, explanation, plot({ x, y, series, height: SHORT }));
}

/**
 * @param {Styled[]} settings
 * @returns {HTMLElement}
 */
function utilisationChart(settings) {
  const series = settings.map(({ style, timeline }) => {
    const [x, y] = timeline.utilisation[timeline.utilisation.length - 1];
    const markers = [{ x, y, hint: `The program had ${formatPercent(y)} of the whole run` }];
    return { style, markers, curve: timeline.utilisation };
  });
  const windows = series.flatMap(({ curve }) => curve.map(([length]) => length));
  const x = logarithmicAxis("Length of a window", windows, formatTime);
  return figure(
    "utilisation",
    "Minimum mutator utilisation",
    "Higher is better. It is what the collector left to the program in the worst window of each " +
      "length, such as a frame of 16 ms. The mark is the whole run.",
    plot({ x, y: percentAxis("The program's share, at worst"), series, height: SHORT }),
  );
}

/**
 * @param {Styled[]} settings
 * @returns {HTMLElement}
 */
function survivalChart(settings) {
  const title = "How much survives";
  if (settings.every(({ timeline }) => timeline.pauses.length === 0)) return noCollections("survival", title);
  const plots = element("div", "row");
  for (const { style, collector, timeline } of settings) {
    const markers = timeline.major_survival.map(([x, y]) => ({
      x,
      y,
      hint: `${formatPercent(y)} of the heap survived at ${formatTime(x)}`,
      isHollow: true,
    }));
    const series = [{ style, curve: timeline.minor_survival, markers }];
    const y = percentAxis(`Bytes that survive under ${collector}`);
    plots.append(plot({ x: runAxis(settings), y, series, height: SHORT }));
  }
  const explanation =
    "Only survivors are copied, so lower is cheaper. The line is the nursery at minor collections, " +
    "and a mark is the whole heap at a major one.";
  return figure("survival", title, explanation, plots);
}

/**
 * @param {Styled[]} settings
 * @returns {HTMLElement}
 */
function heapChart(settings) {
  const sizes = settings.flatMap(({ timeline }) => timeline.heap.flatMap((point) => point.slice(1)));
  const plots = element("div", "row");
  for (const { style, collector, timeline } of settings) {
    // The footprint changes at a collection, and then holds.
    const footprint = timeline.heap.flatMap(([time, , bytes], index, all) => [
      [time, all[Math.max(index - 1, 0)][2]],
      [time, bytes],
    ]);
    const series = [
      { style, curve: footprint, isDashed: true },
      { style, curve: timeline.heap },
    ];
    const y = bytesAxis(`Heap under ${collector}`, 0, Math.max(...sizes));
    plots.append(plot({ x: runAxis(settings), y, series, height: SHORT }));
  }
  const explanation =
    "The solid line is all objects, alive or dead. The dashed one is the footprint, which counts " +
    "against the limit and includes the room to copy into.";
  return figure("heap", "The heap over time", explanation, plots);
}
