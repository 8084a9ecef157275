// The twin of graph.lox.
const watch = require("./watch.js");

class Node {
  constructor(edge) { this.weight = 0; this.left = edge; this.right = edge; this.label = [0, 0, 0]; }
}

function main() {
  const count = Math.floor(watch.bytes / 112), nodes = new Array(count).fill(null);
  for (let i = 0; i < count; i++) {
    nodes[i] = new Node(nodes[watch.random(i + 1)]);
    watch.tick(i);
  }
  for (let change = 0; change < 3 * count; change++) {
    const node = nodes[watch.random(count)];
    node.weight += 1;
    node.left = node.right;
    node.right = nodes[watch.random(count)];
    node.label = [change, change, change];
    watch.tick(change);
  }
  let total = 0;
  for (let i = 0; i < count; i++) {
    total += nodes[i].weight;
    watch.tick(i);
  }
  console.assert(total === 3 * count);
}

main();
watch.report();
