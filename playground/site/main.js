// The playground's controls, which tie the editor, the address and the results together.
import { flushAddress, pushAddress, readAddress, saveAddress } from "./address.js";
import { keepDraft, readDrafts } from "./drafts.js";
import { Editor } from "./editor.js";
import { EXAMPLES } from "./examples.js";
import { submit } from "./jobs.js";
import { Menu } from "./menu.js";
import { DownloadError, loadModule } from "./module.js";
import { byId } from "./nodes.js";
import { Results } from "./results.js";

/** @import { Link } from "./address.js" */
/** @import { Work } from "./drafts.js" */
/** @import { Reply } from "./machine.js" */
/** @import { Task } from "./results.js" */

/**
 * @typedef {object} Job A task that is running, or whose results are on show.
 * @property {Task} task
 * @property {Work} work What it was given.
 * @property {AbortController} controller
 * @property {boolean} isRunning
 * @property {boolean} isLinked Whether the address names its view, so that opening it does the task again.
 * @property {boolean} hasLines Whether its results know their lines of source.
 * @property {number} step Of a trace.
 * @property {number | null} began The line at which that step's collection began.
 * @property {string} [failure] Why the VM could not do it.
 */

/** @typedef {"editor" | "results"} Side */
/** @typedef {{line: number, side: Side}} Pointer The line that the reader is pointing at, and where. */

const NAME = "main.lox";
const MAX_MEMORY = 256 << 20;
/** @type {Record<Task, string>} What the address calls each task's results. */
const VIEWS = { run: "output", disassemble: "bytecode", trace: "trace" };
const TASKS = /** @type {Task[]} */ (Object.keys(VIEWS));
const SETTINGS = /** @type {const} */ (["gc", "heap", "order"]);

const [examples, gc, heap, order] = /** @type {HTMLSelectElement[]} */ (["examples", ...SETTINGS].map(byId));
const stopButton = /** @type {HTMLButtonElement} */ (byId("stop"));

/** @type {Job | undefined} */
let job;
/** @type {Pointer | undefined} */
let pointer;

const editor = new Editor(byId("editor"), {
  check: async (source) => (await submit({ task: "check", name: NAME, source })).problems,
  complete: async (source, cursor, signal) =>
    (await submit({ task: "complete", name: NAME, source, cursor }, { signal })).completions,
  edited,
  format,
  pointed: (line) => pointed(line, "editor"),
  run: () => start("run"),
});
const results = new Results({
  pointed: (line) => pointed(line, "results"),
  stepped(step, began) {
    if (job) Object.assign(job, { step, began });
    refresh();
  },
  // The reader who has moved on since asking for the trace keeps the focus.
  mayTakeFocus: () => [document.body, byId("trace")].some((node) => node === document.activeElement),
});
const menu = new Menu(examples, (choice) => {
  pushAddress();
  open({ ...currentWork(), ...choice });
  flushAddress();
});

/** @returns {Work} */
function currentWork() {
  return { gc: gc.value, heap: heap.value, order: order.value, program: editor.source };
}

/**
 * Says what has changed since a job started, if anything that its results depend on.
 * @param {Job} job
 */
function changeSince({ task, work }) {
  const now = currentWork();
  if (work.program !== now.program) return "The program has changed";
  const isAffected = task !== "disassemble" && SETTINGS.some((name) => work[name] !== now[name]);
  return isAffected ? "The settings have changed" : undefined;
}

/** The job, if its results are those of the program and settings as they are now. */
function currentJob() {
  return job && !changeSince(job) ? job : undefined;
}

/** Makes the address, the notice and the marks agree with the editor and the job. */
function refresh() {
  const current = currentJob();
  const view = current?.isLinked ? VIEWS[current.task] : undefined;
  saveAddress({ ...currentWork(), view, step: view === "trace" ? String(current?.step) : undefined });

  const change = job && changeSince(job);
  if (job?.failure) results.setNotice({ text: job.failure, action: "Try again" });
  else if (change) results.setNotice({ text: `${change}, so these results are old.`, action: "Update" });
  else results.setNotice();
  editor.markLine("began", current?.began ?? null);
  if (!current?.hasLines) setPointer(undefined);

  // A button that is disabled would drop the focus.
  if (job && !job.isRunning && document.activeElement === stopButton) byId(job.task).focus();
  stopButton.disabled = !job?.isRunning;
}

/** @type {(line: number | null, side: Side) => void} */
function pointed(line, side) {
  // The frame's message that the pointer has left may come after it has reached the editor.
  if (line === null && side !== pointer?.side) return;
  setPointer(line !== null && currentJob()?.hasLines ? { line, side } : undefined);
}

/** @param {Pointer | undefined} latest */
function setPointer(latest) {
  const line = latest?.line ?? null;
  if (latest?.line !== pointer?.line) results.markLine(line, editor.textOf(line));
  pointer = latest;
  editor.markLine("pointed", line);
}

/** @param {string} before The program's text before the edit. */
function edited(before) {
  keepDraft(before, currentWork());
  menu.update(editor.source);
  refresh();
}

function settingChanged() {
  fitHeapToCollector();
  edited(editor.source);
  if (job && (job.task === "trace" || (job.task === "run" && job.isRunning))) start(job.task);
}

/** Only the semispace collector has halves to fix. */
function fitHeapToCollector() {
  heap.disabled = gc.value !== "semispace";
  if (heap.disabled) heap.value = "";
}

/**
 * Shows a link's program, or else the last draft. It runs only if the link names a view or a step.
 * @param {Link} given
 */
function open(given) {
  const fallback = { program: EXAMPLES[0].source, ...(given.program === undefined && readDrafts()[0]) };
  const link = { ...fallback, ...given };
  for (const select of [gc, heap, order]) {
    select.value = link[/** @type {keyof Link} */ (select.id)] ?? "";
    select.selectedIndex = Math.max(select.selectedIndex, 0);
  }
  fitHeapToCollector();
  if (link.program !== editor.source) editor.load(link.program);
  menu.update(editor.source);

  const step = Math.max(parseInt(link.step ?? "") || 1, 1);
  const task = link.step ? "trace" : TASKS.find((task) => VIEWS[task] === link.view);
  const current = currentJob();
  if (task === "trace" && current?.task === task && current.hasLines) {
    results.trace.goTo(step);
  } else if (task) {
    start(task, { step, isLinked: true });
  } else {
    job?.controller.abort();
    job = undefined;
    results.reset();
    refresh();
  }
}

/**
 * @param {Task} task
 * @param {{step?: number, isLinked?: boolean}} [from] What a link asks for.
 */
async function start(task, { step = 1, isLinked = false } = {}) {
  job?.controller.abort();
  const work = currentWork();
  const controller = new AbortController();
  /** @type {Job} */
  const own = { task, work, controller, isRunning: true, isLinked, hasLines: false, step, began: null };
  job = own;
  results.reset(task);
  results.setStatus("Running…");
  refresh();
  revealResults();

  const options = {
    gc: work.gc,
    heap: Number(work.heap) || undefined,
    "copy-order": work.order,
    "max-memory": MAX_MEMORY,
  };
  let startedAt = 0;
  const outcome = await submit(
    { task, name: NAME, source: work.program, options },
    {
      signal: controller.signal,
      downloading: (progress) => results.setProgress(progress),
      started() {
        startedAt = performance.now();
        results.setStatus("Running…");
      },
      write: (stream, text) => results.output.write(stream, text),
    },
  ).catch((error) => (error instanceof DownloadError ? error : new Error(`The VM failed: ${error.message}`)));
  if (job !== own) return;
  own.isRunning = false;
  own.isLinked = !controller.signal.aborted;
  if (controller.signal.aborted) {
    results.setStatus("Stopped.");
    results.output.showEnd();
  } else if (outcome instanceof Error) {
    own.failure = outcome.message;
    results.setStatus(
      outcome instanceof DownloadError ? "The VM could not be downloaded." : "The VM failed.",
    );
  } else {
    finish(own, outcome, performance.now() - startedAt);
  }
  refresh();
}

/** @type {(job: Job, reply: Reply, milliseconds: number) => void} */
function finish(job, reply, milliseconds) {
  const { status, problems, document } = reply;
  editor.markProblems(job.work.program, problems);
  const ending = problems.length > 0 ? "Failed" : status === 0 ? "Finished" : `Exited with ${status}`;
  results.setStatus(`${ending} in ${(milliseconds / 1000).toFixed(2)} s.`);
  results.show(job.task, reply, job.step);
  job.hasLines = document !== null;
  if (job.hasLines) revealResults();
}

/** On a phone the results lie below the editor, which must stay in view for someone who is typing. */
function revealResults() {
  if (!byId("editor").contains(document.activeElement)) byId("result").scrollIntoView({ block: "nearest" });
}

async function format() {
  const { source } = editor;
  const reply = await submit({ task: "format", name: NAME, source }).catch((error) =>
    results.setStatus(`Not formatted. ${error.message}`),
  );
  // What has been typed meanwhile must not be lost.
  if (!reply || source !== editor.source) return;
  if (reply.document === null) {
    const [{ place, message }] = reply.problems;
    editor.markProblems(source, reply.problems);
    return results.setStatus(`Not formatted: ${place ? `line ${place.line} has an error` : message}.`);
  }
  if (reply.document !== source) editor.reformat(reply.document);
  if (!job?.isRunning) results.setStatus("Formatted.");
}

async function share() {
  if (!flushAddress()) return results.setStatus("The program is too long for a link.");
  try {
    await navigator.clipboard.writeText(location.href);
    results.setStatus("The link is copied.");
  } catch {
    results.setStatus("Copy the address: it holds the program.");
  }
}

for (const task of TASKS) byId(task).addEventListener("click", () => start(task));
for (const select of [gc, heap, order]) select.addEventListener("change", settingChanged);
stopButton.addEventListener("click", () => job?.controller.abort());
byId("again").addEventListener("click", () => {
  if (!job) return;
  // This button is about to be hidden.
  byId(job.task).focus();
  start(job.task, { step: job.failure ? job.step : 1 });
});
byId("format").addEventListener("click", format);
byId("share").addEventListener("click", share);
addEventListener("popstate", () => open(readAddress()));
addEventListener("storage", () => menu.update(editor.source));
addEventListener("pagehide", flushAddress);
// A failure is reported if a task needs the VM, after another try.
loadModule().catch(() => {});
open(readAddress());
