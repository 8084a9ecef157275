// A constraint solver: backtracking with forward checking, on queens and on colouring a graph.
"use strict";
let seed = 1;
/** @type {(bound: number) => number} */
function random(bound) {
  seed = seed * 48271 % 2147483647;
  return seed % bound;
}

/** @typedef {(a: number, b: number) => boolean} Relation */

class Variable {
  /** @param {number} size */
  constructor(size) {
    this.domain = Array.from({ length: size }, (_, value) => value);
    this.constraints = [];
    this.assigned = false;
  }
}

class Problem {
  /** @param {number} count @param {number} size */
  constructor(count, size) {
    this.variables = Array.from({ length: count }, () => new Variable(size));
  }

  /** @param {number} i @param {number} j @param {Relation} allows */
  constrain(i, j, allows) {
    this.variables[i].constraints.push({ other: this.variables[j], allows });
    this.variables[j].constraints.push({ other: this.variables[i], allows });
  }

  /** @returns {Variable | null} */
  mostConstrained() {
    let best = null;
    for (const variable of this.variables) {
      if (variable.assigned) continue;
      if (best === null || variable.domain.length < best.domain.length) best = variable;
    }
    return best;
  }

  /** @param {Variable} variable @param {number} value @param {[Variable, number[]][]} trail */
  propagate(variable, value, trail) {
    for (const { other, allows } of variable.constraints) {
      if (other.assigned) continue;
      const kept = [];
      for (const candidate of other.domain) {
        if (allows(value, candidate)) kept.push(candidate);
      }
      if (kept.length === 0) return false;
      trail.push([other, other.domain]);
      other.domain = kept;
    }
    return true;
  }

  /** @returns {number} */
  countSolutions() {
    const variable = this.mostConstrained();
    if (variable === null) return 1;
    let count = 0;
    variable.assigned = true;
    for (const value of variable.domain) {
      const trail = [];
      if (this.propagate(variable, value, trail)) count += this.countSolutions();
      while (trail.length > 0) {
        const saved = trail.pop();
        saved[0].domain = saved[1];
      }
    }
    variable.assigned = false;
    return count;
  }
}

/** @type {(n: number) => Problem} */
function queens(n) {
  const problem = new Problem(n, n);
  for (let i = 0; i < n; i++) {
    for (let j = 0; j < i; j++) {
      const apart = i - j;
      problem.constrain(i, j, (a, b) => a !== b && Math.abs(a - b) !== apart);
    }
  }
  return problem;
}

/** @type {(nodes: number, colours: number) => Problem} */
function colouring(nodes, colours) {
  const problem = new Problem(nodes, colours);
  for (let i = 0; i < nodes; i++) {
    for (let j = 0; j < i; j++) {
      if (random(100) < 22) problem.constrain(i, j, (a, b) => a !== b);
    }
  }
  return problem;
}

console.log(queens(12).countSolutions());
console.log(colouring(32, 4).countSolutions());
