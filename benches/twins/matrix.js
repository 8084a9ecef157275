// Dense matrices as lists of rows: multiplication, and Gaussian elimination with pivoting.
"use strict";
let seed = 1;
/** @type {(bound: number) => number} */
function random(bound) {
  seed = seed * 48271 % 2147483647;
  return seed % bound;
}

/** @type {(n: number) => number[][]} */
function randomMatrix(n) {
  const rows = [];
  for (let i = 0; i < n; i++) {
    const row = [];
    for (let j = 0; j < n; j++) row.push(random(2001) / 1000 - 1);
    rows.push(row);
  }
  return rows;
}

/** @type {(a: number[][], b: number[][]) => number[][]} */
function multiply(a, b) {
  const n = a.length, product = [];
  for (let i = 0; i < n; i++) {
    const row = [];
    for (let j = 0; j < n; j++) {
      let sum = 0;
      for (let k = 0; k < n; k++) sum += a[i][k] * b[k][j];
      row.push(sum);
    }
    product.push(row);
  }
  return product;
}

/** @type {(m: number[][]) => number} */
function logDeterminant(m) {
  const n = m.length;
  let total = 0;
  for (let column = 0; column < n; column++) {
    let largest = column;
    for (let i = column + 1; i < n; i++) {
      if (Math.abs(m[i][column]) > Math.abs(m[largest][column])) largest = i;
    }
    [m[largest], m[column]] = [m[column], m[largest]];
    const pivot = m[column];
    for (let i = column + 1; i < n; i++) {
      const row = m[i], factor = row[column] / pivot[column];
      for (let j = column; j < n; j++) row[j] -= factor * pivot[j];
    }
    total += Math.log(Math.abs(pivot[column]));
  }
  return total;
}

let total = 0;
for (let round = 0; round < 10; round++) {
  total += logDeterminant(multiply(randomMatrix(150), randomMatrix(150)));
}
console.log(total.toFixed(4));
