-- Compressing text: LZW with a dictionary of short strings, there and back.
local seed = 1
local function random(bound)
  seed = seed * 48271 % 2147483647
  return seed % bound
end

local char, sub = string.char, string.sub

local function makeText(count)
  local vocabulary, words = {}, {}
  for word in ("the of and a to in is heap copy scan free root space object pointer moves"):gmatch("%S+") do
    vocabulary[#vocabulary + 1] = word
  end
  for i = 1, count do words[i] = vocabulary[random(1 + random(16)) + 1] end
  return table.concat(words, " ")
end

local function compress(text)
  local codes, size, output, phrase = {}, 128, {}, ""
  for code = 0, 127 do codes[char(code)] = code end
  for i = 1, #text do
    local character = sub(text, i, i)
    local longer = phrase .. character
    if codes[longer] then
      phrase = longer
    else
      output[#output + 1] = codes[phrase]
      if size < 4096 then codes[longer], size = size, size + 1 end
      phrase = character
    end
  end
  output[#output + 1] = codes[phrase]
  return output
end

local function expand(input)
  local phrases, size, parts, previous = {}, 128, {}, nil
  for code = 0, 127 do phrases[code] = char(code) end
  for i, code in ipairs(input) do
    local phrase = phrases[code] or previous .. sub(previous, 1, 1)
    if previous and size < 4096 then phrases[size], size = previous .. sub(phrase, 1, 1), size + 1 end
    parts[i] = phrase
    previous = phrase
  end
  return table.concat(parts)
end

local characters, codes = 0, 0
for _ = 1, 90 do
  local text = makeText(20000)
  local packed = compress(text)
  assert(expand(packed) == text)
  characters, codes = characters + #text, codes + #packed
end
print(characters .. " " .. codes)
