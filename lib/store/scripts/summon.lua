#!lua flags=allow-oom
-- uses: members
local gateway, zone = takeText(), takeText()
if not call('ZSCORE', LEASES, gateway) then return end
call('HSET', PREFIX .. 'summons:' .. gateway, zone, '')
ring('summons:' .. gateway)
