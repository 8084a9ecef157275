// Method calls and linked queues, after Martin Richards's benchmark: an operating system's
// scheduler.
"use strict";
class Packet {
  /** @type {Packet?} */ next = null;
  /** @type {Task?} */ sender = null;
  datum = 0;
  data = [0, 0, 0, 0];

  /** @param {boolean} isWork */
  constructor(isWork) { this.isWork = isWork; }
}

class Queue {
  /** @type {Packet?} */ first = null;
  /** @type {Packet?} */ last = null;

  /** @param {Packet} packet */
  add(packet) {
    packet.next = null;
    if (this.first === null) this.first = packet;
    else this.last.next = packet;
    this.last = packet;
  }

  /** @returns {Packet?} */
  take() {
    const packet = this.first;
    if (packet !== null) this.first = packet.next;
    return packet;
  }
}

let sent = 0, holds = 0, checksum = 0;

class Task {
  inbox = new Queue();
  waiting = false;
  held = false;

  /** @param {Task?} lower */
  constructor(lower) {
    this.lower = lower;
    this.priority = lower === null ? 0 : lower.priority + 1;
  }

  /** @returns {boolean} */
  isReady() { return !this.held && (!this.waiting || this.inbox.first !== null); }

  /** @returns {Task?} */
  run() {
    this.waiting = false;
    return this.step(this.inbox.take());
  }

  /** @returns {Task} */
  wait() {
    this.waiting = true;
    return this;
  }

  /** @returns {Task?} */
  hold() {
    holds++;
    this.held = true;
    return this.lower;
  }

  /** @param {Task} task @returns {Task} */
  release(task) {
    task.held = false;
    return task.priority > this.priority ? task : this;
  }

  /** @param {Packet} packet @param {Task} task @returns {Task} */
  send(packet, task) {
    sent++;
    packet.sender = this;
    task.inbox.add(packet);
    return task.priority > this.priority ? task : this;
  }
}

class Idle extends Task {
  seed = 1;
  /** @type {Device[]} */ devices = [];

  /** @param {number} count */
  constructor(count) {
    super(null);
    this.count = count;
  }

  /** @returns {Task?} */
  step() {
    if (--this.count === 0) return this.hold();
    this.seed = this.seed * 75 % 65537;
    return this.release(this.devices[this.seed % 2]);
  }
}

class Worker extends Task {
  /** @type {Handler[]} */ handlers = [];
  turn = 0;
  letter = 0;

  /** @param {Packet?} packet @returns {Task} */
  step(packet) {
    if (packet === null) return this.wait();
    packet.datum = 0;
    for (let i = 0; i < 4; i++) {
      this.letter = this.letter % 26 + 1;
      packet.data[i] = this.letter;
    }
    this.turn = 1 - this.turn;
    return this.send(packet, this.handlers[this.turn]);
  }
}

class Handler extends Task {
  /** @type {Device?} */ device = null;
  work = new Queue();
  carriers = new Queue();

  /** @param {Packet?} packet @returns {Task} */
  step(packet) {
    if (packet !== null) (packet.isWork ? this.work : this.carriers).add(packet);
    const job = this.work.first;
    if (job === null) return this.wait();
    if (job.datum === 4) return this.send(this.work.take(), job.sender);
    const carrier = this.carriers.take();
    if (carrier === null) return this.wait();
    carrier.datum = job.data[job.datum++];
    return this.send(carrier, this.device);
  }
}

class Device extends Task {
  /** @type {Packet?} */ pending = null;

  /** @returns {Task?} */
  run() {
    const packet = this.pending;
    if (packet === null) return super.run();
    this.pending = null;
    return this.send(packet, packet.sender);
  }

  /** @param {Packet?} packet @returns {Task?} */
  step(packet) {
    if (packet === null) return this.wait();
    checksum = (checksum * 31 + packet.datum) % 999983;
    this.pending = packet;
    return this.hold();
  }
}

function main() {
  const idle = new Idle(300_000);
  const worker = new Worker(idle);
  /** @type {Task?} */
  let task = worker;
  for (let i = 0; i < 2; i++) {
    task = new Handler(task);
    worker.handlers.push(task);
    worker.inbox.add(new Packet(true));
    for (let j = 0; j < 3; j++) task.inbox.add(new Packet(false));
  }
  for (const handler of worker.handlers) {
    task = new Device(task);
    handler.device = task;
    idle.devices.push(task);
  }
  while (task !== null) task = task.isReady() ? task.run() : task.lower;
  console.log(`${sent} ${holds} ${checksum}`);
}
main();
