-- Indexing small lists: in every ordering of nine pancakes, flip as many as the top one says,
-- until the smallest is on top. Prints the total of flips and the most that one ordering took.
local function countFlips(order, stack, n)
  for i = 1, n do stack[i] = order[i] end
  local flips, high = 0, stack[1]
  while high ~= 1 do
    local low = 1
    while low < high do
      stack[low], stack[high] = stack[high], stack[low]
      low, high = low + 1, high - 1
    end
    flips = flips + 1
    high = stack[1]
  end
  return flips
end

local function nextOrder(order, turns, n)
  for last = 2, n do
    local first = order[1]
    for i = 1, last - 1 do order[i] = order[i + 1] end
    order[last] = first
    if turns[last] < last then
      turns[last] = turns[last] + 1
      return true
    end
    turns[last] = 1
  end
  return false
end

local n = 9
local order, stack, turns = {}, {}, {}
for i = 1, n do order[i], stack[i], turns[i] = i, 1, 1 end
local total, most = 0, 0
for _ = 1, 3 do
  repeat
    local flips = countFlips(order, stack, n)
    total = total + flips
    if flips > most then most = flips end
  until not nextOrder(order, turns, n)
end
print(total .. " " .. most)
