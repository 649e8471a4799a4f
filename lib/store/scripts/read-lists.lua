#!lua flags=no-writes
return takeList(function() return call('LRANGE', PREFIX .. takeText(), 0, -1) end)
