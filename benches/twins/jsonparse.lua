-- Scanning text: a recursive-descent parser for JSON without escapes, written in the language.
local byte, char, sub, tonumber = string.byte, string.char, string.sub, tonumber
local SPACE, NEWLINE, QUOTE, COMMA, COLON, DOT, MINUS, ZERO, NINE = byte(' \n",:.-09', 1, -1)
local OPEN_BRACE, CLOSE_BRACE, OPEN_BRACKET, CLOSE_BRACKET, T, F, N = byte("{}[]tfn", 1, -1)
local NULL = {}

local Parser = {}
Parser.__index = Parser

local function parser(text) return setmetatable({ text = text .. "\0", position = 1 }, Parser) end

function Parser:peek()
  local c = byte(self.text, self.position)
  while c == SPACE or c == NEWLINE do
    self.position = self.position + 1
    c = byte(self.text, self.position)
  end
  return c
end

function Parser:take(expected)
  if self:peek() ~= expected then return false end
  self.position = self.position + 1
  return true
end

function Parser:expect(expected)
  if not self:take(expected) then error("Expected " .. char(expected) .. " at " .. self.position) end
end

function Parser:value()
  local c = self:peek()
  if c == QUOTE then return self:string() end
  if c == OPEN_BRACE then return self:object() end
  if c == OPEN_BRACKET then return self:array() end
  if c == T then return self:word("true", true) end
  if c == F then return self:word("false", false) end
  if c == N then return self:word("null", NULL) end
  return self:number()
end

function Parser:word(spelling, value)
  local start = self.position
  self.position = start + #spelling
  if sub(self.text, start, self.position - 1) ~= spelling then error("Bad word at " .. start) end
  return value
end

function Parser:number()
  local text, start = self.text, self.position
  local stop, c = start, byte(text, start)
  while (c >= ZERO and c <= NINE) or c == DOT or c == MINUS do
    stop = stop + 1
    c = byte(text, stop)
  end
  self.position = stop
  return tonumber(sub(text, start, stop - 1)) or error("Bad number at " .. start)
end

function Parser:string()
  self:expect(QUOTE)
  local text, start = self.text, self.position
  local stop = start
  while byte(text, stop) ~= QUOTE do stop = stop + 1 end
  self.position = stop + 1
  return sub(text, start, stop - 1)
end

function Parser:array()
  self:expect(OPEN_BRACKET)
  local items, count = {}, 0
  if self:take(CLOSE_BRACKET) then return items end
  repeat
    count = count + 1
    items[count] = self:value()
  until not self:take(COMMA)
  self:expect(CLOSE_BRACKET)
  return items
end

function Parser:object()
  self:expect(OPEN_BRACE)
  local members = {}
  if self:take(CLOSE_BRACE) then return members end
  repeat
    local key = self:string()
    self:expect(COLON)
    members[key] = self:value()
  until not self:take(COMMA)
  self:expect(CLOSE_BRACE)
  return members
end

local function makeDocument(count)
  local form = '{"id": %d, "customer": "customer number %d", "paid": %s, '
    .. '"note": null, "tags": [], "place": {"x": -%d.25, "y": %d.75}, "amounts": [%d, %d, %d]}'
  local orders = {}
  for id = 0, count - 1 do
    local paid = id % 3 == 0 and "false" or "true"
    orders[id + 1] = form:format(id, id * 37 % 101, paid, id % 90, id % 180, id % 7, id % 110, id % 1300)
  end
  return "[" .. table.concat(orders, ",\n  ") .. "]"
end

local document, total = makeDocument(1000), 0
for _ = 1, 40 do
  for _, order in ipairs(parser(document):value()) do
    total = total + #order.customer + order.place.y - order.place.x
    if order.paid then
      for _, amount in ipairs(order.amounts) do total = total + amount end
    end
  end
end
print(string.format("%d", total))
