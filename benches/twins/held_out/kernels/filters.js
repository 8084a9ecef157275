// Image processing on bytes: blur and sharpen by convolution, and then dither to black and white.
"use strict";
let seed = 1;
function random(bound) {
  seed = seed * 48271 % 2147483647;
  return seed % bound;
}

class Image {
  constructor(width, height) { this.width = width; this.height = height; this.pixels = new Uint8Array(width * height); }
  get(x, y) { return this.pixels[clamp(y, this.height - 1) * this.width + clamp(x, this.width - 1)]; }
  set(x, y, value) { this.pixels[y * this.width + x] = clamp(Math.floor(value), 255); }
}

function clamp(value, most) { return Math.max(0, Math.min(value, most)); }

function convolve(image, weights, divisor) {
  const result = new Image(image.width, image.height);
  for (let y = 0; y < image.height; y++) {
    for (let x = 0; x < image.width; x++) {
      let sum = 0;
      for (let row = 0; row < 3; row++) {
        for (let column = 0; column < 3; column++) sum += weights[row][column] * image.get(x + column - 1, y + row - 1);
      }
      result.set(x, y, sum / divisor);
    }
  }
  return result;
}

// Gives the number of white pixels. Each pixel's error goes to its neighbours on the right and below.
function dither(image) {
  let white = 0;
  let errors = new Float64Array(image.width + 1);
  for (let y = 0; y < image.height; y++) {
    const below = new Float64Array(image.width + 1);
    for (let x = 0; x < image.width; x++) {
      let value = image.get(x, y) + errors[x];
      if (value >= 128) { white++; value -= 255; }
      errors[x + 1] += value / 2;
      below[x] += value / 4;
      below[x + 1] += value / 4;
    }
    errors = below;
  }
  return white;
}

let image = new Image(320, 240);
for (let y = 0; y < 240; y++) for (let x = 0; x < 320; x++) image.set(x, y, (x + y) % 200 + random(56));
let total = 0;
for (let round = 0; round < 20; round++) {
  image = convolve(image, [[1, 2, 1], [2, 4, 2], [1, 2, 1]], 16);
  image = convolve(image, [[0, -1, 0], [-1, 8, -1], [0, -1, 0]], 4);
  total += dither(image);
}
console.log(String(total));
