#!lua flags=no-writes
return { wallClockMs(), call('LRANGE', PREFIX .. 'history:' .. takeText(), 0, -1) }
