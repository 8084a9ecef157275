// The controls. The page's only state is the number of the step on show, which the fragment mirrors.
/* global byId, element, replay, pseudocode, showState, fitWindow, drawChart, markChart, awaitHost, tellHost */

const PLAY_INTERVAL_MS = 900;
/** Browsers refuse to change the address as often as a held key or the scrubber would ask. */
const ADDRESS_DELAY_MS = 150;

/** @type {Trace} */
const trace = JSON.parse(byId("trace").textContent ?? "");
/** Every step of every collection. Steps are numbered from 1 through the whole trace. */
const timeline = trace.collections.flatMap(({ steps }, collection) =>
  steps.map((_, index) => ({ collection, index })),
);
const scrubber = /** @type {HTMLInputElement} */ (byId("scrub"));
const picker = /** @type {HTMLSelectElement} */ (byId("collection"));

let position = 1;
/** @type {number | undefined} */
let player;
/** @type {number | undefined} */
let addressTimer;

function render() {
  const moment = timeline[position - 1];
  const state = replay(trace.collections[moment.collection], moment.index);
  markChart(state.collection.number);
  const lines = pseudocode(state.collection.kind, trace.order).map(([text, act]) =>
    element("div", act === state.step.act ? "active" : "", text),
  );
  byId("code").replaceChildren(...lines);
  byId("line").textContent = lines.find((line) => line.matches(".active"))?.textContent?.trim() ?? "";
  byId("sentence").textContent = state.step.text;
  byId("position").textContent = `Step ${position} of ${timeline.length}`;
  scrubber.value = String(position);
  picker.selectedIndex = moment.collection;
  for (const id of ["first", "back"]) byId(id).ariaDisabled = String(position === 1);
  for (const id of ["next", "last"]) byId(id).ariaDisabled = String(position === timeline.length);
  byId("picture").classList.toggle("waiting", state.waiting !== null);
  byId("picture").dataset.kind = state.step.act === "sweep" ? "sweep" : state.collection.kind;
  showPlace(state.collection.place);
  showState(state, trace.order);
  tellHost({ step: position, line: state.collection.place?.line ?? null });
}

/** @param {Place | null} place */
function showPlace(place) {
  const node = byId("place");
  node.hidden = place === null;
  if (place === null) return;
  const file = place.file === trace.program ? "" : ` of ${place.file}`;
  node.dataset.lines = String(place.line);
  node.replaceChildren(
    element("span", "", `Began at line ${place.line}${file}, in ${place.frame}`),
    element("code", "", place.source ?? ""),
  );
}

/** @param {number} step */
function show(step) {
  position = Math.min(Math.max(step, 1), timeline.length);
  render();
  clearTimeout(addressTimer);
  const address = location.href;
  addressTimer = setTimeout(() => {
    // Otherwise the reader has gone to another fragment, whose `hashchange` is still to come.
    if (location.href === address) writeAddress();
  }, ADDRESS_DELAY_MS);
}

function writeAddress() {
  // The address is given whole, since in a frame a relative one would mean the parent's.
  history.replaceState(null, "", `${location.href.split("#")[0]}#step=${position}`);
}

/** @param {number} step */
function goTo(step) {
  pause();
  show(step);
}

/** @param {number} collection An index into the recorded collections. */
function goToCollection(collection) {
  const first = timeline.findIndex((moment) => moment.collection === collection);
  if (first >= 0) goTo(first + 1);
}

function followFragment() {
  goTo(Number(/^#step=(\d+)$/.exec(location.hash)?.[1] ?? 1));
}

function pause() {
  clearInterval(player);
  player = undefined;
  byId("play").textContent = "Play";
}

function togglePlay() {
  if (player !== undefined) return pause();
  if (position === timeline.length) show(1);
  byId("play").textContent = "Pause";
  player = setInterval(() => {
    show(position + 1);
    if (position === timeline.length) pause();
  }, PLAY_INTERVAL_MS);
}

/** @type {Record<string, () => void>} */
const KEYS = {
  ArrowLeft: () => goTo(position - 1),
  ArrowRight: () => goTo(position + 1),
  Home: () => goTo(1),
  End: () => goTo(timeline.length),
  " ": togglePlay,
  "[": () => goToCollection(picker.selectedIndex - 1),
  "]": () => goToCollection(picker.selectedIndex + 1),
};

/** @param {KeyboardEvent} event */
function onKey(event) {
  // Many keyboards type brackets with Alt; the other keys belong to the browser when modified.
  const isModified = (event.altKey || event.ctrlKey) && !"[]".includes(event.key);
  const pressesControl =
    event.key === " " && (event.target instanceof HTMLButtonElement || event.target === picker);
  if (event.metaKey || isModified || pressesControl || !(event.key in KEYS)) return;
  event.preventDefault();
  KEYS[event.key]();
}

function listen() {
  const buttons = { first: "Home", back: "ArrowLeft", play: " ", next: "ArrowRight", last: "End" };
  for (const [id, key] of Object.entries(buttons)) byId(id).addEventListener("click", KEYS[key]);
  scrubber.addEventListener("input", () => goTo(scrubber.valueAsNumber));
  picker.addEventListener("change", () => goToCollection(picker.selectedIndex));
  // A button or a column that kept the focus after a click would take the next keys for itself.
  addEventListener("click", ({ detail }) => {
    const focused = /** @type {HTMLElement} */ (document.activeElement);
    if (detail > 0 && focused.matches("button, .column")) focused.blur();
  });
  addEventListener("keydown", onKey);
  addEventListener("hashchange", followFragment);
  addEventListener("resize", fitWindow);
  awaitHost(goTo);
}

function start() {
  document.title = `${trace.program}: collector trace`;
  byId("program").textContent = trace.program;
  const author = trace.order === "depth-first" ? "Fenichel and Yochelson" : "Cheney";
  const isMixed = trace.order === "depth-first" && trace.collector === "incremental";
  const exception = isMixed ? ", but breadth-first in the steps of a cycle" : "";
  byId("settings").textContent = `${trace.collector} heap, copied ${trace.order} (${author})${exception}`;
  byId("note").textContent = trace.note;
  byId("note").hidden = trace.note === null;
  drawChart(trace, goToCollection);
  if (timeline.length === 0) {
    byId("sentence").textContent = "No steps were recorded.";
    byId("picture").hidden = true;
    markChart(0);
    return;
  }
  for (const { number, kind, reason } of trace.collections) {
    const size = trace.collector === "semispace" ? "" : ` (${kind})`;
    picker.append(element("option", "", `Collection ${number}${size}: ${reason}`));
  }
  scrubber.max = String(timeline.length);
  listen();
  followFragment();
}

start();
