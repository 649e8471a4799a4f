#!lua flags=allow-oom
-- uses: regions instances logs routing sleepers answers histories
local player, home, id, avatar, letters = takeText(), takeInteger(), takeOptional(takeText), takeOptional(takeText), takeInteger()
local posts, answers = takeList(takePost), takeList(takeAnswer)
beginCurrent()
local isAsRead = (home ~= SELF or (readPlayer(player) or {}).id == id) and (call('HGET', AVATARS, player) or nil) == avatar
if not isAsRead or lengthOf('mailbox:' .. player) ~= letters then return 0 end

if id then
  despawn(id)
  erase(id)
end
if avatar then call('ZREM', ALARMS, (avatar:match('^%d+') or '') .. ' ' .. player) end
call('HDEL', AVATARS, player)
call('DEL', PREFIX .. 'mailbox:' .. player)
for _, post in ipairs(posts) do route(post) end
for _, answer in ipairs(answers) do settleAsk({ answer[1], answer[2], answer[3], { player, id } }) end
unname(player, id or '', home, true)
return 1
