#!lua flags=no-writes
-- uses: regions instances logs routing
local name = takeText()
if isPlayer(name) then name = (readPlayer(name) or {}).id end
return { wallClockMs(), name and call('LRANGE', PREFIX .. 'history:' .. name, 0, -1) or {} }
