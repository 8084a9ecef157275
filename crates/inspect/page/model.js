// The recorded trace, and the state of the heap after any of its steps. Nothing here touches the page.
/* exported replay, staysPut, isStale, slotKey, rootKey */

/**
 * @typedef {{name: string, text: string, target: number | null}} Slot
 * @typedef {Slot & {group: "stack" | "global" | "remembered" | "vm", frame: string | null,
 *   holder: number | null, field: number | null}} Root
 * @typedef {"minor" | "major" | "step"} Kind
 * @typedef {"breadth-first" | "depth-first"} Order
 * @typedef {"flip" | "root" | "field" | "copy" | "heart" | "follow" | "keep" | "push" | "advance"
 *   | "finish" | "resume" | "replay" | "repair" | "pause" | "adopt" | "sweep"} Act
 * @typedef {{id: number, space: "from" | "nursery" | "old" | "large", class: string, text: string,
 *   bytes: number, line: number | null, fields: Slot[]}} HeapObject
 * @typedef {{act: Act, object: number | null, root: number | null, holder: number | null,
 *   field: number | null, replayed: number[] | null, scan: number, free: number, text: string}} Step
 * @typedef {{object: number, scanned: boolean, text: string, fields: (Slot & {forwarded: boolean})[]}} Replica
 * @typedef {{stage: "start" | "copy" | "flip" | "sweep", replicas: Replica[], kept: number[]}} Cycle
 * @typedef {{file: string, line: number, frame: string, source: string | null}} Place
 * @typedef {{number: number, kind: Kind, reason: string, place: Place | null, roots: Root[],
 *   objects: HeapObject[], cycle: Cycle | null, replicas: Replica[] | null, steps: Step[]}} Collection
 * @typedef {{collection: number, kind: Kind, before: number, after: number, copied: number}} Sample
 * @typedef {{program: string, collector: "semispace" | "generational" | "incremental", order: Order,
 *   note: string | null, unrecorded: string | null, chart: Sample[], collections: Collection[]}} Trace
 */

/**
 * @typedef {object} State
 * @property {Collection} collection
 * @property {Map<number, HeapObject>} objects The originals, by id.
 * @property {Step} step The step just taken.
 * @property {string | null} slot The key of the slot being forwarded.
 * @property {number | null} holder The object that has that slot.
 * @property {Map<number, HeapObject>} copies The objects in to-space, in address order. A replica may
 *   differ from its original.
 * @property {Set<number>} hearts The originals that hold a forwarding address.
 * @property {Set<number>} kept The objects that were reached and left where they are.
 * @property {Set<number>} scanned The black objects.
 * @property {Set<string>} updated The keys of the slots that point into to-space.
 * @property {HeapObject[]} stack The objects that a depth-first copy has yet to finish.
 * @property {State | null} waiting In a minor collection, the state of the cycle that it interrupts.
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
 * Whether an object's replica differs from it: in one field if that is given, or else at all.
 * @param {State} state
 * @param {number} id
 * @param {number} [field]
 * @returns {boolean}
 */
function isStale(state, id, field) {
  const [original, replica] = [state.objects.get(id), state.copies.get(id)];
  if (!original || !replica) return false;
  if (field !== undefined)
    return field in replica.fields && original.fields[field].text !== replica.fields[field].text;
  return original.text !== replica.text || replica.fields.some((_, index) => isStale(state, id, index));
}

/**
 * The state after the collection's step `index`.
 * @param {Collection} collection
 * @param {number} index
 * @returns {State}
 */
function replay(collection, index) {
  const state = blankState(collection, collection.steps[index]);
  if (collection.cycle) resume(state, collection.cycle);
  if (collection.replicas) {
    state.waiting = blankState(collection, { ...state.step, act: "pause", object: null });
    resume(state.waiting, { replicas: collection.replicas, kept: [] });
  }
  for (const step of collection.steps.slice(0, index + 1)) {
    takeSlot(state, step);
    const object = state.objects.get(step.object ?? NaN);
    if (object) apply(state, step, object);
  }
  return state;
}

/**
 * @param {Collection} collection
 * @param {Step} step
 * @returns {State}
 */
function blankState(collection, step) {
  return {
    collection,
    objects: new Map(collection.objects.map((object) => [object.id, object])),
    step,
    slot: null,
    holder: null,
    copies: new Map(),
    hearts: new Set(),
    kept: new Set(),
    scanned: new Set(),
    updated: new Set(),
    stack: [],
    waiting: null,
  };
}

/**
 * Puts in place what the earlier steps of a cycle have left.
 * @param {State} state
 * @param {Pick<Cycle, "replicas" | "kept">} cycle
 */
function resume(state, { replicas, kept }) {
  for (const { object: id, scanned, text, fields } of replicas) {
    state.copies.set(id, { .../** @type {HeapObject} */ (state.objects.get(id)), text, fields });
    state.hearts.add(id);
    if (scanned) state.scanned.add(id);
    fields.forEach(({ forwarded }, index) => forwarded && state.updated.add(slotKey(id, index)));
  }
  for (const id of kept) state.kept.add(id);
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
  } else if (step.replayed?.length) {
    [state.slot, state.holder] = [slotKey(step.object, step.replayed[0]), step.object];
  } else if (!["copy", "heart", "follow", "keep", "push"].includes(step.act)) {
    [state.slot, state.holder] = [null, null];
  }
}

/**
 * @param {State} state
 * @param {Step} step
 * @param {HeapObject} object
 */
function apply(state, { act, replayed }, object) {
  switch (act) {
    case "copy":
      state.copies.set(object.id, object);
      break;
    case "heart":
    case "follow":
      state.hearts.add(object.id);
      markUpdated(state);
      break;
    case "keep":
      state.kept.add(object.id);
      if (state.collection.cycle) markUpdated(state);
      break;
    case "replay":
      copyFields(state, object, replayed ?? []);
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

/** @param {State} state */
function markUpdated({ slot, holder, collection, updated }) {
  // In a cycle, the roots change only at the flip.
  if (slot !== null && (holder !== null || collection.cycle === null)) updated.add(slot);
}

/**
 * Brings some fields of a replica up to date. A large object's replica starts with none.
 * @param {State} state
 * @param {HeapObject} original
 * @param {number[]} indexes
 */
function copyFields(state, original, indexes) {
  const blank = { text: "(not copied yet)", target: null };
  const before =
    state.copies.get(original.id)?.fields ?? original.fields.map(({ name }) => ({ name, ...blank }));
  const fields = [...before];
  for (const index of indexes) {
    fields[index] = original.fields[index];
    state.updated.delete(slotKey(original.id, index));
  }
  state.copies.set(original.id, { ...original, fields });
  state.hearts.add(original.id);
}
