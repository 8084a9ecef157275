-- The twin of _watch.lox. It prints only the longest gap.
local watch = { bytes = tonumber(arg[1]) * 1e6 }
local last, worst, seed = os.clock(), 0, 1

function watch.tick(pass)
  if pass % 100 ~= 0 then return end
  local now = os.clock()
  worst, last = math.max(worst, now - last), now
end

function watch.report()
  watch.tick(0)
  print(string.format("%.1f", worst * 1000))
end

function watch.random(below)
  seed = seed * 16807 % 2147483647
  return seed % below
end

return watch
