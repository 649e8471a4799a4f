#!lua flags=allow-oom
-- uses: members
local replacing, patch = takeText(), takeText()
beginCurrent()
if (call('HGET', WORLD, 'patch') or '') ~= replacing or call('HLEN', WAITING) == 0 then return 0 end
call('HSET', WORLD, 'patch', patch)
ring('cluster')
return 1
