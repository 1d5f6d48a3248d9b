-- Takes the workers that PostgreSQL lists. One without a lease has departed, since a name never returns.
require_epoch()
while position < #ARGV do
  local worker = arg()
  if not redis.call('ZSCORE', prefix .. 'leases', worker) then
    redis.call('SADD', prefix .. 'departed', worker)
  end
end
