import { LIMITS } from '../store.ts';
import { script } from './script.ts';

/** A consumer group is [cursor, expiresMs, consumer] in its log's hash of groups. */
export const LOGS = `
-- The position that every group has reached, or 0 if there is no group.
local function consumedByAll(name)
  local least
  for _, group in ipairs(call('HVALS', PREFIX .. 'groups:' .. name)) do
    least = math.min(least or math.huge, tonumber(group:match('%d+')))
  end
  return least or 0
end

local LOG_LIMITS = { dead = ${LIMITS.deadLetters}, broadcasts = ${LIMITS.broadcasts} }

local function append(name, entry)
  local queue = 'log:' .. name
  local excess = call('RPUSH', PREFIX .. queue, entry) - (LOG_LIMITS[name] or ${LIMITS.outputs})
  if excess > 0 then
    if not LOG_LIMITS[name] and consumedByAll(name) <= startOf(queue) then
      call('HINCRBY', WORLD, 'droppedOutputs', 1)
    end
    dropFirst(queue, excess)
  end
  ring(queue)
end

local function page(name, cursor, run)
  local queue = 'log:' .. name
  local start = startOf(queue)
  local offset = math.min(math.max((cursor or math.huge) - start, 0), lengthOf(queue))
  return { run, start + offset, readFrom(queue, offset) }
end
`;

export const READ_LOG = script(
  'reads',
  [LOGS],
  `
  local name, cursor = takeText(), takeOptional(takeInteger)
  return page(name, cursor, currentRun())
`,
);

export const CONSUME = script(
  'upkeep',
  [LOGS],
  `
  local name, group, consumer, leaseMs = takeText(), takeText(), takeText(), takeInteger()
  local doneRun, doneCursor = takeText(), takeInteger()
  local now, run = begin()
  local groups, queue = PREFIX .. 'groups:' .. name, 'log:' .. name
  local record = call('HGET', groups, group) or '[0,0,' .. consumer .. ']'
  local cursor, expiresMs, holder = record:match('^%[(%d+),(%-?%d+),(.*)%]$')
  cursor = tonumber(cursor)
  if holder ~= consumer and tonumber(expiresMs) > now then return 'held' end
  if holder == consumer and doneRun == run then cursor = math.max(cursor, doneCursor) end
  call('HSET', groups, group, '[' .. digits(cursor) .. ',' .. digits(now + leaseMs) .. ',' .. consumer .. ']')
  dropFirst(queue, consumedByAll(name) - ${LIMITS.consumedOutputs} - startOf(queue))
  return page(name, cursor, run)
`,
);
