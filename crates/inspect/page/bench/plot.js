// Draws series of points on two axes, at whatever width the page gives.
/* global element, shape */
/* exported plot, legend */

/**
 * `style` chooses a colour and a marker's shape, so that neither alone has to tell series apart.
 * @typedef {{x: number, y: number, hint: string, isHollow?: boolean, range?: number[]}} Marker
 * @typedef {{style: number, curve: number[][], isDashed?: boolean, markers?: Marker[]}} Series
 * @typedef {{x: Axis, y: Axis, series: Series[], height: number}} Plot
 */

const PLOT_INSET = { left: 56, right: 24, top: 26, bottom: 38 };
/** The pixels that a label of the x axis needs. */
const TICK_WIDTH = 52;
/** A series with more markers than this has small ones. */
const MANY_MARKERS = 20;
const MARKER_PATHS = [
  "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0z",
  "m-3.5-3.5h7v7h-7z",
  "m0-4.5l4.5 8h-9z",
  "m0-5l5 5l-5 5l-5-5z",
];

/**
 * @param {Plot} content
 * @returns {HTMLElement}
 */
function plot(content) {
  const host = element("div", "plot");
  const name = `${content.y.title} against ${content.x.title.toLowerCase()}`;
  const svg = shape("svg", { height: content.height, role: "img", "aria-label": name });
  host.append(svg);
  // Drawing for the real width keeps the text one size on every screen.
  new ResizeObserver(() => svg.replaceChildren(...plotShapes(content, host.clientWidth))).observe(host);
  return host;
}

/**
 * @param {Plot} content
 * @param {number} width
 * @returns {SVGElement[]}
 */
function plotShapes({ x, y, series, height }, width) {
  const { left, top } = PLOT_INSET;
  const right = Math.max(width - PLOT_INSET.right, left + 1);
  const bottom = height - PLOT_INSET.bottom;
  /** @type {(value: number) => number} */
  const across = (value) => Number((left + x.place(value) * (right - left)).toFixed(1));
  /** @type {(value: number) => number} */
  const down = (value) => Number((bottom - y.place(value) * (bottom - top)).toFixed(1));

  const shapes = [
    shape("text", { x: 0, y: 12 }, y.title),
    shape("text", { x: (left + right) / 2, y: height - 4, "text-anchor": "middle" }, x.title),
  ];
  for (const tick of y.ticks) {
    shapes.push(shape("path", { class: "grid", d: `M${left} ${down(tick)}H${right}` }));
    shapes.push(shape("text", { x: left - 6, y: down(tick) + 4, "text-anchor": "end" }, y.format(tick)));
  }
  const stride = Math.ceil(((x.ticks.length - 1) * TICK_WIDTH) / (right - left));
  for (const [index, tick] of x.ticks.entries()) {
    shapes.push(shape("path", { class: "grid", d: `M${across(tick)} ${top}V${bottom + 3}` }));
    const place = { x: across(tick), y: bottom + 16, "text-anchor": "middle" };
    if (index % stride === 0) shapes.push(shape("text", place, x.format(tick)));
  }
  return [...shapes, ...series.map((one) => seriesShape(one, across, down))];
}

/**
 * @param {Series} series
 * @param {(value: number) => number} across
 * @param {(value: number) => number} down
 * @returns {SVGElement}
 */
function seriesShape({ style, curve, isDashed, markers = [] }, across, down) {
  const group = shape("g", { class: seriesClass(style) });
  const points = curve.map(([x, y]) => `${across(x)},${down(y)}`).join(" ");
  group.append(shape("polyline", { class: isDashed ? "curve dashed" : "curve", points }));
  const scale = markers.length > MANY_MARKERS ? 0.5 : 1;
  for (const { x, y, hint, isHollow, range } of markers) {
    if (range) {
      const [low, high] = range.map(down);
      const d = `M${across(x) - 3} ${low}h6m-3 0V${high}m-3 0h6`;
      group.append(shape("path", { class: "whisker", d }));
    }
    const marker = markerShape(style, across(x), down(y), scale);
    marker.classList.toggle("hollow", Boolean(isHollow));
    marker.append(shape("title", {}, hint));
    group.append(marker);
  }
  return group;
}

/** @type {(style: number) => string} */
const seriesClass = (style) => `series-${style % MARKER_PATHS.length}`;

/** @type {(style: number, x: number, y: number, scale: number) => SVGElement} */
const markerShape = (style, x, y, scale) =>
  shape("path", {
    class: "marker",
    d: MARKER_PATHS[style % MARKER_PATHS.length],
    transform: `translate(${x} ${y}) scale(${scale})`,
  });

/**
 * @param {{style: number, name: string}[]} entries
 * @returns {HTMLElement}
 */
function legend(entries) {
  const list = element("div", "legend");
  for (const { style, name } of entries) {
    const entry = element("span", seriesClass(style));
    const sample = shape("svg", { width: 12, height: 12, "aria-hidden": "true" });
    sample.append(markerShape(style, 6, 6, 1));
    entry.append(sample, element("span", "", name));
    list.append(entry);
  }
  return list;
}
