// Compressing text: LZW with a dictionary of short strings, there and back.
"use strict";
let seed = 1;
/** @type {(bound: number) => number} */
function random(bound) {
  seed = seed * 48271 % 2147483647;
  return seed % bound;
}

/** @type {(count: number) => string} */
function makeText(count) {
  const vocabulary = "the of and a to in is heap copy scan free root space object pointer moves".split(" ");
  const words = [];
  for (let i = 0; i < count; i++) words.push(vocabulary[random(1 + random(16))]);
  return words.join(" ");
}

/** @type {(text: string) => number[]} */
function compress(text) {
  const codes = new Map(), output = [];
  for (let code = 0; code < 128; code++) codes.set(String.fromCharCode(code), code);
  let phrase = "";
  for (const character of text) {
    const longer = phrase + character;
    if (codes.has(longer)) {
      phrase = longer;
    } else {
      output.push(codes.get(phrase));
      if (codes.size < 4096) codes.set(longer, codes.size);
      phrase = character;
    }
  }
  output.push(codes.get(phrase));
  return output;
}

/** @type {(input: number[]) => string} */
function expand(input) {
  const phrases = [], parts = [];
  for (let code = 0; code < 128; code++) phrases.push(String.fromCharCode(code));
  let previous = null;
  for (const code of input) {
    const phrase = code < phrases.length ? phrases[code] : previous + previous[0];
    if (previous !== null && phrases.length < 4096) phrases.push(previous + phrase[0]);
    parts.push(phrase);
    previous = phrase;
  }
  return parts.join("");
}

let characters = 0, codes = 0;
for (let round = 0; round < 90; round++) {
  const text = makeText(20_000), packed = compress(text);
  if (expand(packed) !== text) throw new Error("The text changed.");
  characters += text.length;
  codes += packed.length;
}
console.log(`${characters} ${codes}`);
