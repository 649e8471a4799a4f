#!lua flags=allow-oom
-- uses: members
-- Format 2 reads all that format 1 stored, so this is the whole of the switch. Zones rewrite rows as they load them.
local now = begin()
if format == STORE_FORMAT then return 'current' end
if #listMembers(now) > 0 then return 'in-use' end
call('DEL', MEMBERS, LEASES, PREFIX .. 'unread')
call('HDEL', WORLD, 'run', 'plan')
call('HSET', WORLD, 'format', STORE_FORMAT, 'revision', digits(now * 1000 + 1))
return 'upgraded'
