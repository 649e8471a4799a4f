#!lua
-- Only a world that has no schema yet can be given partitions. A gateway may have been here first.
local partitions = takeText()
if call('HEXISTS', WORLD, 'schemaHash') + call('HEXISTS', WORLD, 'moved') > 0 then return end
call('DEL', WORLD, LEASES, MARKS, CHANGES, PREFIX .. 'members')
call('HSET', WORLD, 'format', STORE_FORMAT, 'partitions', partitions, 'moved', 1)
