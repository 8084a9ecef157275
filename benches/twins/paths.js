// Graph search: Dijkstra's algorithm with a binary heap, and breadth-first search, on a road map.
"use strict";
let seed = 1;
/** @type {(bound: number) => number} */
function random(bound) {
  seed = seed * 48271 % 2147483647;
  return seed % bound;
}

/** @typedef {{to: number, cost: number}[][]} Graph */
/** @typedef {{node: number, distance: number}} Entry */

class Heap {
  /** @type {Entry[]} */
  items = [];
  isEmpty() { return this.items.length === 0; }

  /** @param {Entry} entry */
  push(entry) {
    const items = this.items;
    let at = items.length;
    items.push(entry);
    while (at > 0) {
      const parent = (at - 1) >> 1;
      if (items[parent].distance <= entry.distance) break;
      items[at] = items[parent];
      at = parent;
    }
    items[at] = entry;
  }

  /** @returns {Entry} */
  pop() {
    const items = this.items;
    const top = items[0], last = items.pop(), size = items.length;
    if (size === 0) return top;
    let at = 0;
    while (2 * at + 1 < size) {
      let child = 2 * at + 1;
      if (child + 1 < size && items[child + 1].distance < items[child].distance) child++;
      if (last.distance <= items[child].distance) break;
      items[at] = items[child];
      at = child;
    }
    items[at] = last;
    return top;
  }
}

/** @type {(graph: Graph, a: number, b: number, cost: number) => void} */
function connect(graph, a, b, cost) {
  graph[a].push({ to: b, cost });
  graph[b].push({ to: a, cost });
}

/** @type {(side: number) => Graph} */
function makeRoads(side) {
  const graph = Array.from({ length: side * side }, () => []);
  for (let y = 0; y < side; y++) {
    for (let x = 0; x < side; x++) {
      const node = y * side + x;
      if (x > 0) connect(graph, node, node - 1, 1 + random(20));
      if (y > 0) connect(graph, node, node - side, 1 + random(20));
    }
  }
  for (let i = 0; i < side; i++) connect(graph, random(side * side), random(side * side), 100);
  return graph;
}

/** @type {(graph: Graph, start: number) => number} */
function totalDistance(graph, start) {
  const best = new Array(graph.length).fill(Infinity), heap = new Heap();
  let total = 0;
  best[start] = 0;
  heap.push({ node: start, distance: 0 });
  while (!heap.isEmpty()) {
    const entry = heap.pop();
    if (entry.distance > best[entry.node]) continue;
    total += entry.distance;
    for (const edge of graph[entry.node]) {
      const distance = entry.distance + edge.cost;
      if (distance < best[edge.to]) {
        best[edge.to] = distance;
        heap.push({ node: edge.to, distance });
      }
    }
  }
  return total;
}

/** @type {(graph: Graph, start: number) => number} */
function totalHops(graph, start) {
  const hops = new Array(graph.length).fill(-1), queue = [start];
  let total = 0;
  hops[start] = 0;
  for (let head = 0; head < queue.length; head++) {
    const node = queue[head];
    total += hops[node];
    for (const edge of graph[node]) {
      if (hops[edge.to] < 0) {
        hops[edge.to] = hops[node] + 1;
        queue.push(edge.to);
      }
    }
  }
  return total;
}

const graph = makeRoads(150);
let distance = 0, hops = 0;
for (let trip = 0; trip < 24; trip++) {
  const start = random(graph.length);
  distance += totalDistance(graph, start);
  hops += totalHops(graph, start);
}
console.log(distance);
console.log(hops);
