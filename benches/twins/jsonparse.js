// Scanning text: a recursive-descent parser for JSON without escapes, written in the language.
"use strict";
class Parser {
  /** @param {string} text */
  constructor(text) {
    this.text = text + "\0";
    this.position = 0;
  }

  /** @returns {string} */
  peek() {
    let c = this.text[this.position];
    while (c === " " || c === "\n") c = this.text[++this.position];
    return c;
  }

  /** @param {string} expected @returns {boolean} */
  take(expected) {
    if (this.peek() !== expected) return false;
    this.position++;
    return true;
  }

  /** @param {string} expected */
  expect(expected) {
    if (!this.take(expected)) throw new Error(`Expected ${expected} at ${this.position}.`);
  }

  /** @returns {any} */
  value() {
    switch (this.peek()) {
      case '"': return this.string();
      case "{": return this.object();
      case "[": return this.array();
      case "t": return this.word("true", true);
      case "f": return this.word("false", false);
      case "n": return this.word("null", null);
      default: return this.number();
    }
  }

  /** @param {string} spelling @param {boolean | null} value @returns {boolean | null} */
  word(spelling, value) {
    const start = this.position;
    this.position += spelling.length;
    if (this.text.slice(start, this.position) !== spelling) throw new Error(`Bad word at ${start}.`);
    return value;
  }

  /** @returns {number} */
  number() {
    const text = this.text, start = this.position;
    let end = start, c = text[end];
    while ((c >= "0" && c <= "9") || c === "." || c === "-") c = text[++end];
    this.position = end;
    const value = parseFloat(text.slice(start, end));
    if (Number.isNaN(value)) throw new Error(`Bad number at ${start}.`);
    return value;
  }

  /** @returns {string} */
  string() {
    this.expect('"');
    const text = this.text, start = this.position;
    let end = start;
    while (text[end] !== '"') end++;
    this.position = end + 1;
    return text.slice(start, end);
  }

  /** @returns {unknown[]} */
  array() {
    this.expect("[");
    /** @type {unknown[]} */
    const items = [];
    if (this.take("]")) return items;
    do items.push(this.value());
    while (this.take(","));
    this.expect("]");
    return items;
  }

  /** @returns {Map<string, unknown>} */
  object() {
    this.expect("{");
    const members = new Map();
    if (this.take("}")) return members;
    do {
      const key = this.string();
      this.expect(":");
      members.set(key, this.value());
    } while (this.take(","));
    this.expect("}");
    return members;
  }
}

/** @type {(count: number) => string} */
function makeDocument(count) {
  const orders = [];
  for (let id = 0; id < count; id++) {
    orders.push(
      `{"id": ${id}, "customer": "customer number ${id * 37 % 101}", "paid": ${id % 3 !== 0}, ` +
      `"note": null, "tags": [], "place": {"x": -${id % 90}.25, "y": ${id % 180}.75}, ` +
      `"amounts": [${id % 7}, ${id % 110}, ${id % 1300}]}`
    );
  }
  return "[" + orders.join(",\n  ") + "]";
}

function main() {
  const document = makeDocument(1000);
  let total = 0;
  for (let round = 0; round < 40; round++) {
    for (const order of new Parser(document).value()) {
      total += order.get("customer").length + order.get("place").get("y") - order.get("place").get("x");
      if (order.get("paid")) {
        for (const amount of order.get("amounts")) total += amount;
      }
    }
  }
  console.log(total);
}
main();
