-- Running an automaton: Aho and Corasick's search for many keywords at once.
local seed = 1
local function random(bound)
  seed = seed * 48271 % 2147483647
  return seed % bound
end

local function randomText(length)
  local letters = {}
  for i = 1, length do
    local place = 1 + random(1 + random(10))
    letters[i] = ("etaoinshrd"):sub(place, place)
  end
  return table.concat(letters)
end

local function newState() return { edges = {}, fallback = false, matches = 0 } end

local function follow(root, state, letter)
  while state do
    local next = state.edges[letter]
    if next then return next end
    state = state.fallback
  end
  return root
end

local function build(keywords)
  local root = newState()
  for _, keyword in ipairs(keywords) do
    local state = root
    for i = 1, #keyword do
      local letter = keyword:byte(i)
      if not state.edges[letter] then state.edges[letter] = newState() end
      state = state.edges[letter]
    end
    state.matches = state.matches + 1
  end
  local queue = { root }
  for _, state in ipairs(queue) do
    for letter, next in pairs(state.edges) do
      next.fallback = follow(root, state.fallback, letter)
      next.matches = next.matches + next.fallback.matches
      queue[#queue + 1] = next
    end
  end
  return root
end

local function countMatches(root, text)
  local count, state = 0, root
  for i = 1, #text do
    state = follow(root, state, text:byte(i))
    count = count + state.matches
  end
  return count
end

local text, total = randomText(200000), 0
for _ = 1, 30 do
  local keywords = {}
  for i = 1, 500 do keywords[i] = randomText(4 + random(6)) end
  total = total + countMatches(build(keywords), text)
end
print(total)
