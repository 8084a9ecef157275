-- The fast Fourier transform, used to multiply polynomials.
local seed = 1
local function random(bound)
  seed = seed * 48271 % 2147483647
  return seed % bound
end

local cos, sin, floor, pi = math.cos, math.sin, math.floor, math.pi

local function transform(real, imaginary, sign)
  local n, j = #real, 0
  for i = 1, n - 1 do
    local bit = floor(n / 2)
    while j >= bit do j, bit = j - bit, floor(bit / 2) end
    j = j + bit
    if i < j then
      real[i + 1], real[j + 1] = real[j + 1], real[i + 1]
      imaginary[i + 1], imaginary[j + 1] = imaginary[j + 1], imaginary[i + 1]
    end
  end
  local half = 1
  while half < n do
    for k = 0, half - 1 do
      local cosine, sine = cos(pi * k / half), sign * sin(pi * k / half)
      for low = k + 1, n, 2 * half do
        local high = low + half
        local x = real[high] * cosine - imaginary[high] * sine
        local y = real[high] * sine + imaginary[high] * cosine
        real[high], imaginary[high] = real[low] - x, imaginary[low] - y
        real[low], imaginary[low] = real[low] + x, imaginary[low] + y
      end
    end
    half = half * 2
  end
end

-- With one factor as the real part and one as the imaginary, the square holds twice their product.
local function randomProduct(n)
  local real, imaginary, product = {}, {}, {}
  for i = 1, n do real[i], imaginary[i] = 0, 0 end
  for i = 1, floor(n / 2) do real[i], imaginary[i] = random(100), random(100) end
  transform(real, imaginary, -1)
  for i = 1, n do
    local x, y = real[i], imaginary[i]
    real[i], imaginary[i] = x * x - y * y, 2 * x * y
  end
  transform(real, imaginary, 1)
  for i = 1, n do product[i] = floor(imaginary[i] / (2 * n) + 0.5) end
  return product
end

local hash = 0
for _ = 1, 300 do
  for _, coefficient in ipairs(randomProduct(4096)) do hash = (hash * 31 + coefficient) % 1000000007 end
end
print(hash)
