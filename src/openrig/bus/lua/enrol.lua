-- Notes that PostgreSQL now knows of these arrivals, who may take tasks from here on, and these departures.
require_epoch()
for _ = 1, tonumber(arg()) do
  redis.call('HDEL', prefix .. 'candidates', arg())
end
while position < #ARGV do
  redis.call('SREM', prefix .. 'departed', arg())
end
