-- Adds a worker's reports to result streams: the worker, then pairs of a partition and a message.
require_epoch()
local worker = arg()
while position < #ARGV do
  local partition, message = arg(), arg()
  redis.call('XADD', prefix .. 'results:' .. partition, '*', 'w', worker, 'm', message)
end
