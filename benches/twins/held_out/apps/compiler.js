// An optimising compiler for a small imperative language: parsing, flow graphs, constants, liveness and registers.
const FUNCTIONS = 360;
const REGISTERS = 6;

class Random {
  constructor(seed) { this.state = seed; }
  below(n) {
    this.state = this.state * 48271 % 2147483647;
    return this.state % n;
  }
  pick(items) { return items[this.below(items.length)]; }
}

const stats = new Map();
function count(name, n = 1) { stats.set(name, (stats.get(name) ?? 0) + n); }

const KEYWORDS = ["func", "if", "else", "while", "return"];
const PRECEDENCE = new Map([["<", 1], ["==", 1], ["+", 2], ["-", 2], ["*", 3]]);

class Token {
  constructor(kind, text) { this.kind = kind; this.text = text; }
}

const isSpace = (c) => c === " " || c === "\n" || c === "\t";
const isDigit = (c) => c >= "0" && c <= "9";
const isAlpha = (c) => (c >= "a" && c <= "z") || (c >= "A" && c <= "Z");

function lex(source) {
  const tokens = [];
  let i = 0;
  while (i < source.length) {
    const start = i;
    const first = source[i++];
    if (isSpace(first)) continue;
    if (isDigit(first)) {
      while (i < source.length && isDigit(source[i])) i++;
      tokens.push(new Token("number", source.slice(start, i)));
    } else if (isAlpha(first)) {
      while (i < source.length && (isAlpha(source[i]) || isDigit(source[i]))) i++;
      const word = source.slice(start, i);
      tokens.push(new Token(KEYWORDS.includes(word) ? word : "name", word));
    } else {
      if (source.slice(start, i + 1) === "==") i++;
      const symbol = source.slice(start, i);
      tokens.push(new Token(symbol, symbol));
    }
  }
  tokens.push(new Token("end", ""));
  return tokens;
}

// Each node lowers itself into a graph. An expression gives an operand: a number, or a variable's name.
class Atom {
  constructor(operand) { this.operand = operand; }
  lower(graph) { return this.operand; }
}

class Binary {
  constructor(op, left, right) { this.op = op; this.left = left; this.right = right; }
  lower(graph) {
    const operands = [this.left.lower(graph), this.right.lower(graph)];
    return graph.emit(this.op, graph.temporary(), operands);
  }
}

class Assign {
  constructor(name, value) { this.name = name; this.value = value; }
  lower(graph) { graph.emit("copy", this.name, [this.value.lower(graph)]); }
}

class Return {
  constructor(value) { this.value = value; }
  lower(graph) {
    graph.emit("return", null, [this.value.lower(graph)]);
    graph.current = graph.block();
  }
}

class If {
  constructor(test, yes, no) { this.test = test; this.yes = yes; this.no = no; }
  lower(graph) {
    const yes = graph.block(), no = graph.block(), after = graph.block();
    graph.branch(this.test, yes, no);
    graph.fill(yes, this.yes, after);
    graph.fill(no, this.no, after);
  }
}

class While {
  constructor(test, body) { this.test = test; this.body = body; }
  lower(graph) {
    const head = graph.block(), body = graph.block(), after = graph.block();
    graph.jump(head);
    graph.branch(this.test, body, after);
    graph.fill(body, this.body, head);
    graph.current = after;
  }
}

class Parser {
  constructor(tokens) { this.tokens = tokens; this.position = 0; }
  peek() { return this.tokens[this.position].kind; }
  accept(kind) {
    if (this.peek() !== kind) return false;
    this.position++;
    return true;
  }
  expect(kind) {
    if (!this.accept(kind)) throw new SyntaxError(`Expected ${kind}, not ${this.peek()}.`);
    return this.tokens[this.position - 1].text;
  }
  function() {
    this.expect("func");
    const name = this.expect("name");
    const parameters = [];
    this.expect("(");
    while (!this.accept(")")) {
      if (parameters.length > 0) this.expect(",");
      parameters.push(this.expect("name"));
    }
    return { name, parameters, body: this.block() };
  }
  block() {
    const statements = [];
    this.expect("{");
    while (!this.accept("}")) statements.push(this.statement());
    return statements;
  }
  statement() {
    if (this.accept("if")) return new If(this.expression(), this.block(), this.accept("else") ? this.block() : []);
    if (this.accept("while")) return new While(this.expression(), this.block());
    const name = this.accept("return") ? null : this.expect("name");
    if (name !== null) this.expect("=");
    const value = this.expression();
    this.expect(";");
    return name === null ? new Return(value) : new Assign(name, value);
  }
  expression(floor = 0) {
    let left = this.primary();
    while ((PRECEDENCE.get(this.peek()) ?? 0) > floor) {
      const op = this.expect(this.peek());
      left = new Binary(op, left, this.expression(PRECEDENCE.get(op)));
    }
    return left;
  }
  primary() {
    if (this.peek() === "number") return new Atom(Number(this.expect("number")));
    if (!this.accept("(")) return new Atom(this.expect("name"));
    const inner = this.expression();
    this.expect(")");
    return inner;
  }
}

class Instruction {
  constructor(op, target, operands) { this.op = op; this.target = target; this.operands = operands; }
  uses() { return this.operands.filter((operand) => typeof operand === "string"); }
}

class Block {
  constructor() { this.code = []; this.successors = []; this.known = null; this.liveIn = new Set(); }
  liveOut() {
    const live = new Set();
    for (const successor of this.successors) for (const name of successor.liveIn) live.add(name);
    return live;
  }
}

class Graph {
  constructor({ parameters, body }) {
    this.blocks = [];
    this.temporaries = 0;
    this.current = this.block();
    for (const name of parameters) this.emit("parameter", name, []);
    for (const statement of body) statement.lower(this);
  }
  block() {
    this.blocks.push(new Block());
    return this.blocks.at(-1);
  }
  temporary() { return `%${++this.temporaries}`; }
  emit(op, target, operands) {
    this.current.code.push(new Instruction(op, target, operands));
    return target;
  }
  jump(block) {
    this.current.successors = [block];
    this.current = block;
  }
  branch(test, yes, no) {
    this.emit("branch", null, [test.lower(this)]);
    this.current.successors = [yes, no];
  }
  fill(block, statements, next) {
    this.current = block;
    for (const statement of statements) statement.lower(this);
    this.jump(next);
  }
  size() { return this.blocks.reduce((total, block) => total + block.code.length, 0); }
}

// Gives the value of an operation on 16-bit words, or undefined if it isn't constant.
function evaluate(op, values) {
  if (op === "parameter" || values.includes(undefined)) return undefined;
  if (values.length === 1) return values[0];
  const [a, b] = values;
  if (op === "+") return (a + b) % 65536;
  if (op === "-") return (a - b + 65536) % 65536;
  if (op === "*") return a * b % 65536;
  return (op === "<" ? a < b : a === b) ? 1 : 0;
}

// Runs a block on the constants known at its start. Gives those at its end, and the successors that it can reach.
function interpret(block, visit) {
  const known = new Map(block.known);
  let reached = block.successors;
  for (const instruction of block.code) {
    const values = instruction.operands.map((operand) => (typeof operand === "string" ? known.get(operand) : operand));
    const result = evaluate(instruction.op, values);
    visit?.(instruction, values, result);
    if (instruction.target === null) {
      if (instruction.op === "branch" && result !== undefined) reached = [reached[result !== 0 ? 0 : 1]];
    } else if (result === undefined) known.delete(instruction.target);
    else known.set(instruction.target, result);
  }
  return [known, reached];
}

function propagateConstants(graph) {
  graph.blocks[0].known = new Map();
  const work = [graph.blocks[0]];
  while (work.length > 0) {
    const [known, reached] = interpret(work.shift());
    for (const next of reached) {
      if (next.known === null) next.known = new Map(known);
      else {
        const lost = [...next.known.keys()].filter((name) => known.get(name) !== next.known.get(name));
        if (lost.length === 0) continue;
        for (const name of lost) next.known.delete(name);
      }
      if (!work.includes(next)) work.push(next);
    }
  }
  count("unreachable blocks", graph.blocks.filter((block) => block.known === null).length);
  graph.blocks = graph.blocks.filter((block) => block.known !== null);
  for (const block of graph.blocks) {
    const [, reached] = interpret(block, fold);
    if (reached.length < block.successors.length) {
      block.code.pop();
      block.successors = reached;
      count("branches decided");
    }
  }
}

function fold(instruction, values, result) {
  if (result !== undefined && PRECEDENCE.has(instruction.op)) {
    instruction.op = "copy";
    instruction.operands = [result];
    count("operations folded");
  } else values.forEach((value, i) => { if (value !== undefined) instruction.operands[i] = value; });
}

// Walks a block backwards past its dead instructions, visiting the others with what is live after each.
function walkLive(block, visit) {
  const live = block.liveOut();
  for (const instruction of block.code.toReversed()) {
    if (instruction.target !== null && !live.delete(instruction.target)) continue;
    visit?.(instruction, live);
    for (const name of instruction.uses()) live.add(name);
  }
  return live;
}

function removeDeadCode(graph) {
  let isChanging = true;
  while (isChanging) {
    isChanging = false;
    count("liveness passes");
    for (const block of graph.blocks.toReversed()) {
      const live = walkLive(block);
      if (live.size > block.liveIn.size) isChanging = true;
      block.liveIn = live;
    }
  }
  for (const block of graph.blocks) {
    const kept = [];
    walkLive(block, (instruction) => kept.push(instruction));
    count("dead instructions", block.code.length - kept.length);
    block.code = kept.reverse();
  }
}

// Colours the interference graph, and gives each variable's register. Spilled variables have none.
function allocateRegisters(graph) {
  const neighbours = new Map();
  const around = (name) => {
    if (!neighbours.has(name)) neighbours.set(name, new Set());
    return neighbours.get(name);
  };
  for (const block of graph.blocks) {
    walkLive(block, (instruction, live) => {
      if (instruction.target === null) return;
      const others = around(instruction.target);
      for (const name of live) {
        others.add(name);
        around(name).add(instruction.target);
      }
    });
  }
  const degrees = new Map();
  for (const [name, others] of neighbours) degrees.set(name, others.size);
  count("interferences", [...degrees.values()].reduce((total, degree) => total + degree, 0) / 2);
  const stack = [];
  while (degrees.size > 0) {
    const names = [...degrees.keys()];
    const easy = names.filter((name) => degrees.get(name) < REGISTERS);
    for (const name of easy.length > 0 ? easy : [maxBy(names, (name) => degrees.get(name))]) {
      degrees.delete(name);
      stack.push(name);
      for (const other of neighbours.get(name)) if (degrees.has(other)) degrees.set(other, degrees.get(other) - 1);
    }
  }
  const registers = new Map();
  for (const name of stack.toReversed()) {
    const taken = [...neighbours.get(name)].map((other) => registers.get(other));
    let register = 0;
    while (taken.includes(register)) register++;
    if (register < REGISTERS) registers.set(name, register);
  }
  count("in registers", registers.size);
  count("spilled", stack.length - registers.size);
  return registers;
}

function maxBy(items, key) {
  let best;
  let greatest = -Infinity;
  for (const item of items) {
    const value = key(item);
    if (value > greatest) { best = item; greatest = value; }
  }
  return best;
}

function listing(graph, registers) {
  const place = (operand) => (registers.has(operand) ? `r${registers.get(operand)}` : String(operand));
  return graph.blocks
    .flatMap((block) => block.code)
    .map(({ op, target, operands }) => `${op} ${place(target ?? "_")} ${operands.map(place).join(" ")}`);
}

const LOCALS = "sum low high step index limit total carry".split(" ");
const VARIABLES = [...LOCALS, "x", "y"];
const random = new Random(1957);

function writeExpression(depth) {
  if (depth === 0 || random.below(4) === 0) return random.below(3) === 0 ? String(random.below(20)) : random.pick(VARIABLES);
  const text = `${writeExpression(depth - 1)} ${random.pick(["+", "-", "*"])} ${writeExpression(depth - 1)}`;
  return random.below(3) === 0 ? `(${text})` : text;
}

function writeStatements(depth) {
  const lines = [];
  for (let n = 2 + random.below(4); n > 0; n--) {
    const kind = depth === 0 ? 9 : random.below(10);
    if (kind < 4) {
      const test = `${writeExpression(1)} ${random.pick(["<", "=="])} ${writeExpression(1)}`;
      lines.push(`${kind === 0 ? "while" : "if"} ${test} {\n${writeStatements(depth - 1)}\n}`);
      if (kind === 1) lines.push(`else {\n${writeStatements(depth - 1)}\n}`);
    } else lines.push(`${random.pick(LOCALS)} = ${writeExpression(2)};`);
  }
  return lines.join("\n");
}

function writeFunction(number) {
  const locals = LOCALS.map((name) => `${name} = ${random.below(10)};`).join(" ");
  return `func f${number}(x, y) {\n${locals}\n${writeStatements(3)}\nreturn ${writeExpression(3)};\n}`;
}

function main() {
  const source = Array.from({ length: FUNCTIONS }, (_, number) => writeFunction(number)).join("\n");
  const parser = new Parser(lex(source));
  count("characters", source.length);
  count("tokens", parser.tokens.length);
  let checksum = 0;
  while (!parser.accept("end")) {
    const graph = new Graph(parser.function());
    count("blocks", graph.blocks.length);
    count("instructions before", graph.size());
    propagateConstants(graph);
    removeDeadCode(graph);
    count("instructions after", graph.size());
    for (const line of listing(graph, allocateRegisters(graph)))
      for (const character of line) checksum = (checksum * 31 + character.codePointAt(0)) % 1000000007;
  }
  for (const [name, n] of stats) console.log(name.padEnd(24, ".") + String(n).padStart(8));
  console.log(`checksum ${checksum}`);
}
main();
