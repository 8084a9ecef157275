// Indexing small lists: in every ordering of nine pancakes, flip as many as the top one says,
// until the smallest is on top. Prints the total of flips and the most that one ordering took.
"use strict";
/** @type {(order: number[], stack: number[], n: number) => number} */
function countFlips(order, stack, n) {
  for (let i = 0; i < n; i++) stack[i] = order[i];
  let flips = 0;
  for (let high = stack[0]; high !== 0; high = stack[0]) {
    for (let low = 0; low < high; low++, high--) {
      const held = stack[low];
      stack[low] = stack[high];
      stack[high] = held;
    }
    flips++;
  }
  return flips;
}

/** @type {(order: number[], turns: number[], n: number) => boolean} */
function nextOrder(order, turns, n) {
  for (let last = 1; last < n; last++) {
    const first = order[0];
    for (let i = 0; i < last; i++) order[i] = order[i + 1];
    order[last] = first;
    if (turns[last] < last) {
      turns[last]++;
      return true;
    }
    turns[last] = 0;
  }
  return false;
}

function main() {
  const n = 9;
  const order = Array.from({ length: n }, (_, i) => i);
  const stack = new Array(n).fill(0);
  const turns = new Array(n).fill(0);
  let total = 0, most = 0;
  for (let round = 0; round < 3; round++) {
    do {
      const flips = countFlips(order, stack, n);
      total += flips;
      if (flips > most) most = flips;
    } while (nextOrder(order, turns, n));
  }
  console.log(`${total} ${most}`);
}
main();
