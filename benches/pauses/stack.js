// The twin of stack.lox.
const watch = require("./watch.js");

function churn() {
  const ring = new Array(100000).fill(null);
  for (let i = 0; i < Math.floor(3 * watch.bytes / 64); i++) {
    ring[i % 100000] = [i, i, i];
    watch.tick(i);
  }
}

function dive(depth, length) {
  const held = new Array(length).fill(depth);
  watch.tick(depth * 50);
  if (depth === 0) churn(); else dive(depth - 1, length);
  console.assert(held[0] === depth);
}

// As deep as the Lua twin goes.
function main() { dive(4000, Math.floor(watch.bytes / 4000 / 8)); }

main();
watch.report();
