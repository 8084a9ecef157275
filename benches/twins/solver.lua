-- A constraint solver: backtracking with forward checking, on queens and on colouring a graph.
local seed = 1
local function random(bound)
  seed = seed * 48271 % 2147483647
  return seed % bound
end

local Problem = {}
Problem.__index = Problem
function Problem.new(count, size)
  local variables = {}
  for i = 1, count do
    local domain = {}
    for value = 1, size do domain[value] = value end
    variables[i] = { domain = domain, constraints = {}, assigned = false }
  end
  return setmetatable({ variables = variables }, Problem)
end

function Problem:constrain(i, j, allows)
  table.insert(self.variables[i].constraints, { other = self.variables[j], allows = allows })
  table.insert(self.variables[j].constraints, { other = self.variables[i], allows = allows })
end

function Problem:mostConstrained()
  local best
  for _, variable in ipairs(self.variables) do
    if not variable.assigned and (not best or #variable.domain < #best.domain) then best = variable end
  end
  return best
end

function Problem:propagate(variable, value, trail)
  for _, constraint in ipairs(variable.constraints) do
    local other = constraint.other
    if not other.assigned then
      local domain, kept = other.domain, {}
      for i = 1, #domain do
        if constraint.allows(value, domain[i]) then kept[#kept + 1] = domain[i] end
      end
      if #kept == 0 then return false end
      trail[#trail + 1] = { other, domain }
      other.domain = kept
    end
  end
  return true
end

function Problem:countSolutions()
  local variable = self:mostConstrained()
  if not variable then return 1 end
  local count = 0
  variable.assigned = true
  for _, value in ipairs(variable.domain) do
    local trail = {}
    if self:propagate(variable, value, trail) then count = count + self:countSolutions() end
    for i = #trail, 1, -1 do trail[i][1].domain = trail[i][2] end
  end
  variable.assigned = false
  return count
end

local function queens(n)
  local problem, abs = Problem.new(n, n), math.abs
  for i = 1, n do
    for j = 1, i - 1 do
      local apart = i - j
      problem:constrain(i, j, function(a, b) return a ~= b and abs(a - b) ~= apart end)
    end
  end
  return problem
end

local function colouring(nodes, colours)
  local problem = Problem.new(nodes, colours)
  for i = 1, nodes do
    for j = 1, i - 1 do
      if random(100) < 22 then problem:constrain(i, j, function(a, b) return a ~= b end) end
    end
  end
  return problem
end

print(queens(12):countSolutions())
print(colouring(32, 4):countSolutions())
