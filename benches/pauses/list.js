// The twin of list.lox.
const watch = require("./watch.js");

class Point {
  constructor(x, y) { this.x = x; this.y = y; }
}

function main() {
  const count = Math.floor(watch.bytes / 32), points = [];
  for (let i = 0; i < count; i++) {
    points.push(new Point(i, 0));
    watch.tick(i);
  }
  for (let i = 0; i < 3 * count; i++) {
    const point = points[i % count];
    points[i % count] = new Point(point.x, point.y + 1);
    watch.tick(i);
  }
  console.assert(points[count - 1].x === count - 1 && points[0].y === 3);
}

main();
watch.report();
