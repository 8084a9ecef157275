// Gives each request a worker of its own. Ending the worker stops any program, and frees its memory.

/** @import { Reply, Request } from "./machine.js" */

// Not every static host gives the media type that `compileStreaming` insists on.
const compiled = fetch("cheney.wasm")
  .then((response) => response.arrayBuffer())
  .then((bytes) => WebAssembly.compile(bytes));

/**
 * @param {Request} request
 * @param {{signal?: AbortSignal, write?: (stream: string, text: string) => void}} [options]
 * @returns {Promise<Reply>}
 */
export async function submit(request, { signal, write } = {}) {
  const module = await compiled;
  signal?.throwIfAborted();
  const worker = new Worker("worker.js");
  /** @type {Promise<Reply>} */
  const reply = new Promise((resolve, reject) => {
    signal?.addEventListener("abort", () => reject(signal.reason));
    worker.onerror = () => reject(new Error("its worker could not run"));
    worker.onmessage = ({ data }) => {
      if ("reply" in data) resolve(data.reply);
      else if ("failure" in data) reject(new Error(data.failure));
      else if (!signal?.aborted) write?.(data.stream, data.text);
    };
  });
  worker.postMessage({ module, request });
  return reply.finally(() => worker.terminate());
}
