// Routes the arrows between boxes that the browser has laid out.
/* global byId, shape */
/* exported drawArrows */

/**
 * @typedef {{x: number, y: number}} Point
 * @typedef {{start: Point, end: Point, gutter: number, bundle: string, style: string,
 *   active: boolean}} Arrow
 */

/**
 * Arrows run in three gutters, so that none crosses a box: left of from-space for references
 * into it, right of to-space for references into that, and between the two for those that cross.
 * @param {Scene} scene
 */
function drawArrows(scene) {
  const frame = byId("heap").getBoundingClientRect();
  const [source, destination] = ["source", "destination"].map((id) => byId(id).getBoundingClientRect());
  const gutters = [
    [source.left - 6, frame.left - 2],
    [source.right + 6, destination.left - 6],
    [destination.right + 6, frame.right + 2],
  ].map((edges) => edges.map((x) => x - frame.left));

  const arrows = scene.references.flatMap((reference) => route(reference, frame));
  const drawn = document.createDocumentFragment();
  const onTop = document.createDocumentFragment();
  gutters.forEach(([near, far], gutter) => {
    const own = arrows.filter((arrow) => arrow.gutter === gutter);
    const lanes = assignLanes(own);
    const laneCount = Math.max(0, ...lanes.values()) + 1;
    for (const arrow of own) {
      const x = near + ((far - near) * ((lanes.get(arrow.bundle) ?? 0) + 1)) / (laneCount + 1);
      (arrow.active ? onTop : drawn).append(drawArrow(arrow, x));
    }
  });
  byId("arrows").replaceChildren(drawn, onTop);
}

/**
 * @param {Reference} reference
 * @param {DOMRect} frame
 * @returns {Arrow[]} No arrow if the target is not in the picture.
 */
function route({ row, card, column, target, boxes, style, active }, frame) {
  const box = boxes.get(target);
  if (!box) return [];
  const crosses = column !== "roots" && column !== box.column;
  const gutter = crosses ? 1 : box.column === "source" ? 0 : 2;
  const leavesLeft = box.column === "source";
  const entersLeft = leavesLeft !== crosses;

  const [from, line] = [card.getBoundingClientRect(), row.getBoundingClientRect()];
  const to = box.card.getBoundingClientRect();
  // Arrows arrive above the height that any leaves at, so that the two never share a line.
  const start = {
    x: (leavesLeft ? from.left : from.right) - frame.left,
    y: line.top + line.height / 2 + (column === "roots" ? 0 : 3) - frame.top,
  };
  const end = { x: (entersLeft ? to.left : to.right) - frame.left, y: to.top + 5 - frame.top };
  return [{ start, end, gutter, bundle: `${end.y} ${style}`, style, active }];
}

/**
 * Arrows to one box share a lane. Short bundles go first, and so take the inner lanes.
 * @param {Arrow[]} arrows
 * @returns {Map<string, number>}
 */
function assignLanes(arrows) {
  /** @type {Map<string, {top: number, bottom: number}>} */
  const spans = new Map();
  for (const { bundle, start, end } of arrows) {
    const { top, bottom } = spans.get(bundle) ?? { top: end.y, bottom: end.y };
    spans.set(bundle, { top: Math.min(top, start.y), bottom: Math.max(bottom, start.y) });
  }
  /** @type {{top: number, bottom: number}[][]} */
  const lanes = [];
  const assigned = new Map();
  for (const [bundle, span] of [...spans].sort(([, a], [, b]) => a.bottom - a.top - (b.bottom - b.top))) {
    let lane = lanes.findIndex((taken) =>
      taken.every((other) => other.bottom + 4 < span.top || span.bottom + 4 < other.top),
    );
    if (lane < 0) lane = lanes.push([]) - 1;
    lanes[lane].push(span);
    assigned.set(bundle, lane);
  }
  return assigned;
}

/**
 * @param {Arrow} arrow
 * @param {number} x The lane.
 * @returns {SVGElement}
 */
function drawArrow({ start, end, style, active }, x) {
  const [outward, inward] = [Math.sign(x - start.x), Math.sign(end.x - x)];
  const radius = Math.min(6, Math.abs(end.y - start.y) / 2);
  const drop = Math.sign(end.y - start.y) * radius;
  const line = `M${start.x},${start.y} H${x - outward * radius} Q${x},${start.y} ${x},${start.y + drop}
    V${end.y - drop} Q${x},${end.y} ${x + inward * radius},${end.y} H${end.x - inward * 5}`;
  const group = shape("g", { class: active ? `${style} active` : style });
  group.append(
    shape("path", { class: "line", d: line }),
    shape("circle", { cx: start.x, cy: start.y, r: 3.2 }),
    shape("path", { d: `M${end.x},${end.y} l${-inward * 7},-4 v8 z` }),
  );
  return group;
}
