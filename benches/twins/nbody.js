// Float fields: a star and four planets pull on one another. Prints the energy before and after.
"use strict";
class Body {
  /** @param {number} mass @param {number} distance @param {number} speed @param {number} tilt */
  constructor(mass, distance, speed, tilt) {
    this.mass = mass;
    this.x = distance;
    this.y = 0;
    this.z = 0;
    this.vx = 0;
    this.vy = speed;
    this.vz = speed * tilt;
  }
}

/** @type {(bodies: Body[], dt: number) => void} */
function advance(bodies, dt) {
  const count = bodies.length;
  for (let i = 0; i < count; i++) {
    const a = bodies[i];
    for (let j = i + 1; j < count; j++) {
      const b = bodies[j];
      const dx = a.x - b.x, dy = a.y - b.y, dz = a.z - b.z;
      const squared = dx * dx + dy * dy + dz * dz;
      const pull = dt / (squared * Math.sqrt(squared));
      const onA = b.mass * pull, onB = a.mass * pull;
      a.vx -= dx * onA;
      a.vy -= dy * onA;
      a.vz -= dz * onA;
      b.vx += dx * onB;
      b.vy += dy * onB;
      b.vz += dz * onB;
    }
  }
  for (const body of bodies) {
    body.x += dt * body.vx;
    body.y += dt * body.vy;
    body.z += dt * body.vz;
  }
}

/** @type {(bodies: Body[]) => number} */
function energy(bodies) {
  let total = 0;
  for (const [i, a] of bodies.entries()) {
    total += 0.5 * a.mass * (a.vx * a.vx + a.vy * a.vy + a.vz * a.vz);
    for (const b of bodies.slice(i + 1)) {
      const dx = a.x - b.x, dy = a.y - b.y, dz = a.z - b.z;
      total -= a.mass * b.mass / Math.sqrt(dx * dx + dy * dy + dz * dz);
    }
  }
  return total;
}

const bodies = [
  new Body(40, 0, 0, 0),
  new Body(0.04, 5.2, 2.77, 0.02),
  new Body(0.011, -9.5, -2.05, 0.04),
  new Body(0.0017, 19.2, 1.44, -0.01),
  new Body(0.002, -30.1, -1.15, 0.03),
];
console.log(energy(bodies).toFixed(9));
for (let step = 0; step < 300_000; step++) advance(bodies, 0.01);
console.log(energy(bodies).toFixed(9));
