#!lua flags=allow-oom
-- uses: logs
local name, group, consumer, leaseMs = takeText(), takeText(), takeText(), takeInteger()
local mark, doneMark, doneCursor = takeText(), takeText(), takeInteger()
local now = begin()

local groups, queue = PREFIX .. 'groups:' .. name, 'log:' .. name
local record = call('HGET', groups, group)
local cursor, expiresMs, holder = unpack(record and cjson.decode(record) or { 0, 0, consumer })
if holder ~= consumer and expiresMs > now then return 'held' end

local marked = queue .. ' ' .. group
if call('HGET', MARKS, marked) == consumer .. ' ' .. doneMark then cursor = math.max(cursor, doneCursor) end
call('HSET', MARKS, marked, consumer .. ' ' .. mark)
call('HSET', groups, group, cjson.encode({ cursor, now + leaseMs, consumer }))
dropFirst(queue, consumedByAll(name) - LIMITS.consumedOutputs - startOf(queue))
return page(name, cursor)
