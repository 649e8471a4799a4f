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

-- Gives a JSON object some first keys, each with its comma.
local function withKeys(keys, object)
  return '{' .. (object == '{}' and keys:sub(1, -2) or keys) .. object:sub(2)
end

-- The oldest dead letter moves to the log of its name, where only its like can push it out.
local function bury(letter)
  local number = startOf('log:dead') + lengthOf('log:dead') + 1
  local stamp = '"number":' .. digits(number) .. ',"time":' .. digits(wallClockMs()) .. ','
  ring('log:dead')
  if call('RPUSH', PREFIX .. 'log:dead', withKeys(stamp, letter)) <= ${LIMITS.deadLetters} then return end
  local oldest = call('LINDEX', PREFIX .. 'log:dead', 0)
  dropFirst('log:dead', 1)
  if oldest:sub(1, 10) ~= '{"number":' then oldest = withKeys('"number":' .. digits(startOf('log:dead')) .. ',', oldest) end
  local readable, parsed = pcall(cjson.decode, oldest)
  local name = readable and type(parsed.name) == 'string' and parsed.name or ''
  call('SADD', PREFIX .. 'deadNames', name)
  dropFirst('log:dead:' .. name, call('RPUSH', PREFIX .. 'log:dead:' .. name, oldest) - ${LIMITS.deadLetters})
end

local LOG_LIMITS = { broadcasts = ${LIMITS.broadcasts} }
local function append(name, entry)
  if name == 'dead' then return bury(entry) end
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

local function page(name, cursor)
  local queue = 'log:' .. name
  local start = startOf(queue)
  local offset = math.min(math.max((cursor or math.huge) - start, 0), lengthOf(queue))
  return { start + offset, readFrom(queue, offset) }
end
`;

export const READ_LOG = script(
  'reads',
  [LOGS],
  `
  local name, cursor = takeText(), takeOptional(takeInteger)
  return page(name, cursor)
`,
);

export const CONSUME = script(
  'upkeep',
  [LOGS],
  `
  local name, group, consumer, leaseMs = takeText(), takeText(), takeText(), takeInteger()
  local mark, doneMark, doneCursor = takeText(), takeText(), takeInteger()
  local now = begin()
  local groups, queue = PREFIX .. 'groups:' .. name, 'log:' .. name
  local record = call('HGET', groups, group) or '[0,0,' .. consumer .. ']'
  local cursor, expiresMs, holder = record:match('^%[(%d+),(%-?%d+),(.*)%]$')
  cursor = tonumber(cursor)
  if holder ~= consumer and tonumber(expiresMs) > now then return 'held' end
  local marked = queue .. ' ' .. group
  if call('HGET', MARKS, marked) == consumer .. doneMark then cursor = math.max(cursor, doneCursor) end
  call('HSET', MARKS, marked, consumer .. mark)
  call('HSET', groups, group, '[' .. digits(cursor) .. ',' .. digits(now + leaseMs) .. ',' .. consumer .. ']')
  dropFirst(queue, consumedByAll(name) - ${LIMITS.consumedOutputs} - startOf(queue))
  return page(name, cursor)
`,
);
