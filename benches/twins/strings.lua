-- String building: templates, joining, appending in a loop, slicing and replacing.
-- Appending is quadratic in Lua, so the pieces go through a table.
local byte, gsub, sub, upper = string.byte, string.gsub, string.sub, string.upper
local concat = table.concat
local NAMES = { "anvil", "barrel", "candle", "drum", "engine", "funnel", "gasket" }

local function makeTable(first, count)
  local rows = {}
  for id = first, first + count - 1 do
    local name = NAMES[id % 7 + 1]
    local code = upper(sub(name, 1, 3)) .. "-" .. id % 1000
    rows[id - first + 1] = "<tr><td>" .. id .. "</td><td>" .. name .. "</td><td>" .. code .. "</td></tr>"
  end
  return concat(rows)
end

local function makeCsv(first, count)
  local pieces, length = {}, 0
  for id = first, first + count - 1 do
    pieces[length + 1] = NAMES[id % 7 + 1]
    pieces[length + 2] = id % 8 == 0 and ";" or ","
    length = length + 2
  end
  return concat(pieces)
end

local function digest(checksum, text)
  for i = 1, #text, 61 do checksum = (checksum * 31 + byte(text, i)) % 999983 end
  return checksum + #text
end

local checksum = 0
for page = 0, 699 do
  checksum = digest(checksum, (gsub(makeTable(page * 500, 500), "<td>", "<td class=cell>")))
  checksum = digest(checksum, makeCsv(page, 2000))
end
print(checksum)
