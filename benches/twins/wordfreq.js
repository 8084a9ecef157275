// A map with string keys: split generated lines into words, count them, and rank the counts.
"use strict";
let seed = 1;
/** @type {(bound: number) => number} */
function random(bound) {
  seed = seed * 48271 % 2147483647;
  return seed % bound;
}

/** @type {(count: number) => string[]} */
function makeLines(count) {
  const syllables = ["ka", "lo", "Mi", "ren", "tu", "sha", "Vor", "ne", "pli", "do", "gar", "e"];
  const vocabulary = [], lines = [];
  for (let i = 0; i < 20_000; i++) {
    let word = "";
    for (let left = 2 + random(3); left > 0; left--) word += syllables[random(12)];
    vocabulary.push(word);
  }
  for (let i = 0; i < count; i++) {
    const words = [];
    for (let j = 0; j < 12; j++) words.push(vocabulary[random(1 + random(20_000))]);
    lines.push(words.join(" "));
  }
  return lines;
}

function main() {
  const lines = makeLines(10_000);
  const counts = new Map();
  for (let pass = 0; pass < 15; pass++) {
    for (const line of lines) {
      for (const word of line.toLowerCase().split(" ")) counts.set(word, (counts.get(word) ?? 0) + 1);
    }
  }
  const words = [...counts.keys()];
  words.sort((a, b) => counts.get(b) - counts.get(a) || (a < b ? -1 : 1));
  console.log(words.length);
  for (const word of words.slice(0, 5)) console.log(`${word} ${counts.get(word)}`);
}
main();
