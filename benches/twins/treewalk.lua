-- Megamorphic calls: a tree-walking interpreter with a dozen kinds of node. A frame is a list of
-- the interpreted function's variables.

-- Gives the constructor of a class with up to three fields and an `evaluate` method.
local function class(fields, evaluate)
  local methods = { evaluate = evaluate }
  methods.__index = methods
  return function(...)
    local node = {}
    for i, field in ipairs(fields) do node[field] = select(i, ...) end
    return setmetatable(node, methods)
  end
end

local functions = {}
local BINARY = { "left", "right" }

local Literal = class({ "value" }, function(self) return self.value end)
local Variable = class({ "slot" }, function(self, frame) return frame[self.slot] end)
local Assign = class({ "slot", "value" }, function(self, frame)
  frame[self.slot] = self.value:evaluate(frame)
end)
local Add = class(BINARY, function(self, frame)
  return self.left:evaluate(frame) + self.right:evaluate(frame)
end)
local Subtract = class(BINARY, function(self, frame)
  return self.left:evaluate(frame) - self.right:evaluate(frame)
end)
local Multiply = class(BINARY, function(self, frame)
  return self.left:evaluate(frame) * self.right:evaluate(frame)
end)
local Remainder = class(BINARY, function(self, frame)
  return self.left:evaluate(frame) % self.right:evaluate(frame)
end)
local Less = class(BINARY, function(self, frame)
  return self.left:evaluate(frame) < self.right:evaluate(frame)
end)
local If = class({ "test", "yes", "no" }, function(self, frame)
  if self.test:evaluate(frame) then return self.yes:evaluate(frame) end
  return self.no:evaluate(frame)
end)
local While = class({ "test", "body" }, function(self, frame)
  while self.test:evaluate(frame) do self.body:evaluate(frame) end
end)
local Block = class({ "steps" }, function(self, frame)
  local steps, result = self.steps, nil
  for i = 1, #steps do result = steps[i]:evaluate(frame) end
  return result
end)
local Call = class({ "name", "argument" }, function(self, frame)
  return functions[self.name]:evaluate({ self.argument:evaluate(frame), 0, 0 })
end)

local n, i, sum = Variable(1), Variable(2), Variable(3)
local one, two = Literal(1), Literal(2)
functions.fib = If(Less(n, two), n, Add(Call("fib", Subtract(n, one)), Call("fib", Subtract(n, two))))
functions.mix = Block({
  While(Less(i, n), Block({
    If(
      Less(Remainder(i, Literal(3)), one),
      Assign(3, Add(sum, Multiply(i, i))),
      Assign(3, Add(Multiply(sum, two), Call("fib", Remainder(i, Literal(5)))))
    ),
    Assign(3, Remainder(sum, Literal(999983))),
    Assign(2, Add(i, one)),
  })),
  sum,
})
print(Call("fib", Literal(25)):evaluate({}))
print(Call("mix", Literal(220000)):evaluate({}))
