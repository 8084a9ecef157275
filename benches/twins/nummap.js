// A map with scattered number keys: insertions, updates, hits, misses, removals and iteration.
"use strict";
let seed = 1;
/** @type {() => number} */
function randomKey() {
  seed = seed * 48271 % 2147483647;
  return seed % 100_000 * 7919;
}

function main() {
  let checksum = 0;
  for (let round = 0; round < 12; round++) {
    const totals = new Map();
    for (let i = 0; i < 100_000; i++) {
      const key = randomKey();
      totals.set(key, (totals.get(key) ?? 0) + i);
    }
    for (let i = 0; i < 100_000; i++) {
      const total = totals.get(randomKey());
      if (total !== undefined) checksum += total;
    }
    for (let i = 0; i < 30_000; i++) totals.delete(randomKey());
    for (const [key, total] of totals) checksum += key % 1000 + total;
    checksum %= 999983;
  }
  console.log(checksum);
}
main();
