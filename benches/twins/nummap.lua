-- A map with scattered number keys: insertions, updates, hits, misses, removals and iteration.
local seed = 1
local function randomKey()
  seed = seed * 48271 % 2147483647
  return seed % 100000 * 7919
end

local checksum = 0
for _ = 1, 12 do
  local totals = {}
  for i = 0, 99999 do
    local key = randomKey()
    totals[key] = (totals[key] or 0) + i
  end
  for _ = 1, 100000 do
    local total = totals[randomKey()]
    if total then checksum = checksum + total end
  end
  for _ = 1, 30000 do totals[randomKey()] = nil end
  for key, total in pairs(totals) do checksum = checksum + key % 1000 + total end
  checksum = checksum % 999983
end
print(checksum)
