// Dynamic programming: the edit distance between strings, and the knapsack problem.
"use strict";
let seed = 1;
/** @type {(bound: number) => number} */
function random(bound) {
  seed = seed * 48271 % 2147483647;
  return seed % bound;
}

/** @type {(length: number) => string} */
function makeStrand(length) {
  return Array.from({ length }, () => "ACGT"[random(4)]).join("");
}

/** @type {(a: string, b: string) => number} */
function editDistance(a, b) {
  let previous = [];
  for (let j = 0; j <= b.length; j++) previous.push(j);
  for (let i = 0; i < a.length; i++) {
    const current = [i + 1];
    for (let j = 0; j < b.length; j++) {
      const change = a[i] === b[j] ? 0 : 1;
      current.push(Math.min(previous[j] + change, previous[j + 1] + 1, current[j] + 1));
    }
    previous = current;
  }
  return previous[b.length];
}

/** @type {(count: number, capacity: number) => number} */
function knapsack(count, capacity) {
  const best = new Array(capacity + 1).fill(0);
  for (let item = 0; item < count; item++) {
    const weight = 1 + random(100), value = 1 + random(1000);
    for (let room = capacity; room >= weight; room--) {
      const withItem = best[room - weight] + value;
      if (withItem > best[room]) best[room] = withItem;
    }
  }
  return best[capacity];
}

let edits = 0, value = 0;
for (let round = 0; round < 20; round++) {
  edits += editDistance(makeStrand(500), makeStrand(500));
  value += knapsack(200, 4000);
}
console.log(edits);
console.log(value);
