// A user-interface toolkit: renders a task board from its state, patches the widgets by key, styles them and lays them out.
const FRAMES = 1400;
const TASKS = 60;

class Random {
  constructor(seed) { this.state = seed; }
  below(n) {
    this.state = this.state * 48271 % 2147483647;
    return this.state % n;
  }
  pick(items) { return items[this.below(items.length)]; }
}

// A description of a widget. Its key is unique among its siblings.
class Element {
  constructor(tag, key, props, children = []) { this.tag = tag; this.key = key; this.props = props; this.children = children; }
}

class Widget {
  constructor(element, parent) {
    this.tag = element.tag;
    this.key = element.key;
    this.parent = parent;
    this.props = {};
    this.classes = [];
    this.style = null;
    this.x = 0; this.y = 0; this.width = 0; this.height = 0;
    this.children = element.children.map((child) => new Widget(child, this));
    for (const name in element.props) this.set(name, element.props[name]);
  }
  set(name, value) {
    if (value === undefined) delete this.props[name];
    else this.props[name] = value;
    if (name === "class") {
      this.classes = value?.split(" ") ?? [];
      this.walk((widget) => { widget.style = null; });
    }
  }
  walk(visit) {
    visit(this);
    for (const child of this.children) child.walk(visit);
  }
}

class Patch {
  constructor(kind, apply) { this.kind = kind; this.apply = apply; }
}

// Adds the patches that, applied in order, make the widget match the element.
function diff(widget, element, patches) {
  for (const name in element.props) {
    const value = element.props[name];
    if (widget.props[name] !== value) patches.push(new Patch("set", () => widget.set(name, value)));
  }
  for (const name in widget.props) {
    if (!(name in element.props)) patches.push(new Patch("unset", () => widget.set(name, undefined)));
  }
  const children = widget.children;
  if (children.length === 0 && element.children.length === 0) return;
  const wanted = new Map();
  for (const child of element.children) wanted.set(child.key, child.tag);
  const kept = [];
  for (const child of children) {
    if (wanted.get(child.key) === child.tag) kept.push(child);
    else patches.push(new Patch("remove", () => children.splice(children.indexOf(child), 1)));
  }
  const byKey = new Map();
  for (const child of kept) byKey.set(child.key, child);
  for (const [to, child] of element.children.entries()) {
    const old = byKey.get(child.key);
    if (!old) {
      kept.splice(to, 0, null);
      patches.push(new Patch("insert", () => children.splice(to, 0, new Widget(child, widget))));
      continue;
    }
    const from = kept.indexOf(old, to);
    if (from !== to) {
      kept.splice(to, 0, ...kept.splice(from, 1));
      patches.push(new Patch("move", () => children.splice(to, 0, ...children.splice(from, 1))));
    }
    diff(old, child, patches);
  }
}

// One step of a selector, such as "box.card.urgent".
class Step {
  constructor(text) { [this.tag, ...this.classes] = text.split("."); }
  matches(widget) {
    if (this.tag !== "" && this.tag !== widget.tag) return false;
    return this.classes.every((name) => widget.classes.includes(name));
  }
}

class Rule {
  constructor(text) {
    const [selector, body] = text.replace("}", "").split("{");
    this.steps = selector.trim().split(/\s+/).map((step) => new Step(step));
    this.specificity = this.steps.reduce((total, step) => total + step.classes.length * 10 + (step.tag === "" ? 0 : 1), 0);
    this.declarations = {};
    for (const declaration of body.split(";")) {
      const [name, value] = declaration.split(":").map((part) => part.trim());
      this.declarations[name] = Number.isNaN(Number(value)) ? value : Number(value);
    }
  }
  matches(widget) {
    if (!this.steps.at(-1).matches(widget)) return false;
    let next = this.steps.length - 2;
    for (let above = widget.parent; above !== null && next >= 0; above = above.parent) {
      if (this.steps[next].matches(above)) next--;
    }
    return next < 0;
  }
}

const DEFAULTS = { flow: "column", padding: 0, gap: 0, grow: 1, size: 12, color: "black" };
const INHERITED = ["size", "color"];

class StyleSheet {
  constructor(text) {
    this.rules = text.trim().split("\n").map((line) => new Rule(line)).sort((a, b) => a.specificity - b.specificity);
    this.computed = 0;
  }
  restyle(widget) {
    if (widget.style) return;
    const style = { ...DEFAULTS };
    if (widget.parent) for (const name of INHERITED) style[name] = widget.parent.style[name];
    for (const rule of this.rules) {
      if (rule.matches(widget)) Object.assign(style, rule.declarations);
    }
    widget.style = style;
    this.computed++;
  }
}

function countLines(text, columns) {
  let lines = 1;
  let used = 0;
  for (const word of text.split(" ")) {
    if (used > 0 && used + word.length > columns) { lines++; used = 0; }
    used += word.length + 1;
  }
  return lines;
}

// Places a widget and all inside it. Widths go down the tree, and heights come back up.
function layOut(widget, x, y, width) {
  const style = widget.style;
  const { padding, gap } = style;
  const inner = Math.max(0, width - 2 * padding);
  let height = 0;
  if (widget.tag === "text") {
    height = countLines(widget.props.text, inner / (style.size / 2)) * (style.size + 4);
  } else if (style.flow === "row") {
    const shares = widget.children.reduce((total, child) => total + child.style.grow, 0);
    const room = Math.max(0, inner - gap * (widget.children.length - 1));
    let left = x + padding;
    for (const child of widget.children) {
      layOut(child, left, y + padding, Math.floor(room * child.style.grow / shares));
      left += child.width + gap;
      height = Math.max(height, child.height);
    }
  } else {
    for (const [i, child] of widget.children.entries()) {
      if (i > 0) height += gap;
      layOut(child, x + padding, y + padding + height, inner);
      height += child.height;
    }
  }
  widget.x = x;
  widget.y = y;
  widget.width = width;
  widget.height = height + 2 * padding;
}

const STYLES = `
  .app { padding: 8; gap: 12 }
  .app.dark { color: white }
  .row { flow: row; gap: 6 }
  .column { padding: 6; gap: 8 }
  .column.doing { grow: 2 }
  text.heading { size: 18 }
  box.card { padding: 8; gap: 4 }
  .dark .card { padding: 6 }
  .card.selected { padding: 12; size: 14 }
  .card.urgent .title { color: red; size: 16 }
  .done .card text { color: grey }
  .card .title { grow: 4 }
  .labels text { size: 10; padding: 2; color: blue }
  .dark .labels text { color: cyan }
`;
const STAGES = ["backlog", "doing", "review", "done"];
const PEOPLE = ["Ada", "Brian", "Grace", "Ken", "Radia"];
const WORDS = "fix the login page add search to reports update billing export slow invoice layout".split(" ");
const random = new Random(1984);

const phrase = (length) => Array.from({ length }, () => random.pick(WORDS)).join(" ");

class Task {
  constructor(id) {
    this.id = id;
    this.title = phrase(2 + random.below(6));
    this.stage = random.pick(STAGES);
    this.owner = random.pick(PEOPLE);
    this.priority = random.below(10);
    this.labels = ["bug", "design", "server"].filter(() => random.below(2) === 0);
  }
}

const box = (key, classes, children) => new Element("box", key, { class: classes }, children);
const text = (key, content) => new Element("text", key, { class: key, text: content });

function card(task, isSelected) {
  const parts = [box("top", "row", [text("title", task.title), text("owner", task.owner)])];
  if (task.labels.length > 0) parts.push(box("labels", "row labels", task.labels.map((label) => text(label, label))));
  if (isSelected) parts.push(text("details", `Task ${task.id} has priority ${task.priority}`));
  const element = box(task.id, `card${task.priority > 7 ? " urgent" : ""}${isSelected ? " selected" : ""}`, parts);
  if (isSelected) element.props.focused = true;
  return element;
}

class Board {
  constructor() {
    this.tasks = Array.from({ length: TASKS }, (_, id) => new Task(id));
    this.nextId = TASKS;
    this.selected = null;
    this.hidden = null;
    this.isByPriority = true;
    this.theme = "light";
    this.width = 1280;
  }
  handleEvent() {
    const task = random.pick(this.tasks);
    const event = random.below(40);
    if (event < 10) this.selected = task;
    else if (event < 18) task.stage = random.pick(STAGES);
    else if (event < 24) task.title = phrase(2 + random.below(6));
    else if (event < 30) task.priority = random.below(10);
    else if (event < 34) {
      this.tasks.splice(this.tasks.indexOf(task), 1);
      this.tasks.push(new Task(this.nextId++));
    } else if (event < 36) this.hidden = this.hidden === null ? task.owner : null;
    else if (event === 36) this.isByPriority = !this.isByPriority;
    else if (event === 37) this.theme = this.theme === "light" ? "dark" : "light";
    else this.width = 900 + random.below(1000);
  }
  column(stage) {
    const tasks = this.tasks.filter((task) => task.stage === stage && task.owner !== this.hidden);
    if (this.isByPriority) tasks.sort((a, b) => b.priority - a.priority);
    const cards = tasks.map((task) => card(task, task === this.selected));
    return box(stage, `column ${stage}`, [text("heading", `${stage} (${tasks.length})`), ...cards]);
  }
  render() {
    return box("app", `app ${this.theme}`, [
      text("heading", this.hidden === null ? "All tasks" : `Tasks without ${this.hidden}`),
      box("columns", "row", STAGES.map((stage) => this.column(stage))),
    ]);
  }
}

function main() {
  const sheet = new StyleSheet(STYLES);
  const board = new Board();
  const root = new Widget(board.render(), null);
  const applied = new Map();
  const painted = new Map();
  let checksum = 0;
  for (let frame = 0; frame < FRAMES; frame++) {
    for (let events = 1 + random.below(3); events > 0; events--) board.handleEvent();
    const patches = [];
    diff(root, board.render(), patches);
    for (const patch of patches) {
      patch.apply();
      applied.set(patch.kind, (applied.get(patch.kind) ?? 0) + 1);
    }
    root.walk((widget) => sheet.restyle(widget));
    layOut(root, 0, 0, board.width);
    root.walk((widget) => {
      checksum = (checksum * 31 + widget.x + widget.y * 3 + widget.width * 5 + widget.height * 7) % 1000000007;
      const color = widget.style.color;
      if (widget.tag === "text") painted.set(color, (painted.get(color) ?? 0) + 1);
    });
  }

  for (const column of root.children[1].children) {
    console.log(`${column.children[0].props.text} at ${column.x},${column.y} size ${column.width}x${column.height}`);
  }
  for (const [kind, count] of applied) console.log(`${kind} patches ${count}`);
  for (const [color, count] of painted) console.log(`${color} texts ${count}`);
  console.log(`styled ${sheet.computed} layout ${checksum}`);
}
main();
