// Draws an object or a slot, and notes the references that will need arrows.
/* global element, nameElement, foldList, isStale, slotKey, formatBytes */
/* exported label, drawObject, drawSlot */

/** @type {Record<Shade, string>} */
const SYMBOLS = { white: "○", grey: "◐", black: "●", heart: "♡", garbage: "×", resting: "■", original: "♥" };

/**
 * @param {HeapObject} object
 * @returns {string}
 */
function label(object) {
  return `${object.class} #${object.id}`;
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
  const actsOnCopy =
    ["copy", "push", "advance", "replay"].includes(step.act) && scene.state.copies.has(object.id);
  card.classList.toggle("active", step.object === object.id && isCopy === actsOnCopy);
  if (object.line !== null) card.dataset.lines = String(object.line);

  const origin = object.line === null ? "" : `line ${object.line} · `;
  const title = nameElement("div", "title", `${SYMBOLS[shade]}\u00a0${object.class} `);
  title.append(element("span", "number", `#${object.id}`));
  const cycle = cycleOf(scene.state, shade);
  const isOutOfDate = isStale(cycle, object.id);
  const hasReplica = shade === "original" || (shade === "resting" && cycle.hearts.has(object.id));
  let detail = origin + formatBytes(object.bytes);
  if (shade === "heart") detail = "broken heart";
  else if (hasReplica) detail = isOutOfDate ? "written since copied" : "has a replica";
  else if (isOutOfDate) detail = "out of date";
  const head = element("div", "head");
  head.append(title, element("div", "detail", detail));
  card.append(head, drawFields(scene, object, shade, card, column));

  if (shade === "heart" || shade === "original") {
    const active = step.object === object.id && ["heart", "follow", "replay"].includes(step.act);
    const [target, boxes] = [object.id, scene.copies];
    scene.references.push({ row: head, card, column, target, boxes, style: "forwarding", active });
  }
  return card;
}

/**
 * The state that holds an object's replica. A minor collection's old objects are the originals of the
 * cycle that is waiting.
 * @param {State} state
 * @param {Shade} shade
 * @returns {State}
 */
function cycleOf(state, shade) {
  return shade === "resting" && state.waiting ? state.waiting : state;
}

/**
 * @param {Scene} scene
 * @param {HeapObject} object
 * @param {Shade} shade
 * @param {HTMLElement} card
 * @param {Column} column
 * @returns {HTMLElement}
 */
function drawFields(scene, object, shade, card, column) {
  // A broken heart's fields are dead: they point nowhere, and are never forwarded.
  const isDead = shade === "heart";
  // Nor are an original's, but it is where a replay reads from.
  const { state } = scene;
  /** @type {(index: number) => string} */
  const keyOf = (index) => (isDead || shade === "original" ? "" : slotKey(object.id, index));
  const inHand = object.fields.findIndex((_, index) => slotKey(object.id, index) === state.slot);
  const isRead = shade === "original" && state.step.act === "replay";
  /** @type {(index: number) => boolean} */
  const differs = (index) => isStale(cycleOf(state, shade), object.id, index);
  const rows = foldList(scene.view, {
    key: `${column} ${object.id}`,
    noun: "slot",
    length: object.fields.length,
    inHand: [isDead ? -1 : inHand, object.fields.findIndex((_, index) => differs(index))],
    draw: (index) => {
      const field = object.fields[index];
      const row = drawSlot(scene, isDead ? { ...field, target: null } : field, keyOf(index), card, column);
      if (differs(index)) row.classList.add("stale");
      if (isRead && index === inHand) row.classList.add("active");
      return row;
    },
  });
  const fields = element("div", "fields");
  if (object.text) fields.append(element("div", "contents", object.text));
  fields.append(...rows);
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
  if (name) row.append(nameElement("span", "name", name));
  row.append(nameElement("span", "value", text));
  if (target === null) return row;

  // Some slots change without a step of their own, such as the roots at a cycle's flip.
  const isOver = ["finish", "adopt"].includes(state.step.act);
  const isSettled = isOver && (column === "roots" || card.matches(".resting, .black"));
  const toCopy = state.hearts.has(target) && (state.updated.has(key) || isSettled);
  const style = card.matches(".garbage") ? "dead" : toCopy ? "updated" : "";
  const boxes = toCopy ? scene.copies : scene.originals;
  scene.references.push({ row, card, column, target, boxes, style, active });
  return row;
}
