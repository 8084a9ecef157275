// Serves the built site. A test can answer requests in its place, to make a download slow or fail.
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname } from "node:path";

const SITE = new URL("../../target/playground/site/", import.meta.url);
const TYPES = { ".html": "text/html", ".css": "text/css", ".js": "text/javascript" };

/** By a file's name, a function that is given the response and the file's bytes, and answers. */
export const overrides = new Map();

export const server = createServer(async (request, response) => {
  const name = new URL(request.url, origin).pathname.slice(1) || "index.html";
  const bytes = await readFile(new URL(name, SITE)).catch(() => undefined);
  if (!bytes) return response.writeHead(404).end();
  response.setHeader("content-type", TYPES[extname(name)] ?? "application/octet-stream");
  // Otherwise the browser would store the VM again at each visit, and keep old pages alive for Back.
  response.setHeader("cache-control", "no-store");
  if (overrides.has(name)) overrides.get(name)(response, bytes);
  else response.end(bytes);
});
await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
export const origin = `http://127.0.0.1:${server.address().port}/`;
