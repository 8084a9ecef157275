// A bytecode interpreter: a stack machine that adds up the lengths of Collatz sequences.
"use strict";
const PUSH = 0, LOAD = 1, STORE = 2, ADD = 3, MULTIPLY = 4, DIVIDE = 5, MODULO = 6, LESS = 7;
const JUMP = 8, JUMP_IF_ZERO = 9, HALT = 10;

/** @type {(source: (number | string)[]) => number[]} */
function assemble(source) {
  const labels = new Map(), code = [];
  for (const word of source) {
    if (typeof word === "string" && word.endsWith(":")) labels.set(word.slice(0, -1), code.length);
    else code.push(word);
  }
  return code.map((word) => labels.get(word) ?? word);
}

class Machine {
  /** @param {number[]} code */
  constructor(code) {
    this.code = code;
    this.stack = [];
    this.variables = [0, 0, 0, 0];
  }

  /** @returns {number} */
  run() {
    const { code, stack } = this;
    let pc = 0;
    while (true) {
      const op = code[pc++];
      switch (op) {
        case PUSH: stack.push(code[pc++]); break;
        case LOAD: stack.push(this.variables[code[pc++]]); break;
        case STORE: this.variables[code[pc++]] = stack.pop(); break;
        case JUMP: pc = code[pc]; break;
        case JUMP_IF_ZERO: pc = stack.pop() === 0 ? code[pc] : pc + 1; break;
        case HALT: return stack.pop();
        default: {
          const right = stack.pop(), left = stack.pop();
          switch (op) {
            case ADD: stack.push(left + right); break;
            case MULTIPLY: stack.push(left * right); break;
            case DIVIDE: stack.push(Math.floor(left / right)); break;
            case MODULO: stack.push(left % right); break;
            case LESS: stack.push(left < right ? 1 : 0); break;
            default: throw new Error(`Unknown operation ${op}.`);
          }
        }
      }
    }
  }
}

const collatz = [
  "next:", LOAD, 0, PUSH, 20000, LESS, JUMP_IF_ZERO, "end",
  LOAD, 0, PUSH, 1, ADD, STORE, 0, LOAD, 0, STORE, 1,
  "step:", PUSH, 1, LOAD, 1, LESS, JUMP_IF_ZERO, "next",
  LOAD, 2, PUSH, 1, ADD, STORE, 2,
  LOAD, 1, PUSH, 2, MODULO, JUMP_IF_ZERO, "even",
  LOAD, 1, PUSH, 3, MULTIPLY, PUSH, 1, ADD, STORE, 1, JUMP, "step",
  "even:", LOAD, 1, PUSH, 2, DIVIDE, STORE, 1, JUMP, "step",
  "end:", LOAD, 2, HALT,
];
console.log(new Machine(assemble(collatz)).run());
