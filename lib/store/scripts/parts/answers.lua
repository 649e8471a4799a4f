-- A back end's ask has a ticket, which starts with what says its partition. Its answer's key holds ? and the ask's idempotency key, and then the answer.

local function takeAnswer()
  return { takeText(), takeText(), takeText() }
end

local function settleAsk(answer)
  local ticket, text, cameBack = answer[1], answer[2], answer[3] == '1'
  local region = ticket:match('^@(%d+):')
  local home = region and partitionOf(region) or (tonumber(ticket:match('^(%d+):')) or 0) % PARTITIONS
  if home ~= SELF then return enqueue(home, { 'answer', answer }) end
  -- That of a player who has been removed has gone with the player's other traces, or will.
  local key = (call('GET', PREFIX .. 'answer:' .. ticket) or answer[4] and '?' or ''):match('^%?(.*)$')
  if not key then return end
  if cameBack and call('GET', PREFIX .. 'key:' .. key) == ticket then call('DEL', PREFIX .. 'key:' .. key) end
  local keptMs = (cameBack or key == '') and LIMITS.answerMs or LIMITS.keyMs
  call('SET', PREFIX .. 'answer:' .. ticket, text, 'PX', digits(keptMs))
  for _, address in ipairs(answer[4] or {}) do call('ZREM', PREFIX .. 'traces:' .. address, 'answer:' .. ticket) end
  ring('answer:' .. ticket)
end
