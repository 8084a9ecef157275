// Draws one state of the heap. The browser lays the boxes out; the arrows are then routed between them.
/* global staysPut, slotKey, formatBytes, count */
/* exported byId, element, shape, drawHeap */

/**
 * @typedef {"white" | "grey" | "black" | "heart" | "garbage" | "resting"} Shade
 * @typedef {"source" | "destination"} Column
 * @typedef {{head: Element, column: Column}} Box
 * @typedef {{row: Element, card: Element, column: Column | "roots", target: number, toCopy: boolean,
 *   style: string, active: boolean}} Reference
 * @typedef {{state: State, originals: Map<number, Box>, copies: Map<number, Box>,
 *   references: Reference[]}} Scene
 * @typedef {{x: number, y: number}} Point
 * @typedef {{start: Point, end: Point, gutter: number, bundle: string, style: string,
 *   active: boolean}} Arrow
 */

/** @type {Record<Shade, string>} */
const SYMBOLS = { white: "○", grey: "◐", black: "●", heart: "♡", garbage: "×", resting: "■" };
const GROUPS = { stack: "stack", global: "global", remembered: "remembered set", vm: "VM" };
const FIELDS_SHOWN = 12;

/**
 * @param {string} id
 * @returns {HTMLElement}
 */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} tag
 * @param {string} className
 * @param {string} [text]
 * @returns {HTMLElement}
 */
function element(tag, className, text = "") {
  const node = document.createElement(tag);
  node.className = className;
  node.textContent = text;
  return node;
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {string} [text]
 * @returns {SVGElement}
 */
function shape(tag, attributes, text = "") {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  node.textContent = text;
  return node;
}

/**
 * A titled part of the picture, or nothing if it would be empty.
 * @param {string} title
 * @param {string} remark
 * @param {HTMLElement[]} contents
 * @returns {HTMLElement[]}
 */
function region(title, remark, contents) {
  if (contents.length === 0) return [];
  const heading = element("h2", "", `${title} `);
  heading.append(element("small", "", remark));
  const section = element("section", "");
  section.append(heading);
  for (const node of contents) section.append(node);
  return [section];
}

/**
 * @param {State} state
 * @param {Order} order
 */
function drawHeap(state, order) {
  /** @type {Scene} */
  const scene = { state, originals: new Map(), copies: new Map(), references: [] };
  byId("roots").replaceChildren(...drawRoots(scene));
  byId("source").replaceChildren(...drawSource(scene));
  byId("destination").replaceChildren(...drawDestination(scene, order));
  drawArrows(scene);
}

/**
 * @param {Scene} scene
 * @returns {HTMLElement[]}
 */
function drawRoots(scene) {
  const [named, remembered] = [element("div", "slots"), element("div", "slots")];
  scene.state.collection.roots.forEach((root, index) => {
    const card = root.group === "remembered" ? remembered : named;
    const row = drawSlot(scene, root, slotKey(null, index), card, "roots");
    row.append(element("span", "owner", GROUPS[root.group] + (root.frame ? ` · ${root.frame}` : "")));
    card.append(row);
  });
  /** @type {(card: HTMLElement) => HTMLElement[]} */
  const orEmpty = (card) => [card.hasChildNodes() ? card : element("div", "unused", "empty")];
  const isMinor = scene.state.collection.kind === "minor";
  return [
    ...region("Roots", "the operand stack and the globals", orEmpty(named)),
    ...region(
      "Remembered set",
      "slots outside the nursery that point into it",
      isMinor ? orEmpty(remembered) : [],
    ),
  ];
}

/**
 * @param {Scene} scene
 * @returns {HTMLElement[]}
 */
function drawSource(scene) {
  const { collection } = scene.state;
  const titles = { from: "From-space", old: "Old generation", nursery: "Nursery", large: "Large objects" };
  const regions = Object.entries(titles).flatMap(([space, title]) => {
    const objects = collection.objects.filter((each) => each.space === space && !staysPut(collection, each));
    const cards = objects.map((each) => drawObject(scene, each, originalShade(scene.state, each), "source"));
    return region(title, describe(objects), cards);
  });
  if (regions.length > 0) return regions;
  const title = collection.kind === "minor" ? titles.nursery : titles.from;
  return region(title, describe([]), [element("div", "unused", "none of the program's objects")]);
}

/**
 * @param {Scene} scene
 * @param {Order} order
 * @returns {HTMLElement[]}
 */
function drawDestination(scene, order) {
  const { collection, copies, scanned, stack, step } = scene.state;
  const objects = new Map(collection.objects.map((object) => [object.id, object]));
  /** @type {(ids: Iterable<number>) => HeapObject[]} */
  const lookUp = (ids) => [...ids].flatMap((id) => objects.get(id) ?? []);

  const copied = lookUp(copies);
  const cards = copied.map((each) =>
    drawObject(scene, each, scanned.has(each.id) ? "black" : "grey", "destination"),
  );
  const hasScan = order === "breadth-first";
  cards.push(element("div", "cursor", hasScan && step.scan === step.free ? "▸ scan = free" : "▸ free"));
  if (hasScan && step.scan < step.free) cards.splice(step.scan, 0, element("div", "cursor", "▸ scan"));
  cards.push(element("div", "unused", "unused"));

  const frames = element("div", stack.length > 0 ? "slots" : "unused", stack.length > 0 ? "" : "empty");
  for (const each of lookUp(stack).reverse()) frames.append(element("div", "slot", label(each)));

  const resting = collection.objects.filter((each) => staysPut(collection, each));
  const restingCards = resting.map((each) => drawObject(scene, each, "resting", "destination"));
  return [
    ...region("To-space", describe(copied), cards),
    ...region("Copier's stack", `depth ${stack.length}, top first`, hasScan ? [] : [frames]),
    ...region("Old generation", "not collected this time", restingCards),
  ];
}

/**
 * @param {HeapObject[]} objects
 * @returns {string}
 */
function describe(objects) {
  const bytes = objects.reduce((sum, object) => sum + object.bytes, 0);
  return `${count(objects.length, "object")}, ${formatBytes(bytes)}`;
}

/**
 * @param {HeapObject} object
 * @returns {string}
 */
function label(object) {
  return `${object.class} #${object.id}`;
}

/**
 * @param {State} state
 * @param {HeapObject} object
 * @returns {Shade}
 */
function originalShade(state, { id }) {
  const finished = state.step.act === "finish";
  if (state.hearts.has(id)) return "heart";
  if (state.kept.has(id)) return finished || state.scanned.has(id) ? "black" : "grey";
  return finished ? "garbage" : "white";
}

/**
 * @param {Scene} scene
 * @param {HeapObject} object
 * @param {Shade} shade
 * @param {Column} column
 * @returns {HTMLElement}
 */
function drawObject(scene, object, shade, column) {
  const { step } = scene.state;
  const isCopy = column === "destination" && shade !== "resting";
  const card = element("div", `object ${shade}`);
  const actsOnCopy = ["copy", "push", "advance"].includes(step.act) && scene.state.copies.has(object.id);
  card.classList.toggle("active", step.object === object.id && isCopy === actsOnCopy);
  card.title = `${label(object)} (${shade}): ${object.text}`;

  const origin = object.line === null ? "" : `line ${object.line} · `;
  const head = element("div", "head");
  head.append(
    element("div", "title", `${SYMBOLS[shade]} ${label(object)}`),
    element("div", "detail", shade === "heart" ? "broken heart" : origin + formatBytes(object.bytes)),
  );
  card.append(head, drawFields(scene, object, shade, card, column));
  (isCopy ? scene.copies : scene.originals).set(object.id, { head, column });

  if (shade === "heart") {
    const active = step.object === object.id && (step.act === "heart" || step.act === "follow");
    scene.references.push({
      row: head,
      card,
      column,
      target: object.id,
      toCopy: true,
      style: "forwarding",
      active,
    });
  }
  return card;
}

/**
 * A long object shows the page of fields that holds the one being forwarded.
 * @param {Scene} scene
 * @param {HeapObject} object
 * @param {Shade} shade
 * @param {HTMLElement} card
 * @param {Column} column
 * @returns {HTMLElement}
 */
function drawFields(scene, object, shade, card, column) {
  const fields = element("div", "fields");
  const current = object.fields.findIndex((_, index) => slotKey(object.id, index) === scene.state.slot);
  const first = Math.floor(Math.max(current, 0) / FIELDS_SHOWN) * FIELDS_SHOWN;
  const shown = object.fields.slice(first, first + FIELDS_SHOWN);
  if (object.text) fields.append(element("div", "contents", object.text));
  if (first > 0) fields.append(element("div", "slot", "…"));
  shown.forEach((field, index) => {
    // A broken heart's fields are dead: they point nowhere, and are never forwarded.
    const slot = shade === "heart" ? { ...field, target: null } : field;
    const key = shade === "heart" ? "" : slotKey(object.id, first + index);
    fields.append(drawSlot(scene, slot, key, card, column));
  });
  if (first + shown.length < object.fields.length) fields.append(element("div", "slot", "…"));
  return fields;
}

/**
 * @param {Scene} scene
 * @param {Slot} slot
 * @param {string} key
 * @param {HTMLElement} card
 * @param {Column | "roots"} column
 * @returns {HTMLElement}
 */
function drawSlot(scene, { name, text, target }, key, card, column) {
  const { state } = scene;
  const active = key === state.slot;
  const row = element("div", active ? "slot active" : "slot");
  row.title = name ? `${name}: ${text}` : text;
  if (name) row.append(element("span", "name", name));
  row.append(element("span", "value", text));
  if (target === null) return row;

  // An old object's field is forwarded as an entry of the remembered set, not under its own key.
  const isSettled = card.matches(".black, .resting") || (state.step.act === "finish" && column === "roots");
  const toCopy = state.updated.has(key) || (isSettled && state.hearts.has(target));
  const style = card.matches(".garbage") ? "dead" : toCopy ? "updated" : "";
  scene.references.push({ row, card, column, target, toCopy, style, active });
  return row;
}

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

  const arrows = scene.references.flatMap((reference) => route(scene, reference, frame));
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
 * @param {Scene} scene
 * @param {Reference} reference
 * @param {DOMRect} frame
 * @returns {Arrow[]} No arrow if the target is not in the picture.
 */
function route(scene, { row, card, column, target, toCopy, style, active }, frame) {
  const box = (toCopy ? scene.copies : scene.originals).get(target);
  if (!box) return [];
  const crosses = column !== "roots" && column !== box.column;
  const gutter = crosses ? 1 : box.column === "source" ? 0 : 2;
  const leavesLeft = box.column === "source";
  const entersLeft = leavesLeft !== crosses;

  const [from, line] = [card.getBoundingClientRect(), row.getBoundingClientRect()];
  const to = (box.head.parentElement ?? box.head).getBoundingClientRect();
  // Arrows arrive above the height that any leaves at, so that the two never share a line.
  const start = {
    x: (leavesLeft ? from.left : from.right) - frame.left,
    y: line.top + line.height / 2 + (column === "roots" ? 0 : 3) - frame.top,
  };
  const end = { x: (entersLeft ? to.left : to.right) - frame.left, y: to.top + 5 - frame.top };
  return [{ start, end, gutter, bundle: `${target} ${toCopy} ${style}`, style, active }];
}

/**
 * Arrows to one object share a lane. Short bundles go first, and so take the inner lanes.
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
