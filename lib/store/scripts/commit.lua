#!lua
-- uses: regions instances logs routing sleepers answers histories
-- `commitArguments` writes what this reads.

-- Lua's `unpack` fails near 8,000 values. Even, so that no pair is split.
local BATCH = 1000

-- The long lists stay in ARGV, and go from there to Redis in batches.
local function takeSpan(width)
  local count = takeInteger()
  local span = { first = taken + 1, last = taken + count * width }
  taken = span.last
  return span
end

local function callWith(command, key, list, span)
  for first = span.first, span.last, BATCH do
    call(command, key, unpack(list, first, math.min(first + BATCH - 1, span.last)))
  end
end

local function takePair() return { takeText(), takeText() } end
local function takeTriple() return { takeText(), takeText(), takeInteger() } end
local function takeMove()
  local move = {}
  move.id, move.row, move.region, move.name = takeText(), takeText(), takeText(), takeOptional(takeText)
  move.opens, move.bucket = takeText() == '1' or nil, takeOptional(takeInteger)
  return move
end
local function takeLogout() return { takeText(), takeText(), takeText(), takeText() } end

local index, zoneId, epoch, sequence = takeText(), takeText(), takeInteger(), takeInteger()
local version, inboxCursor, lastMark = takeOptional(takeInteger), takeInteger(), takeInteger()
local isLast, nextOwner = takeText() == '1', takeOptional(takeText)
local maxInstances, closes, instanceNote, ending = takeInteger(), takeText() == '1', takeOptional(takeText), takeOptional(takeText)
local saved, deleted, spawned, despawned = takeSpan(2), takeSpan(1), takeSpan(2), takeSpan(1)
local departures, logouts, refused = takeList(takeMove), takeList(takeLogout), takeList(takeTriple)
local sleeps, alarms, wakes = takeList(takePair), takeList(takePair), takeList(takePair)
local posts, appends = takeList(takePost), takeList(takePair)
local answers, histories = takeList(takeAnswer), takeList(function() return { takeText(), takeList(takeText) } end)
if taken ~= #ARGV then error('malformed commit') end

local now = beginCurrent()
local region, inbox, rows = readRegion(index), 'inbox:' .. index, PREFIX .. 'rows:' .. index
if not isCurrent(region, epoch, lastMark) then return 'stale' end
if sequence == region.sequence then return startOf(inbox) + lengthOf(inbox) end
if sequence ~= region.sequence + 1 or zoneId ~= region.owner then return 'stale' end

-- From here on nothing can be refused, and no argument is taken for a number.
local journal = PREFIX .. 'journal:' .. index
if region.reader and (region.reader.expiresMs < now or call('ZCARD', journal) > LIMITS.journalEntries) then
  dropReader(index, region)
elseif region.reader then
  local scored = {}
  local function note(key)
    region.reader.writes = region.reader.writes + 1
    scored[#scored + 1] = digits(region.reader.writes)
    scored[#scored + 1] = key
  end
  for i = saved.first, saved.last, 2 do note(ARGV[i]) end
  for i = deleted.first, deleted.last do note(ARGV[i]) end
  callWith('ZADD', journal, scored, { first = 1, last = #scored })
end
region.sequence, region.version = sequence, version and math.max(version, region.version or 0)
if isInstance(index) then
  region.note = instanceNote
  if closes then close(region) end
elseif isLast then
  region.owner, region.loading = nextOwner, true
  announce(index, region, now)
end
writeRegion(index, region)

local takenEntries = inboxCursor - startOf(inbox)
dropFirst(inbox, takenEntries)
if takenEntries > 0 and lengthOf(inbox) == 0 then call('HDEL', UNREAD, index) end
callWith('HSET', rows, ARGV, saved)
callWith('HDEL', rows, ARGV, deleted)
callWith('HSET', DIRECTORY, ARGV, spawned)
for i = despawned.first, despawned.last do despawn(ARGV[i]) end
for _, move in ipairs(departures) do
  move.most = move.name and maxInstances
  travel(move)
end
for _, logout in ipairs(logouts) do logOut(unpack(logout)) end
for _, each in ipairs(refused) do
  despawn(each[1])
  unname(each[2], each[1], each[3])
end
for _, sleep in ipairs(sleeps) do
  local name, row = unpack(sleep)
  if row == '' then call('HDEL', KEYED, name) else call('HSET', isPlayer(name) and AVATARS or KEYED, name, row) end
end
for _, alarm in ipairs(alarms) do setAlarm(alarm[1], alarm[2]) end
for _, post in ipairs(posts) do route(post, index) end
for _, nameAndId in ipairs(wakes) do wake(index, nameAndId[1], nameAndId[2]) end
for _, logAndEntry in ipairs(appends) do append(logAndEntry[1], logAndEntry[2]) end
for _, answer in ipairs(answers) do settleAsk(answer) end

for _, history in ipairs(histories) do appendHistory(history[1], history[2]) end

if isLast and isInstance(index) then endInstance(index, ending, nextOwner) end
return startOf(inbox) + lengthOf(inbox)
