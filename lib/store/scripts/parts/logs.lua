-- A consumer group is [cursor, expiresMs, consumer] in its log's hash of groups.

-- The position that every group has reached, or 0 if there is no group.
local function consumedByAll(name)
  local least
  for _, group in ipairs(call('HVALS', PREFIX .. 'groups:' .. name)) do
    least = math.min(least or math.huge, cjson.decode(group)[1])
  end
  return least or 0
end

-- An empty table, unless the text is a JSON object.
local function fieldsOf(text)
  local readable, value = pcall(cjson.decode, text)
  return readable and type(value) == 'table' and value or {}
end

-- The oldest dead letter moves to the log of its name, where only its like can push it out.
local function retireDeadLetter()
  local entry = call('LINDEX', PREFIX .. 'log:dead', 0)
  dropFirst('log:dead', 1)
  if entry == '' then return end
  local filed = fieldsOf(entry)
  if not (filed.number and type(filed.letter) == 'string') then
    filed = { number = startOf('log:dead'), letter = entry }
  end
  local name = fieldsOf(filed.letter).name
  if type(name) ~= 'string' then name = '' end
  call('SADD', PREFIX .. 'deadNames', name)
  local queue = 'log:dead:' .. name
  dropFirst(queue, call('RPUSH', PREFIX .. queue, cjson.encode(filed)) - LIMITS.deadLetters)
end

-- Format 1 has the letter alone.
local function bury(letter, returned)
  if SELF > 0 then return enqueue(0, { 'bury', letter, returned }) end
  local number = startOf('log:dead') + lengthOf('log:dead') + 1
  local filed = { number = number, time = wallClockMs(), returned = returned, letter = letter }
  ring('log:dead')
  local length = call('RPUSH', PREFIX .. 'log:dead', format == 1 and letter or cjson.encode(filed))
  if length > LIMITS.deadLetters then retireDeadLetter() end
end

local function append(name, entry)
  if SELF > 0 then return enqueue(0, { 'append', name, entry }) end
  if name == 'dead' then return bury(entry) end
  local queue, isOutput = 'log:' .. name, name ~= 'broadcasts'
  local excess = call('RPUSH', PREFIX .. queue, entry) - (isOutput and LIMITS.outputs or LIMITS.broadcasts)
  if excess > 0 and isOutput and consumedByAll(name) <= startOf(queue) then call('HINCRBY', WORLD, 'droppedOutputs', 1) end
  dropFirst(queue, excess)
  ring(queue)
end

local function page(name, cursor)
  local queue = 'log:' .. name
  local start = startOf(queue)
  local offset = math.min(math.max((cursor or math.huge) - start, 0), lengthOf(queue))
  return { start + offset, readFrom(queue, offset) }
end
