-- Dynamic programming: the edit distance between strings, and the knapsack problem.
local seed = 1
local function random(bound)
  seed = seed * 48271 % 2147483647
  return seed % bound
end

local byte, min = string.byte, math.min

local function makeStrand(length)
  local letters, bases = { "A", "C", "G", "T" }, {}
  for i = 1, length do bases[i] = letters[random(4) + 1] end
  return table.concat(bases)
end

local function editDistance(a, b)
  local previous = {}
  for j = 0, #b do previous[j] = j end
  for i = 1, #a do
    local current = { [0] = i }
    for j = 1, #b do
      local change = byte(a, i) == byte(b, j) and 0 or 1
      current[j] = min(previous[j - 1] + change, previous[j] + 1, current[j - 1] + 1)
    end
    previous = current
  end
  return previous[#b]
end

local function knapsack(count, capacity)
  local best = {}
  for room = 0, capacity do best[room] = 0 end
  for _ = 1, count do
    local weight = 1 + random(100)
    local value = 1 + random(1000)
    for room = capacity, weight, -1 do
      local with = best[room - weight] + value
      if with > best[room] then best[room] = with end
    end
  end
  return best[capacity]
end

local edits, value = 0, 0
for _ = 1, 20 do
  edits = edits + editDistance(makeStrand(500), makeStrand(500))
  value = value + knapsack(200, 4000)
end
print(edits)
print(value)
