-- The twin of list.lox.
local watch = require("watch")

local count, points = math.floor(watch.bytes / 32), {}
for i = 1, count do
  points[i] = { x = i - 1, y = 0 }
  watch.tick(i)
end
for i = 0, 3 * count - 1 do
  local point = points[1 + i % count]
  points[1 + i % count] = { x = point.x, y = point.y + 1 }
  watch.tick(i)
end
assert(points[count].x == count - 1 and points[1].y == 3)
watch.report()
