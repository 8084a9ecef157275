-- A path tracer: spheres and a triangle mesh in a bounding volume hierarchy, with four kinds of material.
local WIDTH = 192
local HEIGHT = 128
local SAMPLES = 12
local BOUNCES = 6
local NEAR = 0.001
local insert, abs, floor, min, max, sqrt = table.insert, math.abs, math.floor, math.min, math.max, math.sqrt

local function class(parent)
  local cls = {}
  cls.__index = cls
  function cls.new(...)
    local object = setmetatable({}, cls)
    object:init(...)
    return object
  end
  return setmetatable(cls, parent)
end

local seed = 1980
local function random()
  seed = seed * 48271 % 2147483647
  return seed / 2147483647
end

local Vector = {}
Vector.__index = Vector
local function vector(x, y, z) return setmetatable({ x = x, y = y, z = z }, Vector) end
function Vector.__add(a, b) return vector(a.x + b.x, a.y + b.y, a.z + b.z) end
function Vector.__sub(a, b) return vector(a.x - b.x, a.y - b.y, a.z - b.z) end
function Vector.__mul(a, b) return vector(a.x * b.x, a.y * b.y, a.z * b.z) end
function Vector.scaled(a, factor) return vector(a.x * factor, a.y * factor, a.z * factor) end
function Vector.dot(a, b) return a.x * b.x + a.y * b.y + a.z * b.z end
function Vector.cross(a, b) return vector(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x) end
function Vector.unit(a) return a:scaled(1 / sqrt(a:dot(a))) end
function Vector.lower(a, b) return vector(min(a.x, b.x), min(a.y, b.y), min(a.z, b.z)) end
function Vector.upper(a, b) return vector(max(a.x, b.x), max(a.y, b.y), max(a.z, b.z)) end
function Vector.reflected(a, normal) return a - normal:scaled(2 * a:dot(normal)) end

local BLACK = vector(0, 0, 0)
local WHITE = vector(1, 1, 1)
local SKY = vector(0.4, 0.6, 0.9)

local function randomDirection()
  while true do
    local point = vector(2 * random() - 1, 2 * random() - 1, 2 * random() - 1)
    if point:dot(point) < 1 then return point:unit() end
  end
end

local Ray = {}
Ray.__index = Ray
function Ray.new(origin, direction)
  local inverse = vector(1 / direction.x, 1 / direction.y, 1 / direction.z)
  return setmetatable({ origin = origin, direction = direction, inverse = inverse }, Ray)
end
function Ray:at(distance) return self.origin + self.direction:scaled(distance) end

local function newHit(ray, distance, outward, material)
  local isOutside = ray.direction:dot(outward) < 0
  local normal = isOutside and outward or outward:scaled(-1)
  return { distance = distance, point = ray:at(distance), isOutside = isOutside, normal = normal, material = material }
end

local Box = class()
function Box:init(low, high) self.low, self.high = low, high end
function Box:union(other) return Box.new(self.low:lower(other.low), self.high:upper(other.high)) end
function Box:isCrossedBy(ray, limit)
  local a = (self.low - ray.origin) * ray.inverse
  local b = (self.high - ray.origin) * ray.inverse
  local entry, leaving = a:lower(b), a:upper(b)
  return max(entry.x, entry.y, entry.z, NEAR) <= min(leaving.x, leaving.y, leaving.z, limit)
end

local Sphere = class()
function Sphere:init(centre, radius, material)
  self.centre, self.radius, self.material = centre, radius, material
  self.box = Box.new(centre - WHITE:scaled(radius), centre + WHITE:scaled(radius))
end
function Sphere:intersect(ray, limit)
  local offset = self.centre - ray.origin
  local middle = offset:dot(ray.direction)
  local discriminant = middle * middle - offset:dot(offset) + self.radius * self.radius
  if discriminant < 0 then return nil end
  local half = sqrt(discriminant)
  local distance = middle - half > NEAR and middle - half or middle + half
  if distance <= NEAR or distance >= limit then return nil end
  return newHit(ray, distance, (ray:at(distance) - self.centre):scaled(1 / self.radius), self.material)
end

local Triangle = class()
function Triangle:init(a, b, c, material)
  self.corner, self.first, self.second, self.material = a, b - a, c - a, material
  self.normal = self.first:cross(self.second):unit()
  self.box = Box.new(a:lower(b):lower(c), a:upper(b):upper(c))
end
function Triangle:intersect(ray, limit)
  local across = ray.direction:cross(self.second)
  local determinant = self.first:dot(across)
  if abs(determinant) < 1e-9 then return nil end
  local offset = ray.origin - self.corner
  local u = offset:dot(across) / determinant
  if u < 0 or u > 1 then return nil end
  local upward = offset:cross(self.first)
  local v = ray.direction:dot(upward) / determinant
  if v < 0 or u + v > 1 then return nil end
  local distance = self.second:dot(upward) / determinant
  if distance <= NEAR or distance >= limit then return nil end
  return newHit(ray, distance, self.normal, self.material)
end

local Branch = class()
function Branch:init(left, right) self.left, self.right, self.box = left, right, left.box:union(right.box) end
function Branch:intersect(ray, limit)
  if not self.box:isCrossedBy(ray, limit) then return nil end
  local hit = self.left:intersect(ray, limit)
  return self.right:intersect(ray, hit and hit.distance or limit) or hit
end

local function buildTree(shapes)
  if #shapes == 1 then return shapes[1] end
  local box = shapes[1].box
  for _, shape in ipairs(shapes) do box = box:union(shape.box) end
  local size = box.high - box.low
  local axis = size.x > size.z and vector(1, 0, 0) or vector(0, 0, 1)
  local function place(shape) return (shape.box.low + shape.box.high):dot(axis) end
  table.sort(shapes, function(a, b) return place(a) < place(b) end)
  local middle = floor(#shapes / 2)
  local left, right = table.move(shapes, 1, middle, 1, {}), table.move(shapes, middle + 1, #shapes, 1, {})
  return Branch.new(buildTree(left), buildTree(right))
end

local function plain(colour) return function() return colour end end
local function chequered(even, odd)
  return function(point) return (floor(point.x) + floor(point.z)) % 2 == 0 and even or odd end
end

-- A material gives the colour at a point, and the direction in which a ray goes on, if it does.
local Material = class()
function Material:init(texture) self.texture = texture end
function Material:colourAt(point) return self.texture(point) end

local Matte = class(Material)
function Matte:scatter(_, hit) return hit.normal + randomDirection():scaled(0.999) end

local Lamp = class(Material)
function Lamp:scatter() return nil end

local Metal = class(Material)
function Metal:init(texture, roughness) self.texture, self.roughness = texture, roughness end
function Metal:scatter(ray, hit) return ray.direction:reflected(hit.normal) + randomDirection():scaled(self.roughness) end

local Glass = class(Material)
function Glass:init(index) self.texture, self.index = plain(WHITE), index end
function Glass:scatter(ray, hit)
  local ratio = hit.isOutside and 1 / self.index or self.index
  local cosine = -ray.direction:dot(hit.normal)
  local remainder = 1 - ratio * ratio * (1 - cosine * cosine)
  local grazing = 1 - cosine
  local reflectance = 0.04 + 0.96 * grazing * grazing * grazing * grazing * grazing
  if remainder < 0 or random() < reflectance then return ray.direction:reflected(hit.normal) end
  return ray.direction:scaled(ratio) + hit.normal:scaled(ratio * cosine - sqrt(remainder))
end

local function randomMaterial()
  local colour = vector(random(), random(), random())
  local roll = random()
  if roll < 0.5 then return Matte.new(plain(colour)) end
  if roll < 0.75 then return Metal.new(plain((colour + WHITE):scaled(0.5)), random() / 3) end
  return roll < 0.9 and Glass.new(1.5) or Lamp.new(plain(colour:scaled(3)))
end

local function buildScene()
  local ground = Matte.new(chequered(vector(0.8, 0.8, 0.7), vector(0.2, 0.3, 0.2)))
  local corners, shapes = {}, {}
  for x = -10, 10 do
    local row = {}
    for z = -10, 10 do insert(row, vector(x + random() / 2, random() / 3, z + random() / 2)) end
    insert(corners, row)
  end
  for i = 1, 20 do
    for j = 1, 20 do
      insert(shapes, Triangle.new(corners[i][j], corners[i][j + 1], corners[i + 1][j], ground))
      insert(shapes, Triangle.new(corners[i + 1][j + 1], corners[i + 1][j], corners[i][j + 1], ground))
      if random() <= 0.2 then
        local radius = 0.2 + random() / 2
        insert(shapes, Sphere.new(corners[i][j] + vector(0, radius, 0), radius, randomMaterial()))
      end
    end
  end
  return buildTree(shapes)
end

local Camera = class()
function Camera:init(position, target)
  self.position = position
  self.forward = (target - position):unit()
  self.right = self.forward:cross(vector(0, 1, 0)):unit()
  self.down = self.forward:cross(self.right)
end
function Camera:rayThrough(x, y)
  local sideways = self.right:scaled((x - WIDTH / 2) / WIDTH)
  return Ray.new(self.position, (self.forward + sideways + self.down:scaled((y - HEIGHT / 2) / WIDTH)):unit())
end

local Renderer = class()
function Renderer:init(scene, camera) self.scene, self.camera, self.rays = scene, camera, 0 end
function Renderer:trace(ray, bounces)
  if bounces == 0 then return BLACK end
  self.rays = self.rays + 1
  local hit = self.scene:intersect(ray, math.huge)
  if not hit then return SKY + (WHITE - SKY):scaled(0.5 - ray.direction.y / 2) end
  local colour = hit.material:colourAt(hit.point)
  local direction = hit.material:scatter(ray, hit)
  return direction and colour * self:trace(Ray.new(hit.point, direction:unit()), bounces - 1) or colour
end
function Renderer:pixel(x, y)
  local total = BLACK
  for _ = 1, SAMPLES do total = total + self:trace(self.camera:rayThrough(x + random(), y + random()), BOUNCES) end
  local mean = total:scaled(1 / SAMPLES):lower(WHITE)
  return { floor(255 * sqrt(mean.x)), floor(255 * sqrt(mean.y)), floor(255 * sqrt(mean.z)) }
end

local function main()
  local renderer = Renderer.new(buildScene(), Camera.new(vector(7, 3.5, 9), vector(0, 0, 1)))
  local lines = { "P3", WIDTH .. " " .. HEIGHT, "255" }
  for y = 0, HEIGHT - 1 do
    for x = 0, WIDTH - 1 do insert(lines, table.concat(renderer:pixel(x, y), " ")) end
  end
  local image, hash = table.concat(lines, "\n"), 0
  for i = 1, #image do hash = (hash * 31 + image:byte(i)) % 1000000007 end
  print(("rays %d bytes %d hash %d"):format(renderer.rays, #image, hash))
end
main()
