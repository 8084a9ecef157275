// Running an automaton: Aho and Corasick's search for many keywords at once.
"use strict";
let seed = 1;
function random(bound) {
  seed = seed * 48271 % 2147483647;
  return seed % bound;
}

function randomText(length) {
  const letters = [];
  for (let i = 0; i < length; i++) letters.push("etaoinshrd"[random(1 + random(10))]);
  return letters.join("");
}

class State {
  constructor() { this.edges = new Map(); this.fallback = null; this.matches = 0; }
}

function follow(root, state, letter) {
  while (state !== null) {
    const next = state.edges.get(letter);
    if (next !== undefined) return next;
    state = state.fallback;
  }
  return root;
}

function build(keywords) {
  const root = new State();
  for (const keyword of keywords) {
    let state = root;
    for (const letter of keyword) {
      if (!state.edges.has(letter)) state.edges.set(letter, new State());
      state = state.edges.get(letter);
    }
    state.matches++;
  }
  const queue = [root];
  for (const state of queue) {
    for (const [letter, next] of state.edges) {
      next.fallback = follow(root, state.fallback, letter);
      next.matches += next.fallback.matches;
      queue.push(next);
    }
  }
  return root;
}

function countMatches(root, text) {
  let count = 0;
  let state = root;
  for (let i = 0; i < text.length; i++) {
    state = follow(root, state, text[i]);
    count += state.matches;
  }
  return count;
}

const text = randomText(200000);
let total = 0;
for (let round = 0; round < 30; round++) {
  const keywords = [];
  for (let i = 0; i < 500; i++) keywords.push(randomText(4 + random(6)));
  total += countMatches(build(keywords), text);
}
console.log(String(total));
