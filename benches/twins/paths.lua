-- Graph search: Dijkstra's algorithm with a binary heap, and breadth-first search, on a road map.
local seed = 1
local function random(bound)
  seed = seed * 48271 % 2147483647
  return seed % bound
end

local floor = math.floor

local Heap = {}
Heap.__index = Heap
function Heap.new() return setmetatable({ items = {}, size = 0 }, Heap) end
function Heap:isEmpty() return self.size == 0 end

function Heap:push(entry)
  local items = self.items
  self.size = self.size + 1
  local at = self.size
  while at > 1 do
    local parent = floor(at / 2)
    if items[parent].distance <= entry.distance then break end
    items[at] = items[parent]
    at = parent
  end
  items[at] = entry
end

function Heap:pop()
  local items, size = self.items, self.size - 1
  local top, last = items[1], items[size + 1]
  items[size + 1] = nil
  self.size = size
  if size == 0 then return top end
  local at = 1
  while 2 * at <= size do
    local child = 2 * at
    if child < size and items[child + 1].distance < items[child].distance then child = child + 1 end
    if last.distance <= items[child].distance then break end
    items[at] = items[child]
    at = child
  end
  items[at] = last
  return top
end

local function connect(graph, a, b, cost)
  table.insert(graph[a], { to = b, cost = cost })
  table.insert(graph[b], { to = a, cost = cost })
end

local function makeRoads(side)
  local graph = {}
  for node = 1, side * side do graph[node] = {} end
  for y = 1, side do
    for x = 1, side do
      local node = (y - 1) * side + x
      if x > 1 then connect(graph, node, node - 1, 1 + random(20)) end
      if y > 1 then connect(graph, node, node - side, 1 + random(20)) end
    end
  end
  for _ = 1, side do connect(graph, random(side * side) + 1, random(side * side) + 1, 100) end
  return graph
end

local function totalDistance(graph, start)
  local best, heap, total = {}, Heap.new(), 0
  for node = 1, #graph do best[node] = math.huge end
  best[start] = 0
  heap:push({ node = start, distance = 0 })
  while not heap:isEmpty() do
    local entry = heap:pop()
    if entry.distance <= best[entry.node] then
      total = total + entry.distance
      local edges = graph[entry.node]
      for i = 1, #edges do
        local edge = edges[i]
        local distance = entry.distance + edge.cost
        if distance < best[edge.to] then
          best[edge.to] = distance
          heap:push({ node = edge.to, distance = distance })
        end
      end
    end
  end
  return total
end

local function totalHops(graph, start)
  local hops, queue, head, tail, total = {}, { start }, 1, 1, 0
  for node = 1, #graph do hops[node] = -1 end
  hops[start] = 0
  while head <= tail do
    local node = queue[head]
    head = head + 1
    total = total + hops[node]
    local edges = graph[node]
    for i = 1, #edges do
      local to = edges[i].to
      if hops[to] < 0 then
        hops[to] = hops[node] + 1
        tail = tail + 1
        queue[tail] = to
      end
    end
  end
  return total
end

local graph, distance, hops = makeRoads(150), 0, 0
for _ = 1, 24 do
  local start = random(#graph) + 1
  distance = distance + totalDistance(graph, start)
  hops = hops + totalHops(graph, start)
end
print(distance)
print(hops)
