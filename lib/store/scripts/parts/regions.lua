-- A region's record has `epoch`, `era`, `owner`, `version` (the highest of its commits'), `sequence` (that commit's
-- number; absent until this epoch is claimed), `mark` (of its inbox's last read), `past` (the epoch before, and its last commit), `loading` (its owner does not run it
-- yet) and `reader` (who is loading it).
local REGIONS, INSTANCES, UNREAD = PREFIX .. 'regions', PREFIX .. 'instances', PREFIX .. 'unread'

local function isInstance(region)
  return tonumber(region) >= FIRST_INSTANCE
end

local function parseRegion(text)
  local region = cjson.decode(text)
  if region.epoch then return region end
  -- Format 1 had [epoch, sequence, version, owner], and its owners are gone.
  return { epoch = region[1], version = tonumber(region[3]), mark = 0 }
end

local function readRegion(index)
  local text = call('HGET', isInstance(index) and INSTANCES or REGIONS, index)
  return text and parseRegion(text) or { epoch = 0, mark = 0 }
end

local function writeRegion(index, region)
  call('HSET', isInstance(index) and INSTANCES or REGIONS, index, cjson.encode(region))
end

-- Whether the store still has the claim, and the last read of the inbox, that the caller acts on.
local function isCurrent(region, epoch, lastMark)
  return region.epoch == epoch and region.era == era and region.sequence ~= nil and region.mark >= lastMark
end

local function reassign(region, owner, now)
  if region.sequence then region.past = { region.epoch, region.sequence } end
  region.owner, region.epoch, region.sequence, region.mark = owner, math.max(region.epoch + 1, now), nil, 0
end

-- Says that an owner or the plan has changed. It follows the clock, so that no number comes back after lost writes.
local function revise(name, now)
  noteChange(name)
  local revision = math.max((tonumber(call('HGET', WORLD, 'revision')) or 0) + 1, now * 1000)
  call('HSET', WORLD, 'revision', digits(revision))
  ring('cluster')
end

-- Partition 0 has every region's epoch and owner, for all to read.
local function announce(index, region, now)
  if SELF == 0 then return revise('r' .. index, now) end
  enqueue(0, { 'owner', index, digits(region.epoch), region.owner or '', digits(era or 0) })
end

local function dropReader(index, region)
  region.reader = nil
  call('DEL', PREFIX .. 'journal:' .. index)
end
