// A key-value store: a write-ahead log, a sorted memory table, merged segments, range scans and optimistic transactions.
const STEPS = 50000;
const CRASH_EVERY = 2500;
const CLIENTS = 8;
const ACCOUNTS = 2000;
const TABLE_LIMIT = 400;
const FAN_IN = 4;

class Random {
  constructor(seed) { this.state = seed; }
  below(n) {
    this.state = this.state * 48271 % 2147483647;
    return this.state % n;
  }
  pick(items) { return items[this.below(items.length)]; }
}

class Conflict extends Error {}
class CorruptRecord extends Error {}

function hash(text, start = 0) {
  let result = start;
  for (let i = 0; i < text.length; i++) result = (result * 31 + text.charCodeAt(i)) % 1000000007;
  return result;
}

// A value of null marks a deleted key.
class Entry {
  constructor(key, value, version) { this.key = key; this.value = value; this.version = version; }
}

// A record is one commit: "checksum version key=value deletedKey ...".
function encodeRecord(version, writes) {
  const fields = [...writes].map(([key, value]) => (value === null ? key : `${key}=${value}`));
  const body = `${version} ${fields.join(" ")}`;
  return `${hash(body).toString(16).padStart(8, "0")} ${body}\n`;
}

function decodeRecord(line) {
  const body = line.slice(9);
  if (parseInt(line.slice(0, 8), 16) !== hash(body)) throw new CorruptRecord(line);
  const [version, ...writes] = body.split(" ");
  return writes.map((write) => {
    const [key, value = null] = write.split("=");
    return new Entry(key, value, Number(version));
  });
}

// Entries in the order of their keys.
class Table {
  constructor(entries) { this.entries = entries; }
  search(key) {
    let low = 0;
    let high = this.entries.length;
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.entries[middle].key < key) low = middle + 1;
      else high = middle;
    }
    return low;
  }
  holds(at, key) { return at < this.entries.length && this.entries[at].key === key; }
  find(key) {
    const at = this.search(key);
    return this.holds(at, key) ? this.entries[at] : null;
  }
}

class MemoryTable extends Table {
  constructor() { super([]); }
  put(entry) {
    const at = this.search(entry.key);
    if (this.holds(at, entry.key)) this.entries[at] = entry;
    else this.entries.splice(at, 0, entry);
  }
}

class Segment extends Table {
  constructor(entries, level) { super(entries); this.level = level; }
}

class Cursor {
  constructor(table, from) { this.entries = table.entries; this.at = table.search(from); }
  peek() { return this.at < this.entries.length ? this.entries[this.at] : null; }
  skip(key) { if (this.peek()?.key === key) this.at++; }
}

// Yields the newest entry of each key in order, given tables from newest to oldest.
function* merge(tables, from = "") {
  const cursors = tables.map((table) => new Cursor(table, from));
  while (true) {
    let least = null;
    for (const cursor of cursors) {
      const entry = cursor.peek();
      if (entry && (!least || entry.key < least.key)) least = entry;
    }
    if (!least) return;
    for (const cursor of cursors) cursor.skip(least.key);
    yield least;
  }
}

class Store {
  constructor() {
    this.log = "";
    this.memory = new MemoryTable();
    this.segments = [];
    this.version = 0;
    this.stats = new Map();
  }
  count(name, amount = 1) { this.stats.set(name, (this.stats.get(name) ?? 0) + amount); }
  find(key) {
    let entry = this.memory.find(key);
    for (let i = 0; !entry && i < this.segments.length; i++) entry = this.segments[i].find(key);
    return entry;
  }
  scan(prefix, from = prefix, limit = Infinity) {
    const found = [];
    for (const entry of merge([this.memory, ...this.segments], from)) {
      if (found.length === limit || !entry.key.startsWith(prefix)) break;
      if (entry.value !== null) found.push(entry);
    }
    this.count("entries scanned", found.length);
    return found;
  }
  write(writes) {
    this.version++;
    const record = encodeRecord(this.version, writes);
    this.log += record;
    this.count("bytes logged", record.length);
    for (const [key, value] of writes) this.memory.put(new Entry(key, value, this.version));
    if (this.memory.entries.length >= TABLE_LIMIT) this.flush();
  }
  flush() {
    this.segments.unshift(new Segment(this.memory.entries, 0));
    this.memory = new MemoryTable();
    this.log = "";
    this.count("flushes");
    while (this.segments.length >= FAN_IN && this.segments[FAN_IN - 1].level === this.segments[0].level) this.compact();
  }
  compact() {
    const older = this.segments.slice(FAN_IN);
    let entries = [...merge(this.segments.slice(0, FAN_IN))];
    // A deletion matters only while an older segment may hold its key.
    if (older.length === 0) entries = entries.filter((entry) => entry.value !== null);
    this.segments = [new Segment(entries, this.segments[0].level + 1), ...older];
    this.count("entries merged", entries.length);
  }
  // Rebuilds the memory table from the log, and cuts the log at its first damaged record.
  recover() {
    this.memory = new MemoryTable();
    let intact = 0;
    try {
      for (const line of this.log.split("\n").filter((line) => line !== "")) {
        for (const entry of decodeRecord(line)) this.memory.put(entry);
        intact += line.length + 1;
        this.count("records replayed");
      }
    } catch (error) {
      if (!(error instanceof CorruptRecord)) throw error;
      this.log = this.log.slice(0, intact);
      this.count("torn records");
    }
  }
}

const versionOf = (entry) => (!entry || entry.value === null ? 0 : entry.version);

// Commits only if nothing that it read has changed since.
class Transaction {
  constructor(store) { this.store = store; this.reads = new Map(); this.writes = new Map(); }
  get(key) {
    if (this.writes.has(key)) return this.writes.get(key);
    if (!this.reads.has(key)) this.reads.set(key, this.store.find(key));
    return this.reads.get(key)?.value ?? null;
  }
  put(key, value) { this.writes.set(key, String(value)); }
  delete(key) { this.writes.set(key, null); }
  commit() {
    for (const [key, entry] of this.reads) {
      if (versionOf(this.store.find(key)) !== versionOf(entry)) throw new Conflict(key);
    }
    if (this.writes.size > 0) this.store.write(this.writes);
  }
}

const random = new Random(1996);

const accountKey = (n) => `account/${String(n).padStart(5, "0")}`;
const someAccount = () => accountKey(random.below(random.below(4) === 0 ? 10 : ACCOUNTS));

// Each kind of job chooses its details once, and gives a function that may be run again.
function transfer() {
  const from = someAccount();
  const to = someAccount();
  const amount = 1 + random.below(300);
  return (transaction) => {
    const balance = Number(transaction.get(from));
    if (balance < amount) return;
    transaction.put(from, balance - amount);
    transaction.put(to, Number(transaction.get(to)) + amount);
  };
}

function placeOrder() {
  const account = someAccount();
  const item = `${random.pick(["tea", "lamp", "chair", "atlas"])}:${1 + random.below(9)}`;
  return (transaction) => {
    const number = Number(transaction.get(`counter/${account}`) ?? "0") + 1;
    transaction.put(`counter/${account}`, number);
    transaction.put(`order/${account}/${String(number).padStart(5, "0")}`, item);
  };
}

function shipOrders() {
  const from = `order/${someAccount()}`;
  return (transaction) => {
    for (const order of transaction.store.scan("order/", from, 2)) {
      if (transaction.get(order.key) !== null) transaction.delete(order.key);
    }
  };
}

const JOBS = [transfer, transfer, transfer, transfer, placeOrder, placeOrder, placeOrder, shipOrders];

// Runs a job on one step and commits it on the next, so that clients overlap.
class Client {
  constructor(store) { this.store = store; this.job = null; this.transaction = null; }
  step() {
    if (!this.transaction) {
      this.job ??= random.pick(JOBS)();
      this.transaction = new Transaction(this.store);
      this.job(this.transaction);
      return;
    }
    try {
      this.transaction.commit();
      this.job = null;
      this.store.count("commits");
    } catch (error) {
      if (!(error instanceof Conflict)) throw error;
      this.store.count("retries");
    } finally {
      this.transaction = null;
    }
  }
}

function main() {
  const store = new Store();
  for (let n = 0; n < ACCOUNTS; n++) store.write(new Map([[accountKey(n), "1000"]]));
  const clients = Array.from({ length: CLIENTS }, () => new Client(store));
  for (let step = 1; step <= STEPS; step++) {
    random.pick(clients).step();
    if (step % CRASH_EVERY !== 0) continue;
    // The power fails in the middle of a write.
    store.log += encodeRecord(store.version + 1, new Map([[someAccount(), "999999"]])).slice(0, -4);
    for (const client of clients) client.transaction = null;
    store.recover();
    const total = store.scan("account/").reduce((sum, entry) => sum + Number(entry.value), 0);
    if (total !== ACCOUNTS * 1000) throw new Error("Transfers must keep the total.");
  }

  for (const prefix of ["account/", "counter/", "order/"]) {
    const entries = store.scan(prefix);
    const checksum = entries.reduce((sum, entry) => hash(`${entry.key}=${entry.value}`, sum), 0);
    console.log(`${prefix} keys ${entries.length} checksum ${checksum}`);
  }
  for (const [name, count] of store.stats) console.log(`${name} ${count}`);
  const sizes = store.segments.map((segment) => `${segment.level}:${segment.entries.length}`);
  console.log(`version ${store.version} segments ${sizes.join(" ")}`);
}
main();
