-- Hashing bytes with 32-bit arithmetic: CRC-32, Adler-32 and Jenkins's one-at-a-time hash.
local seed = 1
local function random(bound)
  seed = seed * 48271 % 2147483647
  return seed % bound
end

local crcTable = {}
for byte = 0, 255 do
  local crc = byte
  for _ = 1, 8 do crc = crc & 1 == 1 and (crc >> 1) ~ 0xedb88320 or crc >> 1 end
  crcTable[byte] = crc
end

local function crc32(bytes)
  local crc = 0xffffffff
  for i = 1, #bytes do crc = crcTable[(crc ~ bytes[i]) & 0xff] ~ (crc >> 8) end
  return crc ~ 0xffffffff
end

local function adler32(bytes)
  local low, high = 1, 0
  for i = 1, #bytes do
    low = (low + bytes[i]) % 65521
    high = (high + low) % 65521
  end
  return high * 65536 + low
end

local function oneAtATime(bytes)
  local hash = 0
  for i = 1, #bytes do
    hash = hash + bytes[i]
    hash = (hash + (hash << 10)) & 0xffffffff
    hash = hash ~ (hash >> 6)
  end
  hash = (hash + (hash << 3)) & 0xffffffff
  hash = hash ~ (hash >> 11)
  return (hash + (hash << 15)) & 0xffffffff
end

local bytes, total = {}, 0
for i = 1, 65536 do bytes[i] = random(256) end
for _ = 1, 80 do
  total = total + crc32(bytes) + adler32(bytes) + oneAtATime(bytes)
  bytes[random(#bytes) + 1] = total % 256
end
print(total)
