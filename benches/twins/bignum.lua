-- Long arithmetic on lists of digits: a factorial, and a Fibonacci number by repeated doubling.
local BASE = 10000
local floor = math.floor

local function add(a, b)
  local sum, carry = {}, 0
  for i = 1, math.max(#a, #b) do
    local digit = carry + (a[i] or 0) + (b[i] or 0)
    carry = digit >= BASE and 1 or 0
    sum[i] = digit - carry * BASE
  end
  if carry > 0 then sum[#sum + 1] = carry end
  return sum
end

local function multiply(a, b)
  local product = {}
  for i = 1, #a + #b do product[i] = 0 end
  for i = 1, #a do
    local carry = 0
    for j = 1, #b do
      local digit = product[i + j - 1] + a[i] * b[j] + carry
      product[i + j - 1] = digit % BASE
      carry = floor(digit / BASE)
    end
    product[i + #b] = carry
  end
  while #product > 1 and product[#product] == 0 do product[#product] = nil end
  return product
end

local function factorial(n)
  local product = { 1 }
  for factor = 2, n do product = multiply({ factor }, product) end
  return product
end

local function fibonacci(n)
  if n == 1 then return { 0 }, { 1 } end
  local a, b = fibonacci(floor(n / 2))
  local odd = add(multiply(a, a), multiply(b, b))
  local even = multiply(b, add(add(a, a), b))
  if n % 2 == 0 then return odd, even end
  return even, add(odd, even)
end

local function describe(number)
  local total = 0
  for _, digit in ipairs(number) do total = total + digit end
  return #number .. " " .. number[#number] .. " " .. total
end

print(describe(factorial(5000)))
print(describe(select(2, fibonacci(70000))))
