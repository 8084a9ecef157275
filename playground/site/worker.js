// Serves one request away from the page, which stays alive to stop it.
import { serve } from "./machine.js";

// Output beyond these would flood the page with messages, and Stop would wait behind them all.
const MOST_WRITES = 10_000;
const MOST_CHARACTERS = 200_000;
/** How much of the end of such output is shown when the program is over. */
const TAIL = 5000;

let [writes, characters, tail] = [0, 0, ""];
let isCut = false;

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
}

onmessage = async ({ data: { module, request } }) => {
  const outcome = await serve(module, request, write).then(
    (reply) => ({ reply }),
    (error) => ({ failure: String(error) }),
  );
  const lastLine = tail.length < TAIL ? -1 : tail.indexOf("\n", tail.length - TAIL);
  postMessage({ stream: "output", text: tail.slice(lastLine === tail.length - 1 ? -TAIL : lastLine + 1) });
  postMessage(outcome);
};
