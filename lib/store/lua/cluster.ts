import { LIMITS } from '../store.ts';
import { script } from './script.ts';

/** A member is [joinedMs, role, details] in MEMBERS, and the end of its lease is its score in LEASES. */
const MEMBERSHIP = `
local function liveMembers(now)
  local members = {}
  for i, id in ipairs(call('ZRANGE', LEASES, '(' .. digits(now), '+inf', 'BYSCORE')) do
    members[i] = { id, call('HGET', MEMBERS, id) }
  end
  return members
end

local function isLive(id, now)
  return (tonumber(call('ZSCORE', LEASES, id)) or 0) > now
end

local function remove(id)
  call('HDEL', MEMBERS, id)
  if call('ZREM', LEASES, id) == 1 then ring('cluster') end
end

local function report(now)
  local schemaHash, plan, droppedOutputs = unpack(call('HMGET', WORLD, 'schemaHash', 'plan', 'droppedOutputs'))
  local deadLetters = startOf('log:dead') + lengthOf('log:dead')
  return {
    now, schemaHash, liveMembers(now), call('HGETALL', REGIONS), plan, deadLetters, tonumber(droppedOutputs) or 0,
  }
end
`;

export const WRITE_SCHEMA = script(
  'grows',
  [MEMBERSHIP],
  `
  local hash, text, replacing = takeText(), takeText(), takeText()
  local now = begin()
  if (call('HGET', WORLD, 'schemaHash') or 'null') ~= replacing then return 'conflict' end
  for _, member in ipairs(liveMembers(now)) do
    if member[2]:find('^%[%d+,"zone"') then return 'in-use' end
  end
  call('HSET', WORLD, 'schemaHash', hash, 'schemaText', text)
  local records = call('HGETALL', REGIONS)
  for i = 1, #records, 2 do
    local region = parseRegion(records[i + 1])
    reassign(region, 'null', now)
    writeRegion(records[i], region)
  end
  return 'written'
`,
);

export const BEAT = script(
  'upkeep',
  [MEMBERSHIP],
  `
  local id, role, details, schemaHash = takeText(), takeText(), takeText(), takeText()
  local atLeastMs, plan = takeInteger(), takeOptional(takeText)
  local now = begin(atLeastMs)
  if role == 'gateway' or schemaHash == call('HGET', WORLD, 'schemaHash') then
    local known = call('HGET', MEMBERS, id)
    local joinedMs = known and known:match('%d+') or digits(now)
    local record = '[' .. joinedMs .. ',"' .. role .. '",' .. details .. ']'
    if record ~= known then call('HSET', MEMBERS, id, record) end
    call('ZADD', LEASES, digits(now + ${LIMITS.leaseMs}), id)
    if not known then ring('cluster') end
    if plan and plan ~= call('HGET', WORLD, 'plan') then
      call('HSET', WORLD, 'plan', plan)
      ring('cluster')
    end
  end
  for _, expired in ipairs(call('ZRANGE', LEASES, '-inf', digits(now), 'BYSCORE')) do remove(expired) end
  return report(now)
`,
);

export const LOOK = script(
  'reads',
  [MEMBERSHIP],
  `
  local birthMs, worldMs = unpack(call('HMGET', WORLD, 'birthMs', 'worldMs'))
  return report(birthMs and math.max(tonumber(worldMs), wallClockMs() - birthMs) or 0)
`,
);

export const LEAVE = script('upkeep', [MEMBERSHIP], `remove(takeText())`);

export const RESERVE_IDS = script(
  'upkeep',
  [],
  `
  local count = takeInteger()
  local now = begin()
  local first = math.max(tonumber(call('HGET', WORLD, 'nextId')) or 1, now * ${LIMITS.idsPerMs})
  call('HSET', WORLD, 'nextId', digits(first + count))
  return first
`,
);

export const CLAIM = script(
  'upkeep',
  [MEMBERSHIP],
  `
  local index, zoneId = takeText(), takeText()
  local now = begin()
  local region = readRegion(index)
  if not isLive(zoneId, now) or (region.owner ~= zoneId and isLive(region.owner, now)) then return nil end
  reassign(region, zoneId, now)
  region.sequence = 0
  call('HDEL', MARKS, 'inbox:' .. index)
  writeRegion(index, region)
  ring('cluster')
  return { region.epoch, region.schemaVersion, call('HGETALL', PREFIX .. 'rows:' .. index), startOf('inbox:' .. index) }
`,
);
