-- Geometry on a stack: peel a cloud of points like an onion, one convex hull after another.
local seed = 1
local function random(bound)
  seed = seed * 48271 % 2147483647
  return seed % bound
end

local function turn(a, b, c) return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x) end

-- The lower half of the hull if side is 1, and the upper half if it is -1.
local function chain(points, side)
  local stack, size = {}, 0
  for _, point in ipairs(points) do
    while size >= 2 and side * turn(stack[size - 1], stack[size], point) <= 0 do
      stack[size] = nil
      size = size - 1
    end
    size = size + 1
    stack[size] = point
  end
  return stack
end

local function countLayers(points)
  local layers = 0
  while #points > 0 do
    for _, point in ipairs(chain(points, 1)) do point.isPeeled = true end
    for _, point in ipairs(chain(points, -1)) do point.isPeeled = true end
    local inner = {}
    for _, point in ipairs(points) do
      if not point.isPeeled then inner[#inner + 1] = point end
    end
    points, layers = inner, layers + 1
  end
  return layers
end

local total = 0
for _ = 1, 24 do
  local points = {}
  for i = 0, 3999 do points[i + 1] = { x = i * 5 + random(5), y = random(20000), isPeeled = false } end
  total = total + countLayers(points)
end
print(total)
