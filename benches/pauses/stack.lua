-- The twin of stack.lox.
local watch = require("watch")

local function churn()
  local ring = {}
  for i = 0, math.floor(3 * watch.bytes / 64) - 1 do
    ring[1 + i % 100000] = { i, i, i }
    watch.tick(i)
  end
end
local function dive(depth, length)
  local held = {}
  for i = 1, length do held[i] = depth end
  watch.tick(depth * 50)
  if depth == 0 then churn() else dive(depth - 1, length) end
  assert(held[1] == depth)
end
-- LuaJIT's stack holds no more.
dive(4000, math.floor(watch.bytes / 4000 / 8))
watch.report()
