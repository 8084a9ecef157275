// Rewriting pointers in place: a splay tree, in which each key that comes up is added or removed.
"use strict";
let seed = 1;
function random(bound) {
  seed = seed * 48271 % 2147483647;
  return seed % bound;
}

class Node {
  constructor(key, left, right) { this.key = key; this.left = left; this.right = right; }
}

// Gives the tree with the key, or one of its neighbours, at the root.
function splay(node, key) {
  const header = new Node(0, null, null);
  let smaller = header;
  let larger = header;
  while (key !== node.key) {
    if (key < node.key) {
      const child = node.left;
      if (child !== null && key < child.key) { node.left = child.right; child.right = node; node = child; }
      if (node.left === null) break;
      larger.left = node;
      larger = node;
      node = node.left;
    } else {
      const child = node.right;
      if (child !== null && key > child.key) { node.right = child.left; child.left = node; node = child; }
      if (node.right === null) break;
      smaller.right = node;
      smaller = node;
      node = node.right;
    }
  }
  smaller.right = node.left;
  larger.left = node.right;
  node.left = header.right;
  node.right = header.left;
  return node;
}

function toggle(tree, key) {
  if (tree === null) return new Node(key, null, null);
  const root = splay(tree, key);
  if (key === root.key) {
    if (root.left === null) return root.right;
    const joined = splay(root.left, key);
    joined.right = root.right;
    return joined;
  }
  const added = key < root.key ? new Node(key, root.left, root) : new Node(key, root, root.right);
  if (key < root.key) root.left = null;
  else root.right = null;
  return added;
}

function totalDepth(node, depth) {
  return node === null ? 0 : depth + totalDepth(node.left, depth + 1) + totalDepth(node.right, depth + 1);
}

let tree = null;
for (let i = 0; i < 800000; i++) tree = toggle(tree, random(1 + random(40000)));
console.log(String(totalDepth(tree, 1)));
