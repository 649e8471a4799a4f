#!lua flags=no-writes
return call('HMGET', WORLD, 'partitions', 'moving', 'generation')
