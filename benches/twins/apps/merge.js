// Version control: Myers's diff, unified patches, three-way merges and blame, on a generated history.
const SPRINTS = 210;
const CONTEXT = 3;

class Random {
  constructor(seed) { this.state = seed; }
  below(n) {
    this.state = this.state * 48271 % 2147483647;
    return this.state % n;
  }
  pick(items) { return items[this.below(items.length)]; }
}

// The old lines from oldStart up to oldEnd become the new lines from newStart up to newEnd.
class Change {
  constructor(oldStart, oldEnd, newStart, newEnd) {
    this.oldStart = oldStart; this.oldEnd = oldEnd; this.newStart = newStart; this.newEnd = newEnd;
  }
}

const equal = (a, b) => a.length === b.length && a.every((line, i) => line === b[i]);
const isInsertion = (previous, i) => i === 0 || (i < previous.length && previous[i - 1] < previous[i]);

function diff(old, fresh) {
  const trace = [];
  for (let distance = 0; ; distance++) {
    const frontier = [];
    const previous = trace.at(-1);
    for (let i = 0; i <= distance; i++) {
      let x = 0;
      if (distance > 0) x = isInsertion(previous, i) ? previous[i] : previous[i - 1] + 1;
      let y = x - (2 * i - distance);
      while (x < old.length && y < fresh.length && old[x] === fresh[y]) { x++; y++; }
      if (x >= old.length && y >= fresh.length) return backtrack(trace, i);
      frontier.push(x);
    }
    trace.push(frontier);
  }
}

function backtrack(trace, i) {
  const changes = [];
  while (trace.length > 0) {
    const previous = trace.pop();
    const inserts = isInsertion(previous, i);
    if (!inserts) i--;
    const x = previous[i];
    const y = x - (2 * i - trace.length);
    const change = inserts ? new Change(x, x, y, y + 1) : new Change(x, x + 1, y, y);
    const last = changes.at(-1);
    if (last && last.oldStart === change.oldEnd) {
      last.oldStart = x;
      last.newStart = y;
    } else {
      changes.push(change);
    }
  }
  return changes.reverse();
}

function copyLines(target, prefix, lines, start, end) {
  for (const line of lines.slice(start, end)) target.push(prefix + line);
}

function formatPatch(old, fresh) {
  const hunks = [];
  for (const change of diff(old, fresh)) {
    if (hunks.length > 0 && change.oldStart - hunks.at(-1).at(-1).oldEnd <= 2 * CONTEXT) hunks.at(-1).push(change);
    else hunks.push([change]);
  }
  const out = [];
  for (const hunk of hunks) {
    let position = Math.max(0, hunk[0].oldStart - CONTEXT);
    const end = Math.min(old.length, hunk.at(-1).oldEnd + CONTEXT);
    out.push(`@@ -${position + 1},${end - position} @@`);
    for (const change of hunk) {
      copyLines(out, " ", old, position, change.oldStart);
      copyLines(out, "-", old, change.oldStart, change.oldEnd);
      copyLines(out, "+", fresh, change.newStart, change.newEnd);
      position = change.oldEnd;
    }
    copyLines(out, " ", old, position, end);
  }
  return out.join("\n");
}

class Rejected extends Error {}

class Hunk {
  constructor(start) { this.start = start; this.before = []; this.after = []; }
  fitsAt(lines, position) {
    if (position + this.before.length > lines.length) return false;
    return this.before.every((line, i) => lines[position + i] === line);
  }
  locate(lines, earliest) {
    for (let offset = 0; offset < 40; offset++) {
      for (const position of [this.start + offset, this.start - offset]) {
        if (position >= earliest && this.fitsAt(lines, position)) return position;
      }
    }
    throw new Rejected(`the hunk at line ${this.start + 1} does not apply`);
  }
}

function applyPatch(lines, patch) {
  const hunks = [];
  for (const line of patch.split("\n")) {
    if (line.startsWith("@@")) {
      hunks.push(new Hunk(Number(line.slice(4, line.indexOf(","))) - 1));
      continue;
    }
    if (line[0] !== "+") hunks.at(-1).before.push(line.slice(1));
    if (line[0] !== "-") hunks.at(-1).after.push(line.slice(1));
  }
  let result = [];
  let done = 0;
  for (const hunk of hunks) {
    const position = hunk.locate(lines, done);
    result = result.concat(lines.slice(done, position), hunk.after);
    done = position + hunk.before.length;
  }
  return result.concat(lines.slice(done));
}

// One side of a merge, which is consumed change by change.
class Side {
  constructor(base, lines) { this.lines = lines; this.changes = diff(base, lines); this.next = 0; this.shift = 0; }
  nextStart() { return this.next < this.changes.length ? this.changes[this.next].oldStart : Infinity; }
  take() {
    const change = this.changes[this.next++];
    this.shift = change.newEnd - change.oldEnd;
    return change.oldEnd;
  }
}

function mergeLines(base, ourLines, theirLines, resolve) {
  const ours = new Side(base, ourLines);
  const theirs = new Side(base, theirLines);
  const result = [];
  let end = 0;
  while (true) {
    const start = Math.min(ours.nextStart(), theirs.nextStart());
    if (start === Infinity) return result.concat(base.slice(end));
    result.push(...base.slice(end, start));
    const ourStart = start + ours.shift;
    const theirStart = start + theirs.shift;
    end = start;
    while (ours.nextStart() <= end || theirs.nextStart() <= end) {
      end = Math.max(end, (ours.nextStart() <= end ? ours : theirs).take());
    }
    const original = base.slice(start, end);
    const left = ourLines.slice(ourStart, end + ours.shift);
    const right = theirLines.slice(theirStart, end + theirs.shift);
    let chosen = left;
    if (equal(left, original)) chosen = right;
    else if (!equal(right, original) && !equal(left, right)) chosen = resolve(left, right);
    result.push(...chosen);
  }
}

class Commit {
  constructor(parent, author, changed) {
    this.parent = parent;
    this.author = author;
    this.files = new Map(parent?.files);
    for (const [path, lines] of changed) this.files.set(path, lines.join("\n"));
  }
  read(path) { return this.files.get(path).split("\n"); }
  changedSince(other) { return [...this.files.keys()].filter((path) => this.files.get(path) !== other.files.get(path)); }
}

function blame(head, path) {
  const history = [];
  for (let commit = head; commit !== null; commit = commit.parent) {
    if (commit.files.get(path) !== commit.parent?.files.get(path)) history.push(commit);
  }
  let lines = history.pop().read(path);
  let authors = new Array(lines.length).fill("import");
  while (history.length > 0) {
    const commit = history.pop();
    const newLines = commit.read(path);
    let updated = [];
    let done = 0;
    for (const change of diff(lines, newLines)) {
      const added = new Array(change.newEnd - change.newStart).fill(commit.author);
      updated = updated.concat(authors.slice(done, change.oldStart), added);
      done = change.oldEnd;
    }
    authors = updated.concat(authors.slice(done));
    lines = newLines;
  }
  return authors;
}

const NAMES = ["count", "total", "buffer", "index", "result", "config", "reader", "limit", "node", "cache"];
const AUTHORS = ["ada", "brian", "grace", "ken", "radia"];
const random = new Random(1986);

function sourceLine() {
  const kind = random.below(10);
  if (kind === 0) return "";
  if (kind === 1) return "}";
  const name = random.pick(NAMES);
  if (kind === 2) return `if (${name} > ${random.below(100)}) {`;
  return `    ${name} = ${random.pick(NAMES)}.update(${random.below(1000)});`;
}

function edit(lines) {
  for (let left = 1 + random.below(6); left > 0; left--) {
    const start = random.below(lines.length);
    const end = start + random.below(5);
    const added = [];
    for (let count = random.below(5); count > 0; count--) added.push(sourceLine());
    lines = lines.slice(0, start).concat(added, lines.slice(end));
  }
  return lines;
}

function main() {
  const files = new Map(NAMES.map((name) => [`src/${name}.c`, Array.from({ length: 250 }, sourceLine)]));
  const paths = [...files.keys()];
  let head = new Commit(null, "import", files);
  let release = head;
  const stats = { merges: 0, conflicts: 0, patched: 0, backported: 0, rejected: 0 };
  const keepLonger = (left, right) => {
    stats.conflicts++;
    return left.length >= right.length ? left : right;
  };

  for (let sprint = 0; sprint < SPRINTS; sprint++) {
    const base = head;
    if (sprint % 3 === 0) release = head;
    for (const author of AUTHORS) {
      let branch = base;
      for (let i = 0; i < 4; i++) {
        const path = random.pick(paths);
        branch = new Commit(branch, author, [[path, edit(branch.read(path))]]);
      }
      const merged = new Map();
      for (const path of branch.changedSince(base)) {
        const patch = formatPatch(base.read(path), branch.read(path));
        if (!equal(applyPatch(base.read(path), patch), branch.read(path))) throw new Error("bad patch");
        stats.patched += patch.length;
        try {
          release = new Commit(release, author, [[path, applyPatch(release.read(path), patch)]]);
          stats.backported++;
        } catch (error) {
          if (!(error instanceof Rejected)) throw error;
          stats.rejected++;
        }
        merged.set(path, mergeLines(base.read(path), head.read(path), branch.read(path), keepLonger));
        stats.merges++;
      }
      head = new Commit(head, author, merged);
    }
  }

  for (const [name, count] of Object.entries(stats)) console.log(`${name} ${count}`);
  const owned = new Map();
  for (const path of paths) for (const author of blame(head, path)) owned.set(author, (owned.get(author) ?? 0) + 1);
  console.log(AUTHORS.map((author) => `${author}=${owned.get(author) ?? 0}`).join(" "));
}
main();
