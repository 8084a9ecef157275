// String building: templates, joining, appending in a loop, slicing and replacing.
"use strict";
const NAMES = ["anvil", "barrel", "candle", "drum", "engine", "funnel", "gasket"];

/** @type {(first: number, count: number) => string} */
function makeTable(first, count) {
  const rows = [];
  for (let id = first; id < first + count; id++) {
    const name = NAMES[id % 7];
    const code = name.slice(0, 3).toUpperCase() + "-" + id % 1000;
    rows.push(`<tr><td>${id}</td><td>${name}</td><td>${code}</td></tr>`);
  }
  return rows.join("");
}

/** @type {(first: number, count: number) => string} */
function makeCsv(first, count) {
  let text = "";
  for (let id = first; id < first + count; id++) {
    text += NAMES[id % 7];
    text += id % 8 === 0 ? ";" : ",";
  }
  return text;
}

/** @type {(checksum: number, text: string) => number} */
function digest(checksum, text) {
  for (let i = 0; i < text.length; i += 61) checksum = (checksum * 31 + text.charCodeAt(i)) % 999983;
  return checksum + text.length;
}

let checksum = 0;
for (let page = 0; page < 700; page++) {
  checksum = digest(checksum, makeTable(page * 500, 500).replaceAll("<td>", "<td class=cell>"));
  checksum = digest(checksum, makeCsv(page, 2000));
}
console.log(checksum);
