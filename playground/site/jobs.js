// Gives each request a worker of its own. Ending the worker stops any program, and frees its memory.
import { DownloadError, loadModule } from "./module.js";

/** @import { Reply, Request } from "./machine.js" */
/** @import { Progress } from "./module.js" */

/**
 * @typedef {object} Listeners None is called after the signal has aborted.
 * @property {AbortSignal} [signal]
 * @property {(progress: Progress) => void} [downloading] The request is waiting for the VM.
 * @property {() => void} [started]
 * @property {(stream: string, text: string) => void} [write]
 */

/**
 * @param {Request} request
 * @param {Listeners} [listeners]
 * @returns {Promise<Reply>}
 */
export async function submit(request, { signal, downloading, started, write } = {}) {
  /** @type {Promise<never>} */
  const aborted = new Promise((_, reject) => signal?.addEventListener("abort", () => reject(signal.reason)));
  const loading = loadModule(downloading && ((progress) => signal?.aborted || downloading(progress)));
  const module = await Promise.race([aborted, loading]);
  started?.();
  const worker = new Worker("worker.js");
  /** @type {Promise<Reply>} */
  const reply = new Promise((resolve, reject) => {
    worker.onerror = () => reject(new DownloadError("worker.js did not load"));
    worker.onmessage = ({ data }) => {
      if ("reply" in data) resolve(data.reply);
      else if ("failure" in data) reject(new Error(data.failure));
      else if (!signal?.aborted) write?.(data.stream, data.text);
    };
  });
  worker.postMessage({ module, request });
  return Promise.race([aborted, reply]).finally(() => worker.terminate());
}
