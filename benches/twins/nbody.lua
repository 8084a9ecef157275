-- Float fields: a star and four planets pull on one another. Prints the energy before and after.
local sqrt = math.sqrt

local function body(mass, distance, speed, tilt)
  return { mass = mass, x = distance, y = 0.0, z = 0.0, vx = 0.0, vy = speed, vz = speed * tilt }
end

local function advance(bodies, dt)
  local count = #bodies
  for i = 1, count do
    local a = bodies[i]
    for j = i + 1, count do
      local b = bodies[j]
      local dx, dy, dz = a.x - b.x, a.y - b.y, a.z - b.z
      local squared = dx * dx + dy * dy + dz * dz
      local pull = dt / (squared * sqrt(squared))
      local onA, onB = b.mass * pull, a.mass * pull
      a.vx = a.vx - dx * onA
      a.vy = a.vy - dy * onA
      a.vz = a.vz - dz * onA
      b.vx = b.vx + dx * onB
      b.vy = b.vy + dy * onB
      b.vz = b.vz + dz * onB
    end
  end
  for i = 1, count do
    local b = bodies[i]
    b.x = b.x + dt * b.vx
    b.y = b.y + dt * b.vy
    b.z = b.z + dt * b.vz
  end
end

local function energy(bodies)
  local total = 0.0
  for i, a in ipairs(bodies) do
    total = total + 0.5 * a.mass * (a.vx * a.vx + a.vy * a.vy + a.vz * a.vz)
    for j = i + 1, #bodies do
      local b = bodies[j]
      local dx, dy, dz = a.x - b.x, a.y - b.y, a.z - b.z
      total = total - a.mass * b.mass / sqrt(dx * dx + dy * dy + dz * dz)
    end
  end
  return total
end

local bodies = {
  body(40.0, 0.0, 0.0, 0.0),
  body(0.04, 5.2, 2.77, 0.02),
  body(0.011, -9.5, -2.05, 0.04),
  body(0.0017, 19.2, 1.44, -0.01),
  body(0.002, -30.1, -1.15, 0.03),
}
print(string.format("%.9f", energy(bodies)))
for _ = 1, 300000 do advance(bodies, 0.01) end
print(string.format("%.9f", energy(bodies)))
