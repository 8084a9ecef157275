// Fiber switching: a pipeline of generators, then a token passed round a ring of fibers.
"use strict";
/** @type {(count: number) => Generator<number>} */
function* counting(count) {
  for (let i = 0; i < count; i++) yield i;
}

/** @type {(source: Iterable<number>, factor: number) => Generator<number>} */
function* scaled(source, factor) {
  for (const x of source) yield x * factor;
}

/** @type {(source: Iterable<number>, divisor: number) => Generator<number>} */
function* withoutMultiples(source, divisor) {
  for (const x of source) {
    if (x % divisor !== 0) yield x;
  }
}

/** @type {(step: number) => Generator<number, never, number>} */
function* relay(step) {
  let token = yield 0;
  while (true) token = yield (token + step) % 999983;
}

function main() {
  let sum = 0;
  for (const x of withoutMultiples(scaled(counting(2_500_000), 7), 3)) sum = (sum + x) % 999983;
  console.log(sum);

  const ring = Array.from({ length: 500 }, (_, step) => relay(step));
  // A generator can take a value only once it has reached its first yield.
  for (const fiber of ring) fiber.next();
  let token = 0;
  for (let lap = 0; lap < 12_000; lap++) {
    for (const fiber of ring) token = fiber.next(token).value;
  }
  console.log(token);
}
main();
