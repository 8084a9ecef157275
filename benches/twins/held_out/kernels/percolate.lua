-- Union-find: open the sites of a grid at random, until a path joins its top to its bottom.
local seed = 1
local function random(bound)
  seed = seed * 48271 % 2147483647
  return seed % bound
end

local DisjointSets = {}
DisjointSets.__index = DisjointSets
function DisjointSets.new(n)
  local parents, sizes = {}, {}
  for i = 1, n do parents[i], sizes[i] = i, 1 end
  return setmetatable({ parents = parents, sizes = sizes }, DisjointSets)
end
function DisjointSets:find(item)
  local parents = self.parents
  while parents[item] ~= item do
    parents[item] = parents[parents[item]]
    item = parents[item]
  end
  return item
end
function DisjointSets:union(a, b)
  a, b = self:find(a), self:find(b)
  if a == b then return end
  if self.sizes[a] < self.sizes[b] then a, b = b, a end
  self.parents[b] = a
  self.sizes[a] = self.sizes[a] + self.sizes[b]
end

local function sitesNeeded(width)
  local count = width * width
  local top, bottom = count + 1, count + 2
  local sets, isOpen, opened = DisjointSets.new(count + 2), {}, 0
  for site = 1, count do isOpen[site] = false end
  while sets:find(top) ~= sets:find(bottom) do
    local site = random(count) + 1
    if not isOpen[site] then
      isOpen[site] = true
      opened = opened + 1
      if site <= width then sets:union(site, top)
      elseif isOpen[site - width] then sets:union(site, site - width) end
      if site > count - width then sets:union(site, bottom)
      elseif isOpen[site + width] then sets:union(site, site + width) end
      if site % width ~= 1 and isOpen[site - 1] then sets:union(site, site - 1) end
      if site % width ~= 0 and isOpen[site + 1] then sets:union(site, site + 1) end
    end
  end
  return opened
end

local total = 0
for _ = 1, 200 do total = total + sitesNeeded(150) end
print(total)
