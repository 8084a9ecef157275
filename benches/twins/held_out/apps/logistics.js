// A haulage firm: a discrete-event simulation of shops, warehouses and lorries that plan their routes on a road map.
const SIDE = 20;
const WAREHOUSES = 6;
const SHOPS = 90;
const LORRIES = 7;
const CAPACITY = 40;
const DAYS = 45;
const GOODS = ["flour", "timber", "paint", "paper", "tiles"];

class Random {
  constructor(seed) { this.state = seed; }
  below(n) {
    this.state = this.state * 48271 % 2147483647;
    return this.state % n;
  }
  pick(items) { return items[this.below(items.length)]; }
}
const random = new Random(1896);

const sumBy = (items, key) => items.reduce((total, item) => total + key(item), 0);

function minBy(items, key) {
  let best;
  let least = Infinity;
  for (const item of items) {
    const value = key(item);
    if (value < least) { best = item; least = value; }
  }
  return best;
}

// A binary heap. Items of equal priority leave in the order of their arrival.
class PriorityQueue {
  constructor() { this.entries = []; this.arrivals = 0; }
  isEmpty() { return this.entries.length === 0; }
  push(priority, item) {
    const entry = new Entry(priority, ++this.arrivals, item);
    let i = this.entries.length;
    this.entries.push(entry);
    while (i > 0) {
      const parent = Math.floor((i - 1) / 2);
      if (!entry.precedes(this.entries[parent])) break;
      this.entries[i] = this.entries[parent];
      i = parent;
    }
    this.entries[i] = entry;
  }
  pop() {
    const entries = this.entries;
    const first = entries[0];
    const last = entries.pop();
    if (this.isEmpty()) return first;
    let i = 0;
    for (let child = 1; child < entries.length; child = 2 * i + 1) {
      if (child + 1 < entries.length && entries[child + 1].precedes(entries[child])) child++;
      if (!entries[child].precedes(last)) break;
      entries[i] = entries[child];
      i = child;
    }
    entries[i] = last;
    return first;
  }
}

class Entry {
  constructor(priority, arrival, item) { this.priority = priority; this.arrival = arrival; this.item = item; }
  precedes(other) { return this.priority === other.priority ? this.arrival < other.arrival : this.priority < other.priority; }
}

// Time is in minutes. A process yields how long it sleeps, or nothing if another process will wake it.
class Simulation {
  constructor() { this.now = 0; this.agenda = new PriorityQueue(); this.current = null; this.events = 0; }
  wake(process, delay = 0) { this.agenda.push(this.now + delay, process); }
  start(process) { this.wake(process); }
  run(until) {
    while (!this.agenda.isEmpty()) {
      const event = this.agenda.pop();
      if (event.priority > until) break;
      this.now = event.priority;
      this.current = event.item;
      this.events++;
      const delay = this.current.next().value;
      if (delay !== undefined) this.wake(this.current, delay);
    }
  }
}
const simulation = new Simulation();

class Signal {
  constructor() { this.sleepers = []; }
  *wait() {
    this.sleepers.push(simulation.current);
    yield;
  }
  notify() { if (this.sleepers.length > 0) simulation.wake(this.sleepers.shift()); }
}

class Town {
  constructor(x, y) { this.x = x; this.y = y; this.roads = []; }
  distance(other) { return Math.abs(this.x - other.x) + Math.abs(this.y - other.y); }
}

class Road {
  constructor(from, to, pace) { this.from = from; this.to = to; this.length = from.distance(to); this.pace = pace; this.holdUp = 0; }
  minutes() { return this.length * this.pace + this.holdUp; }
}

class RoadMap {
  constructor() {
    this.towns = [];
    this.routes = 0;
    this.visited = 0;
    for (let row = 0; row < SIDE; row++) {
      for (let column = 0; column < SIDE; column++) {
        const town = new Town(column * 6 + random.below(4), row * 6 + random.below(4));
        if (column > 0) this.join(town, this.towns.at(-1), row % 5 === 2);
        if (row > 0 && (column % 5 === 2 || random.below(4) > 0)) this.join(town, this.towns.at(-SIDE), column % 5 === 2);
        this.towns.push(town);
      }
    }
  }
  join(a, b, isMotorway) {
    const pace = isMotorway ? 1 : 2 + random.below(2);
    a.roads.push(new Road(a, b, pace));
    b.roads.push(new Road(b, a, pace));
  }
  // Finds the quickest roads by A*. No road takes less than a minute a kilometre.
  route(start, goal) {
    this.routes++;
    const best = new Map([[start, 0]]);
    const via = new Map();
    const frontier = new PriorityQueue();
    frontier.push(start.distance(goal), start);
    while (true) {
      const { priority, item: town } = frontier.pop();
      if (town === goal) break;
      const elapsed = best.get(town);
      if (priority > elapsed + town.distance(goal)) continue;
      this.visited++;
      for (const road of town.roads) {
        const minutes = elapsed + road.minutes();
        if (minutes < (best.get(road.to) ?? Infinity)) {
          best.set(road.to, minutes);
          via.set(road.to, road);
          frontier.push(minutes + road.to.distance(goal), road.to);
        }
      }
    }
    const roads = [];
    for (let town = goal; town !== start; town = via.get(town).from) roads.push(via.get(town));
    return roads.reverse();
  }
}
const roadMap = new RoadMap();

class Order {
  constructor(town, good, pallets) { this.town = town; this.good = good; this.pallets = pallets; this.placed = simulation.now; }
}

class Warehouse {
  constructor(name, town) {
    this.name = name;
    this.town = town;
    this.stock = new Map(GOODS.map((good) => [good, 120]));
    this.onOrder = new Set();
    this.backlog = [];
    this.work = new Signal();
    this.freeBays = 2;
    this.bayFreed = new Signal();
    this.waits = [];
    this.restocks = 0;
  }
  accept(order) {
    this.backlog.push(order);
    this.work.notify();
  }
  // Takes the oldest orders that are in stock and fit on a lorry.
  pickLoad() {
    const load = [];
    const left = [];
    let room = CAPACITY;
    for (const order of this.backlog) {
      if (order.pallets <= Math.min(room, this.stock.get(order.good))) {
        room -= order.pallets;
        this.take(order.good, order.pallets);
        load.push(order);
      } else left.push(order);
    }
    this.backlog = left;
    return load;
  }
  take(good, pallets) {
    this.stock.set(good, this.stock.get(good) - pallets);
    if (this.stock.get(good) >= 50 || this.onOrder.has(good)) return;
    this.onOrder.add(good);
    simulation.start(this.restock(good));
  }
  *restock(good) {
    yield 180 + random.below(420);
    yield* this.useBay(45);
    this.stock.set(good, this.stock.get(good) + 150);
    this.onOrder.delete(good);
    this.restocks++;
    this.work.notify();
  }
  *useBay(minutes) {
    while (this.freeBays === 0) yield* this.bayFreed.wait();
    this.freeBays--;
    yield minutes;
    this.freeBays++;
    this.bayFreed.notify();
  }
}

class Lorry {
  constructor(home) { this.home = home; this.town = home.town; this.kilometres = 0; this.diversions = 0; }
  // Plans again from wherever it meets a hold-up that it did not expect.
  *driveTo(goal) {
    while (this.town !== goal) {
      const plan = roadMap.route(this.town, goal).map((road) => [road, road.holdUp]);
      for (const [road, expected] of plan) {
        if (road.holdUp > expected) {
          this.diversions++;
          break;
        }
        yield road.minutes();
        this.town = road.to;
        this.kilometres += road.length;
      }
    }
  }
  *run() {
    while (true) {
      const load = this.home.pickLoad();
      if (load.length === 0) {
        yield* this.home.work.wait();
        continue;
      }
      yield* this.home.useBay(10 + sumBy(load, (order) => order.pallets));
      while (load.length > 0) {
        const order = minBy(load, (order) => this.town.distance(order.town));
        load.splice(load.indexOf(order), 1);
        yield* this.driveTo(order.town);
        yield 5 + order.pallets;
        this.home.waits.push(simulation.now - order.placed);
      }
      yield* this.driveTo(this.home.town);
    }
  }
}

function* shop(town, warehouses) {
  const supplier = minBy(warehouses, (warehouse) => town.distance(warehouse.town));
  while (true) {
    yield 60 + random.below(600);
    supplier.accept(new Order(town, random.pick(GOODS), 1 + random.below(10)));
  }
}

function* jam(road) {
  const minutes = 20 + random.below(60);
  road.holdUp += minutes;
  yield 60 + random.below(240);
  road.holdUp -= minutes;
}

function* traffic() {
  while (true) {
    yield 1 + random.below(6);
    const road = random.pick(random.pick(roadMap.towns).roads);
    simulation.start(jam(road));
  }
}

function main() {
  const warehouses = [];
  const lorries = [];
  for (let i = 0; i < WAREHOUSES; i++) {
    const warehouse = new Warehouse(`depot ${String.fromCharCode(65 + i)}`, random.pick(roadMap.towns));
    warehouses.push(warehouse);
    for (let j = 0; j < LORRIES; j++) lorries.push(new Lorry(warehouse));
  }
  for (const lorry of lorries) simulation.start(lorry.run());
  for (let i = 0; i < SHOPS; i++) simulation.start(shop(random.pick(roadMap.towns), warehouses));
  simulation.start(traffic());
  simulation.run(DAYS * 24 * 60);

  let checksum = 0;
  for (const warehouse of warehouses) {
    for (const wait of warehouse.waits) checksum = (checksum * 31 + wait) % 1000000007;
    const waits = [...warehouse.waits].sort((a, b) => a - b);
    const percentile = (p) => waits[Math.floor(waits.length * p / 100)];
    console.log(`${warehouse.name}: delivered ${waits.length} median ${percentile(50)} p95 ${percentile(95)}` +
      ` backlog ${warehouse.backlog.length} restocks ${warehouse.restocks}`);
  }
  console.log(`kilometres ${sumBy(lorries, (lorry) => lorry.kilometres)}`);
  console.log(`diversions ${sumBy(lorries, (lorry) => lorry.diversions)}`);
  console.log(`routes ${roadMap.routes} towns searched ${roadMap.visited}`);
  console.log(`events ${simulation.events} checksum ${checksum}`);
}
main();
