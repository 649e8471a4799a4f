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
local MARKS = PREFIX .. 'marks'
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

local function markOf(index)
  return tonumber(call('HGET', MARKS, 'inbox:' .. index)) or 0
end
-- Nothing, unless the store still has the claim and the last read of the inbox that the caller acts on.
local function loadedRegion(index, epoch, lastMark)
  local region = readRegion(index)
  return region.epoch == epoch and region.sequence and markOf(index) >= lastMark and region
end

local function reassign(region, owner, now)
  region.owner, region.epoch, region.sequence = owner, math.max(region.epoch + 1, now), nil
end

local function wallClockMs()
  local time = call('TIME')
  return time[1] * 1000 + math.floor(time[2] / 1000)
end

-- Starts every step that depends on time or ownership. Returns the world's time.
local function begin(atLeastMs)
  local format, birthMs, worldMs, heardMs = unpack(call('HMGET', WORLD, 'format', 'birthMs', 'worldMs', 'heardMs'))
  if (tonumber(format) or 0) > ${STORE_FORMAT} then error('a later release has upgraded this world') end
  if not format then call('HSET', WORLD, 'format', ${STORE_FORMAT}) end
  local wallMs = wallClockMs()
  birthMs, heardMs = tonumber(birthMs), tonumber(heardMs)
  local now = math.max(wallMs - (birthMs or wallMs), tonumber(worldMs) or 0, atLeastMs or 0)
  -- When nobody could reach the store, silence says nothing about who is alive.
  if now - (heardMs or 0) > ${LIMITS.leaseMs / 2} then
    for _, id in ipairs(call('ZRANGE', LEASES, 0, -1)) do
      call('ZADD', LEASES, digits(now + ${LIMITS.leaseMs}), id)
    end
  end
  -- Calls come in bursts, and only the first of each millisecond need reach the append-only file.
  if now ~= heardMs or wallMs - now ~= birthMs then
    local nowText = digits(now)
    call('HSET', WORLD, 'birthMs', digits(wallMs - now), 'worldMs', nowText, 'heardMs', nowText)
  end
  return now
end
`;
