-- A small function called in float loops: a matrix's spectral norm, by the power method.
local function entry(i, j)
  local sum = i + j - 1
  return 1 / (sum * (sum - 1) * 0.5 + i)
end

local function multiply(vector, out, n)
  for i = 1, n do
    local sum = 0.0
    for j = 1, n do sum = sum + entry(i, j) * vector[j] end
    out[i] = sum
  end
end

local function multiplyTransposed(vector, out, n)
  for i = 1, n do
    local sum = 0.0
    for j = 1, n do sum = sum + entry(j, i) * vector[j] end
    out[i] = sum
  end
end

local n = 600
local u, v, between = {}, {}, {}
for i = 1, n do u[i] = 1.0 end
for _ = 1, 10 do
  multiply(u, between, n)
  multiplyTransposed(between, v, n)
  multiply(v, between, n)
  multiplyTransposed(between, u, n)
end
local uv, vv = 0.0, 0.0
for i = 1, n do
  uv = uv + u[i] * v[i]
  vv = vv + v[i] * v[i]
end
print(string.format("%.9f", math.sqrt(uv / vv)))
