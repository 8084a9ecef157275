// A package manager: reads a registry, resolves projects' version ranges by backtracking, and orders the installs.
const PACKAGES = 240;
const RELEASES = 4000;
const PROJECTS = 200;
const MAX_ATTEMPTS = 1500;

class Random {
  constructor(seed) { this.state = seed; }
  below(n) {
    this.state = this.state * 48271 % 2147483647;
    return this.state % n;
  }
  pick(items) { return items[this.below(items.length)]; }
}

class ResolveError extends Error {
  constructor(kind, detail) { super(`${kind}: ${detail}`); this.kind = kind; }
}

function append(map, key, item) {
  if (map.has(key)) map.get(key).push(item);
  else map.set(key, [item]);
}

class Version {
  constructor(major, minor, patch, tag = null) { this.major = major; this.minor = minor; this.patch = patch; this.tag = tag; }
  compare(other) {
    if (this.major !== other.major) return this.major - other.major;
    if (this.minor !== other.minor) return this.minor - other.minor;
    if (this.patch !== other.patch) return this.patch - other.patch;
    if (this.tag === other.tag) return 0;
    if (this.tag === null) return 1;
    return other.tag === null || this.tag < other.tag ? -1 : 1;
  }
  nextMajor() { return new Version(this.major + 1, 0, 0); }
  nextMinor() { return new Version(this.major, this.minor + 1, 0); }
  nextPatch() { return new Version(this.major, this.minor, this.patch + 1); }
  toString() { return `${this.major}.${this.minor}.${this.patch}${this.tag ? "-" + this.tag : ""}`; }
}

const VERSION = /^([0-9]+)\.([0-9]+)\.([0-9]+)(?:-([a-z]+))?$/;
const TERM = /^(>=|<|\^|~|)(.+)$/;

function parseVersion(text) {
  const found = VERSION.exec(text);
  if (!found) throw new ResolveError("bad version", text);
  const [, major, minor, patch, tag] = found;
  return new Version(Number(major), Number(minor), Number(patch), tag);
}

// Gives the tests that a version must pass to match one term of a range.
function parseTerm(text) {
  const atLeast = (low) => (version) => version.compare(low) >= 0;
  const below = (high) => (version) => version.compare(high) < 0;
  if (text === "*") return [];
  if (text.endsWith(".x")) return parseTerm(`^${text.slice(0, -2)}.0.0`);
  const [, operator, rest] = TERM.exec(text);
  const base = parseVersion(rest);
  if (operator === ">=") return [atLeast(base)];
  if (operator === "<") return [below(base)];
  if (operator === "") return [(version) => version.compare(base) === 0];
  return [atLeast(base), below(operator === "^" && base.major > 0 ? base.nextMajor() : base.nextMinor())];
}

class Requirement {
  constructor(name, text, owner) {
    this.name = name;
    this.owner = owner;
    this.takesPreviews = text.includes("-");
    this.choices = text.split("||").map((choice) => choice.trim().split(/\s+/).flatMap(parseTerm));
  }
  allows(version) {
    if (version.tag !== null && !this.takesPreviews) return false;
    return this.choices.some((tests) => tests.every((test) => test(version)));
  }
}

class Release {
  constructor(manifest) {
    this.name = manifest.name;
    this.version = parseVersion(manifest.version);
    this.size = manifest.size;
    this.requirements = [...manifest.needs].map(([name, text]) => new Requirement(name, text, this.name));
  }
  toString() { return `${this.name}@${this.version}`; }
}

// Gives each package's releases, newest first.
function readRegistry(manifests) {
  const registry = new Map();
  for (const manifest of manifests) append(registry, manifest.name, new Release(manifest));
  for (const releases of registry.values()) releases.sort((a, b) => b.version.compare(a.version));
  return registry;
}

class Resolver {
  constructor(registry) {
    this.registry = registry;
    this.chosen = new Map();
    // For each package, a stack of the requirements on it, and the releases left after each.
    this.demands = new Map();
    this.attempts = 0;
    this.backjumps = 0;
  }
  candidates(name) { return this.demands.get(name)?.at(-1).left ?? this.registry.get(name); }
  demand(requirement) {
    const { name, owner } = requirement;
    if (!this.registry.has(name)) throw new ResolveError("unknown package", name);
    const left = this.candidates(name).filter((release) => requirement.allows(release.version));
    append(this.demands, name, { owner, left });
  }
  retract(requirement) {
    const stack = this.demands.get(requirement.name);
    stack.pop();
    if (stack.length === 0) this.demands.delete(requirement.name);
  }
  // Decides the package with the fewest candidates. Gives null on success, or else the set of packages to blame.
  search() {
    const open = [...this.demands.keys()].filter((name) => !this.chosen.has(name));
    if (open.length === 0) return null;
    const name = minBy(open, (name) => this.candidates(name).length);
    const blamed = new Set();
    for (const release of this.candidates(name)) {
      const culprits = this.attempt(release);
      if (culprits === null) return null;
      if (!culprits.has(name)) {
        this.backjumps++;
        return culprits;
      }
      for (const culprit of culprits) if (culprit !== name) blamed.add(culprit);
    }
    for (const demand of this.demands.get(name)) blamed.add(demand.owner);
    return blamed;
  }
  attempt(release) {
    this.attempts++;
    if (this.attempts > MAX_ATTEMPTS) throw new ResolveError("too hard", String(release));
    const clash = release.requirements.find((need) => this.chosen.has(need.name) && !need.allows(this.chosen.get(need.name).version));
    if (clash) return new Set([release.name, clash.name]);
    this.chosen.set(release.name, release);
    for (const requirement of release.requirements) this.demand(requirement);
    const culprits = this.search();
    if (culprits !== null) {
      for (const requirement of release.requirements) this.retract(requirement);
      this.chosen.delete(release.name);
    }
    return culprits;
  }
  resolve(project) {
    if (this.attempt(project) !== null) throw new ResolveError("conflict", project.name);
    return this.chosen;
  }
}

function minBy(items, key) {
  let best;
  let least = Infinity;
  for (const item of items) {
    const value = key(item);
    if (value < least) { best = item; least = value; }
  }
  return best;
}

// Groups releases into waves, each of which needs only what earlier waves have installed.
function installWaves(chosen) {
  const waiting = new Map();
  const users = new Map();
  for (const [name, release] of chosen) {
    waiting.set(name, release.requirements.length);
    for (const requirement of release.requirements) append(users, requirement.name, name);
  }
  const waves = [];
  let ready = [...chosen.keys()].filter((name) => waiting.get(name) === 0);
  while (ready.length > 0) {
    waves.push([...ready].sort().map((name) => chosen.get(name)));
    const next = [];
    for (const name of ready) {
      for (const user of users.get(name) ?? []) {
        waiting.set(user, waiting.get(user) - 1);
        if (waiting.get(user) === 0) next.push(user);
      }
    }
    ready = next;
  }
  return waves;
}

const STEMS = "json http log test yaml crypt path time term math zip mail".split(" ");
const ENDINGS = "core utils kit cli lite".split(" ");
const random = new Random(2010);

function rangeFor(version) {
  const style = random.below(40);
  if (version.tag !== null || style < 14) return `>=${version}`;
  if (style < 24) return `^${version}`;
  if (style < 30) return `${version.major}.x || ${version.major + 1}.x`;
  if (style < 35) return `>=${version.major}.0.0 <${version.major + 3}.0.0`;
  if (style < 38) return "*";
  return style === 38 ? `~${version}` : String(version);
}

// Plays out the registry's history, in which each release asks for the versions of its day.
function publish() {
  const packages = [];
  const manifests = [];
  for (let i = 0; i < RELEASES; i++) {
    let pkg;
    if (i < PACKAGES) {
      pkg = { name: `${random.pick(STEMS)}-${random.pick(ENDINGS)}${i}`, version: new Version(1, 0, 0), uses: [] };
      for (let n = Math.min(i, random.below(6)); n > 0; n--) pkg.uses.push(random.pick(packages));
      packages.push(pkg);
    } else {
      pkg = random.pick(packages);
      const last = pkg.version;
      const change = random.below(20);
      if (last.tag !== null) pkg.version = new Version(last.major, 0, 0);
      else if (change === 0) pkg.version = new Version(last.major + 1, 0, 0, "beta");
      else if (change === 1) pkg.version = last.nextMajor();
      else pkg.version = change < 9 ? last.nextMinor() : last.nextPatch();
    }
    const needs = new Map();
    for (const used of pkg.uses) needs.set(used.name, rangeFor(used.version));
    manifests.push({ name: pkg.name, version: String(pkg.version), size: 5 + random.below(900), needs });
  }
  return manifests;
}

function projectManifest(number, manifests) {
  const needs = new Map();
  for (let n = 3 + random.below(8); n > 0; n--) {
    const manifest = random.pick(manifests);
    needs.set(manifest.name, rangeFor(parseVersion(manifest.version)));
  }
  const flaw = random.below(50);
  if (flaw === 0) needs.set("left-pad", "*");
  else if (flaw === 1) needs.set(random.pick(manifests).name, "^1.two");
  return { name: `project${number}`, version: "0.1.0", size: 0, needs };
}

function main() {
  const manifests = publish();
  const registry = readRegistry(manifests);
  const outcomes = new Map();
  const installs = new Map();
  let attempts = 0, backjumps = 0, kilobytes = 0, outdated = 0, deepest = 0, checksum = 0;
  for (let number = 0; number < PROJECTS; number++) {
    const resolver = new Resolver(registry);
    let outcome = "resolved";
    try {
      const waves = installWaves(resolver.resolve(new Release(projectManifest(number, manifests))));
      deepest = Math.max(deepest, waves.length);
      // The last wave is the project itself.
      for (const wave of waves.slice(0, -1)) {
        for (const release of wave) {
          const label = String(release);
          installs.set(label, (installs.get(label) ?? 0) + 1);
          kilobytes += release.size;
          if (release !== registry.get(release.name)[0]) outdated++;
          for (const character of label) checksum = (checksum * 31 + character.codePointAt(0)) % 1000000007;
        }
      }
    } catch (error) {
      if (!(error instanceof ResolveError)) throw error;
      outcome = error.kind;
    }
    outcomes.set(outcome, (outcomes.get(outcome) ?? 0) + 1);
    attempts += resolver.attempts;
    backjumps += resolver.backjumps;
  }

  console.log(`packages ${registry.size} releases ${manifests.length}`);
  for (const [outcome, count] of outcomes) console.log(`${outcome} ${count}`);
  console.log(`attempts ${attempts} backjumps ${backjumps}`);
  const installed = [...installs.values()].reduce((total, count) => total + count, 0);
  console.log(`installed ${installed} outdated ${outdated} kilobytes ${kilobytes} most waves ${deepest}`);
  for (const [label, count] of [...installs].sort((a, b) => b[1] - a[1]).slice(0, 5)) console.log(label.padEnd(28, ".") + String(count).padStart(5));
  console.log(`checksum ${checksum}`);
}
main();
