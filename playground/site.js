// Bundles the site around the module that `build` has made, and serves it if given a port.
import { context } from "esbuild";
import { writeManual } from "./manual.js";

const [module, outdir, port] = process.argv.slice(2);
const site = await context({
  entryPoints: {
    index: "site/index.html",
    style: "site/style.css",
    main: "site/main.js",
    worker: "site/worker.js",
    cheney: module,
  },
  loader: { ".html": "copy", ".wasm": "copy", ".lox": "text" },
  bundle: true,
  minify: true,
  outdir,
});
await site.rebuild();
await writeManual(outdir);
if (port === undefined) {
  await site.dispose();
} else {
  const server = await site.serve({ host: "127.0.0.1", port: Number(port), servedir: outdir });
  console.log(`The playground is at http://127.0.0.1:${server.port}/`);
}
