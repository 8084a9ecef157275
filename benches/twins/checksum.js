// Hashing bytes with 32-bit arithmetic: CRC-32, Adler-32 and Jenkins's one-at-a-time hash.
"use strict";
let seed = 1;
/** @type {(bound: number) => number} */
function random(bound) {
  seed = seed * 48271 % 2147483647;
  return seed % bound;
}

const crcTable = Int32Array.from({ length: 256 }, (_, byte) => {
  let crc = byte;
  for (let bit = 0; bit < 8; bit++) crc = crc & 1 ? (crc >>> 1) ^ 0xedb88320 : crc >>> 1;
  return crc;
});

/** @type {(bytes: Uint8Array) => number} */
function crc32(bytes) {
  let crc = -1;
  for (let i = 0; i < bytes.length; i++) crc = crcTable[(crc ^ bytes[i]) & 0xff] ^ (crc >>> 8);
  return ~crc >>> 0;
}

/** @type {(bytes: Uint8Array) => number} */
function adler32(bytes) {
  let low = 1, high = 0;
  for (let i = 0; i < bytes.length; i++) {
    low = (low + bytes[i]) % 65521;
    high = (high + low) % 65521;
  }
  return high * 65536 + low;
}

/** @type {(bytes: Uint8Array) => number} */
function oneAtATime(bytes) {
  let hash = 0;
  for (let i = 0; i < bytes.length; i++) {
    hash += bytes[i];
    hash += hash << 10;
    hash ^= hash >>> 6;
  }
  hash += hash << 3;
  hash ^= hash >>> 11;
  return (hash + (hash << 15)) >>> 0;
}

const bytes = Uint8Array.from({ length: 65_536 }, () => random(256));
let total = 0;
for (let round = 0; round < 80; round++) {
  total += crc32(bytes) + adler32(bytes) + oneAtATime(bytes);
  bytes[random(bytes.length)] = total % 256;
}
console.log(total);
