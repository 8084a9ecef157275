// Long arithmetic on lists of digits: a factorial, and a Fibonacci number by repeated doubling.
"use strict";
// BigInt would measure the engine's library, not the code that it compiles.
const BASE = 10_000;

/** @type {(a: number[], b: number[]) => number[]} */
function add(a, b) {
  const sum = [];
  for (let i = 0, carry = 0; i < a.length || i < b.length || carry > 0; i++) {
    const digit = carry + (i < a.length ? a[i] : 0) + (i < b.length ? b[i] : 0);
    carry = digit >= BASE ? 1 : 0;
    sum.push(digit - carry * BASE);
  }
  return sum;
}

/** @type {(a: number[], b: number[]) => number[]} */
function multiply(a, b) {
  const product = new Array(a.length + b.length).fill(0);
  for (let i = 0; i < a.length; i++) {
    let carry = 0;
    for (let j = 0; j < b.length; j++) {
      const digit = product[i + j] + a[i] * b[j] + carry;
      product[i + j] = digit % BASE;
      carry = Math.floor(digit / BASE);
    }
    product[i + b.length] = carry;
  }
  while (product.length > 1 && product.at(-1) === 0) product.pop();
  return product;
}

/** @type {(n: number) => number[]} */
function factorial(n) {
  let product = [1];
  for (let factor = 2; factor <= n; factor++) product = multiply([factor], product);
  return product;
}

/** @type {(n: number) => number[][]} */
function fibonacci(n) {
  if (n === 1) return [[0], [1]];
  const [a, b] = fibonacci(Math.floor(n / 2));
  const odd = add(multiply(a, a), multiply(b, b));
  const even = multiply(b, add(add(a, a), b));
  return n % 2 === 0 ? [odd, even] : [even, add(odd, even)];
}

/** @type {(number: number[]) => string} */
function describe(number) {
  return `${number.length} ${number.at(-1)} ${number.reduce((total, digit) => total + digit, 0)}`;
}

console.log(describe(factorial(5000)));
console.log(describe(fibonacci(70_000)[1]));
