-- Version control: Myers's diff, unified patches, three-way merges and blame, on a generated history.
-- A position counts the lines before it, so the line at position p is lines[p + 1].
local SPRINTS = 210
local CONTEXT = 3
local insert, remove, concat = table.insert, table.remove, table.concat
local min, max, huge = math.min, math.max, math.huge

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

local function append(target, lines, start, stop)
  return table.move(lines, (start or 0) + 1, min(stop or #lines, #lines), #target + 1, target)
end

local function equal(a, b)
  if #a ~= #b then return false end
  for i = 1, #a do
    if a[i] ~= b[i] then return false end
  end
  return true
end

local function splitLines(text)
  local lines, start = {}, 1
  while true do
    local stop = text:find("\n", start, true)
    if not stop then break end
    lines[#lines + 1] = text:sub(start, stop - 1)
    start = stop + 1
  end
  lines[#lines + 1] = text:sub(start)
  return lines
end

local function isInsertion(previous, i) return i == 0 or (i < #previous and previous[i] < previous[i + 1]) end

-- In a change, the old lines from oldStart up to oldEnd become the new lines from newStart up to newEnd.
local function backtrack(trace, i)
  local backwards = {}
  while #trace > 0 do
    local previous = remove(trace)
    local inserts = isInsertion(previous, i)
    if not inserts then i = i - 1 end
    local x = previous[i + 1]
    local y = x - (2 * i - #trace)
    local change = { oldStart = x, oldEnd = inserts and x or x + 1, newStart = y, newEnd = inserts and y + 1 or y }
    local last = backwards[#backwards]
    if last and last.oldStart == change.oldEnd then
      last.oldStart, last.newStart = x, y
    else
      insert(backwards, change)
    end
  end
  local changes = {}
  for j = #backwards, 1, -1 do insert(changes, backwards[j]) end
  return changes
end

local function diff(old, new)
  local trace, oldSize, newSize = {}, #old, #new
  for distance = 0, oldSize + newSize do
    local frontier, previous = {}, trace[distance]
    for i = 0, distance do
      local x = 0
      if distance > 0 then x = isInsertion(previous, i) and previous[i + 1] or previous[i] + 1 end
      local y = x - (2 * i - distance)
      while x < oldSize and y < newSize and old[x + 1] == new[y + 1] do x, y = x + 1, y + 1 end
      if x >= oldSize and y >= newSize then return backtrack(trace, i) end
      frontier[i + 1] = x
    end
    insert(trace, frontier)
  end
end

local function copyLines(target, prefix, lines, start, stop)
  for i = start + 1, stop do insert(target, prefix .. lines[i]) end
end

local function formatPatch(old, new)
  local hunks = {}
  for _, change in ipairs(diff(old, new)) do
    local hunk = hunks[#hunks]
    if hunk and change.oldStart - hunk[#hunk].oldEnd <= 2 * CONTEXT then
      insert(hunk, change)
    else
      insert(hunks, { change })
    end
  end
  local out = {}
  for _, hunk in ipairs(hunks) do
    local position = max(0, hunk[1].oldStart - CONTEXT)
    local stop = min(#old, hunk[#hunk].oldEnd + CONTEXT)
    insert(out, ("@@ -%d,%d @@"):format(position + 1, stop - position))
    for _, change in ipairs(hunk) do
      copyLines(out, " ", old, position, change.oldStart)
      copyLines(out, "-", old, change.oldStart, change.oldEnd)
      copyLines(out, "+", new, change.newStart, change.newEnd)
      position = change.oldEnd
    end
    copyLines(out, " ", old, position, stop)
  end
  return concat(out, "\n")
end

local Rejected = class()
function Rejected:init(message) self.message = message end

local Hunk = class()
function Hunk:init(start) self.start, self.before, self.after = start, {}, {} end
function Hunk:fitsAt(lines, position)
  if position + #self.before > #lines then return false end
  for i, line in ipairs(self.before) do
    if lines[position + i] ~= line then return false end
  end
  return true
end
function Hunk:locate(lines, earliest)
  for offset = 0, 39 do
    for _, position in ipairs({ self.start + offset, self.start - offset }) do
      if position >= earliest and self:fitsAt(lines, position) then return position end
    end
  end
  error(Rejected.new(("the hunk at line %d does not apply"):format(self.start + 1)))
end

local function applyPatch(lines, patch)
  local hunks = {}
  for _, line in ipairs(splitLines(patch)) do
    local mark = line:sub(1, 1)
    if mark == "@" then
      insert(hunks, Hunk.new(tonumber(line:match("%d+")) - 1))
    else
      if mark ~= "+" then insert(hunks[#hunks].before, line:sub(2)) end
      if mark ~= "-" then insert(hunks[#hunks].after, line:sub(2)) end
    end
  end
  local result, done = {}, 0
  for _, hunk in ipairs(hunks) do
    local position = hunk:locate(lines, done)
    append(result, lines, done, position)
    append(result, hunk.after)
    done = position + #hunk.before
  end
  return append(result, lines, done)
end

-- One side of a merge, which is consumed change by change.
local Side = class()
function Side:init(base, lines) self.lines, self.changes, self.next, self.shift = lines, diff(base, lines), 1, 0 end
function Side:nextStart()
  local change = self.changes[self.next]
  return change and change.oldStart or huge
end
function Side:take()
  local change = self.changes[self.next]
  self.next = self.next + 1
  self.shift = change.newEnd - change.oldEnd
  return change.oldEnd
end

local function mergeLines(base, ourLines, theirLines, resolve)
  local ours, theirs = Side.new(base, ourLines), Side.new(base, theirLines)
  local result, stop = {}, 0
  while true do
    local start = min(ours:nextStart(), theirs:nextStart())
    if start == huge then return append(result, base, stop) end
    append(result, base, stop, start)
    local ourStart, theirStart = start + ours.shift, start + theirs.shift
    stop = start
    while ours:nextStart() <= stop or theirs:nextStart() <= stop do
      stop = max(stop, (ours:nextStart() <= stop and ours or theirs):take())
    end
    local original = append({}, base, start, stop)
    local left = append({}, ourLines, ourStart, stop + ours.shift)
    local right = append({}, theirLines, theirStart, stop + theirs.shift)
    local chosen = left
    if equal(left, original) then
      chosen = right
    elseif not equal(right, original) and not equal(left, right) then
      chosen = resolve(left, right)
    end
    append(result, chosen)
  end
end

local Commit = class()
function Commit:init(parent, author, changed)
  self.parent, self.author, self.files = parent, author, {}
  if parent then
    for path, text in pairs(parent.files) do self.files[path] = text end
  end
  for path, lines in pairs(changed) do self.files[path] = concat(lines, "\n") end
end
function Commit:read(path) return splitLines(self.files[path]) end
function Commit:changedSince(other)
  local paths = {}
  for path, text in pairs(self.files) do
    if text ~= other.files[path] then insert(paths, path) end
  end
  return paths
end

local function blame(head, path)
  local history, commit = {}, head
  while commit do
    if not commit.parent or commit.files[path] ~= commit.parent.files[path] then insert(history, commit) end
    commit = commit.parent
  end
  local lines, authors = remove(history):read(path), {}
  for i = 1, #lines do authors[i] = "import" end
  while #history > 0 do
    commit = remove(history)
    local newLines, updated, done = commit:read(path), {}, 0
    for _, change in ipairs(diff(lines, newLines)) do
      append(updated, authors, done, change.oldStart)
      for _ = change.newStart + 1, change.newEnd do insert(updated, commit.author) end
      done = change.oldEnd
    end
    authors, lines = append(updated, authors, done), newLines
  end
  return authors
end

local NAMES = { "count", "total", "buffer", "index", "result", "config", "reader", "limit", "node", "cache" }
local AUTHORS = { "ada", "brian", "grace", "ken", "radia" }
local random = Random.new(1986)

local function sourceLine()
  local kind = random:below(10)
  if kind == 0 then return "" end
  if kind == 1 then return "}" end
  local name = random:pick(NAMES)
  if kind == 2 then return ("if (%s > %d) {"):format(name, random:below(100)) end
  return ("    %s = %s.update(%d);"):format(name, random:pick(NAMES), random:below(1000))
end

local function edit(lines)
  for _ = 1, 1 + random:below(6) do
    local start = random:below(#lines)
    local stop = start + random:below(5)
    local edited = append({}, lines, 0, start)
    for _ = 1, random:below(5) do insert(edited, sourceLine()) end
    lines = append(edited, lines, stop)
  end
  return lines
end

local function main()
  local files, paths = {}, {}
  for i, name in ipairs(NAMES) do
    local lines = {}
    for j = 1, 250 do lines[j] = sourceLine() end
    paths[i] = "src/" .. name .. ".c"
    files[paths[i]] = lines
  end
  local head = Commit.new(nil, "import", files)
  local release = head
  local stats = { merges = 0, conflicts = 0, patched = 0, backported = 0, rejected = 0 }
  local function keepLonger(left, right)
    stats.conflicts = stats.conflicts + 1
    return #left >= #right and left or right
  end

  for sprint = 0, SPRINTS - 1 do
    local base = head
    if sprint % 3 == 0 then release = head end
    for _, author in ipairs(AUTHORS) do
      local branch = base
      for _ = 1, 4 do
        local path = random:pick(paths)
        branch = Commit.new(branch, author, { [path] = edit(branch:read(path)) })
      end
      local merged = {}
      for _, path in ipairs(branch:changedSince(base)) do
        local patch = formatPatch(base:read(path), branch:read(path))
        assert(equal(applyPatch(base:read(path), patch), branch:read(path)))
        stats.patched = stats.patched + #patch
        local ok, result = pcall(applyPatch, release:read(path), patch)
        if ok then
          release = Commit.new(release, author, { [path] = result })
          stats.backported = stats.backported + 1
        else
          if getmetatable(result) ~= Rejected then error(result, 0) end
          stats.rejected = stats.rejected + 1
        end
        merged[path] = mergeLines(base:read(path), head:read(path), branch:read(path), keepLonger)
        stats.merges = stats.merges + 1
      end
      head = Commit.new(head, author, merged)
    end
  end

  for _, name in ipairs({ "merges", "conflicts", "patched", "backported", "rejected" }) do
    print(name .. " " .. stats[name])
  end
  local owned, shares = {}, {}
  for _, path in ipairs(paths) do
    for _, author in ipairs(blame(head, path)) do owned[author] = (owned[author] or 0) + 1 end
  end
  for i, author in ipairs(AUTHORS) do shares[i] = author .. "=" .. (owned[author] or 0) end
  print(concat(shares, " "))
end
main()
