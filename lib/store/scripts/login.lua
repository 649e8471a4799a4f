#!lua
-- uses: regions instances logs routing
local player, newId, newRegion = takeText(), takeText(), takeText()
local session, connection, details = takeOptional(takeInteger), takeOptional(takeInteger), takeText()
local now = beginCurrent()

local known = readPlayer(player)
if known and (known.session > (session or math.huge) or known.connection > (connection or math.huge)) then
  return 'replaced'
end
local place = known and find(known.id)
if place and isPlayer(place) then place = (call('HGET', AVATARS, place) or ''):match('^%d+') end
if place and isShelved(place) then return 'shelved' end
connection = connection or math.max((known and known.connection or 0) + 1, (session or 0) + 1, now)
session = session or connection
local id = known and known.id or newId
call('HSET', PLAYERS, player, cjson.encode({ id, digits(session), digits(connection) }))

local entry = 'A' .. cjson.encode({ id, digits(session), digits(connection), not known, details })
ring('login:' .. player)
if known then route({ kind = 'session', to = id, entry = entry })
else
  call('HSET', DIRECTORY, id, newRegion)
  deliver(newRegion, entry)
  for _, letter in ipairs(takeMailbox(player)) do deliver(newRegion, letter) end
end
return { id, session, connection }
