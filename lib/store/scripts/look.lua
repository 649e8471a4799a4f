#!lua flags=no-writes
-- uses: members
local birthMs, worldMs = unpack(call('HMGET', WORLD, 'birthMs', 'worldMs'))
local now = birthMs and math.max(tonumber(worldMs), wallClockMs() - tonumber(birthMs)) or 0
return report(now, listChanges(now))
