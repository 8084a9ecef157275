// Long lists of objects and slots are drawn only near where the collector is. So a step costs the same
// in any heap, and `scan` and `free` share the screen however far apart they are.
/* global byId, element, count */
/* exported ZOOMS, foldList, focusedItem, focusItem */

/**
 * @typedef {{whole: number, reach: number}} Extent A list up to `whole` long is not folded. Of a longer
 *   one, `reach` items are drawn on each side of a point of interest.
 * @typedef {{objects: Extent, slots: Extent}} Zoom
 * @typedef {{zoom: Zoom, opened: Set<string>, redraw: () => void}} View
 * @typedef {{list: string, index: number}} Item An item of the list that has that key.
 */

/**
 * @typedef {object} List
 * @property {string} key Names the list, so that what was opened stays open.
 * @property {"object" | "slot"} noun
 * @property {number} length
 * @property {number[]} inHand The items that the step is about. Negative ones are ignored.
 * @property {Map<number, HTMLElement>} [cursors] What to draw before certain items.
 * @property {(index: number) => HTMLElement} draw
 * @property {(start: number, end: number, fold: HTMLElement) => void} [hide] Told of each fold.
 */

/**
 * From the fullest picture to the barest.
 * @type {Zoom[]}
 */
const ZOOMS = [
  { objects: { whole: 30, reach: 3 }, slots: { whole: 12, reach: 5 } },
  { objects: { whole: 0, reach: 2 }, slots: { whole: 6, reach: 2 } },
  { objects: { whole: 0, reach: 1 }, slots: { whole: 3, reach: 1 } },
  { objects: { whole: 0, reach: 0 }, slots: { whole: 2, reach: 0 } },
];
const OPENED_AT_ONCE = 40;

/**
 * The list's nodes, with a button for each run of items that is left out.
 * @param {View} view
 * @param {List} list
 * @returns {HTMLElement[]}
 */
function foldList(view, list) {
  const cursors = list.cursors ?? new Map();
  const isDrawn = chooseItems(view, list, [...cursors.keys()]);
  const nodes = [];
  for (let start = 0, end = 1; start <= list.length; start = end++) {
    if (cursors.has(start)) nodes.push(cursors.get(start));
    if (start === list.length) break;
    const isFolded = !isDrawn(start);
    while (isFolded && end < list.length && !isDrawn(end) && !cursors.has(end)) end++;
    const node = isFolded ? drawFold(view, list, start, end) : list.draw(start);
    Object.assign(node.dataset, { list: list.key, start, end });
    nodes.push(node);
  }
  return nodes;
}

/**
 * @param {View} view
 * @param {List} list
 * @param {number[]} cursors
 * @returns {(index: number) => boolean}
 */
function chooseItems({ zoom, opened }, list, cursors) {
  const { whole, reach } = list.noun === "object" ? zoom.objects : zoom.slots;
  const inHand = list.inHand.filter((index) => index >= 0);
  // A cursor lies between two items.
  const points = [...inHand, ...cursors.map((cursor) => cursor - 0.5)];
  if (points.length === 0) points.push(reach - 0.5);
  return (index) =>
    list.length <= whole ||
    points.some((point) => Math.abs(index - point) <= reach) ||
    opened.has(`${list.key} ${index}`);
}

/**
 * @param {View} view
 * @param {List} list
 * @param {number} start
 * @param {number} end
 * @returns {HTMLElement}
 */
function drawFold(view, list, start, end) {
  const fold = element("button", "fold", `⋯ ${count(end - start, list.noun)}`);
  fold.title = "Show them";
  fold.addEventListener("click", () => {
    // It opens from the side that touches what is drawn already.
    const first = start === 0 && end < list.length ? Math.max(0, end - OPENED_AT_ONCE) : start;
    const last = Math.min(end, first + OPENED_AT_ONCE);
    for (let index = first; index < last; index++) view.opened.add(`${list.key} ${index}`);
    view.redraw();
    // The focus goes to what is left of the fold, or else to the first item that it held.
    focusItem({ list: list.key, index: last < end ? last : start });
  });
  list.hide?.(start, end, fold);
  return fold;
}

/**
 * The item that has the focus, which drawing the picture again would lose.
 * @returns {Item | undefined}
 */
function focusedItem() {
  const { list, start } = /** @type {HTMLElement} */ (document.activeElement).dataset;
  return list !== undefined && document.hasFocus() ? { list, index: Number(start) } : undefined;
}

/**
 * Focuses an item, or the fold that hides it, or the whole picture if it is gone.
 * @param {Item} item
 */
function focusItem({ list, index }) {
  const nodes = [...byId("heap").querySelectorAll("[data-list]")];
  const node = /** @type {HTMLElement[]} */ (nodes).find(
    ({ dataset }) => dataset.list === list && Number(dataset.start) <= index && index < Number(dataset.end),
  );
  if (node && !node.matches(".fold")) node.tabIndex = -1;
  (node ?? byId("picture")).focus({ preventScroll: true });
}
