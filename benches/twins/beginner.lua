-- Top-level loops and `if` chains on strings. The Lox program's globals are locals here, as any
-- Lua programmer would make them.
local x, y, facing, weather = 0, 0, "north", "sun"
local dice, energy, turns = 1, 0, 0

for day = 0, 9499 do
  for _ = 1, 1000 do
    dice = dice * 3 + day
    while dice >= 10007 do dice = dice - 10007 end

    if dice < 3000 then
      turns = turns + 1
      if facing == "north" then facing = "east"
      elseif facing == "east" then facing = "south"
      elseif facing == "south" then facing = "west"
      else facing = "north" end
    end

    if facing == "north" then y = y + 1
    elseif facing == "east" then x = x + 1
    elseif facing == "south" then y = y - 1
    elseif facing == "west" then x = x - 1 end

    if weather == "sun" then
      energy = energy + 3
      if dice > 9000 then weather = "cloud" end
    elseif weather == "cloud" then
      energy = energy + 1
      if dice > 7000 then weather = "rain" end
    elseif weather == "rain" then
      energy = energy - 2
      if dice > 8000 then weather = "sun" end
    end
  end
end

print(x)
print(y)
print(turns % 999983)
print(energy % 999983)
print(facing .. " in the " .. weather)
