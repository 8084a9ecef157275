-- The twin of graph.lox.
local watch = require("watch")

local count, nodes, total = math.floor(watch.bytes / 112), {}, 0
for i = 1, count do
  local edge = nodes[1 + watch.random(i)] or false
  nodes[i] = { weight = 0, left = edge, right = edge, label = { 0, 0, 0 } }
  watch.tick(i)
end
for change = 0, 3 * count - 1 do
  local node = nodes[1 + watch.random(count)]
  node.weight, node.left = node.weight + 1, node.right
  node.right, node.label = nodes[1 + watch.random(count)], { change, change, change }
  watch.tick(change)
end
for i = 1, count do
  total = total + nodes[i].weight
  watch.tick(i)
end
assert(total == 3 * count)
watch.report()
