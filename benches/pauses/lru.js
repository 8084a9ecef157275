// The twin of lru.lox.
const watch = require("./watch.js");

class Entry {
  constructor(key) { this.key = key; this.value = new Array(16).fill(key); this.older = this; this.newer = this; }
}

function unlink(entry) {
  entry.older.newer = entry.newer;
  entry.newer.older = entry.older;
}

function main() {
  const capacity = Math.floor(watch.bytes / 256), entries = new Map(), ring = new Entry(-1);
  for (let request = 0; request < 5 * capacity; request++) {
    const key = watch.random(3 * capacity);
    let entry = entries.get(key);
    if (entry === undefined) entries.set(key, entry = new Entry(key)); else unlink(entry);
    entry.older = ring.older;
    entry.newer = ring;
    ring.older.newer = entry;
    ring.older = entry;
    if (entries.size > capacity) {
      entries.delete(ring.newer.key);
      unlink(ring.newer);
    }
    watch.tick(request);
  }
  console.assert(entries.size === capacity && entries.get(ring.older.key).value[15] === ring.older.key);
}

main();
watch.report();
