-- An instance is a region whose record is in INSTANCES, so that no beat lists it. That has its `name` too, `closed` once
-- it has begun to close, and its zone's `note`. It is open while it has an `owner`, which is '' if no zone can take it.
-- INSTANCE_IDS has the id of each name, until that closes. A zone's `hosted:` set has all that it owns, and its `offers:`
-- set those that it has yet to load.
local INSTANCE_IDS, INSTANCE_COUNTS = PREFIX .. 'instanceIds', PREFIX .. 'instanceCounts'

-- By a zone that a patch has replaced: the one that has loaded its instances.
local HEIRS = PREFIX .. 'heirs'
-- The spaces that only a later schema has: the name of one with instances, or the first region of a seamless one.
local SHELVED_SPACES = PREFIX .. 'shelvedSpaces'

-- Stands for a zone, and owns the instances of those spaces until the schema next changes.
local function shelf()
  return 'shelf ' .. (call('HGET', WORLD, 'era') or '')
end

local function spaceOf(name)
  return name:match('^%["(.-)"')
end

local function isShelved(region)
  local space = isInstance(region) and spaceOf(readRegion(region).name or '') or
    digits(math.floor(tonumber(region) / MAX_REGIONS) * MAX_REGIONS)
  return call('HEXISTS', SHELVED_SPACES, space) == 1
end

local function exists(region)
  return not isInstance(region) or call('HEXISTS', INSTANCES, region) == 1
end

-- The instance that a row is in. A zone writes that first, so that the rest need not be read.
local function instanceIn(row)
  return row:match('^{"space":{"id":(%d+)')
end

local function isEnterable(id)
  return exists(id) and not readRegion(id).closed
end

-- The least busy, but not one that has missed its last beats.
local function chooseHost()
  local fallback
  for _, zone in ipairs(call('ZRANGE', HOSTS, 0, 15)) do
    local leftMs = (tonumber(call('ZSCORE', LEASES, zone)) or 0) - tonumber(call('HGET', WORLD, 'worldMs'))
    if leftMs > LIMITS.leaseMs - LIMITS.suspectMs then return zone end
    if leftMs > 0 then fallback = fallback or zone end
  end
  return fallback or ''
end

local function offer(id, zone)
  call('ZADD', PREFIX .. 'offers:' .. zone, 0, id)
  ring('offers:' .. zone)
end

-- The caller writes the record.
local function unhost(id, region)
  if not region.owner then return end
  call('ZREM', PREFIX .. 'hosted:' .. region.owner, id)
  call('ZREM', PREFIX .. 'offers:' .. region.owner, id)
  call('HINCRBY', WORLD, 'openInstances', -1)
  region.owner = nil
end

local function host(id, region, zone)
  local shelves = call('HEXISTS', SHELVED_SPACES, spaceOf(region.name)) == 1
  if shelves then zone = shelf() end
  unhost(id, region)
  region.owner, region.loading = zone, true
  call('HINCRBY', WORLD, 'openInstances', 1)
  call('ZADD', PREFIX .. 'hosted:' .. zone, 0, id)
  if call('ZSCORE', HOSTS, zone) then call('ZINCRBY', HOSTS, 1, zone) end
  if call('ZSCORE', LEASES, zone) then offer(id, zone) elseif not shelves then call('ZADD', ORPHANED, 0, zone) end
  writeRegion(id, region)
end

-- Has some zone run an instance that is stored.
local function rouse(id)
  local region = readRegion(id)
  if region.name and not region.owner then host(id, region, chooseHost()) end
end

local function countInstance(name, change)
  call('HINCRBY', INSTANCE_COUNTS, spaceOf(name), change)
end

-- The id of the instance that has this name, or of a new one. Nil if that would open one too many.
local function enter(name, bucket, mostPerZone)
  local id = call('HGET', INSTANCE_IDS, name)
  if id and readRegion(id).owner then return id end
  local open, last, now = unpack(call('HMGET', WORLD, 'openInstances', 'lastInstance', 'worldMs'))
  if (tonumber(open) or 0) >= mostPerZone * math.max(1, call('ZCARD', HOSTS)) then return nil end
  if not id then
    -- It follows the clock, so that none comes again after lost writes.
    id = math.max((tonumber(last) or 0) + 1, FIRST_INSTANCE + 1 + tonumber(now) * LIMITS.idsPerMs)
    id = digits(id + (bucket - id) % BUCKETS)
    call('HSET', WORLD, 'lastInstance', id)
    call('HSET', INSTANCE_IDS, name, id)
    writeRegion(id, { epoch = 0, mark = 0, name = name })
    countInstance(name, 1)
  end
  rouse(id)
  return id
end

-- Later arrivals open the next one.
local function close(region)
  if not region.closed then call('HDEL', INSTANCE_IDS, region.name) end
  region.closed = true
end

-- After an instance's last commit. What has come for it meanwhile keeps it open.
local function endInstance(id, ending, nextOwner)
  local region = readRegion(id)
  if not ending or lengthOf('inbox:' .. id) > 0 then return host(id, region, nextOwner or chooseHost()) end
  unhost(id, region)
  dropReader(id, region)
  if ending == 'stored' then return writeRegion(id, region) end
  countInstance(region.name, -1)
  call('HDEL', INSTANCES, id)
  -- `confirm` has yet to ask about this commit.
  if PARTITIONS > 1 then call('SET', PREFIX .. 'ended:' .. id, cjson.encode(region), 'PX', digits(LIMITS.changesMs)) end
  call('HDEL', STARTS, 'inbox:' .. id)
  call('ZREM', PREFIX .. 'alarms', id .. ' 0')
  call('DEL', PREFIX .. 'rows:' .. id)
end

-- Gives some of the instances of a zone that has gone to its heir, or else to the others.
local function rehome(gone, heir, now)
  local hosted = PREFIX .. 'hosted:' .. gone
  for _, id in ipairs(call('ZRANGE', hosted, 0, LIMITS.offersPerBeat - 1)) do
    local region, zone = readRegion(id), heir or chooseHost()
    if zone == '' then return end
    reassign(region, region.owner, now)
    host(id, region, zone)
  end
  if call('ZCARD', hosted) > 0 then return end
  call('ZREM', ORPHANED, gone)
  call('HDEL', HEIRS, gone)
end

-- A live zone's part of its beat. Returns the id and name of each instance that it should load. Of `doubted`, which it
-- does not run, it is offered those that are still its own: the store may have lost the commit that ended them.
local function tendInstances(zone, burden, doubted, now)
  local hosted, offers = PREFIX .. 'hosted:' .. zone, {}
  call('ZREM', ORPHANED, zone)
  local score = burden and digits(burden + call('ZCARD', hosted))
  if not score then call('ZREM', HOSTS, zone)
  elseif score ~= call('ZSCORE', HOSTS, zone) then call('ZADD', HOSTS, score, zone) end
  for _, id in ipairs(doubted) do
    if call('ZSCORE', hosted, id) then call('ZADD', PREFIX .. 'offers:' .. zone, 0, id) end
  end
  for _, gone in ipairs(call('ZRANGE', ORPHANED, 0, -1)) do
    local heir = call('HGET', HEIRS, gone)
    if heir and not call('ZSCORE', LEASES, heir) then heir = nil end
    if not heir or heir == zone then
      rehome(gone, heir, now)
      break
    end
  end
  for i, id in ipairs(call('ZRANGE', PREFIX .. 'offers:' .. zone, 0, LIMITS.offersPerBeat - 1)) do
    offers[i] = { id, readRegion(id).name }
  end
  return offers
end
