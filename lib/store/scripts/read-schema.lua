#!lua flags=no-writes
return call('HMGET', WORLD, 'schemaHash', 'schemaText')
