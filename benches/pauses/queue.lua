-- The twin of queue.lox.
local watch = require("watch")

local function message(id) return { id = id, body = { id, id, id }, next = false } end
local window = math.floor(watch.bytes / 96)
local head = message(0)
local tail = head
for id = 1, 4 * window - 1 do
  tail.next = message(id)
  tail = tail.next
  if id > window then head = head.next end
  watch.tick(id)
end
assert(tail.id - head.id == window)
watch.report()
