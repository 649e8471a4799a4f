#!lua flags=allow-oom
-- Drops what its target has had. A cursor below zero says that the target has found a gap.
local target, cursor, lastStamp = takeText(), takeInteger(), takeText()
local queue, trimmed = 'queue:' .. target, PREFIX .. 'trimmed'
local count = cursor - startOf(queue)
if cursor >= 0 and count < 0 then return lengthOf(queue) end
local own = count == 0 and (call('HGET', trimmed, target) or '') or
  count > 0 and (call('LINDEX', PREFIX .. queue, digits(count - 1)) or ''):match('^%d+')
if own ~= lastStamp then
  call('HSET', OUTGOING, target, 'broken')
  return 0
end
dropFirst(queue, count)
call('HSET', trimmed, target, lastStamp)
if lengthOf(queue) == 0 then call('HDEL', OUTGOING, target) end
return lengthOf(queue)
