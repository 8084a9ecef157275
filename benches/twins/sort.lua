-- The library's sort with a comparator: numbers in descending order, then records by two fields.
local seed = 1
local function random(bound)
  seed = seed * 48271 % 2147483647
  return seed % bound
end

local function ranksHigher(a, b)
  if a.score ~= b.score then return a.score > b.score end
  return a.id < b.id
end

local checksum = 0
for _ = 1, 16 do
  local numbers, players = {}, {}
  for i = 1, 20000 do
    numbers[i] = random(1000000)
    players[i] = { id = i - 1, score = random(1000) }
  end
  table.sort(numbers, function(a, b) return a > b end)
  table.sort(players, ranksHigher)
  for i = 1, #players do checksum = (checksum * 31 + players[i].id + numbers[i]) % 999983 end
end
print(checksum)
