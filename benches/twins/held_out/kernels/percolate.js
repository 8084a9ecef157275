// Union-find: open the sites of a grid at random, until a path joins its top to its bottom.
"use strict";
let seed = 1;
function random(bound) {
  seed = seed * 48271 % 2147483647;
  return seed % bound;
}

class DisjointSets {
  constructor(n) {
    this.parents = new Int32Array(n);
    for (let i = 0; i < n; i++) this.parents[i] = i;
    this.sizes = new Int32Array(n).fill(1);
  }
  find(item) {
    while (this.parents[item] !== item) {
      this.parents[item] = this.parents[this.parents[item]];
      item = this.parents[item];
    }
    return item;
  }
  attach(child, parent) {
    this.parents[child] = parent;
    this.sizes[parent] += this.sizes[child];
  }
  union(a, b) {
    a = this.find(a);
    b = this.find(b);
    if (a === b) return;
    if (this.sizes[a] < this.sizes[b]) this.attach(a, b);
    else this.attach(b, a);
  }
}

function sitesNeeded(width) {
  const count = width * width;
  const top = count;
  const bottom = count + 1;
  const sets = new DisjointSets(count + 2);
  const isOpen = new Array(count).fill(false);
  let opened = 0;
  while (sets.find(top) !== sets.find(bottom)) {
    const site = random(count);
    if (isOpen[site]) continue;
    isOpen[site] = true;
    opened++;
    if (site < width) sets.union(site, top);
    else if (isOpen[site - width]) sets.union(site, site - width);
    if (site >= count - width) sets.union(site, bottom);
    else if (isOpen[site + width]) sets.union(site, site + width);
    if (site % width > 0 && isOpen[site - 1]) sets.union(site, site - 1);
    if (site % width < width - 1 && isOpen[site + 1]) sets.union(site, site + 1);
  }
  return opened;
}

let total = 0;
for (let trial = 0; trial < 200; trial++) total += sitesNeeded(150);
console.log(String(total));
