// Downloads and compiles the VM. After a failure, the next call tries again.

/** @typedef {{received: number, total: number | undefined}} Progress In bytes. */

/** A download that gets nothing for this long has failed. */
const PATIENCE_MS = 30_000;

/** One of the playground's own files could not be fetched. The message is for the reader. */
export class DownloadError extends Error {
  /** @param {string} reason */
  constructor(reason) {
    super(`The VM could not be downloaded: ${reason}.`);
  }
}

/** @type {Promise<WebAssembly.Module> | undefined} */
let loading;
/** @type {RequestCache} */
let cache = "default";
/** @type {Progress | undefined} Of the download under way. */
let progress;
/** @type {((progress: Progress) => void) | undefined} */
let listener;

/**
 * @param {(progress: Progress) => void} [onProgress] It replaces any earlier one, and isn't called if the
 *   download is over.
 * @returns {Promise<WebAssembly.Module>}
 */
export function loadModule(onProgress) {
  loading ??= download()
    .then(compile)
    .catch((error) => {
      loading = undefined;
      // The browser may have cached the bad answer.
      cache = "reload";
      throw error;
    });
  listener = onProgress ?? listener;
  if (progress) onProgress?.(progress);
  return loading;
}

async function download() {
  const stalled = new AbortController();
  /** @type {number | undefined} */
  let timer;
  /** @param {Progress} latest */
  const advance = (latest) => {
    clearTimeout(timer);
    timer = setTimeout(() => stalled.abort(), PATIENCE_MS);
    progress = latest;
    listener?.(latest);
  };
  try {
    advance({ received: 0, total: undefined });
    const response = await fetch("cheney.wasm", { cache, signal: stalled.signal });
    if (!response.ok) throw new DownloadError(`the server answered ${response.status} for cheney.wasm`);
    return await readBody(response, advance);
  } catch (error) {
    if (error instanceof DownloadError) throw error;
    throw new DownloadError(stalled.signal.aborted ? "the server stopped sending" : "the connection failed");
  } finally {
    clearTimeout(timer);
    progress = undefined;
    listener = undefined;
  }
}

/** @type {(response: Response, advance: (progress: Progress) => void) => Promise<ArrayBuffer>} */
async function readBody({ headers, body }, advance) {
  // The length of a compressed file says little about the bytes that come out of it.
  const total = headers.has("content-encoding")
    ? undefined
    : Number(headers.get("content-length")) || undefined;
  const reader = /** @type {ReadableStream} */ (body).getReader();
  const chunks = [];
  let received = 0;
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    chunks.push(part.value);
    received += part.value.length;
    advance({ received, total });
  }
  return new Blob(chunks).arrayBuffer();
}

/** @param {ArrayBuffer} bytes */
function compile(bytes) {
  return WebAssembly.compile(bytes).catch(() => {
    throw new DownloadError("cheney.wasm is damaged, or this browser is too old for it");
  });
}
