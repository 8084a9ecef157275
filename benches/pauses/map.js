// The twin of map.lox.
const watch = require("./watch.js");

function main() {
  const count = Math.floor(watch.bytes / 136), map = new Map();
  for (let i = 0; i < count; i++) {
    map.set(`key ${i}`, `the first value of number ${i}`);
    watch.tick(i);
  }
  for (let i = 0; i < 3 * count; i++) {
    map.set(`key ${watch.random(count)}`, `a value that came later, ${i}`);
    watch.tick(i);
  }
  console.assert(map.size === count);
}

main();
watch.report();
