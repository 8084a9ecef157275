// A small function called in float loops: a matrix's spectral norm, by the power method.
"use strict";
/** @type {(i: number, j: number) => number} */
function entry(i, j) {
  const sum = i + j;
  return 1 / (sum * (sum + 1) * 0.5 + i + 1);
}

/** @type {(vector: number[], out: number[], n: number) => void} */
function multiply(vector, out, n) {
  for (let i = 0; i < n; i++) {
    let sum = 0;
    for (let j = 0; j < n; j++) sum += entry(i, j) * vector[j];
    out[i] = sum;
  }
}

/** @type {(vector: number[], out: number[], n: number) => void} */
function multiplyTransposed(vector, out, n) {
  for (let i = 0; i < n; i++) {
    let sum = 0;
    for (let j = 0; j < n; j++) sum += entry(j, i) * vector[j];
    out[i] = sum;
  }
}

const n = 600;
const u = new Array(n).fill(1), v = new Array(n).fill(0), between = new Array(n).fill(0);
for (let round = 0; round < 10; round++) {
  multiply(u, between, n);
  multiplyTransposed(between, v, n);
  multiply(v, between, n);
  multiplyTransposed(between, u, n);
}
let uv = 0, vv = 0;
for (let i = 0; i < n; i++) {
  uv += u[i] * v[i];
  vv += v[i] * v[i];
}
console.log(Math.sqrt(uv / vv).toFixed(9));
