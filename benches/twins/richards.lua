-- Method calls and linked queues, after Martin Richards's benchmark: an operating system's
-- scheduler. Inherited methods are copied down, so that a lookup is one __index hop.
local function class(parent)
  local methods = {}
  for name, method in pairs(parent or {}) do methods[name] = method end
  methods.__index = methods
  return methods
end

local function newPacket(isWork)
  return { isWork = isWork, next = false, sender = false, datum = 0, data = { 0, 0, 0, 0 } }
end

local Queue = class()
local function newQueue() return setmetatable({ first = false, last = false }, Queue) end

function Queue:add(packet)
  packet.next = false
  if self.first then self.last.next = packet else self.first = packet end
  self.last = packet
end

function Queue:take()
  local packet = self.first
  if packet then self.first = packet.next end
  return packet
end

local sent, holds, checksum = 0, 0, 0

local Task = class()
local function newTask(kind, lower, task)
  task.lower, task.priority = lower, lower and lower.priority + 1 or 0
  task.inbox, task.waiting, task.held = newQueue(), false, false
  return setmetatable(task, kind)
end

function Task:isReady() return not self.held and (not self.waiting or self.inbox.first) end

function Task:run()
  self.waiting = false
  return self:step(self.inbox:take())
end

function Task:wait()
  self.waiting = true
  return self
end

function Task:hold()
  holds = holds + 1
  self.held = true
  return self.lower
end

function Task:release(task)
  task.held = false
  return task.priority > self.priority and task or self
end

function Task:send(packet, task)
  sent = sent + 1
  packet.sender = self
  task.inbox:add(packet)
  return task.priority > self.priority and task or self
end

local Idle, Worker, Handler, Device = class(Task), class(Task), class(Task), class(Task)

function Idle:step()
  self.count = self.count - 1
  if self.count == 0 then return self:hold() end
  self.seed = self.seed * 75 % 65537
  return self:release(self.devices[self.seed % 2 + 1])
end

function Worker:step(packet)
  if not packet then return self:wait() end
  packet.datum = 0
  for i = 1, 4 do
    self.letter = self.letter % 26 + 1
    packet.data[i] = self.letter
  end
  self.turn = 3 - self.turn
  return self:send(packet, self.handlers[self.turn])
end

function Handler:step(packet)
  if packet then (packet.isWork and self.work or self.carriers):add(packet) end
  local job = self.work.first
  if not job then return self:wait() end
  if job.datum == 4 then return self:send(self.work:take(), job.sender) end
  local carrier = self.carriers:take()
  if not carrier then return self:wait() end
  job.datum = job.datum + 1
  carrier.datum = job.data[job.datum]
  return self:send(carrier, self.device)
end

function Device:run()
  local packet = self.pending
  if not packet then return Task.run(self) end
  self.pending = false
  return self:send(packet, packet.sender)
end

function Device:step(packet)
  if not packet then return self:wait() end
  checksum = (checksum * 31 + packet.datum) % 999983
  self.pending = packet
  return self:hold()
end

local idle = newTask(Idle, false, { count = 300000, seed = 1, devices = {} })
local worker = newTask(Worker, idle, { handlers = {}, turn = 1, letter = 0 })
local task = worker
for i = 1, 2 do
  task = newTask(Handler, task, { device = false, work = newQueue(), carriers = newQueue() })
  worker.handlers[i] = task
  worker.inbox:add(newPacket(true))
  for _ = 1, 3 do task.inbox:add(newPacket(false)) end
end
for i, handler in ipairs(worker.handlers) do
  task = newTask(Device, task, { pending = false })
  handler.device, idle.devices[i] = task, task
end
while task do
  if task:isReady() then task = task:run() else task = task.lower end
end
print(sent .. " " .. holds .. " " .. checksum)
