#!lua flags=allow-oom
local era, hash, heirs = unpack(call('HMGET', WORLD, 'era', 'schemaHash', 'heirs'))
return { era or '0', hash, heirs or '{}', call('HKEYS', PREFIX .. 'shelvedSpaces') }
