// A cellular automaton: Conway's Life on a grid whose edges wrap round.
"use strict";
let seed = 1;
/** @type {(bound: number) => number} */
function random(bound) {
  seed = seed * 48271 % 2147483647;
  return seed % bound;
}

class World {
  /** @param {number} width @param {number} height */
  constructor(width, height) {
    this.width = width;
    this.height = height;
    this.cells = [];
    for (let y = 0; y < height; y++) {
      const row = [];
      for (let x = 0; x < width; x++) row.push(random(3) === 0);
      this.cells.push(row);
    }
  }

  /** @param {number} x @param {number} y */
  isAlive(x, y) { return this.cells[(y + this.height) % this.height][(x + this.width) % this.width]; }

  /** @param {number} x @param {number} y */
  neighbours(x, y) {
    let count = 0;
    for (let dy = -1; dy <= 1; dy++) {
      for (let dx = -1; dx <= 1; dx++) {
        if ((dx !== 0 || dy !== 0) && this.isAlive(x + dx, y + dy)) count++;
      }
    }
    return count;
  }

  /** @returns {number} */
  step() {
    const next = [];
    let population = 0;
    for (let y = 0; y < this.height; y++) {
      const row = [];
      for (let x = 0; x < this.width; x++) {
        const count = this.neighbours(x, y);
        const lives = count === 3 || (count === 2 && this.isAlive(x, y));
        if (lives) population++;
        row.push(lives);
      }
      next.push(row);
    }
    this.cells = next;
    return population;
  }
}

const world = new World(120, 80);
let total = 0;
for (let generation = 0; generation < 150; generation++) total += world.step();
console.log(total);
