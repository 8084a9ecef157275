// Geometry on a stack: peel a cloud of points like an onion, one convex hull after another.
"use strict";
let seed = 1;
function random(bound) {
  seed = seed * 48271 % 2147483647;
  return seed % bound;
}

class Point {
  constructor(x, y) { this.x = x; this.y = y; this.isPeeled = false; }
}

function turn(a, b, c) { return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x); }

// The lower half of the hull if side is 1, and the upper half if it is -1.
function chain(points, side) {
  const stack = [];
  for (const point of points) {
    while (stack.length >= 2 && side * turn(stack[stack.length - 2], stack[stack.length - 1], point) <= 0) stack.pop();
    stack.push(point);
  }
  return stack;
}

function countLayers(points) {
  let layers = 0;
  while (points.length > 0) {
    for (const point of chain(points, 1)) point.isPeeled = true;
    for (const point of chain(points, -1)) point.isPeeled = true;
    points = points.filter((point) => !point.isPeeled);
    layers++;
  }
  return layers;
}

let total = 0;
for (let cloud = 0; cloud < 24; cloud++) {
  const points = [];
  for (let i = 0; i < 4000; i++) points.push(new Point(i * 5 + random(5), random(20000)));
  total += countLayers(points);
}
console.log(String(total));
