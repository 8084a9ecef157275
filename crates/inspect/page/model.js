// The recorded trace, and the state of the heap after any of its steps. Nothing here touches the page.
/* exported replay, staysPut, slotKey, rootKey, formatBytes, count */

/**
 * @typedef {{name: string, text: string, target: number | null}} Slot
 * @typedef {Slot & {group: "stack" | "global" | "remembered" | "vm", frame: string | null,
 *   holder: number | null, field: number | null}} Root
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
 * @typedef {{collection: number, kind: Kind, before: number, after: number, copied: number}} Sample
 * @typedef {{program: string, collector: "semispace" | "generational", order: Order,
 *   note: string | null, unrecorded: string | null, chart: Sample[], collections: Collection[]}} Trace
 */

/**
 * @typedef {object} State
 * @property {Collection} collection
 * @property {Step} step The step just taken.
 * @property {string | null} slot The key of the slot being forwarded.
 * @property {number | null} holder The object that has that slot.
 * @property {Map<number, HeapObject>} copies The objects in to-space, in address order.
 * @property {Set<number>} hearts The originals that hold a forwarding address.
 * @property {Set<number>} kept The objects that were reached and left where they are.
 * @property {Set<number>} scanned The black objects.
 * @property {Set<string>} updated The keys of the slots that point into to-space.
 * @property {HeapObject[]} stack The objects that a depth-first copy has yet to finish.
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
 * An entry of the remembered set is an old object's field, and goes by that field's key.
 * @param {Root} root
 * @param {number} index
 * @returns {string}
 */
function rootKey(root, index) {
  return slotKey(root.holder, root.field ?? index);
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
    holder: null,
    copies: new Map(),
    hearts: new Set(),
    kept: new Set(),
    scanned: new Set(),
    updated: new Set(),
    stack: [],
  };
  const objects = new Map(collection.objects.map((object) => [object.id, object]));
  for (const step of collection.steps.slice(0, index + 1)) {
    takeSlot(state, step);
    const object = objects.get(step.object ?? NaN);
    if (object) apply(state, step.act, object);
  }
  return state;
}

/**
 * @param {State} state
 * @param {Step} step
 */
function takeSlot(state, step) {
  if (step.root !== null) {
    const root = state.collection.roots[step.root];
    [state.slot, state.holder] = [rootKey(root, step.root), root.holder];
  } else if (step.field !== null) {
    [state.slot, state.holder] = [slotKey(step.holder, step.field), step.holder];
  } else if (["root", "field", "advance", "finish"].includes(step.act)) {
    [state.slot, state.holder] = [null, null];
  }
}

/**
 * @param {State} state
 * @param {Act} act
 * @param {HeapObject} object
 */
function apply(state, act, object) {
  switch (act) {
    case "copy":
      state.copies.set(object.id, object);
      break;
    case "heart":
    case "follow":
      state.hearts.add(object.id);
      if (state.slot !== null) state.updated.add(state.slot);
      break;
    case "keep":
      state.kept.add(object.id);
      break;
    case "push":
      state.stack.push(object);
      break;
    case "advance":
      state.scanned.add(object.id);
      state.stack = state.stack.filter((each) => each !== object);
      break;
  }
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
