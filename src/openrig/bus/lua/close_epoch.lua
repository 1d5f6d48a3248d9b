-- Closes epoch ARGV[1], if it is the open one.
if open_epoch() == ARGV[1] then
  redis.call('DEL', marker)
end
