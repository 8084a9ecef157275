-- The twin of map.lox.
local watch = require("watch")

local count, map = math.floor(watch.bytes / 136), {}
for i = 0, count - 1 do
  map["key " .. i] = "the first value of number " .. i
  watch.tick(i)
end
for i = 0, 3 * count - 1 do
  map["key " .. watch.random(count)] = "a value that came later, " .. i
  watch.tick(i)
end
assert(map["key 0"] and not map["key " .. count])
watch.report()
