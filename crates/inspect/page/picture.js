// Chooses how much of the heap to draw, and scrolls to where the collector is.
/* global byId, ZOOMS, drawHeap, drawArrows, focusedItem, focusItem */
/* exported showState, fitWindow, markLine */

/** What must be on the screen together: the slot and the object in hand, `scan` and `free`. */
const LANDMARKS = "#heap .slot.active, #heap .object.active > .head, #heap .cursor";
const MARGIN = 12;

/** @type {View} */
const view = { zoom: ZOOMS[0], opened: new Set(), redraw };
/** @type {{state: State, order: Order} | undefined} */
let onShow;
/** The size of the window for which the zoom was chosen. */
let fitted = { width: 0, height: 0 };
/** @type {number | null} The line of source whose objects are marked. */
let markedLine = null;

/**
 * @param {State} state
 * @param {Order} order
 * @returns {Scene}
 */
function drawBoxes(state, order) {
  const focus = focusedItem();
  const scene = drawHeap(state, order, view);
  if (focus) focusItem(focus);
  applyMarks();
  return scene;
}

/** Draws the same state again at the same zoom. */
function redraw() {
  if (onShow) drawArrows(drawBoxes(onShow.state, onShow.order));
}

/**
 * Chooses the zoom again for a new size of window. A frame may get its size only after its script has run.
 * A small change of height is ignored, since a phone's address bar causes one as the reader scrolls.
 */
function fitWindow() {
  const isSimilar = innerWidth === fitted.width && Math.abs(innerHeight - fitted.height) < innerHeight / 5;
  if (isSimilar) redraw();
  else if (onShow) showState(onShow.state, onShow.order);
}

/**
 * Marks the objects that a line of source made, and scrolls to the first if none is in view.
 * @param {number | null} line
 */
function markLine(line) {
  markedLine = line;
  applyMarks();
  const boxes = [...document.querySelectorAll(".pointed")].map((node) => node.getBoundingClientRect());
  const room = clearHeight();
  if (boxes.length === 0 || boxes.some(({ top, bottom }) => bottom > 0 && top < room)) return;
  reveal({ top: boxes[0].top - MARGIN, bottom: boxes[0].bottom + MARGIN }, room);
}

function applyMarks() {
  for (const node of document.querySelectorAll("[data-lines]")) {
    node.classList.toggle("pointed", node.matches(`[data-lines~="${markedLine}"]`));
  }
}

/**
 * Draws the fullest picture whose landmarks fit on the screen.
 * @param {State} state
 * @param {Order} order
 */
function showState(state, order) {
  if (state.collection !== onShow?.state.collection) view.opened.clear();
  onShow = { state, order };
  fitted = { width: innerWidth, height: innerHeight };
  for (const zoom of ZOOMS) {
    view.zoom = zoom;
    const scene = drawBoxes(state, order);
    const [needed, room] = [extentOf(LANDMARKS), clearHeight()];
    if (needed.bottom - needed.top <= room || zoom === ZOOMS.at(-1)) {
      drawArrows(scene);
      return reveal(needed, room);
    }
    view.opened.clear();
  }
}

/**
 * @param {string} selector
 * @returns {{top: number, bottom: number}} From the top of the window.
 */
function extentOf(selector) {
  const boxes = [...document.querySelectorAll(selector)].map((node) => node.getBoundingClientRect());
  return {
    top: Math.min(...boxes.map((box) => box.top)) - MARGIN,
    bottom: Math.max(...boxes.map((box) => box.bottom)) + MARGIN,
  };
}

/**
 * The height of the window above the controls, which on a narrow screen lie across its foot.
 * @returns {number}
 */
function clearHeight() {
  const controls = byId("console").getBoundingClientRect();
  return controls.left < byId("heap").getBoundingClientRect().right ? controls.top : innerHeight;
}

/**
 * Scrolls no further than is needed, or to the top of the page if that will do.
 * @param {{top: number, bottom: number}} extent
 * @param {number} room
 */
function reveal({ top, bottom }, room) {
  if (bottom + scrollY <= room) scrollTo(0, 0);
  else if (top < 0 || bottom - top > room) scrollBy(0, top);
  else if (bottom > room) scrollBy(0, bottom - room);
}
