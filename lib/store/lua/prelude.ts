import { LIMITS, STORE_FORMAT } from '../store.ts';

/**
 * What every script starts with: keys, arguments, bells, queues, regions and the world's clock.
 *
 * Ids and region numbers stay text throughout. Names (of members, players, groups and consumers) arrive as JSON
 * strings, quotes included, so records can be put together as JSON without cjson, which rounds to 14 digits.
 */
export const PRELUDE = `
local call = redis.call
local WORLD = KEYS[1]
local PREFIX = WORLD:sub(1, -1 - #'world')
local BELL_PREFIX = ARGV[1]
local MEMBERS, LEASES, REGIONS = PREFIX .. 'members', PREFIX .. 'leases', PREFIX .. 'regions'
local STARTS, DIRECTORY = PREFIX .. 'starts', PREFIX .. 'directory'
local PLAYERS, AVATARS = PREFIX .. 'players', PREFIX .. 'avatars'

-- Lua's own formatting also rounds to 14 digits.
local function digits(number)
  return string.format('%.0f', number)
end

-- Arguments are taken in order. A script takes them all before its first write, since nothing rolls back.
local taken = 1

local function takeText()
  taken = taken + 1
  return ARGV[taken] or error('too few arguments')
end

local function takeInteger()
  return tonumber(takeText():match('^%-?%d+$') or error('argument ' .. taken .. ' is not an integer'))
end

-- An empty argument stands for an absent one.
local function takeOptional(take)
  if ARGV[taken + 1] ~= '' then return take() end
  taken = taken + 1
  return nil
end

-- Each bell is published once, when the script ends.
local bells = {}

local function ring(bell)
  bells[bell] = true
end

-- A queue is a list, and in STARTS the position of its first entry.
local function startOf(queue)
  return tonumber(call('HGET', STARTS, queue)) or 0
end

local function lengthOf(queue)
  return call('LLEN', PREFIX .. queue)
end

local function readFrom(queue, offset)
  return call('LRANGE', PREFIX .. queue, digits(offset), digits(offset + ${LIMITS.readEntries - 1}))
end

local function dropFirst(queue, count)
  if count <= 0 then return end
  count = math.min(count, lengthOf(queue))
  call('LTRIM', PREFIX .. queue, digits(count), -1)
  call('HINCRBY', STARTS, queue, digits(count))
end

-- A region is [epoch, sequence, schemaVersion, owner]. Its sequence is null while nobody has loaded this epoch.
local function parseRegion(record)
  local epoch, sequence, schemaVersion, owner = record:match('^%[(%d+),(%w+),([^,]+),(.*)%]$')
  return { epoch = tonumber(epoch), sequence = tonumber(sequence), schemaVersion = schemaVersion, owner = owner }
end

local function readRegion(index)
  return parseRegion(call('HGET', REGIONS, index) or '[0,null,null,null]')
end

local function writeRegion(index, region)
  local sequence = region.sequence and digits(region.sequence) or 'null'
  local fields = table.concat({ digits(region.epoch), sequence, region.schemaVersion, region.owner }, ',')
  call('HSET', REGIONS, index, '[' .. fields .. ']')
end

local function loadedRegion(index, epoch)
  local region = readRegion(index)
  return region.epoch == epoch and region.sequence and region
end

local function reassign(region, owner, now)
  region.owner, region.epoch, region.sequence = owner, math.max(region.epoch + 1, now), nil
end

-- Without an owner, each region keeps its own.
local function reassignAll(owner, now)
  local records = call('HGETALL', REGIONS)
  for i = 1, #records, 2 do
    local region = parseRegion(records[i + 1])
    reassign(region, owner or region.owner, now)
    writeRegion(records[i], region)
  end
end

local function wallClockMs()
  local time = call('TIME')
  return time[1] * 1000 + math.floor(time[2] / 1000)
end

local function currentRun()
  local info = call('INFO', 'server')
  local _, last = info:find('run_id:', 1, true)
  return info:match('^%x+', last + 1)
end

-- Starts every step that depends on time or ownership. Returns the world's time and the run.
local function begin(atLeastMs)
  local format, storedRun, birthMs, worldMs, heardMs =
    unpack(call('HMGET', WORLD, 'format', 'run', 'birthMs', 'worldMs', 'heardMs'))
  if (tonumber(format) or 0) > ${STORE_FORMAT} then error('a later release has upgraded this world') end
  local run, wallMs = currentRun(), wallClockMs()
  birthMs, heardMs = tonumber(birthMs), tonumber(heardMs)
  local now = math.max(wallMs - (birthMs or wallMs), tonumber(worldMs) or 0, atLeastMs or 0)
  local restarted = storedRun ~= run
  if restarted then
    reassignAll(nil, now)
    call('HSET', WORLD, 'format', ${STORE_FORMAT}, 'run', run)
  end
  -- When nobody could reach the store, silence says nothing about who is alive.
  if restarted or now - (heardMs or 0) > ${LIMITS.leaseMs / 2} then
    for _, id in ipairs(call('ZRANGE', LEASES, 0, -1)) do
      call('ZADD', LEASES, digits(now + ${LIMITS.leaseMs}), id)
    end
  end
  -- Calls come in bursts, and only the first of each millisecond need reach the append-only file.
  if now ~= heardMs or wallMs - now ~= birthMs then
    local nowText = digits(now)
    call('HSET', WORLD, 'birthMs', digits(wallMs - now), 'worldMs', nowText, 'heardMs', nowText)
  end
  return now, run
end
`;
