-- Gives a worker up to `count` tasks of its agents, each named with the most to take of it, or with count 0
-- all that it already holds. Returns token, message, token, message...
require_epoch()
local worker, serial, count = arg(), tonumber(arg()), tonumber(arg())
if not redis.call('ZSCORE', prefix .. 'leases', worker) then
  error({err = 'EPOCH has no lease for this worker'})
end
-- A call that the worker gave up on may arrive late, and nobody would read what it took.
if serial <= tonumber(redis.call('HGET', prefix .. 'claims', worker) or 0) then
  return {}
end
redis.call('HSET', prefix .. 'claims', worker, serial)

local taken = {}
local function read(queue, most, from)
  local found = redis.pcall('XREADGROUP', 'GROUP', GROUP, worker, 'COUNT', most, 'STREAMS', prefix .. queue, from)
  if not found or found.err then
    return 0
  end
  for _, entry in ipairs(found[1][2]) do
    if entry[2] then
      taken[#taken + 1] = entry[2][2]
      taken[#taken + 1] = entry[2][4]
    end
  end
  return #found[1][2]
end

local agents, room = {}, {}
while position < #ARGV do
  local agent = arg()
  agents[#agents + 1], room[agent] = agent, tonumber(arg())
end
if count == 0 then
  for _, agent in ipairs(agents) do
    for band = -2, 3 do
      read(queue_of(agent, band), 1000000, '0')
    end
  end
  return taken
end

local has_more, is_listed = {}, listed_queues()
-- Whichever band of a priority comes first may get more than an equal share, so they take turns.
local turn = math.floor(serial / #agents) % 2
for priority = -2, 2, 2 do
  local lanes = {}
  for _, agent in ipairs(agents) do
    for _, band in ipairs({priority + turn, priority + 1 - turn}) do
      local queue = queue_of(agent, band)
      if is_listed[queue] and redis.call('XLEN', prefix .. queue) > 0 then
        lanes[#lanes + 1] = {agent = agent, queue = queue}
      end
    end
  end
  -- Equal shares, so that one backlog does not starve another. What one leaves goes to the rest.
  while #lanes > 0 do
    local share, unemptied = math.ceil(count / #lanes), {}
    for _, lane in ipairs(lanes) do
      local most = math.min(share, count, room[lane.agent])
      if most == 0 then
        has_more[lane.agent] = true
      else
        local got = read(lane.queue, most, '>')
        count, room[lane.agent] = count - got, room[lane.agent] - got
        unemptied[#unemptied + 1] = got == most and lane or nil
      end
    end
    lanes = unemptied
  end
end
for _, agent in ipairs(agents) do
  if has_more[agent] then
    -- Pass the call on to another worker.
    ring('tasks:' .. agent)
  else
    redis.call('DEL', prefix .. 'bell:tasks:' .. agent)
  end
end
return taken
