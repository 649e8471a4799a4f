import { ENTRY } from '../store.ts';
import { LOGS } from './logs.ts';
import { ROUTING } from './routing.ts';
import { script } from './script.ts';

/** Lua's `unpack` fails near 8,000 values. Even, so that no pair is split. */
const BATCH_ARGUMENTS = 1000;

const LISTS = `
-- A list is a count, then that many items.
local function takeList(takeItem)
  local items = {}
  for i = 1, takeInteger() do items[i] = takeItem() end
  return items
end

local function takeMove()
  return { id = takeText(), row = takeText(), region = takeText() }
end

local function takeLogout()
  local logout = takeMove()
  logout.player = takeText()
  return logout
end

local function takePair()
  return { takeText(), takeText() }
end

-- The long lists stay in ARGV, and go from there to Redis in batches.
local function takeSpan(width)
  local count = takeInteger()
  local first = taken + 1
  taken = taken + count * width
  return { first = first, last = taken }
end

local function callWithSpan(command, key, span)
  for first = span.first, span.last, ${BATCH_ARGUMENTS} do
    call(command, key, unpack(ARGV, first, math.min(first + ${BATCH_ARGUMENTS - 1}, span.last)))
  end
end
`;

/** `commitArguments` writes what this reads. */
export const COMMIT = script(
  'grows',
  [LOGS, ROUTING, LISTS],
  `
  local index, zoneId, epoch, sequence = takeText(), takeText(), takeInteger(), takeInteger()
  local schemaVersion, inboxCursor, lastMark, nextOwner = takeText(), takeInteger(), takeInteger(), takeOptional(takeText)
  local spawned, saved, despawned = takeSpan(2), takeSpan(2), takeSpan(1)
  local departures, logouts, refused = takeList(takeMove), takeList(takeLogout), takeList(takePair)
  local posts, appends = takeList(takePost), takeList(takePair)
  if taken ~= #ARGV then error('malformed commit') end

  begin()
  local region, inbox, rows = loadedRegion(index, epoch, lastMark), 'inbox:' .. index, PREFIX .. 'rows:' .. index
  if not region then return 'stale' end
  if sequence == region.sequence then return startOf(inbox) + lengthOf(inbox) end
  if sequence ~= region.sequence + 1 or zoneId ~= region.owner then return 'stale' end

  -- From here on nothing can be refused, and no argument is taken for a number.
  region.sequence, region.schemaVersion, region.owner = sequence, schemaVersion, nextOwner or zoneId
  writeRegion(index, region)
  if nextOwner then ring('cluster') end
  dropFirst(inbox, inboxCursor - startOf(inbox))
  callWithSpan('HSET', DIRECTORY, spawned)
  callWithSpan('HSET', rows, saved)
  callWithSpan('HDEL', rows, despawned)
  callWithSpan('HDEL', DIRECTORY, despawned)
  for _, departure in ipairs(departures) do
    call('HDEL', rows, departure.id)
    admit(departure.id, departure.region, '${ENTRY.entity}' .. departure.row)
  end
  for _, logout in ipairs(logouts) do
    call('HDEL', rows, logout.id)
    call('HSET', DIRECTORY, logout.id, logout.player)
    call('HSET', AVATARS, logout.player, logout.region .. ' ' .. logout.row)
  end
  for _, idAndPlayer in ipairs(refused) do
    call('HDEL', DIRECTORY, idAndPlayer[1])
    call('HDEL', PLAYERS, idAndPlayer[2])
  end
  for _, post in ipairs(posts) do route(post) end
  for _, logAndEntry in ipairs(appends) do append(logAndEntry[1], logAndEntry[2]) end
  return startOf(inbox) + lengthOf(inbox)
`,
);

export const READ_INBOX = script(
  'upkeep',
  [],
  `
  local index, epoch, cursor, mark, lastMark = takeText(), takeInteger(), takeInteger(), takeInteger(), takeInteger()
  begin()
  if not loadedRegion(index, epoch, lastMark) then return 'stale' end
  local inbox = 'inbox:' .. index
  local offset = cursor - startOf(inbox)
  if offset < 0 then return 'stale' end
  local entries = readFrom(inbox, offset)
  if #entries > 0 and mark > markOf(index) then call('HSET', MARKS, inbox, digits(mark)) end
  return entries
`,
);
