// Chooses how much of the heap to draw, and scrolls to where the collector is.
/* global byId, ZOOMS, drawHeap, drawArrows */
/* exported showState, redraw */

/** What must be on the screen together: the slot and the object in hand, `scan` and `free`. */
const LANDMARKS = "#heap .slot.active, #heap .object.active > .head, #heap .cursor";
const MARGIN = 12;

/** @type {View} */
const view = { zoom: ZOOMS[0], opened: new Set(), redraw };
/** @type {{state: State, order: Order} | undefined} */
let onShow;

/** Draws the same state again, after a fold has opened or the window has changed. */
function redraw() {
  if (onShow) drawArrows(drawHeap(onShow.state, onShow.order, view));
}

/**
 * Draws the fullest picture whose landmarks fit on the screen.
 * @param {State} state
 * @param {Order} order
 */
function showState(state, order) {
  if (state.collection !== onShow?.state.collection) view.opened.clear();
  onShow = { state, order };
  for (const zoom of ZOOMS) {
    view.zoom = zoom;
    const scene = drawHeap(state, order, view);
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
