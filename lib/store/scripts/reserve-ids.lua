#!lua flags=allow-oom
local count = takeInteger()
local now = begin()
local first = math.max(tonumber(call('HGET', WORLD, 'nextId')) or 1, now * LIMITS.idsPerMs)
call('HSET', WORLD, 'nextId', digits(first + count))
return first
