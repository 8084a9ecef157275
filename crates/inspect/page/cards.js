// Draws an object or a slot, and notes the references that will need arrows.
/* global element, nameElement, foldList, slotKey, formatBytes */
/* exported label, drawObject, drawSlot */

/** @type {Record<Shade, string>} */
const SYMBOLS = { white: "○", grey: "◐", black: "●", heart: "♡", garbage: "×", resting: "■" };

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
  const actsOnCopy = ["copy", "push", "advance"].includes(step.act) && scene.state.copies.has(object.id);
  card.classList.toggle("active", step.object === object.id && isCopy === actsOnCopy);

  const origin = object.line === null ? "" : `line ${object.line} · `;
  const title = nameElement("div", "title", `${SYMBOLS[shade]}\u00a0${object.class} `);
  title.append(element("span", "number", `#${object.id}`));
  const head = element("div", "head");
  head.append(
    title,
    element("div", "detail", shade === "heart" ? "broken heart" : origin + formatBytes(object.bytes)),
  );
  card.append(head, drawFields(scene, object, shade, card, column));

  if (shade === "heart") {
    const active = step.object === object.id && (step.act === "heart" || step.act === "follow");
    const target = object.id;
    scene.references.push({ row: head, card, column, target, toCopy: true, style: "forwarding", active });
  }
  return card;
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
  /** @type {(index: number) => string} */
  const keyOf = (index) => (isDead ? "" : slotKey(object.id, index));
  const rows = foldList(scene.view, {
    key: `${column} ${object.id}`,
    noun: "slot",
    length: object.fields.length,
    inHand: [object.fields.findIndex((_, index) => keyOf(index) === scene.state.slot)],
    draw: (index) => {
      const field = object.fields[index];
      return drawSlot(scene, isDead ? { ...field, target: null } : field, keyOf(index), card, column);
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

  // Some slots are forwarded without a step of their own, such as a weak reference.
  const isOver = state.step.act === "finish" && (column === "roots" || card.matches(".resting"));
  const toCopy = state.updated.has(key) || ((isOver || card.matches(".black")) && state.hearts.has(target));
  const style = card.matches(".garbage") ? "dead" : toCopy ? "updated" : "";
  scene.references.push({ row, card, column, target, toCopy, style, active });
  return row;
}
