// Reading and writing a long list: the sieve of Eratosthenes, run to a series of limits.
"use strict";
/** @type {(limit: number) => number} */
function countPrimes(limit) {
  const isPrime = new Array(limit + 1).fill(true);
  let count = 0;
  for (let i = 2; i <= limit; i++) {
    if (isPrime[i]) {
      count++;
      for (let multiple = i * i; multiple <= limit; multiple += i) isPrime[multiple] = false;
    }
  }
  return count;
}

let total = 0;
for (let round = 0; round < 60; round++) total += countPrimes(200_000 + round * 1000);
console.log(total);
