#!lua flags=no-writes
return call('HSCAN', PREFIX .. takeText(), takeText(), 'COUNT', LIMITS.scanNames)
