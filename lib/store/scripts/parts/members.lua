-- A member is [joinedMs, role, details] in MEMBERS, and the end of its lease is its score in LEASES.
-- WAITING has the zones of another schema than the world's.
local MEMBERS, WAITING = PREFIX .. 'members', PREFIX .. 'waiting'

-- The live members, each as id, record and the end of its lease; and the ids of the others.
local function listMembers(now)
  local live, expired = {}, {}
  local leases = call('ZRANGE', LEASES, 0, -1, 'WITHSCORES')
  for i = 1, #leases, 2 do
    local id, endMs = leases[i], tonumber(leases[i + 1])
    if endMs > now then live[#live + 1] = { id, call('HGET', MEMBERS, id), endMs } else expired[#expired + 1] = id end
  end
  return live, expired
end

local function isLive(id, now)
  return id ~= nil and (tonumber(call('ZSCORE', LEASES, id)) or 0) > now
end

local function removeMember(id)
  call('HDEL', MEMBERS, id)
  call('HDEL', MARKS, id)
  if call('HDEL', WAITING, id) == 1 and call('HLEN', WAITING) == 0 then call('HDEL', WORLD, 'patch') end
  call('ZREM', HOSTS, id)
  call('DEL', PREFIX .. 'offers:' .. id, PREFIX .. 'summons:' .. id)
  if call('ZCARD', PREFIX .. 'hosted:' .. id) > 0 then call('ZADD', ORPHANED, 0, id) end
  call('HDEL', MARKS, 'seen ' .. id)
  if call('ZREM', LEASES, id) == 0 then return end
  noteChange('m' .. id)
  ring('cluster')
end

-- All members, owners and plans, or with `since` only what has changed after that.
local function listChanges(now, since)
  local regions = PREFIX .. 'regions'
  local function planOf(field) return { call('HGET', WORLD, field) } end
  if SELF > 0 then return { 1, {}, {}, { false }, { false }, {} } end
  local names = since and call('ZRANGEBYSCORE', CHANGES, digits(since + 1), '+inf') or { 'all' }
  local members, owners, plans = {}, {}, { plan = {}, areas = {} }
  for _, name in ipairs(names) do
    local id = name:sub(2)
    if name == 'all' then return { 1, (listMembers(now)), call('HGETALL', regions), planOf('plan'), planOf('areas'), {} } end
    if plans[name] then
      local from, edits = (call('HGET', WORLD, name .. 'Edits') or ''):match('^(%d+) (.+)$')
      plans[name] = from and since >= tonumber(from) and { false, edits } or planOf(name)
    elseif name:sub(1, 1) == 'm' then members[#members + 1] = { id, call('HGET', MEMBERS, id), now + LIMITS.leaseMs }
    else owners[#owners + 1], owners[#owners + 2] = id, call('HGET', regions, id) end
  end
  local silent = call('ZRANGEBYSCORE', LEASES, '-inf', digits(now + LIMITS.leaseMs - LIMITS.suspectMs), 'WITHSCORES')
  return { 0, members, owners, plans.plan, plans.areas, silent }
end

-- `parseReport` reads this.
local function report(now, changes)
  local stored, schemaHash, revision, dropped, storedEra, birthMs, patch, lastChange =
    unpack(call('HMGET', WORLD, 'format', 'schemaHash', 'revision', 'droppedOutputs', 'era', 'birthMs', 'patch', 'change'))
  return {
    now, tonumber(stored) or STORE_FORMAT, schemaHash, changes, revision or '0', tonumber(lastChange) or 0,
    startOf('log:dead') + lengthOf('log:dead'), tonumber(dropped) or 0, tonumber(storedEra) or 0, tonumber(birthMs) or 0, patch,
  }
end
