-- Expels the workers whose lease is over, and tells a coordinator how things stand. Nil if no epoch is open.
local epoch = open_epoch()
if not epoch then
  return false
end
for _, worker in ipairs(redis.call('ZRANGEBYSCORE', prefix .. 'leases', '-inf', lease_clock(arg()))) do
  expel(worker)
end
return {
  epoch,
  redis.call('SCARD', prefix .. 'awaited'),
  redis.call('HGETALL', prefix .. 'candidates'),
  redis.call('SMEMBERS', prefix .. 'departed'),
}
