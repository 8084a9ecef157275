-- Fiber switching: a pipeline of generators, then a token passed round a ring of fibers.
local wrap, yield = coroutine.wrap, coroutine.yield

local function counting(count)
  return wrap(function()
    for i = 0, count - 1 do yield(i) end
  end)
end

local function scaled(source, factor)
  return wrap(function()
    for x in source do yield(x * factor) end
  end)
end

local function withoutMultiples(source, divisor)
  return wrap(function()
    for x in source do
      if x % divisor ~= 0 then yield(x) end
    end
  end)
end

local function relay(step)
  return wrap(function(token)
    while true do token = yield((token + step) % 999983) end
  end)
end

local sum = 0
for x in withoutMultiples(scaled(counting(2500000), 7), 3) do sum = (sum + x) % 999983 end
print(sum)

local ring, token = {}, 0
for i = 1, 500 do ring[i] = relay(i - 1) end
for _ = 1, 12000 do
  for i = 1, #ring do token = ring[i](token) end
end
print(token)
