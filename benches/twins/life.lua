-- A cellular automaton: Conway's Life on a grid whose edges wrap round.
local seed = 1
local function random(bound)
  seed = seed * 48271 % 2147483647
  return seed % bound
end

local World = {}
World.__index = World
function World.new(width, height)
  local cells = {}
  for y = 1, height do
    local row = {}
    for x = 1, width do row[x] = random(3) == 0 end
    cells[y] = row
  end
  return setmetatable({ width = width, height = height, cells = cells }, World)
end

function World:isAlive(x, y) return self.cells[(y - 1) % self.height + 1][(x - 1) % self.width + 1] end

function World:neighbours(x, y)
  local count = 0
  for dy = -1, 1 do
    for dx = -1, 1 do
      if (dx ~= 0 or dy ~= 0) and self:isAlive(x + dx, y + dy) then count = count + 1 end
    end
  end
  return count
end

function World:step()
  local cells, population = {}, 0
  for y = 1, self.height do
    local row = {}
    for x = 1, self.width do
      local count = self:neighbours(x, y)
      local lives = count == 3 or (count == 2 and self:isAlive(x, y))
      if lives then population = population + 1 end
      row[x] = lives
    end
    cells[y] = row
  end
  self.cells = cells
  return population
end

local world, total = World.new(120, 80), 0
for _ = 1, 150 do total = total + world:step() end
print(total)
