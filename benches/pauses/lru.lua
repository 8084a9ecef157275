-- The twin of lru.lox.
local watch = require("watch")

local function new(key)
  local entry = { key = key, value = {} }
  for i = 1, 16 do entry.value[i] = key end
  entry.older, entry.newer = entry, entry
  return entry
end
local function unlink(entry) entry.older.newer, entry.newer.older = entry.newer, entry.older end
local capacity, entries, count, ring = math.floor(watch.bytes / 256), {}, 0, new(-1)
for request = 0, 5 * capacity - 1 do
  local key = watch.random(3 * capacity)
  local entry = entries[key]
  if entry then unlink(entry) else
    entry, count = new(key), count + 1
    entries[key] = entry
  end
  entry.older, entry.newer = ring.older, ring
  ring.older.newer = entry
  ring.older = entry
  if count > capacity then
    entries[ring.newer.key], count = nil, count - 1
    unlink(ring.newer)
  end
  watch.tick(request)
end
assert(count == capacity and entries[ring.older.key].value[16] == ring.older.key)
watch.report()
