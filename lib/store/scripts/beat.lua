#!lua flags=allow-oom
-- uses: members regions instances logs routing sleepers
local id, role, details, schemaHash = takeText(), takeText(), takeText(), takeText()
local atLeastMs, plan, urgent, knownRevision = takeInteger(), takeOptional(takeText), takeText() == '1', takeText()
local mark, lastMark = takeInteger(), takeInteger()
local checks = takeList(function() return { takeText(), takeInteger(), takeInteger(), takeInteger() } end)
local burden, doubted = takeOptional(takeInteger), takeList(takeText)
local waits = takeText() == '1'
local now = begin(atLeastMs)
if format < STORE_FORMAT then return { report(now, {}, ''), {}, {}, 0, {} } end

-- The last beat vouched for all that was written before it, so while its mark is here only what came since is checked.
local intact = lastMark == 0 or (isLive(id, now) and (tonumber(call('HGET', MARKS, id)) or 0) >= lastMark)
local ended = {}
for _, check in ipairs(checks) do
  local region = readRegion(check[1])
  if not (isCurrent(region, check[2], check[4]) and region.sequence >= check[3]) then ended[#ended + 1] = check[1] end
end

local joins = role == 'gateway' or schemaHash == call('HGET', WORLD, 'schemaHash')
if waits and not joins then joins, role = true, 'waiting' end
if joins then
  local known = call('HGET', MEMBERS, id)
  local record = cjson.encode({ known and cjson.decode(known)[1] or now, role, details })
  if record ~= known then
    call('HSET', MEMBERS, id, record)
    if role == 'waiting' then call('HSET', WAITING, id, '') else call('HDEL', WAITING, id) end
  end
  call('ZADD', LEASES, digits(now + LIMITS.leaseMs), id)
  if intact and mark > 0 then call('HSET', MARKS, id, digits(mark)) end
  if urgent or not known then ring('cluster') end
  if role == 'zone' then ringAlarms(now) end
  if plan and role ~= 'waiting' and plan ~= call('HGET', WORLD, 'plan') then
    call('HSET', WORLD, 'plan', plan)
    revise(now)
  end
end

local members, expired = listMembers(now)
for _, each in ipairs(expired) do removeMember(each) end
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
return { report(now, members, knownRevision), unread, ended, intact and 1 or 0, offers }
