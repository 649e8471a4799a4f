#!lua flags=no-writes
return call('HEXISTS', PREFIX .. 'players', takeText())
