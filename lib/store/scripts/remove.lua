#!lua flags=allow-oom
-- uses: regions instances logs routing sleepers answers
local player, id, avatar, letters = takeText(), takeOptional(takeText), takeOptional(takeText), takeInteger()
local posts, answers = takeList(takePost), takeList(takeAnswer)
beginCurrent()
local isAsRead = (readPlayer(player) or {}).id == id and (call('HGET', AVATARS, player) or nil) == avatar
if not isAsRead or lengthOf('mailbox:' .. player) ~= letters then return 0 end

if id then
  call('HDEL', DIRECTORY, id)
  call('DEL', PREFIX .. 'history:' .. id)
end
if avatar then call('ZREM', ALARMS, (avatar:match('^%d+') or '') .. ' ' .. player) end
call('HDEL', PLAYERS, player)
call('HDEL', AVATARS, player)
for _, address in ipairs({ player, id or nil }) do
  local traces = PREFIX .. 'traces:' .. address
  for _, name in ipairs(call('ZRANGE', traces, 0, -1)) do call('DEL', PREFIX .. name) end
  call('DEL', traces)
end
call('DEL', PREFIX .. 'mailbox:' .. player)
for _, post in ipairs(posts) do route(post, '0') end
for _, answer in ipairs(answers) do
  call('SET', PREFIX .. 'answer:' .. answer[1], '?', 'PX', digits(LIMITS.answerMs))
  settleAsk(answer)
end
return 1
