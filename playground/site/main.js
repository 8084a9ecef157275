// The playground's controls. The address holds the program and its settings, and never starts a run.
import { Editor } from "./editor.js";
import { EXAMPLES } from "./examples.js";
import { submit } from "./jobs.js";

/** @import { Reply, Request } from "./machine.js" */
/** @typedef {"run" | "disassemble" | "trace"} Task */

const NAME = "main.lox";
const MAX_MEMORY = 256 << 20;
const ADDRESS_DELAY_MS = 300;
const PANES = { run: "output", disassemble: "bytecode", trace: "steps" };

/** @type {(id: string) => HTMLElement} */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const [examples, gc, heap] = /** @type {HTMLSelectElement[]} */ (["examples", "gc", "heap"].map(byId));
const stopButton = /** @type {HTMLButtonElement} */ (byId("stop"));

/** @type {AbortController | undefined} */
let running;
/** @type {number | undefined} */
let addressTimer;

const editor = new Editor(byId("editor"), {
  check: async (source) => (await submit({ task: "check", name: NAME, source })).problems,
  changed,
  run: () => start("run"),
});

function changed() {
  // Only the semispace collector has halves to fix.
  heap.disabled = gc.value !== "semispace";
  if (heap.disabled) heap.value = "";
  examples.value = EXAMPLES.find(({ source }) => source === editor.source)?.title ?? "";
  clearTimeout(addressTimer);
  const address = location.href;
  addressTimer = setTimeout(() => {
    // Otherwise it is up to date, or is another program's, whose `hashchange` is still to come.
    if (location.href === address) writeAddress();
  }, ADDRESS_DELAY_MS);
}

function writeAddress() {
  const settings = new URLSearchParams({ gc: gc.value, heap: heap.value, program: editor.source });
  history.replaceState(null, "", `#${settings}`);
}

function readAddress() {
  const settings = new URLSearchParams(location.hash.slice(1));
  for (const select of [gc, heap]) {
    select.value = settings.get(select.id) ?? "";
    select.selectedIndex = Math.max(select.selectedIndex, 0);
  }
  load(settings.get("program") ?? EXAMPLES[0].source);
}

/** @param {string} source */
function load(source) {
  running?.abort();
  running = undefined;
  editor.source = source;
  changed();
  showPane("welcome");
  setStatus("");
}

/** @param {string} id */
function showPane(id) {
  for (const pane of byId("panes").children) pane.toggleAttribute("hidden", pane.id !== id);
  for (const [task, pane] of Object.entries(PANES)) byId(task).ariaCurrent = String(pane === id);
}

/** @param {string} text */
function setStatus(text) {
  byId("status").textContent = text;
  stopButton.disabled = running === undefined;
}

/** @type {(stream: string, text: string) => void} */
function write(stream, text) {
  const output = byId("output");
  let last = output.lastElementChild;
  if (last?.className !== stream) {
    last = output.appendChild(Object.assign(document.createElement("span"), { className: stream }));
    if (stream === "problem" && /[^\n]$/.test(output.textContent ?? "")) last.append("\n");
  }
  last.append(text);
}

/** @param {Task} task */
async function start(task) {
  running?.abort();
  const job = (running = new AbortController());
  const options = { gc: gc.value, heap: Number(heap.value) || undefined, "max-memory": MAX_MEMORY };
  /** @type {Request} */
  const request = { task, name: NAME, source: editor.source, options };
  byId("output").replaceChildren();
  showPane("output");
  setStatus("Running…");
  byId("result").scrollIntoView({ block: "nearest" });

  const started = performance.now();
  const outcome = await submit(request, { signal: job.signal, write }).catch(
    (error) => new Error(error.message),
  );
  if (running !== job) return;
  running = undefined;
  if (job.signal.aborted) setStatus("Stopped.");
  else if (outcome instanceof Error) setStatus(`The VM failed: ${outcome.message}`);
  else finish(task, request.source, outcome, performance.now() - started);
}

/** @type {(task: Task, source: string, reply: Reply, milliseconds: number) => void} */
function finish(task, source, { status, problems, document }, milliseconds) {
  editor.mark(source, problems);
  for (const { report, hint } of problems) write("problem", `${report}\n${hint ? `Hint: ${hint}\n` : ""}`);
  const ending = problems.length > 0 ? "Failed" : status === 0 ? "Finished" : `Exited with ${status}`;
  setStatus(`${ending} in ${(milliseconds / 1000).toFixed(2)} s.`);
  byId("output").scrollTop = byId("output").scrollHeight;
  if (document === null) return;
  showPane(PANES[task]);
  if (task === "disassemble") byId("bytecode").textContent = document;
  else showTrace(document);
  byId("result").scrollIntoView({ block: "nearest" });
}

/**
 * A new frame, unlike a new page in the old one, adds nothing to the browser's history.
 * @param {string} page
 */
function showTrace(page) {
  const frame = document.createElement("iframe");
  frame.sandbox.add("allow-scripts");
  Object.assign(frame, { title: "The collections, step by step", srcdoc: page, onload: () => frame.focus() });
  byId("steps").replaceChildren(frame);
}

async function share() {
  writeAddress();
  try {
    await navigator.clipboard.writeText(location.href);
    setStatus("The link is copied.");
  } catch {
    setStatus("Copy the address: it holds the program.");
  }
}

examples.append(...EXAMPLES.map(({ title }) => new Option(title)));
examples.addEventListener("change", () => {
  const example = EXAMPLES[examples.selectedIndex - 1];
  gc.value = example.gc ?? gc.value;
  load(example.source);
});
for (const task of /** @type {Task[]} */ (Object.keys(PANES))) {
  byId(task).addEventListener("click", () => start(task));
}
for (const select of [gc, heap]) {
  select.addEventListener("change", () => {
    changed();
    if (!byId("steps").hidden) start("trace");
  });
}
stopButton.addEventListener("click", () => running?.abort());
byId("share").addEventListener("click", share);
addEventListener("hashchange", readAddress);
readAddress();
