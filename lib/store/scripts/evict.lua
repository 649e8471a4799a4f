#!lua flags=allow-oom
-- uses: regions instances logs routing
local player = takeText()
beginCurrent()
local id = (readPlayer(player) or {}).id
local place, avatar = id and call('HGET', DIRECTORY, id), call('HGET', AVATARS, player)
local home, row = (avatar or ''):match('^(%d+) (.*)$')
local region = place and not isPlayer(place) and place or lentAs(row) and home
if not region then return { id or false, avatar, call('LRANGE', PREFIX .. 'mailbox:' .. player, 0, -1) } end
if isShelved(region) then return 'shelved' end
deliver(region, 'X' .. player)
return 'awake'
