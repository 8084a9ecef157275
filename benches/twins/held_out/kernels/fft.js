// The fast Fourier transform, used to multiply polynomials.
"use strict";
let seed = 1;
function random(bound) {
  seed = seed * 48271 % 2147483647;
  return seed % bound;
}

function transform(real, imaginary, sign) {
  const n = real.length;
  let j = 0;
  for (let i = 1; i < n; i++) {
    let bit = n >> 1;
    while (j >= bit) { j -= bit; bit >>= 1; }
    j += bit;
    if (i < j) {
      let kept = real[i]; real[i] = real[j]; real[j] = kept;
      kept = imaginary[i]; imaginary[i] = imaginary[j]; imaginary[j] = kept;
    }
  }
  for (let half = 1; half < n; half *= 2) {
    for (let k = 0; k < half; k++) {
      const cosine = Math.cos(Math.PI * k / half);
      const sine = sign * Math.sin(Math.PI * k / half);
      for (let low = k; low < n; low += 2 * half) {
        const high = low + half;
        const x = real[high] * cosine - imaginary[high] * sine;
        const y = real[high] * sine + imaginary[high] * cosine;
        real[high] = real[low] - x;
        imaginary[high] = imaginary[low] - y;
        real[low] += x;
        imaginary[low] += y;
      }
    }
  }
}

// With one factor as the real part and one as the imaginary, the square holds twice their product.
function randomProduct(n) {
  const real = new Float64Array(n);
  const imaginary = new Float64Array(n);
  for (let i = 0; i < n / 2; i++) { real[i] = random(100); imaginary[i] = random(100); }
  transform(real, imaginary, -1);
  for (let i = 0; i < n; i++) {
    const x = real[i];
    real[i] = x * x - imaginary[i] * imaginary[i];
    imaginary[i] *= 2 * x;
  }
  transform(real, imaginary, 1);
  return imaginary.map((y) => Math.floor(y / (2 * n) + 0.5));
}

let hash = 0;
for (let round = 0; round < 300; round++) {
  for (const coefficient of randomProduct(4096)) hash = (hash * 31 + coefficient) % 1000000007;
}
console.log(String(hash));
