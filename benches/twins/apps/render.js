// A path tracer: spheres and a triangle mesh in a bounding volume hierarchy, with four kinds of material.
const WIDTH = 192;
const HEIGHT = 128;
const SAMPLES = 12;
const BOUNCES = 6;
const NEAR = 0.001;

let seed = 1980;
function random() {
  seed = seed * 48271 % 2147483647;
  return seed / 2147483647;
}

class Vector {
  constructor(x, y, z) { this.x = x; this.y = y; this.z = z; }
  plus(other) { return new Vector(this.x + other.x, this.y + other.y, this.z + other.z); }
  minus(other) { return new Vector(this.x - other.x, this.y - other.y, this.z - other.z); }
  times(other) { return new Vector(this.x * other.x, this.y * other.y, this.z * other.z); }
  scaled(factor) { return new Vector(this.x * factor, this.y * factor, this.z * factor); }
  dot(other) { return this.x * other.x + this.y * other.y + this.z * other.z; }
  cross(other) {
    return new Vector(this.y * other.z - this.z * other.y, this.z * other.x - this.x * other.z, this.x * other.y - this.y * other.x);
  }
  unit() { return this.scaled(1 / Math.sqrt(this.dot(this))); }
  lower(other) { return new Vector(Math.min(this.x, other.x), Math.min(this.y, other.y), Math.min(this.z, other.z)); }
  upper(other) { return new Vector(Math.max(this.x, other.x), Math.max(this.y, other.y), Math.max(this.z, other.z)); }
  reflected(normal) { return this.minus(normal.scaled(2 * this.dot(normal))); }
}

const BLACK = new Vector(0, 0, 0);
const WHITE = new Vector(1, 1, 1);
const SKY = new Vector(0.4, 0.6, 0.9);

function randomDirection() {
  while (true) {
    const point = new Vector(2 * random() - 1, 2 * random() - 1, 2 * random() - 1);
    if (point.dot(point) < 1) return point.unit();
  }
}

class Ray {
  constructor(origin, direction) {
    this.origin = origin;
    this.direction = direction;
    this.inverse = new Vector(1 / direction.x, 1 / direction.y, 1 / direction.z);
  }
  at(distance) { return this.origin.plus(this.direction.scaled(distance)); }
}

class Hit {
  constructor(ray, distance, outward, material) {
    this.distance = distance;
    this.point = ray.at(distance);
    this.isOutside = ray.direction.dot(outward) < 0;
    this.normal = this.isOutside ? outward : outward.scaled(-1);
    this.material = material;
  }
}

class Box {
  constructor(low, high) { this.low = low; this.high = high; }
  union(other) { return new Box(this.low.lower(other.low), this.high.upper(other.high)); }
  isCrossedBy(ray, limit) {
    const a = this.low.minus(ray.origin).times(ray.inverse);
    const b = this.high.minus(ray.origin).times(ray.inverse);
    const entry = a.lower(b);
    const leaving = a.upper(b);
    return Math.max(entry.x, entry.y, entry.z, NEAR) <= Math.min(leaving.x, leaving.y, leaving.z, limit);
  }
}

class Sphere {
  constructor(centre, radius, material) {
    this.centre = centre; this.radius = radius; this.material = material;
    this.box = new Box(centre.minus(WHITE.scaled(radius)), centre.plus(WHITE.scaled(radius)));
  }
  intersect(ray, limit) {
    const offset = this.centre.minus(ray.origin);
    const middle = offset.dot(ray.direction);
    const discriminant = middle * middle - offset.dot(offset) + this.radius * this.radius;
    if (discriminant < 0) return null;
    const half = Math.sqrt(discriminant);
    const distance = middle - half > NEAR ? middle - half : middle + half;
    if (distance <= NEAR || distance >= limit) return null;
    return new Hit(ray, distance, ray.at(distance).minus(this.centre).scaled(1 / this.radius), this.material);
  }
}

class Triangle {
  constructor(a, b, c, material) {
    this.corner = a; this.first = b.minus(a); this.second = c.minus(a); this.material = material;
    this.normal = this.first.cross(this.second).unit();
    this.box = new Box(a.lower(b).lower(c), a.upper(b).upper(c));
  }
  intersect(ray, limit) {
    const across = ray.direction.cross(this.second);
    const determinant = this.first.dot(across);
    if (Math.abs(determinant) < 1e-9) return null;
    const offset = ray.origin.minus(this.corner);
    const u = offset.dot(across) / determinant;
    if (u < 0 || u > 1) return null;
    const upward = offset.cross(this.first);
    const v = ray.direction.dot(upward) / determinant;
    if (v < 0 || u + v > 1) return null;
    const distance = this.second.dot(upward) / determinant;
    return distance > NEAR && distance < limit ? new Hit(ray, distance, this.normal, this.material) : null;
  }
}

class Branch {
  constructor(left, right) { this.left = left; this.right = right; this.box = left.box.union(right.box); }
  intersect(ray, limit) {
    if (!this.box.isCrossedBy(ray, limit)) return null;
    const hit = this.left.intersect(ray, limit);
    return this.right.intersect(ray, hit === null ? limit : hit.distance) ?? hit;
  }
}

function buildTree(shapes) {
  if (shapes.length === 1) return shapes[0];
  const box = shapes.reduce((box, shape) => box.union(shape.box), shapes[0].box);
  const size = box.high.minus(box.low);
  const axis = size.x > size.z ? new Vector(1, 0, 0) : new Vector(0, 0, 1);
  const place = (shape) => shape.box.low.plus(shape.box.high).dot(axis);
  shapes.sort((a, b) => place(a) - place(b));
  const middle = Math.floor(shapes.length / 2);
  return new Branch(buildTree(shapes.slice(0, middle)), buildTree(shapes.slice(middle)));
}

// A material gives the colour at a point, and the direction in which a ray goes on, if it does.
class Material {
  constructor(texture) { this.texture = texture; }
  colourAt(point) { return this.texture(point); }
}
class Matte extends Material {
  scatter(ray, hit) { return hit.normal.plus(randomDirection().scaled(0.999)); }
}
class Lamp extends Material {
  scatter() { return null; }
}
class Metal extends Material {
  constructor(texture, roughness) { super(texture); this.roughness = roughness; }
  scatter(ray, hit) { return ray.direction.reflected(hit.normal).plus(randomDirection().scaled(this.roughness)); }
}
class Glass extends Material {
  constructor(index) { super(plain(WHITE)); this.index = index; }
  scatter(ray, hit) {
    const ratio = hit.isOutside ? 1 / this.index : this.index;
    const cosine = -ray.direction.dot(hit.normal);
    const remainder = 1 - ratio * ratio * (1 - cosine * cosine);
    const grazing = 1 - cosine;
    const reflectance = 0.04 + 0.96 * grazing * grazing * grazing * grazing * grazing;
    if (remainder < 0 || random() < reflectance) return ray.direction.reflected(hit.normal);
    return ray.direction.scaled(ratio).plus(hit.normal.scaled(ratio * cosine - Math.sqrt(remainder)));
  }
}

function plain(colour) { return () => colour; }
function chequered(even, odd) { return (point) => (Math.floor(point.x) + Math.floor(point.z)) % 2 === 0 ? even : odd; }

function randomMaterial() {
  const colour = new Vector(random(), random(), random());
  const roll = random();
  if (roll < 0.5) return new Matte(plain(colour));
  if (roll < 0.75) return new Metal(plain(colour.plus(WHITE).scaled(0.5)), random() / 3);
  return roll < 0.9 ? new Glass(1.5) : new Lamp(plain(colour.scaled(3)));
}

function buildScene() {
  const ground = new Matte(chequered(new Vector(0.8, 0.8, 0.7), new Vector(0.2, 0.3, 0.2)));
  const corners = [];
  for (let x = -10; x < 11; x++) {
    const row = [];
    for (let z = -10; z < 11; z++) row.push(new Vector(x + random() / 2, random() / 3, z + random() / 2));
    corners.push(row);
  }
  const shapes = [];
  for (let i = 0; i < 20; i++) {
    for (let j = 0; j < 20; j++) {
      shapes.push(new Triangle(corners[i][j], corners[i][j + 1], corners[i + 1][j], ground));
      shapes.push(new Triangle(corners[i + 1][j + 1], corners[i + 1][j], corners[i][j + 1], ground));
      if (random() > 0.2) continue;
      const radius = 0.2 + random() / 2;
      shapes.push(new Sphere(corners[i][j].plus(new Vector(0, radius, 0)), radius, randomMaterial()));
    }
  }
  return buildTree(shapes);
}

class Camera {
  constructor(position, target) {
    this.position = position;
    this.forward = target.minus(position).unit();
    this.right = this.forward.cross(new Vector(0, 1, 0)).unit();
    this.down = this.forward.cross(this.right);
  }
  rayThrough(x, y) {
    const sideways = this.right.scaled((x - WIDTH / 2) / WIDTH);
    return new Ray(this.position, this.forward.plus(sideways).plus(this.down.scaled((y - HEIGHT / 2) / WIDTH)).unit());
  }
}

class Renderer {
  constructor(scene, camera) { this.scene = scene; this.camera = camera; this.rays = 0; }
  trace(ray, bounces) {
    if (bounces === 0) return BLACK;
    this.rays++;
    const hit = this.scene.intersect(ray, Infinity);
    if (hit === null) return SKY.plus(WHITE.minus(SKY).scaled(0.5 - ray.direction.y / 2));
    const colour = hit.material.colourAt(hit.point);
    const direction = hit.material.scatter(ray, hit);
    return direction === null ? colour : colour.times(this.trace(new Ray(hit.point, direction.unit()), bounces - 1));
  }
  pixel(x, y) {
    let total = BLACK;
    for (let i = 0; i < SAMPLES; i++) total = total.plus(this.trace(this.camera.rayThrough(x + random(), y + random()), BOUNCES));
    const mean = total.scaled(1 / SAMPLES).lower(WHITE);
    return [mean.x, mean.y, mean.z].map((channel) => Math.floor(255 * Math.sqrt(channel)));
  }
}

function main() {
  const renderer = new Renderer(buildScene(), new Camera(new Vector(7, 3.5, 9), new Vector(0, 0, 1)));
  const lines = ["P3", `${WIDTH} ${HEIGHT}`, "255"];
  for (let y = 0; y < HEIGHT; y++) for (let x = 0; x < WIDTH; x++) lines.push(renderer.pixel(x, y).join(" "));
  const image = lines.join("\n");
  let hash = 0;
  for (let i = 0; i < image.length; i++) hash = (hash * 31 + image.charCodeAt(i)) % 1000000007;
  console.log(`rays ${renderer.rays} bytes ${image.length} hash ${hash}`);
}
main();
