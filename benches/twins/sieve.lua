-- Reading and writing a long list: the sieve of Eratosthenes, run to a series of limits.
local function countPrimes(limit)
  local isPrime = {}
  for i = 1, limit do isPrime[i] = true end
  local count = 0
  for i = 2, limit do
    if isPrime[i] then
      count = count + 1
      for multiple = i * i, limit, i do isPrime[multiple] = false end
    end
  end
  return count
end

local total = 0
for round = 0, 59 do total = total + countPrimes(200000 + round * 1000) end
print(total)
