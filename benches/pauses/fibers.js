// The twin of fibers.lox.
const watch = require("./watch.js");

function* work(length) {
  let state = new Array(length).fill(0);
  while (true) state = new Array(length).fill(yield state[0]);
}

function main() {
  const count = Math.min(1e6, Math.floor(watch.bytes / 250)), fibers = [];
  const length = Math.floor((watch.bytes / count - 200) / 8);
  for (let i = 0; i < count; i++) {
    fibers.push(work(length));
    fibers[i].next();
    watch.tick(i);
  }
  for (let i = 0; i < 4 * count; i++) {
    console.assert(fibers[i % count].next(i).value === i);
    watch.tick(i);
  }
}

main();
watch.report();
