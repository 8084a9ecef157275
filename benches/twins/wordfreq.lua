-- A map with string keys: split generated lines into words, count them, and rank the counts.
local concat, gmatch, lower = table.concat, string.gmatch, string.lower
local seed = 1
local function random(bound)
  seed = seed * 48271 % 2147483647
  return seed % bound
end

local function makeLines(count)
  local syllables = { "ka", "lo", "Mi", "ren", "tu", "sha", "Vor", "ne", "pli", "do", "gar", "e" }
  local vocabulary, lines = {}, {}
  for i = 1, 20000 do
    local word = ""
    for _ = 1, 2 + random(3) do word = word .. syllables[random(12) + 1] end
    vocabulary[i] = word
  end
  for i = 1, count do
    local words = {}
    for j = 1, 12 do words[j] = vocabulary[random(1 + random(20000)) + 1] end
    lines[i] = concat(words, " ")
  end
  return lines
end

local lines, counts = makeLines(10000), {}
for _ = 1, 15 do
  for i = 1, #lines do
    for word in gmatch(lower(lines[i]), "[^ ]+") do counts[word] = (counts[word] or 0) + 1 end
  end
end
local words = {}
for word in pairs(counts) do words[#words + 1] = word end
table.sort(words, function(a, b)
  if counts[a] == counts[b] then return a < b end
  return counts[a] > counts[b]
end)
print(#words)
for i = 1, 5 do print(words[i] .. " " .. counts[words[i]]) end
