-- Dense matrices as lists of rows: multiplication, and Gaussian elimination with pivoting.
local seed = 1
local function random(bound)
  seed = seed * 48271 % 2147483647
  return seed % bound
end

local abs = math.abs

local function randomMatrix(n)
  local rows = {}
  for i = 1, n do
    local row = {}
    for j = 1, n do row[j] = random(2001) / 1000 - 1 end
    rows[i] = row
  end
  return rows
end

local function multiply(a, b)
  local n, product = #a, {}
  for i = 1, n do
    local row = {}
    for j = 1, n do
      local sum = 0
      for k = 1, n do sum = sum + a[i][k] * b[k][j] end
      row[j] = sum
    end
    product[i] = row
  end
  return product
end

local function logDeterminant(m)
  local n, total = #m, 0
  for column = 1, n do
    local largest = column
    for i = column + 1, n do
      if abs(m[i][column]) > abs(m[largest][column]) then largest = i end
    end
    m[largest], m[column] = m[column], m[largest]
    local pivot = m[column]
    for i = column + 1, n do
      local row = m[i]
      local factor = row[column] / pivot[column]
      for j = column, n do row[j] = row[j] - factor * pivot[j] end
    end
    total = total + math.log(abs(pivot[column]))
  end
  return total
end

local total = 0
for _ = 1, 10 do total = total + logDeterminant(multiply(randomMatrix(150), randomMatrix(150))) end
print(string.format("%.4f", total))
