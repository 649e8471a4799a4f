-- What every script starts with. KEYS[1] is the world's hash, and ARGV[1] the prefix of the bells' channels.
-- LIMITS, STORE_FORMAT and FIRST_INSTANCE come from script.ts. The scripts run on Redis's Lua 5.1 and on the memory store's 5.4.
local call = redis.call
local WORLD = KEYS[1]
local PREFIX = WORLD:sub(1, -1 - #'world')
local LEASES, MARKS, STARTS = PREFIX .. 'leases', PREFIX .. 'marks', PREFIX .. 'starts'

-- The zones that take instances, scored by how busy they are; and those that have gone, and left some behind.
local HOSTS, ORPHANED = PREFIX .. 'hosts', PREFIX .. 'orphaned'

-- Lua's own formatting rounds to 14 digits, and so does cjson's. So ids stay text throughout.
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

local function finish(reply)
  for _, chore in ipairs(chores) do chore() end
  return reply
end

-- A bell is only a hint, so one that is refused must not fail a script that has done its work.
local function ring(bell)
  atEnd(bell, function() redis.pcall('PUBLISH', ARGV[1] .. bell, '') end)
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
