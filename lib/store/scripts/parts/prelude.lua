-- What every script starts with. KEYS[1] is the hash of a partition of the world, and ARGV[1] the prefix of its bells.
-- The constants come from script.ts. The scripts run on Redis's Lua 5.1 and on the memory store's 5.4.
local call = redis.call
local WORLD = KEYS[1]
local PREFIX = WORLD:sub(1, -1 - #'world')
local LEASES, MARKS, STARTS = PREFIX .. 'leases', PREFIX .. 'marks', PREFIX .. 'starts'

-- The zones that take instances, scored by how busy they are; and those that have gone, and left some behind.
local HOSTS, ORPHANED = PREFIX .. 'hosts', PREFIX .. 'orphaned'

-- ARGV[2] has this partition's number, how many there are, how many regions the main space has, and the call's flags.
local SELF, PARTITIONS, MAIN_REGIONS, FLAGS = ARGV[2]:match('^(%d+) (%d+) (%d+) (%a*)$')
SELF, PARTITIONS, MAIN_REGIONS = tonumber(SELF), tonumber(PARTITIONS), tonumber(MAIN_REGIONS)
if not FLAGS:find('r') then
  -- Only the root comes into being by itself. A partition that is not there has been lost, or is from before a restore.
  local moved, stored = unpack(call('HMGET', WORLD, 'moved', 'format'))
  if moved or (FLAGS:find('t') and not stored) then error('the world has moved') end
end

-- Some services take only so many arguments, so a long list comes packed in one.
local ARGV = ARGV
if FLAGS:find('p') then
  local packed, from = ARGV[3], 1
  ARGV = { ARGV[1], ARGV[2] }
  while from <= #packed do
    local to = packed:find('\30', from, true)
    ARGV[#ARGV + 1], from = packed:sub(from, to - 1), to + 1
  end
end

-- Lua's own formatting rounds to 14 digits, and so does cjson's. So ids stay text throughout.
local function digits(number)
  return string.format('%.0f', number)
end

-- Arguments are taken in order. A script takes them all before its first write, since nothing rolls back.
local taken = 2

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

-- A list is a count, then that many items.
local function takeList(takeItem)
  local items = {}
  for i = 1, takeInteger() do items[i] = takeItem() end
  return items
end

-- What is to be done once, when the script has succeeded, however often it is asked for.
local chores, named = {}, {}

local function atEnd(name, chore)
  if not named[name] then chores[#chores + 1] = chore end
  named[name] = true
end

-- Set if the caller should relay this partition's queues.
local hasQueued = false

local function finish(reply)
  for _, chore in ipairs(chores) do chore() end
  -- WAIT vouches only for what its own connection has written.
  if FLAGS:find('w') then call('HINCRBY', WORLD, 'barrier', 1) end
  return PARTITIONS == 1 and reply or PARTITIONS > 1 and { hasQueued and 1 or 0, reply or false }
end

-- A bell is only a hint, so one that is refused must not fail a script that has done its work.
local function ring(bell)
  atEnd(bell, function() redis.pcall(ARGV[1]:sub(1, 1) == '{' and 'SPUBLISH' or 'PUBLISH', ARGV[1] .. bell, '') end)
end

-- A queue is a list, and in STARTS the position of its first entry.
local function startOf(queue)
  return tonumber(call('HGET', STARTS, queue)) or 0
end

local function lengthOf(queue)
  return call('LLEN', PREFIX .. queue)
end

local function readFrom(queue, offset)
  return call('LRANGE', PREFIX .. queue, digits(offset), digits(offset + LIMITS.readEntries - 1))
end

local function dropFirst(queue, count)
  if count <= 0 then return end
  count = math.min(count, lengthOf(queue))
  call('LTRIM', PREFIX .. queue, digits(count), -1)
  call('HINCRBY', STARTS, queue, digits(count))
end

local function wallClockMs()
  local time = call('TIME')
  return tonumber(time[1]) * 1000 + math.floor(tonumber(time[2]) / 1000)
end

-- Whatever is for another partition waits in a queue, as a stamp, a space and an order for `deliver.lua`. The stamp is
-- the time. OUTGOING has the partitions for which something waits.
local OUTGOING = PREFIX .. 'outgoing'
local stamp

local function enqueue(partition, order)
  local target = digits(partition)
  stamp = stamp or digits(math.max(0, wallClockMs()))
  if call('RPUSH', PREFIX .. 'queue:' .. target, stamp .. ' ' .. cjson.encode(order)) == 1 then call('HSET', OUTGOING, target, '') end
  hasQueued = true
end

-- These two are as in partitions.ts.
local function partitionOf(region)
  if PARTITIONS == 1 then return 0 end
  region = tonumber(region)
  if region >= FIRST_INSTANCE then return region % BUCKETS % PARTITIONS end
  if region < MAX_REGIONS then return math.floor(region * PARTITIONS / MAIN_REGIONS) end
  return (math.floor(region / MAX_REGIONS) + math.floor(region % MAX_REGIONS / 16)) % PARTITIONS
end

local function firstRegion()
  return digits(math.ceil(SELF * MAIN_REGIONS / PARTITIONS))
end

-- Members read what has changed since their last beat: `m` and a member, `r` and a region, `plan`, `areas` or `all`.
-- The numbers follow the clock, so that none comes back after lost writes.
local CHANGES, change = PREFIX .. 'changes'

local function noteChange(name)
  if SELF > 0 then return end
  if not change then
    local last, worldMs = unpack(call('HMGET', WORLD, 'change', 'worldMs'))
    change = math.max((tonumber(last) or 0) + 1, (tonumber(worldMs) or 0) * 1000)
    call('HSET', WORLD, 'change', digits(change))
    call('ZREMRANGEBYSCORE', CHANGES, '-inf', digits(change - LIMITS.changesMs * 1000))
  end
  call('ZADD', CHANGES, digits(change), name)
end

-- The world's format, once `begin` has run. In an earlier one, only a back end's scripts do anything.
local format
-- How often the world's schema has changed. A claim counts only in the era in which it was made.
local era

-- Starts every step that depends on time or ownership. Returns the world's time.
local function begin(atLeastMs)
  local stored, birthMs, worldMs, heardMs, storedEra =
    unpack(call('HMGET', WORLD, 'format', 'birthMs', 'worldMs', 'heardMs', 'era'))
  format, era = tonumber(stored) or STORE_FORMAT, tonumber(storedEra)
  if format > STORE_FORMAT then error('a later release has upgraded this world') end
  if not stored then call('HSET', WORLD, 'format', STORE_FORMAT) end

  local wallMs = wallClockMs()
  birthMs, heardMs = tonumber(birthMs), tonumber(heardMs)
  local now = math.max(wallMs - (birthMs or wallMs), tonumber(worldMs) or 0, atLeastMs or 0)
  -- When nobody could reach the store, silence says nothing about who is alive.
  if now - (heardMs or 0) > LIMITS.leaseMs / 2 then
    for _, id in ipairs(call('ZRANGE', LEASES, 0, -1)) do call('ZADD', LEASES, digits(now + LIMITS.leaseMs), id) end
  end
  -- Calls come in bursts, and only the first of each millisecond need reach the append-only file.
  if now ~= heardMs or wallMs - now ~= birthMs then
    call('HSET', WORLD, 'birthMs', digits(wallMs - now), 'worldMs', digits(now), 'heardMs', digits(now))
  end
  return now
end

-- The same for a zone's or a gateway's step, which must not meet the data of an earlier release.
local function beginCurrent()
  local now = begin()
  if format < STORE_FORMAT then error('an earlier release still runs this world') end
  return now
end
