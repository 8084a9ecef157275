-- Image processing on bytes: blur and sharpen by convolution, and then dither to black and white.
local seed = 1
local function random(bound)
  seed = seed * 48271 % 2147483647
  return seed % bound
end

local floor, min, max = math.floor, math.min, math.max

local function clamp(value, most) return max(0, min(value, most)) end

local function zeros(n)
  local items = {}
  for i = 1, n do items[i] = 0 end
  return items
end

local Image = {}
Image.__index = Image
function Image.new(width, height)
  return setmetatable({ width = width, height = height, pixels = zeros(width * height) }, Image)
end
function Image:get(x, y) return self.pixels[clamp(y, self.height - 1) * self.width + clamp(x, self.width - 1) + 1] end
function Image:set(x, y, value) self.pixels[y * self.width + x + 1] = clamp(floor(value), 255) end

local function convolve(image, weights, divisor)
  local result = Image.new(image.width, image.height)
  for y = 0, image.height - 1 do
    for x = 0, image.width - 1 do
      local sum = 0
      for row = 1, 3 do
        for column = 1, 3 do sum = sum + weights[row][column] * image:get(x + column - 2, y + row - 2) end
      end
      result:set(x, y, sum / divisor)
    end
  end
  return result
end

-- Gives the number of white pixels. Each pixel's error goes to its neighbours on the right and below.
local function dither(image)
  local white, errors = 0, zeros(image.width + 1)
  for y = 0, image.height - 1 do
    local below = zeros(image.width + 1)
    for x = 1, image.width do
      local value = image:get(x - 1, y) + errors[x]
      if value >= 128 then white, value = white + 1, value - 255 end
      errors[x + 1] = errors[x + 1] + value / 2
      below[x] = below[x] + value / 4
      below[x + 1] = below[x + 1] + value / 4
    end
    errors = below
  end
  return white
end

local image, total = Image.new(320, 240), 0
for y = 0, 239 do
  for x = 0, 319 do image:set(x, y, (x + y) % 200 + random(56)) end
end
for _ = 1, 20 do
  image = convolve(image, { { 1, 2, 1 }, { 2, 4, 2 }, { 1, 2, 1 } }, 16)
  image = convolve(image, { { 0, -1, 0 }, { -1, 8, -1 }, { 0, -1, 0 } }, 4)
  total = total + dither(image)
end
print(total)
