-- A back end's ask has a ticket. Its answer's key holds ? and the ask's idempotency key, and then the answer.

local function takeAnswer()
  return { takeText(), takeText(), takeText() }
end

local function settleAsk(answer)
  local ticket, text, cameBack = answer[1], answer[2], answer[3] == '1'
  local key = (call('GET', PREFIX .. 'answer:' .. ticket) or ''):match('^%?(.*)$')
  if not key then return end
  if cameBack and call('GET', PREFIX .. 'key:' .. key) == ticket then call('DEL', PREFIX .. 'key:' .. key) end
  local keptMs = (cameBack or key == '') and LIMITS.answerMs or LIMITS.keyMs
  call('SET', PREFIX .. 'answer:' .. ticket, text, 'PX', digits(keptMs))
  ring('answer:' .. ticket)
end
