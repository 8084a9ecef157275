-- A bytecode interpreter: a stack machine that adds up the lengths of Collatz sequences.
local PUSH, LOAD, STORE, ADD, MULTIPLY, DIVIDE, MODULO, LESS = 0, 1, 2, 3, 4, 5, 6, 7
local JUMP, JUMP_IF_ZERO, HALT = 8, 9, 10
local floor = math.floor

local function assemble(source)
  local labels, code = {}, {}
  for _, word in ipairs(source) do
    if type(word) == "string" and word:sub(-1) == ":" then
      labels[word:sub(1, -2)] = #code + 1
    else
      code[#code + 1] = word
    end
  end
  for i, word in ipairs(code) do code[i] = labels[word] or word end
  return code
end

local Machine = {}
Machine.__index = Machine
function Machine.new(code)
  return setmetatable({ code = code, stack = {}, variables = { [0] = 0, 0, 0, 0 } }, Machine)
end

function Machine:run()
  local code, stack, pc, top = self.code, self.stack, 1, 0
  while true do
    local op = code[pc]
    pc = pc + 1
    if op == PUSH then
      top = top + 1
      stack[top] = code[pc]
      pc = pc + 1
    elseif op == LOAD then
      top = top + 1
      stack[top] = self.variables[code[pc]]
      pc = pc + 1
    elseif op == STORE then
      self.variables[code[pc]] = stack[top]
      top = top - 1
      pc = pc + 1
    elseif op == JUMP then
      pc = code[pc]
    elseif op == JUMP_IF_ZERO then
      pc = stack[top] == 0 and code[pc] or pc + 1
      top = top - 1
    elseif op == HALT then
      return stack[top]
    else
      local left, right = stack[top - 1], stack[top]
      top = top - 1
      if op == ADD then stack[top] = left + right
      elseif op == MULTIPLY then stack[top] = left * right
      elseif op == DIVIDE then stack[top] = floor(left / right)
      elseif op == MODULO then stack[top] = left % right
      elseif op == LESS then stack[top] = left < right and 1 or 0
      else error("Unknown operation " .. op) end
    end
  end
end

local collatz = {
  "next:", LOAD, 0, PUSH, 20000, LESS, JUMP_IF_ZERO, "end",
  LOAD, 0, PUSH, 1, ADD, STORE, 0, LOAD, 0, STORE, 1,
  "step:", PUSH, 1, LOAD, 1, LESS, JUMP_IF_ZERO, "next",
  LOAD, 2, PUSH, 1, ADD, STORE, 2,
  LOAD, 1, PUSH, 2, MODULO, JUMP_IF_ZERO, "even",
  LOAD, 1, PUSH, 3, MULTIPLY, PUSH, 1, ADD, STORE, 1, JUMP, "step",
  "even:", LOAD, 1, PUSH, 2, DIVIDE, STORE, 1, JUMP, "step",
  "end:", LOAD, 2, HALT,
}
print(Machine.new(assemble(collatz)):run())
