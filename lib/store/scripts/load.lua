#!lua flags=allow-oom
-- uses: members regions
-- One page of a region, for its one reader: first a scan of its records, then those that the journal says have changed.
local index, zoneId, token, claims = takeText(), takeText(), takeText(), takeText() == '1'
local mark, lastMark, count = takeInteger(), takeInteger(), takeInteger()
local scanCursor, journalCursor = takeOptional(takeText), takeInteger()
local insists = takeText() == '1'
local now = beginCurrent()

local region, rows, journal = readRegion(index), PREFIX .. 'rows:' .. index, PREFIX .. 'journal:' .. index
if not isLive(zoneId, now) then return 'refused' end
if isInstance(index) and (not region.owner or (claims and region.owner ~= zoneId)) then return 'refused' end
local waits = call('HEXISTS', WAITING, zoneId) == 1
local isTaken = (claims or region.loading) and region.owner ~= zoneId and isLive(region.owner, now)
if waits then
  -- It makes way for the zones that run the world, until they stand still.
  local isRead = region.reader and not region.reader.yields and region.reader.expiresMs >= now
  if claims or (lastMark == 0 and not insists and (isTaken or isRead)) then return 'refused' end
elseif isTaken then
  return 'refused'
end
if lastMark == 0 then
  dropReader(index, region)
  region.reader = { token = token, writes = 0, yields = waits or nil }
elseif not (region.reader and region.reader.token == token and region.reader.mark >= lastMark) then
  return 'lost'
end
local reader = region.reader
reader.mark, reader.expiresMs = math.max(mark, reader.mark or 0), now + LIMITS.readerMs

if claims then
  reassign(region, zoneId, now)
  region.sequence, region.loading, region.era, reader.epoch = 0, true, era, region.epoch
  if not isInstance(index) then announce(index, region, now) end
end

local records = {}
if scanCursor then
  scanCursor, records = unpack(call('HSCAN', rows, scanCursor, 'COUNT', count))
  if scanCursor == '0' then scanCursor = nil end
else
  -- Each key is there once, scored by the number of its latest write, so a reader is never more than a region behind.
  call('ZREMRANGEBYSCORE', journal, '-inf', digits(journalCursor))
  local scored, keys = call('ZRANGE', journal, 0, count - 1, 'WITHSCORES'), {}
  for i = 1, #scored, 2 do keys[#keys + 1], journalCursor = scored[i], tonumber(scored[i + 1]) end
  for i, value in ipairs(#keys > 0 and call('HMGET', rows, unpack(keys)) or {}) do
    records[2 * i - 1], records[2 * i] = keys[i], value
  end
end

local caughtUp = not scanCursor and journalCursor >= reader.writes
local claim = reader.epoch == region.epoch and region.era == era and
  { region.epoch, region.version or false, startOf('inbox:' .. index), region.closed or false, region.note or false }
if caughtUp and claim then
  region.loading = nil
  if isInstance(index) then call('ZREM', PREFIX .. 'offers:' .. zoneId, index) end
  dropReader(index, region)
end
writeRegion(index, region)
return { records, scanCursor or false, journalCursor, caughtUp, call('HLEN', rows), claim, region.version or false }
