// Megamorphic calls: a tree-walking interpreter with a dozen kinds of node. A frame is a list of
// the interpreted function's variables.
"use strict";
/** @typedef {{evaluate(frame: number[]): any}} Tree */
class Literal {
  /** @param {number} value */
  constructor(value) { this.value = value; }
  evaluate() { return this.value; }
}

class Variable {
  /** @param {number} slot */
  constructor(slot) { this.slot = slot; }
  /** @param {number[]} frame */
  evaluate(frame) { return frame[this.slot]; }
}

class Assign {
  /** @param {number} slot @param {Tree} value */
  constructor(slot, value) {
    this.slot = slot;
    this.value = value;
  }
  /** @param {number[]} frame */
  evaluate(frame) { frame[this.slot] = this.value.evaluate(frame); }
}

class Binary {
  /** @param {Tree} left @param {Tree} right */
  constructor(left, right) {
    this.left = left;
    this.right = right;
  }
}

class Add extends Binary {
  /** @param {number[]} frame */
  evaluate(frame) { return this.left.evaluate(frame) + this.right.evaluate(frame); }
}

class Subtract extends Binary {
  /** @param {number[]} frame */
  evaluate(frame) { return this.left.evaluate(frame) - this.right.evaluate(frame); }
}

class Multiply extends Binary {
  /** @param {number[]} frame */
  evaluate(frame) { return this.left.evaluate(frame) * this.right.evaluate(frame); }
}

class Remainder extends Binary {
  /** @param {number[]} frame */
  evaluate(frame) { return this.left.evaluate(frame) % this.right.evaluate(frame); }
}

class Less extends Binary {
  /** @param {number[]} frame */
  evaluate(frame) { return this.left.evaluate(frame) < this.right.evaluate(frame); }
}

class If {
  /** @param {Tree} test @param {Tree} yes @param {Tree} no */
  constructor(test, yes, no) {
    this.test = test;
    this.yes = yes;
    this.no = no;
  }
  /** @param {number[]} frame */
  evaluate(frame) {
    return this.test.evaluate(frame) ? this.yes.evaluate(frame) : this.no.evaluate(frame);
  }
}

class While {
  /** @param {Tree} test @param {Tree} body */
  constructor(test, body) {
    this.test = test;
    this.body = body;
  }
  /** @param {number[]} frame */
  evaluate(frame) {
    while (this.test.evaluate(frame)) this.body.evaluate(frame);
  }
}

class Block {
  /** @param {Tree[]} steps */
  constructor(steps) { this.steps = steps; }
  /** @param {number[]} frame */
  evaluate(frame) {
    let result;
    for (const step of this.steps) result = step.evaluate(frame);
    return result;
  }
}

/** @type {Record<string, Tree>} */
const functions = {};

class Call {
  /** @param {string} name @param {Tree} argument */
  constructor(name, argument) {
    this.name = name;
    this.argument = argument;
  }
  /** @param {number[]} frame */
  evaluate(frame) { return functions[this.name].evaluate([this.argument.evaluate(frame), 0, 0]); }
}

const n = new Variable(0), i = new Variable(1), sum = new Variable(2);
const one = new Literal(1), two = new Literal(2);
functions.fib = new If(
  new Less(n, two),
  n,
  new Add(new Call("fib", new Subtract(n, one)), new Call("fib", new Subtract(n, two))),
);
functions.mix = new Block([
  new While(new Less(i, n), new Block([
    new If(
      new Less(new Remainder(i, new Literal(3)), one),
      new Assign(2, new Add(sum, new Multiply(i, i))),
      new Assign(2, new Add(new Multiply(sum, two), new Call("fib", new Remainder(i, new Literal(5))))),
    ),
    new Assign(2, new Remainder(sum, new Literal(999983))),
    new Assign(1, new Add(i, one)),
  ])),
  sum,
]);
console.log(new Call("fib", new Literal(25)).evaluate([]));
console.log(new Call("mix", new Literal(220_000)).evaluate([]));
