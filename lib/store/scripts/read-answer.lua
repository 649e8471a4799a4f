#!lua flags=no-writes
return call('GET', PREFIX .. 'answer:' .. takeText())
