#!lua flags=allow-oom
-- uses: regions instances logs routing
local player, id = takeText(), takeOptional(takeText)
beginCurrent()
local avatar, place, partition = call('HGET', AVATARS, player)
if id then place, partition = find(id) end
if partition then return partition end
local home, row = (avatar or ''):match('^(%d+) (.*)$')
local region = place and not isPlayer(place) and place or lentAs(row) and home
if not region then return { avatar, call('LRANGE', PREFIX .. 'mailbox:' .. player, 0, -1) } end
if isShelved(region) then return 'shelved' end
deliver(region, 'X' .. player)
return 'awake'
