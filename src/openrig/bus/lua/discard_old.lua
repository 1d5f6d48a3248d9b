-- Deletes some keys of earlier epochs. Takes and returns a SCAN cursor.
require_epoch()
local found = redis.call('SCAN', arg(), 'MATCH', marker .. ':*', 'COUNT', 1000)
for _, key in ipairs(found[2]) do
  if string.sub(key, 1, #prefix) ~= prefix then
    redis.call('UNLINK', key)
  end
end
return found[1]
