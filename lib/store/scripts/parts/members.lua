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
  call('DEL', PREFIX .. 'offers:' .. id)
  if call('ZCARD', PREFIX .. 'hosted:' .. id) > 0 then call('ZADD', ORPHANED, 0, id) end
  if call('ZREM', LEASES, id) == 1 then ring('cluster') end
end

-- The owners and the plan are left out for a caller that has their revision. `parseReport` reads this.
local function report(now, members, knownRevision)
  local stored, schemaHash, revision, dropped, storedEra, birthMs, patch =
    unpack(call('HMGET', WORLD, 'format', 'schemaHash', 'revision', 'droppedOutputs', 'era', 'birthMs', 'patch'))
  revision = revision or '0'
  local placement = revision ~= knownRevision and { call('HGETALL', PREFIX .. 'regions'), call('HGET', WORLD, 'plan') }
  local deadLetters = startOf('log:dead') + lengthOf('log:dead')
  return {
    now, tonumber(stored) or STORE_FORMAT, schemaHash, members, revision, placement, deadLetters, tonumber(dropped) or 0,
    tonumber(storedEra) or 0, tonumber(birthMs) or 0, patch,
  }
end
