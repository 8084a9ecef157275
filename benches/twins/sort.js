// The library's sort with a comparator: numbers in descending order, then records by two fields.
"use strict";
let seed = 1;
/** @type {(bound: number) => number} */
function random(bound) {
  seed = seed * 48271 % 2147483647;
  return seed % bound;
}

function main() {
  let checksum = 0;
  for (let round = 0; round < 16; round++) {
    const numbers = [], players = [];
    for (let id = 0; id < 20_000; id++) {
      numbers.push(random(1_000_000));
      players.push({ id, score: random(1000) });
    }
    numbers.sort((a, b) => b - a);
    players.sort((a, b) => b.score - a.score || a.id - b.id);
    for (let i = 0; i < players.length; i++) {
      checksum = (checksum * 31 + players[i].id + numbers[i]) % 999983;
    }
  }
  console.log(checksum);
}
main();
