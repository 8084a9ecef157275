// Serves one request away from the page, which stays alive to stop it.
import { serve } from "./machine.js";

// Output beyond these would flood the page with messages, and Stop would wait behind them all.
const MOST_WRITES = 10_000;
const MOST_CHARACTERS = 200_000;
/** How much of the end of such output is shown. */
const TAIL = 5000;
/** Stop ends this worker without warning, so the page is sent the tail this often. */
const TAIL_INTERVAL_MS = 50;

let writes = 0;
let characters = 0;
let isCut = false;
let tail = "";
let isTailNew = false;
let tailSentAt = -Infinity;

/** @type {(stream: import("./machine.js").Stream, text: string) => void} */
function write(stream, text) {
  if (!isCut) {
    const room = MOST_CHARACTERS - characters;
    postMessage({ stream, text: text.slice(0, room) });
    characters += text.length;
    isCut = ++writes >= MOST_WRITES || characters > MOST_CHARACTERS;
    if (!isCut) return;
    postMessage({ stream: "notice", text: "\n⋯ That is too much to show. Its end will follow.\n" });
    text = text.slice(room);
  }
  tail += text;
  if (tail.length > 2 * TAIL) tail = tail.slice(-TAIL);
  isTailNew = true;
  // The tail waits a little longer for the end of a line, since `print` may write that apart.
  const interval = text.endsWith("\n") ? TAIL_INTERVAL_MS : 2 * TAIL_INTERVAL_MS;
  if (performance.now() - tailSentAt >= interval) sendTail();
}

function heartbeat() {
  if (isTailNew && performance.now() - tailSentAt >= TAIL_INTERVAL_MS) sendTail();
}

/** Sends the latest whole lines, which replace those that were sent before. */
function sendTail() {
  const lastLine = tail.length < TAIL ? -1 : tail.indexOf("\n", tail.length - TAIL);
  postMessage({ stream: "tail", text: tail.slice(lastLine === tail.length - 1 ? -TAIL : lastLine + 1) });
  isTailNew = false;
  tailSentAt = performance.now();
}

onmessage = async ({ data: { module, request } }) => {
  const outcome = await serve(module, request, write, heartbeat).then(
    (reply) => ({ reply }),
    (error) => ({ failure: String(error) }),
  );
  if (isTailNew) sendTail();
  postMessage(outcome);
};
