// The twin of queue.lox.
const watch = require("./watch.js");

class Message {
  constructor(id) { this.id = id; this.body = [id, id, id]; this.next = null; }
}

function main() {
  const window = Math.floor(watch.bytes / 96);
  let head = new Message(0), tail = head;
  for (let id = 1; id < 4 * window; id++) {
    tail.next = new Message(id);
    tail = tail.next;
    if (id > window) head = head.next;
    watch.tick(id);
  }
  console.assert(tail.id - head.id === window);
}

main();
watch.report();
