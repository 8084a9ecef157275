// The host's side of the WebAssembly module. It runs alike in a browser's worker and in Node.

/**
 * @typedef {object} Request See `src/request.rs`.
 * @property {"check" | "complete" | "disassemble" | "format" | "run" | "trace"} task
 * @property {string} name
 * @property {string} source
 * @property {Record<string, string>} [modules]
 * @property {Cursor} [cursor]
 * @property {string} [input]
 * @property {string[]} [arguments]
 * @property {Record<string, string | number | boolean | undefined>} [options]
 */

/**
 * @typedef {{line: number, column: number, length: number}} Place
 * @typedef {{message: string, hint: string | null, report: string, book_message: string | null,
 *   place: Place | null}} Problem
 * @typedef {{line: number, column: number}} Cursor
 * @typedef {{name: string, kind: string, label: string, help: string, rank: number}} Completion
 * @typedef {{status: number, problems: Problem[], document: string | null, completions: Completion[],
 *   memory: number}} Reply
 * @typedef {"output" | "errors"} Stream
 */

/**
 * Serves one request in a fresh instance. The reply's `memory` is the bytes that the instance grew to.
 * @param {WebAssembly.Module} module
 * @param {Request} request
 * @param {(stream: Stream, text: string) => void} write
 * @param {() => void} [heartbeat] Called every few milliseconds of a run, during which no timer can fire.
 * @returns {Promise<Reply>}
 */
export async function serve(module, request, write, heartbeat = () => {}) {
  const [random_seed, hash_seed] = crypto.getRandomValues(new Uint32Array(2));
  const encoded = new TextEncoder().encode(JSON.stringify({ ...request, random_seed, hash_seed }));
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  const started = performance.now();
  let reply = "";
  /** @type {(start: number, length: number) => Uint8Array} */
  const bytesAt = (start, length) => new Uint8Array(memory.buffer, start >>> 0, length >>> 0);
  const host = {
    request_length: () => encoded.length,
    /** @type {(start: number) => void} */
    read_request: (start) => bytesAt(start, encoded.length).set(encoded),
    /** @type {(channel: number, start: number, length: number) => void} */
    send: (channel, start, length) => {
      const text = decoder.decode(bytesAt(start, length), { stream: true });
      if (channel === 0) reply = text;
      else write(channel === 1 ? "output" : "errors", text);
    },
    heartbeat,
    milliseconds: () => performance.now() - started,
    milliseconds_since_1970: Date.now,
  };
  const { exports } = await WebAssembly.instantiate(module, { host });
  const memory = /** @type {WebAssembly.Memory} */ (exports.memory);
  /** @type {() => void} */ (exports.serve)();
  return { ...JSON.parse(reply), memory: memory.buffer.byteLength };
}
