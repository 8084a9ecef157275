// The recorded trace, and the state of the heap after any of its steps. Nothing here touches the page.
/* exported replay, staysPut, slotKey, pseudocode, formatBytes, count */

/**
 * @typedef {{name: string, text: string, target: number | null}} Slot
 * @typedef {Slot & {group: "stack" | "global" | "remembered" | "vm", frame: string | null}} Root
 * @typedef {"minor" | "major"} Kind
 * @typedef {"breadth-first" | "depth-first"} Order
 * @typedef {"flip" | "root" | "field" | "copy" | "heart" | "follow" | "keep" | "push" | "advance"
 *   | "finish"} Act
 * @typedef {{id: number, space: "from" | "nursery" | "old" | "large", class: string, text: string,
 *   bytes: number, line: number | null, fields: Slot[]}} HeapObject
 * @typedef {{act: Act, object: number | null, root: number | null, holder: number | null,
 *   field: number | null, scan: number, free: number, text: string}} Step
 * @typedef {{number: number, kind: Kind, reason: string, roots: Root[], objects: HeapObject[],
 *   steps: Step[]}} Collection
 * @typedef {{collection: number, kind: Kind, before: number, after: number, pause_ns: number}} Sample
 * @typedef {{program: string, collector: "semispace" | "generational", order: Order,
 *   note: string | null, chart: Sample[], collections: Collection[]}} Trace
 */

/**
 * @typedef {object} State
 * @property {Collection} collection
 * @property {Step} step The step just taken.
 * @property {string | null} slot The key of the slot being forwarded.
 * @property {Set<number>} copies The objects in to-space, in address order.
 * @property {Set<number>} hearts The originals that hold a forwarding address.
 * @property {Set<number>} kept The objects that were reached and left where they are.
 * @property {Set<number>} scanned The black objects.
 * @property {Set<string>} updated The keys of the slots that point into to-space.
 * @property {number[]} stack The objects that a depth-first copy has yet to finish.
 */

/**
 * Names a field of `holder`, or a root if there is no holder.
 * @param {number | null} holder
 * @param {number} index
 * @returns {string}
 */
function slotKey(holder, index) {
  return `${holder ?? "root"}.${index}`;
}

/**
 * Whether the collection takes the object to be alive without looking at it.
 * @param {Collection} collection
 * @param {HeapObject} object
 * @returns {boolean}
 */
function staysPut(collection, object) {
  return collection.kind === "minor" && object.space !== "nursery";
}

/**
 * The state after the collection's step `index`.
 * @param {Collection} collection
 * @param {number} index
 * @returns {State}
 */
function replay(collection, index) {
  /** @type {State} */
  const state = {
    collection,
    step: collection.steps[index],
    slot: null,
    copies: new Set(),
    hearts: new Set(),
    kept: new Set(),
    scanned: new Set(),
    updated: new Set(),
    stack: [],
  };
  for (const step of collection.steps.slice(0, index + 1)) apply(state, step);
  return state;
}

/**
 * @param {State} state
 * @param {Step} step
 */
function apply(state, step) {
  if (step.root !== null) state.slot = slotKey(null, step.root);
  else if (step.holder !== null && step.field !== null) state.slot = slotKey(step.holder, step.field);
  else if (["root", "field", "advance", "finish"].includes(step.act)) state.slot = null;
  if (step.object === null) return;

  switch (step.act) {
    case "copy":
      state.copies.add(step.object);
      break;
    case "heart":
    case "follow":
      state.hearts.add(step.object);
      if (state.slot !== null) state.updated.add(state.slot);
      break;
    case "keep":
      state.kept.add(step.object);
      break;
    case "push":
      state.stack.push(step.object);
      break;
    case "advance":
      state.scanned.add(step.object);
      state.stack = state.stack.filter((id) => id !== step.object);
      break;
  }
}

/**
 * The algorithm's lines, each with the act that it performs.
 * @param {Order} order
 * @returns {[string, Act?][]}
 */
function pseudocode(order) {
  /** @type {[string, Act?][]} */
  const forward = [
    ["forward(slot):"],
    ["  if its object does not move: keep it", "keep"],
    ["  else if it is a broken heart:"],
    ["    slot = the forwarding address", "follow"],
    ["  else:"],
    ["    copy the object to free; advance free", "copy"],
    ["    leave a broken heart; slot = the copy", "heart"],
  ];
  if (order === "depth-first") {
    return [
      ["flip the spaces", "flip"],
      ["for each root: forward(root)", "root"],
      ["finish: what was not copied is garbage", "finish"],
      [" "],
      ...forward,
      ["    push the copy on the stack", "push"],
      ["    for each field: forward(field)", "field"],
      ["    pop the copy", "advance"],
    ];
  }
  return [
    ["flip the spaces; scan = free", "flip"],
    ["for each root: forward(root)", "root"],
    ["while scan < free:"],
    ["  for each field at scan: forward(field)", "field"],
    ["  advance scan past the object", "advance"],
    ["finish: what was not copied is garbage", "finish"],
    [" "],
    ...forward,
  ];
}

/**
 * @param {number} bytes
 * @returns {string}
 */
function formatBytes(bytes) {
  if (bytes < 1024) return `${bytes} B`;
  if (bytes < 1024 * 1024) return `${(bytes / 1024).toFixed(1)} KiB`;
  return `${(bytes / 1024 / 1024).toFixed(1)} MiB`;
}

/**
 * @param {number} number
 * @param {string} noun
 * @returns {string}
 */
function count(number, noun) {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}
