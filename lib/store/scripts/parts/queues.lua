-- An entry from before the clock was set back counts as old.
-- How many entries wait for other partitions, the age of the oldest, and how many queues have been stopped.
local function describeQueues()
  local depth, ageMs, broken = 0, 0, 0
  local targets = PARTITIONS > 1 and call('HGETALL', OUTGOING) or {}
  for i = 1, #targets, 2 do
    local queue = 'queue:' .. targets[i]
    local oldest = call('LINDEX', PREFIX .. queue, 0)
    depth = depth + lengthOf(queue)
    if oldest then ageMs = math.max(ageMs, math.abs(wallClockMs() - tonumber(oldest:match('^%d+')))) end
    if targets[i + 1] == 'broken' then broken = broken + 1 end
  end
  return { depth, ageMs, broken }
end
