-- Records in maps, as parsed JSON gives them: filter orders, join them to customers, and group them.
local seed = 1
local function random(bound)
  seed = seed * 48271 % 2147483647
  return seed % bound
end

local regions = { "north", "south", "east", "west", "centre" }
local products = { "tea", "jam", "bread", "milk", "rice", "salt", "oil", "soap" }

local function makeCustomers(count)
  local customers = {}
  for i = 0, count - 1 do
    local id = "c" .. i
    customers[id] = { id = id, region = regions[random(5) + 1], discount = random(4) * 5 }
  end
  return customers
end

local function makeOrders(count, customerCount)
  local orders = {}
  for i = 1, count do
    orders[i] = {
      customer = "c" .. random(customerCount),
      product = products[random(8) + 1],
      quantity = 1 + random(9),
      price = 50 + random(950),
      paid = random(10) > 0,
    }
  end
  return orders
end

local function report(orders, customers, leastQuantity)
  local lines = {}
  for _, order in ipairs(orders) do
    if order.paid and order.quantity >= leastQuantity then
      local customer = customers[order.customer]
      local amount = math.floor(order.quantity * order.price * (100 - customer.discount) / 100)
      lines[#lines + 1] = { region = customer.region, product = order.product, amount = amount }
    end
  end
  local groups = {}
  for _, line in ipairs(lines) do
    local key = line.region .. "/" .. line.product
    if not groups[key] then groups[key] = { key = key, count = 0, total = 0, largest = 0 } end
    local group = groups[key]
    group.count = group.count + 1
    group.total = group.total + line.amount
    group.largest = math.max(group.largest, line.amount)
  end
  local rows = {}
  for _, group in pairs(groups) do rows[#rows + 1] = group end
  table.sort(rows, function(a, b) return a.total > b.total end)
  return rows
end

local customers = makeCustomers(2000)
for _ = 1, 8 do
  local orders, checksum, best = makeOrders(20000, 2000), 0, nil
  for leastQuantity = 1, 9 do
    best = report(orders, customers, leastQuantity)[1]
    checksum = checksum + best.total + best.count + best.largest
  end
  print(best.key .. " " .. checksum)
end
