// Draws one state of the heap: the roots, and the spaces in two columns.
/* global byId, element, foldList, label, drawObject, drawSlot, staysPut, isStale, rootKey, formatBytes, count */
/* exported drawHeap */

/**
 * @typedef {"white" | "grey" | "black" | "heart" | "garbage" | "resting" | "original"} Shade
 * @typedef {"source" | "destination"} Column
 * @typedef {{card: Element, column: Column}} Box An object's card, or the fold that hides it.
 * @typedef {{row: Element, card: Element, column: Column | "roots", target: number,
 *   boxes: Map<number, Box>, style: string, active: boolean}} Reference Its target is among `boxes`.
 * @typedef {{state: State, view: View, originals: Map<number, Box>, copies: Map<number, Box>,
 *   references: Reference[]}} Scene
 */

const GROUPS = { stack: "stack", global: "global", remembered: "", vm: "VM" };
const SPACES = { from: "From-space", old: "Old generation", nursery: "Nursery", large: "Large objects" };

/**
 * Draws the boxes, and gives what the arrows need.
 * @param {State} state
 * @param {Order} order
 * @param {View} view
 * @returns {Scene}
 */
function drawHeap(state, order, view) {
  /** @type {Scene} */
  const scene = { state, view, originals: new Map(), copies: new Map(), references: [] };
  byId("roots").replaceChildren(...drawRoots(scene));
  byId("source").replaceChildren(...drawWaitingReplicas(scene), ...drawSource(scene));
  byId("destination").replaceChildren(...drawDestination(scene, order));
  return scene;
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
  section.append(heading, ...contents);
  return [section];
}

/**
 * @param {Scene} scene
 * @returns {HTMLElement[]}
 */
function drawRoots(scene) {
  const isMinor = scene.state.collection.kind === "minor";
  return [
    ...region("Roots", "the operand stack and the globals", [drawRootList(scene, false)]),
    ...region(
      "Remembered set",
      "older slots that point into the nursery",
      isMinor ? [drawRootList(scene, true)] : [],
    ),
  ];
}

/**
 * @param {Scene} scene
 * @param {boolean} remembered
 * @returns {HTMLElement}
 */
function drawRootList(scene, remembered) {
  const roots = scene.state.collection.roots
    .map((root, index) => ({ root, key: rootKey(root, index) }))
    .filter(({ root }) => (root.group === "remembered") === remembered);
  if (roots.length === 0) return element("div", "unused", "empty");
  const card = element("div", "slots");
  const rows = foldList(scene.view, {
    key: remembered ? "remembered" : "roots",
    noun: "slot",
    length: roots.length,
    inHand: [roots.findIndex(({ key }) => key === scene.state.slot)],
    draw: (index) => {
      const { root, key } = roots[index];
      const row = drawSlot(scene, root, key, card, "roots");
      row.append(element("span", "owner", [GROUPS[root.group], root.frame].filter(Boolean).join(" · ")));
      return row;
    },
  });
  card.append(...rows);
  return card;
}

/**
 * The cards of one space, in address order.
 * @param {Scene} scene
 * @param {HeapObject[]} objects
 * @param {{key: string, column: Column, boxes: Map<number, Box>, shade: (object: HeapObject) => Shade,
 *   cursors?: Map<number, HTMLElement>}} space
 * @returns {HTMLElement[]}
 */
function drawSpace(scene, objects, { key, column, boxes, shade, cursors }) {
  const { step, holder } = scene.state;
  return foldList(scene.view, {
    key,
    noun: "object",
    length: objects.length,
    inHand: [
      objects.findIndex(({ id }) => id === step.object),
      objects.findIndex((object) => object.id === holder && shade(object) !== "heart"),
      step.act === "resume" ? objects.findIndex(({ id }) => isStale(scene.state, id)) : -1,
    ],
    cursors,
    draw: (index) => {
      const card = drawObject(scene, objects[index], shade(objects[index]), column);
      boxes.set(objects[index].id, { card, column });
      return card;
    },
    hide: (start, end, card) => {
      const hidden = objects.slice(start, end);
      for (const { id } of hidden) boxes.set(id, { card, column });
      card.dataset.lines = [...new Set(hidden.map(({ line }) => line))].join(" ");
    },
  });
}

/**
 * @param {Scene} scene
 * @returns {HTMLElement[]}
 */
function drawSource(scene) {
  const { collection } = scene.state;
  const regions = Object.entries(SPACES).flatMap(([key, title]) => {
    const objects = collection.objects.filter((each) => each.space === key && !staysPut(collection, each));
    /** @type {(object: HeapObject) => Shade} */
    const shade = (object) => originalShade(scene.state, object);
    const cards = drawSpace(scene, objects, { key, column: "source", boxes: scene.originals, shade });
    const isInUse = collection.cycle !== null && scene.state.step.act !== "adopt";
    return region(title, isInUse ? "the program uses these" : describe(objects), cards);
  });
  if (regions.length > 0) return regions;
  const title = collection.kind === "minor" ? SPACES.nursery : SPACES.from;
  return region(title, describe([]), [element("div", "unused", "none of the program's objects")]);
}

/**
 * A minor collection's to-space is the free end of the old generation, and so lies below it.
 * @param {Scene} scene
 * @param {Order} order
 * @returns {HTMLElement[]}
 */
function drawDestination(scene, order) {
  if (scene.state.step.act === "sweep") return [];
  return [
    ...drawResting(scene, "old"),
    ...drawToSpace(scene, order),
    ...(order === "depth-first" && !scene.state.collection.cycle ? drawStack(scene) : []),
    ...drawResting(scene, "large"),
    ...region("Large replicas", "", drawCopies(scene, "large")),
  ];
}

/**
 * The replicas of a cycle, while a minor collection runs between two of its steps. They lie beside
 * their originals, which are in the old generation.
 * @param {Scene} scene
 * @returns {HTMLElement[]}
 */
function drawWaitingReplicas(scene) {
  const { waiting } = scene.state;
  if (!waiting) return [];
  const boxes = new Map();
  const cards = drawSpace({ ...scene, state: waiting, copies: boxes }, [...waiting.copies.values()], {
    key: "replicas",
    column: "source",
    boxes,
    shade: ({ id }) => (waiting.scanned.has(id) ? "black" : "grey"),
  });
  return region("Replicas", "wait for the next step", cards);
}

/**
 * @param {Scene} scene
 * @param {"old" | "large"} key
 * @returns {HTMLElement[]}
 */
function drawResting(scene, key) {
  const { collection } = scene.state;
  const objects = collection.objects.filter((each) => each.space === key && staysPut(collection, each));
  const boxes = scene.originals;
  const cards = drawSpace(scene, objects, { key, column: "destination", boxes, shade: () => "resting" });
  return region(SPACES[key], "not collected this time", cards);
}

/**
 * @param {Scene} scene
 * @param {Order} order
 * @returns {HTMLElement[]}
 */
function drawToSpace(scene, order) {
  const { collection, copies, step } = scene.state;
  const names = new Map([[step.free, "free"]]);
  if (order === "breadth-first" || collection.cycle) {
    names.set(step.scan, step.scan === step.free ? "scan = free" : "scan");
  }
  const cursors = new Map([...names].map(([index, name]) => [index, element("div", "cursor", `▸ ${name}`)]));
  const remarks = {
    minor: "the old generation's free end",
    major: describe([...copies.values()]),
    step: step.act === "adopt" ? "now in use" : "the replicas",
  };
  const cards = [...drawCopies(scene, "to", cursors), element("div", "unused", "unused")];
  return region("To-space", remarks[collection.kind], cards);
}

/**
 * @param {Scene} scene
 * @param {"to" | "large"} space
 * @param {Map<number, HTMLElement>} [cursors]
 * @returns {HTMLElement[]}
 */
function drawCopies(scene, space, cursors) {
  const { copies, scanned, step } = scene.state;
  const objects = [...copies.values()].filter((each) => (each.space === "large") === (space === "large"));
  return drawSpace(scene, objects, {
    key: `${space} copies`,
    column: "destination",
    boxes: scene.copies,
    shade: ({ id }) => (scanned.has(id) || step.act === "adopt" ? "black" : "grey"),
    cursors,
  });
}

/**
 * @param {Scene} scene
 * @returns {HTMLElement[]}
 */
function drawStack({ state: { stack }, view }) {
  const frames = element("div", stack.length > 0 ? "slots" : "unused", stack.length > 0 ? "" : "empty");
  /** @type {(index: number) => HTMLElement} */
  const draw = (index) => element("div", "slot", label(stack[stack.length - 1 - index]));
  frames.append(...foldList(view, { key: "stack", noun: "slot", length: stack.length, inHand: [], draw }));
  return region("Copier's stack", `depth ${stack.length}, top first`, [frames]);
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
 * @param {State} state
 * @param {HeapObject} object
 * @returns {Shade}
 */
function originalShade(state, { id }) {
  const finished = state.step.act === "finish" || state.step.act === "adopt";
  if (state.step.act === "sweep") return "resting";
  if (state.hearts.has(id)) return state.collection.cycle && !finished ? "original" : "heart";
  if (state.kept.has(id)) return finished || state.scanned.has(id) ? "black" : "grey";
  return finished ? "garbage" : "white";
}
