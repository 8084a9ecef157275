-- The twin of fibers.lox.
local watch = require("watch")

local function filled(length, item)
  local list = {}
  for i = 1, length do list[i] = item end
  return list
end
local function work(length)
  local state = filled(length, 0)
  while true do state = filled(length, coroutine.yield(state[1])) end
end
local count, fibers = math.min(1000000, math.floor(watch.bytes / 250)), {}
local length = math.floor((watch.bytes / count - 200) / 8)
for i = 1, count do
  fibers[i] = coroutine.wrap(work)
  fibers[i](length)
  watch.tick(i)
end
for i = 0, 4 * count - 1 do
  assert(fibers[1 + i % count](i) == i)
  watch.tick(i)
end
watch.report()
