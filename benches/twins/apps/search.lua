-- A full-text search engine: an inverted index with stemming, phrases, prefixes and BM25 ranking.
local DOCUMENTS = 2500
local QUERIES = 3000
local insert, concat, min, max, huge = table.insert, table.concat, math.min, math.max, math.huge

local function class(parent)
  local cls = {}
  cls.__index = cls
  function cls.new(...)
    local object = setmetatable({}, cls)
    object:init(...)
    return object
  end
  return setmetatable(cls, parent)
end

local Random = class()
function Random:init(seed) self.state = seed end
function Random:below(n)
  self.state = self.state * 48271 % 2147483647
  return self.state % n
end
function Random:pick(items) return items[self:below(#items) + 1] end

local function filter(items, test)
  local kept = {}
  for _, item in ipairs(items) do
    if test(item) then kept[#kept + 1] = item end
  end
  return kept
end

local function contains(items, wanted)
  for _, item in ipairs(items) do
    if item == wanted then return true end
  end
  return false
end

local function split(text)
  local words = {}
  for word in text:gmatch("[^ ]+") do words[#words + 1] = word end
  return words
end

local STOP_WORDS = { "the", "of", "and", "to", "in", "is", "with", "for" }
local IS_STOP_WORD = {}
for _, word in ipairs(STOP_WORDS) do IS_STOP_WORD[word] = true end

local SUFFIXES = { { "ations", "ate" }, { "ation", "ate" }, { "ies", "y" }, { "ness", "" }, { "ing", "" }, { "ed", "" }, { "s", "" } }

local function stem(word)
  for _, rule in ipairs(SUFFIXES) do
    local suffix = rule[1]
    if #word > #suffix + 2 and word:sub(-#suffix) == suffix then return word:sub(1, -#suffix - 1) .. rule[2] end
  end
  return word
end

local function analyse(text)
  local terms = {}
  for word in text:lower():gmatch("[a-z]+") do
    if not IS_STOP_WORD[word] then terms[#terms + 1] = stem(word) end
  end
  return terms
end

local TrieNode = class()
function TrieNode:init() self.children = {} end
function TrieNode:insert(term)
  local node = self
  for i = 1, #term do
    local letter = term:byte(i)
    if not node.children[letter] then node.children[letter] = TrieNode.new() end
    node = node.children[letter]
  end
  node.term = term
end
function TrieNode:collect(terms)
  if self.term then insert(terms, self.term) end
  for _, child in pairs(self.children) do child:collect(terms) end
end
function TrieNode:complete(prefix)
  local node, terms = self, {}
  for i = 1, #prefix do
    node = node.children[prefix:byte(i)]
    if not node then return terms end
  end
  node:collect(terms)
  table.sort(terms)
  return terms
end

local function isLive(posting) return not posting.document.isDeleted end

local Index = class()
function Index:init()
  self.documents, self.postings, self.dictionary = {}, {}, TrieNode.new()
  self.totalLength, self.termCount = 0, 0
end
function Index:add(text)
  local terms = analyse(text)
  local document = { id = #self.documents, text = text, length = #terms, isDeleted = false }
  insert(self.documents, document)
  self.totalLength = self.totalLength + #terms
  for position, term in ipairs(terms) do
    local postings = self.postings[term]
    if not postings then
      postings = {}
      self.postings[term] = postings
      self.termCount = self.termCount + 1
      self.dictionary:insert(term)
    end
    if #postings == 0 or postings[#postings].document ~= document then
      insert(postings, { document = document, positions = {} })
    end
    insert(postings[#postings].positions, position)
  end
end
function Index:compact()
  for term, postings in pairs(self.postings) do self.postings[term] = filter(postings, isLive) end
end
function Index:lookUp(term) return self.postings[term] or {} end
function Index:rank(postings)
  local count = #self.documents
  local rarity = math.log(1 + (count - #postings + 0.5) / (#postings + 0.5))
  local usualLength = self.totalLength / count
  local hits = {}
  for i, posting in ipairs(filter(postings, isLive)) do
    local frequency = #posting.positions
    local damping = 1.2 * (0.25 + 0.75 * posting.document.length / usualLength)
    hits[i] = { document = posting.document, score = rarity * frequency * 2.2 / (frequency + damping) }
  end
  return hits
end
-- The commonest known term that is one deletion or one swap away.
function Index:correct(term)
  local best = term
  for i = 1, #term - 1 do
    local head = term:sub(1, i - 1)
    local swapped = head .. term:sub(i + 1, i + 1) .. term:sub(i, i) .. term:sub(i + 2)
    for _, guess in ipairs({ head .. term:sub(i + 1), swapped }) do
      if #self:lookUp(guess) > #self:lookUp(best) then best = guess end
    end
  end
  return best
end

-- Walks two lists in order of document, and keeps what `combine` makes of each pair. One of a pair may be nil.
local function zip(left, right, combine)
  local result, i, j = {}, 1, 1
  while left[i] or right[j] do
    local leftId = left[i] and left[i].document.id or huge
    local rightId = right[j] and right[j].document.id or huge
    local combined = combine(leftId <= rightId and left[i] or nil, rightId <= leftId and right[j] or nil)
    if combined then result[#result + 1] = combined end
    if leftId <= rightId then i = i + 1 end
    if rightId <= leftId then j = j + 1 end
  end
  return result
end

local function both(a, b) return a and b and { document = a.document, score = a.score + b.score } end
local function either(a, b) return both(a, b) or a or b end
local function without(a, b) return not b and a end
local function adjacent(a, b)
  if not a or not b then return nil end
  local positions = {}
  for _, position in ipairs(b.positions) do
    if contains(a.positions, position - 1) then insert(positions, position) end
  end
  return #positions > 0 and { document = a.document, positions = positions }
end

local Term = class()
function Term:init(term) self.term = term end
function Term:run(index)
  return index:rank(index:lookUp(index.postings[self.term] and self.term or index:correct(self.term)))
end

local Prefix = class()
function Prefix:init(prefix) self.prefix = prefix end
function Prefix:run(index)
  local terms, hits = index.dictionary:complete(self.prefix), {}
  for i = 1, min(8, #terms) do hits = zip(hits, Term.new(terms[i]):run(index), either) end
  return hits
end

local Phrase = class()
function Phrase:init(terms) self.terms = terms end
function Phrase:run(index)
  if #self.terms == 0 then return {} end
  local postings = index:lookUp(self.terms[1])
  for i = 2, #self.terms do postings = zip(postings, index:lookUp(self.terms[i]), adjacent) end
  return index:rank(postings)
end

local Combination = class()
function Combination:init(combine, left, right) self.combine, self.left, self.right = combine, left, right end
function Combination:run(index) return zip(self.left:run(index), self.right:run(index), self.combine) end

local function parseClause(text)
  if text:sub(1, 1) == "'" then return Phrase.new(analyse(text)) end
  if text:sub(-1) == "*" then return Prefix.new(text:sub(1, -2)) end
  return Term.new(stem(text))
end

local function parseQuery(text)
  local query
  local position = 1
  while position <= #text do
    local sign, body, after = text:match("^([-+]?)('[^']*') *()", position)
    if not sign then sign, body, after = text:match("^([-+]?)([^ ]+) *()", position) end
    local clause = parseClause(body)
    local combine = sign == "+" and both or sign == "-" and without or either
    query = query and Combination.new(combine, query, clause) or clause
    position = after
  end
  return query
end

local function isBetter(a, b) return a.score > b.score or (a.score == b.score and a.document.id < b.document.id) end

local function best(hits, count)
  table.sort(hits, isBetter)
  return table.move(hits, 1, min(count, #hits), 1, {})
end

local function snippet(document, terms)
  local words = split(document.text)
  for i, word in ipairs(words) do
    if contains(terms, stem(word)) then
      words[i] = "<b>" .. word .. "</b>"
      return concat(words, " ", max(1, i - 4), min(#words, i + 4))
    end
  end
  return concat(words, " ", 1, min(#words, 9))
end

local SYLLABLES = split("ba con de fi gor hul im jo ka lum mer nov or pla qui ros tan ul ver wick")
local ENDINGS = { "", "", "", "", "s", "ing", "ed", "ation", "ness", "ies" }
local random = Random.new(1994)

local function times(n, make)
  local items = {}
  for i = 1, n do items[i] = make() end
  return items
end
local function syllable() return random:pick(SYLLABLES) end
local VOCABULARY = times(4000, function() return concat(times(2 + random:below(2), syllable)) end)

-- Early words are far commoner than late ones.
local function randomWord()
  return VOCABULARY[1 + random:below(1 + random:below(1 + random:below(4000)))] .. random:pick(ENDINGS)
end
local function anyWord() return random:below(4) == 0 and random:pick(STOP_WORDS) or randomWord() end

local function sentence()
  local text = concat(times(5 + random:below(12), anyWord), " ")
  return text:sub(1, 1):upper() .. text:sub(2) .. "."
end
local function article() return concat(times(3 + random:below(12), sentence), " ") end

local function randomQuery(index)
  local kind = random:below(6)
  local word = randomWord()
  if kind == 0 then return ("%s %s %s"):format(word, randomWord(), randomWord()) end
  if kind == 1 then return ("%s %s +%s*"):format(word, randomWord(), syllable()) end
  if kind == 2 then return ("%s* -%s"):format(word:sub(1, 4), randomWord()) end
  if kind == 3 then return word:sub(2, 2) .. word:sub(1, 1) .. word:sub(3) end
  if kind == 4 then return word end
  return ("'%s %s' '%s'"):format(word, randomWord(), concat(split(random:pick(index.documents).text), " ", 1, 3))
end

local function main()
  local index = Index.new()
  for _ = 1, DOCUMENTS do index:add(article()) end
  local matches, unanswered, hash = 0, 0, 0
  for i = 1, QUERIES do
    local text = randomQuery(index)
    local hits = parseQuery(text):run(index)
    matches = matches + #hits
    if #hits == 0 then unanswered = unanswered + 1 end
    local terms = analyse(text)
    for _, hit in ipairs(best(hits, 5)) do
      hash = (hash * 31 + hit.document.id + #snippet(hit.document, terms)) % 1000000007
    end
    if i % 10 == 0 then
      random:pick(index.documents).isDeleted = true
      index:add(article())
    end
    if i % 1000 == 0 then index:compact() end
  end
  print(("documents %d terms %d words %d"):format(#index.documents, index.termCount, index.totalLength))
  print(("matches %d unanswered %d hash %d"):format(matches, unanswered, hash))
end
main()
