-- Returns the open epoch, how many workers have yet to report to it, the workers with a lease, the
-- candidates, and the count and greatest age of unread reports. Takes the partitions. Nil without an epoch.
local epoch = open_epoch()
if not epoch then
  return false
end
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
-- The lease clock stands still while every node is dead, so the whole silence is added to it.
local last = redis.call('HMGET', marker, 'clock', 'ticked')
local clock = last[1] + math.max(0, now - (last[2] or now))
local reports, age = 0, 0
for partition = 0, tonumber(arg()) - 1 do
  local stream = prefix .. 'results:' .. partition
  reports = reports + redis.call('XLEN', stream)
  for _, entry in ipairs(redis.call('XRANGE', stream, '-', '+', 'COUNT', 1)) do
    age = math.max(age, now - string.match(entry[1], '^%d+'))
  end
end
return {
  epoch,
  redis.call('SCARD', prefix .. 'awaited'),
  redis.call('ZRANGEBYSCORE', prefix .. 'leases', clock, '+inf'),
  redis.call('HGETALL', prefix .. 'candidates'),
  reports,
  age,
}
