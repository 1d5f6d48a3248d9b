-- Gives a worker up to `count` tasks from its queues, or with count 0 all that it already holds.
-- Returns token, message, token, message...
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

local queues = {}
while position < #ARGV do
  queues[#queues + 1] = arg()
end
if count == 0 then
  for _, queue in ipairs(queues) do
    read(queue, 1000000, '0')
  end
  return taken
end
-- Equal shares, so that one agent's backlog does not starve another. What one leaves goes to the rest.
while count > 0 and #queues > 0 do
  local share, unemptied = math.ceil(count / #queues), {}
  for _, queue in ipairs(queues) do
    local most = math.min(share, count)
    local got = most > 0 and read(queue, most, '>') or 0
    count = count - got
    if got == most then
      unemptied[#unemptied + 1] = queue
    else
      redis.call('DEL', prefix .. 'bell:' .. queue)
    end
  end
  queues = unemptied
end
-- There may be more: pass the call on to another worker.
for _, queue in ipairs(queues) do
  ring(queue)
end
return taken
