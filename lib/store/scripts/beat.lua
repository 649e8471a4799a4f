#!lua flags=allow-oom
-- uses: members regions instances logs routing sleepers queues
local id, role, details, schemaHash = takeText(), takeText(), takeText(), takeText()
local atLeastMs, plan, urgent = takeInteger(), takeOptional(takeText), takeText() == '1'
local since = takeOptional(takeInteger)
local mark, lastMark = takeInteger(), takeInteger()
local checks = takeList(function() return { takeText(), takeInteger(), takeInteger(), takeInteger() } end)
local burden, doubted = takeOptional(takeInteger), takeList(takeText)
local waits, planEdits = takeText() == '1', takeText()
local now = begin(atLeastMs)
if format < STORE_FORMAT then return { report(now, { 1, {}, {}, { false }, { false }, {} }), {}, {}, 0, {}, { 0, 0, 0 }, {} } end

-- The last beat vouched for all that was written before it, so while its mark is here only what came since is checked.
local intact = lastMark == 0 or (isLive(id, now) and (tonumber(call('HGET', MARKS, id)) or 0) >= lastMark)
local ended = {}
for _, check in ipairs(checks) do
  local region = readRegion(check[1])
  if not (isCurrent(region, check[2], check[4]) and region.sequence >= check[3]) then ended[#ended + 1] = check[1] end
end

-- What it has been told stands only while the store still has the mark that says so.
local seen = call('HGET', MARKS, 'seen ' .. id)
if tonumber(seen) ~= since then since = nil end

local joins = role == 'gateway' or schemaHash == call('HGET', WORLD, 'schemaHash')
if waits and not joins then joins, role = true, 'waiting' end
if joins then
  local known = call('HGET', MEMBERS, id)
  local record = cjson.encode({ known and cjson.decode(known)[1] or now, role, details })
  if record ~= known then
    call('HSET', MEMBERS, id, record)
    noteChange('m' .. id)
    if role == 'waiting' then call('HSET', WAITING, id, '') else call('HDEL', WAITING, id) end
  end
  call('ZADD', LEASES, digits(now + LIMITS.leaseMs), id)
  if intact and mark > 0 then call('HSET', MARKS, id, digits(mark)) end
  if urgent or not known then ring('cluster') end
  -- Only partition 0's clock is the world's.
  if role == 'zone' then ringAlarms(SELF == 0 and now or atLeastMs) end
  local field = role == 'gateway' and 'areas' or 'plan'
  if plan and role ~= 'waiting' and plan ~= call('HGET', WORLD, field) then
    -- Its edits are for those who have the plan that they were made against.
    local last = math.max(tonumber(call('ZSCORE', CHANGES, field)) or 0, tonumber(call('ZSCORE', CHANGES, 'all')) or 0)
    call('HSET', WORLD, field, plan, field .. 'Edits', since and since >= last and digits(last) .. ' ' .. planEdits or '')
    revise(field, now)
  end
end

for _, each in ipairs(call('ZRANGEBYSCORE', LEASES, '-inf', digits(now))) do removeMember(each) end
local changes = listChanges(now, since)
local latest = call('HGET', WORLD, 'change') or '0'
if joins and SELF == 0 and seen ~= latest then call('HSET', MARKS, 'seen ' .. id, latest) end
local offers = {}
if joins and role == 'zone' then
  if lastMark == 0 then
    local held = {}
    for _, check in ipairs(checks) do held[check[1]] = true end
    for _, each in ipairs(call('ZRANGE', PREFIX .. 'hosted:' .. id, 0, -1)) do
      if not held[each] then doubted[#doubted + 1] = each end
    end
  end
  offers = tendInstances(id, burden, doubted, now)
end
local unread = role == 'zone' and call('HGETALL', UNREAD) or {}
local summons = role == 'gateway' and call('HKEYS', PREFIX .. 'summons:' .. id) or {}
if #summons > 0 then call('DEL', PREFIX .. 'summons:' .. id) end
local queues = describeQueues()
-- Whoever has queued it should have relayed it by now.
hasQueued = hasQueued or queues[2] >= LIMITS.relayMs
return { report(now, changes), unread, ended, intact and 1 or 0, offers, queues, summons }
