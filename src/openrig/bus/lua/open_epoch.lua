-- Opens epoch ARGV[1], unless one is open. Then come pairs of a known worker and its lease: each has that
-- long to report what it holds.
if open_epoch() then
  return 0
end
redis.call('DEL', marker)
redis.call('HSET', marker, 'epoch', ARGV[1], 'server', server(), 'clock', 0)
open_epoch()
while position < #ARGV do
  local worker, lease_ms = arg(), arg()
  redis.call('ZADD', prefix .. 'leases', lease_ms, worker)
  redis.call('SADD', prefix .. 'awaited', worker)
end
return 1
