-- Carries out a committed batch. Each section of ARGV begins with its count.
require_epoch()
require_newest()

local function remove(token, tell_holder)
  local sent = prefix .. 'sent:' .. partition_of(token)
  local place = redis.call('HGET', sent, token)
  if not place then
    return
  end
  local id, queue = string.match(place, '^(%S+) (.*)$')
  if tell_holder then
    local holder = redis.pcall('XPENDING', prefix .. queue, GROUP, id, id, 1)[1]
    if holder then
      redis.call('RPUSH', prefix .. 'replies:' .. holder[2], 'T' .. token)
    end
  end
  redis.call('XACK', prefix .. queue, GROUP, id)
  redis.call('XDEL', prefix .. queue, id)
  redis.call('HDEL', sent, token)
end

-- New tasks, by agent and band.
for _ = 1, tonumber(arg()) do
  local agent = arg()
  local queue = queue_of(agent, tonumber(arg()))
  ensure_queue(queue)
  for _ = 1, tonumber(arg()) do
    local token, message = arg(), arg()
    local id = redis.call('XADD', prefix .. queue, '*', 't', token, 'm', message)
    redis.call('HSET', prefix .. 'sent:' .. partition_of(token), token, id .. ' ' .. queue)
  end
  ring('tasks:' .. agent)
end
-- Tokens that are spent, then tokens that are revoked, each as one list with spaces.
local spent, revoked = arg(), arg()
-- Replies. A worker without a lease would never collect them.
for _ = 1, tonumber(arg()) do
  local worker, message = arg(), arg()
  if redis.call('ZSCORE', prefix .. 'leases', worker) then
    redis.call('RPUSH', prefix .. 'replies:' .. worker, message)
  end
end
for token in string.gmatch(spent, '%S+') do
  remove(token, false)
end
-- After the replies, one of which may give the holder the reason.
for token in string.gmatch(revoked, '%S+') do
  remove(token, true)
end
-- Last, the entries that brought the batch's reports, as partition/id.
for partition, id in string.gmatch(arg(), '(%d+)/(%S+)') do
  redis.call('XDEL', prefix .. 'results:' .. partition, id)
end
