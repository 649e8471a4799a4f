#!lua flags=allow-oom
-- The start of each queue, but for those that the caller is relaying already. A WAIT follows.
local busy, batches = {}, {}
for _, target in ipairs(takeList(takeText)) do busy[target] = true end
local targets = call('HGETALL', OUTGOING)
for i = 1, #targets, 2 do
  local target, queue = targets[i], 'queue:' .. targets[i]
  if not busy[target] and targets[i + 1] ~= 'broken' then
    local entries = call('LRANGE', PREFIX .. queue, 0, LIMITS.relayEntries - 1)
    batches[#batches + 1] = { target, startOf(queue), call('HGET', PREFIX .. 'trimmed', target) or '', entries }
  end
end
return { call('HGET', WORLD, 'era') or '0', batches }
