-- Hashing bytes with 32-bit arithmetic: CRC-32, Adler-32 and Jenkins's one-at-a-time hash.
local seed = 1
local function random(bound)
  seed = seed * 48271 % 2147483647
  return seed % bound
end

-- LuaJIT has a library where Lua 5.4 has operators, and its results are signed.
local bit = require("bit")
local band, bnot, bxor, lshift, rshift = bit.band, bit.bnot, bit.bxor, bit.lshift, bit.rshift

local crcTable = {}
for byte = 0, 255 do
  local crc = byte
  for _ = 1, 8 do crc = band(crc, 1) == 1 and bxor(rshift(crc, 1), 0xedb88320) or rshift(crc, 1) end
  crcTable[byte] = crc
end

local function crc32(bytes)
  local crc = -1
  for i = 1, #bytes do crc = bxor(crcTable[band(bxor(crc, bytes[i]), 0xff)], rshift(crc, 8)) end
  return bnot(crc) % 2 ^ 32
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
    hash = hash + lshift(hash, 10)
    hash = bxor(hash, rshift(hash, 6))
  end
  hash = hash + lshift(hash, 3)
  hash = bxor(hash, rshift(hash, 11))
  return (hash + lshift(hash, 15)) % 2 ^ 32
end

local bytes, total = {}, 0
for i = 1, 65536 do bytes[i] = random(256) end
for _ = 1, 80 do
  total = total + crc32(bytes) + adler32(bytes) + oneAtATime(bytes)
  bytes[random(#bytes) + 1] = total % 256
end
print(total)
